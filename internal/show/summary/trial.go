package summary

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/text/phrase"
)

// Trial says which committees a plan has picked, and how it judges them.
type Trial struct {
	Sample *Selection `json:"sample,omitempty"`
	// Across and Within are the kinds of group that every committee spans, or stays inside.
	Across string              `json:"across,omitempty"`
	Within string              `json:"within,omitempty"`
	Expect map[string][]string `json:"expect,omitempty"` // the bounds, by number
	Retest int                 `json:"retest,omitempty"`
}

// Selection is for a plan that has only some of the combinations or permutations of its members.
type Selection struct {
	Committees int     `json:"committees"`
	Of         float64 `json:"of"` // may be more than an int holds

	kind, perMember string
}

func trialOf(p *plan.Plan) Trial {
	t := Trial{Sample: selectionOf(p), Across: p.Choice.Across, Within: p.Choice.Within, Expect: map[string][]string{}, Retest: p.Retest}
	for _, b := range p.Expect {
		t.Expect[b.Number] = p.BoundsOf(b.Number)
	}
	return t
}

func selectionOf(p *plan.Plan) *Selection {
	if p.Positions() == 0 || p.Choice == (plan.Choice{}) {
		return nil
	}
	n, k, ordered := p.Graph.NumMembers(), p.Positions(), p.Ordered()
	s := &Selection{Of: 1, kind: "permutations"}
	if !ordered {
		k, s.kind = min(k, n-k), "combinations"
	}
	for i := range k {
		if s.Of *= float64(n - i); !ordered {
			s.Of /= float64(i + 1)
		}
	}
	s.Of = min(s.Of, math.MaxFloat64) // JSON has no infinity
	counts := make([]int, n)
	for c := range hypergraph.CommitteeID(p.Planned()) {
		members := p.Graph.MembersOf(c)
		if c > 0 && slices.Equal(members, p.Graph.MembersOf(c-1)) {
			continue // a matrix repeats it
		}
		s.Committees++
		for _, m := range members {
			counts[m]++
		}
	}
	if float64(s.Committees) >= s.Of {
		return nil
	}
	least, most := slices.Min(counts), slices.Max(counts)
	if s.perMember = fmt.Sprint(least); most > least {
		s.perMember += fmt.Sprint(" to ", most)
	}
	return s
}

func (t Trial) write(out *lines) {
	if s := t.Sample; s != nil {
		out.add("takes %d of the %s %s; each member is in %s", s.Committees, phrase.Rounded(s.Of), s.kind, s.perMember)
	}
	if t.Across != "" {
		out.add("no committee stays within one %s", t.Across)
	}
	if t.Within != "" {
		out.add("every committee stays within one %s", t.Within)
	}
	for _, number := range slices.Sorted(maps.Keys(t.Expect)) {
		out.add("expects %s %s", number, strings.Join(t.Expect[number], " and "))
	}
	if t.Retest > 0 {
		out.add("then gives members of failed committees up to %s each, with partners that passed", phrase.Count(t.Retest, "retest"))
	}
}
