package election

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/convene-go/convene/internal/verify/check"
	"github.com/convene-go/convene/internal/verify/check/search"
)

func TestExactlyOneIsElectedAndEachCanBe(t *testing.T) {
	for n, states := range map[int]int{3: 69, 4: 426, 5: 2201, 6: 10186} {
		r := check.NewReport("")
		checkProgram(t.Context(), r, newProgram(n, false), search.Options{})
		if r.Properties[Integrity] != search.Holds || r.Properties[Equity] != search.Holds || r.States != states {
			t.Errorf("among %d: %v in %d states, want both to hold in %d; %s", n, r.Properties, r.States, states, r.Notes)
		}
	}
}

func TestSplittingTheSwapBreaksIntegrity(t *testing.T) {
	r := check.NewReport("")
	checkProgram(t.Context(), r, newProgram(3, true), search.Options{})
	if r.Properties[Integrity] != search.Fails || !strings.Contains(r.Notes[0], "in the order") {
		t.Errorf("got %v, %q", r.Properties, r.Notes)
	}
}

func TestAProcessThatCannotWinBreaksEquity(t *testing.T) {
	r, p := check.NewReport(""), newProgram(3, false)
	p.places[1] = p.places[1][2:] // it starts out having lost
	checkProgram(t.Context(), r, p, search.Options{})
	if r.Properties[Equity] != search.Fails {
		t.Errorf("got %v", r.Properties)
	}
}

func TestNoRuleDecidesFromFullPrimaries(t *testing.T) {
	for n, size := range map[int][2]int{3: {8, 12}, 4: {81, 32}, 5: {1024, 80}} {
		p := newProblem(n)
		if got := [2]int{len(p.outcomes), p.unknowns}; got != size {
			t.Errorf("among %d: outcomes and unknowns %v, want %v", n, got, size)
		}
		if rule, err := p.solve(t.Context(), n); rule != nil || err != nil {
			t.Errorf("among %d: found the rule %v, error %v", n, rule, err)
		}
	}
}

func TestExcusingOneProcessAllowsARule(t *testing.T) {
	for n := 3; n <= 5; n++ {
		p := newProblem(n)
		rule, err := p.solve(t.Context(), n-1)
		if rule == nil || err != nil {
			t.Fatalf("among %d: no rule, error %v", n, err)
		}
		won := make([]bool, n)
		for _, consulted := range p.outcomes {
			elected := 0
			for i, u := range consulted {
				if rule[u] == yes {
					won[i], elected = true, elected+1
				}
			}
			if elected != 1 {
				t.Fatalf("among %d: %d are elected in outcome %v", n, elected, consulted)
			}
		}
		if slices.Index(won, false) != n-1 {
			t.Errorf("among %d: those who can win are %v", n, won)
		}
	}
}

func TestAnUnfinishedCheckIsUnknown(t *testing.T) {
	for budget := 1; budget < 20; budget++ {
		if r, _ := Check(t.Context(), 3, search.Options{MaxStates: budget}); r.Properties[Equity] != search.Unknown || r.States > budget {
			t.Errorf("with %d states: %v after %d", budget, r.Properties, r.States)
		}
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	r, _ := Check(ended, 4, search.Options{})
	for property, verdict := range r.Properties {
		if verdict != search.Unknown {
			t.Errorf("with no time, %s %s", property, verdict)
		}
	}
}
