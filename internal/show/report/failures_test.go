package report

import (
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/verdict"
)

func generate(t *testing.T, description string) *hypergraph.Graph {
	t.Helper()
	g, err := hypergraph.Generate(description)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

// failing fails the committees for which fails holds, and lets the rest succeed.
func failing(g *hypergraph.Graph, fails func(members []hypergraph.MemberID) bool) Failures {
	return ending(g, func(c hypergraph.CommitteeID) (Outcome, string) {
		if fails(g.MembersOf(c)) {
			return Failed, "exit status 1"
		}
		return Succeeded, ""
	})
}

// ending groups committees that end as end says.
func ending(g *hypergraph.Graph, end func(hypergraph.CommitteeID) (_ Outcome, cause string)) Failures {
	var committees []Committee
	for c := range hypergraph.CommitteeID(g.NumCommittees()) {
		outcome, cause := end(c)
		committees = append(committees, Committee{Name: g.CommitteeName(c), State: string(outcome), Cause: cause})
	}
	p := &plan.Plan{Graph: g}
	return groupFailures(p, verdict.Of(p, func(c hypergraph.CommitteeID) verdict.Mark { return ledger.State(committees[c].State).Mark() }), committees)
}

func with(hosts ...hypergraph.MemberID) func([]hypergraph.MemberID) bool {
	return func(members []hypergraph.MemberID) bool {
		return slices.ContainsFunc(members, func(m hypergraph.MemberID) bool { return slices.Contains(hosts, m) })
	}
}

func TestBadHostsAreNamedAndTheirPartnersAreNot(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	ordered, _ := hypergraph.Permutations(strings.Fields("a b c d e f"), 2)
	for name, c := range map[string]struct {
		graph *hypergraph.Graph
		fails func([]hypergraph.MemberID) bool
		want  []hypergraph.MemberID
	}{
		"one in nine":      {generate(t, "pairs:9"), with(6), []hypergraph.MemberID{6}},
		"one in three":     {generate(t, "pairs:3"), with(1), []hypergraph.MemberID{1}},
		"three in nine":    {generate(t, "pairs:9"), with(1, 4, 6), []hypergraph.MemberID{1, 4, 6}},
		"two on a ring":    {generate(t, "ring:64"), with(5, 40), []hypergraph.MemberID{5, 40}},
		"only as a server": {ordered, func(m []hypergraph.MemberID) bool { return m[0] == 2 }, []hypergraph.MemberID{2}},
		"half the time, amid noise": {generate(t, "pairs:64"), func(m []hypergraph.MemberID) bool {
			return r.Float64() < 0.05 || with(9)(m) && r.Float64() < 0.5
		}, []hypergraph.MemberID{9}},
		"one bad cable": {generate(t, "pairs:9"), func(m []hypergraph.MemberID) bool { return with(1)(m) && with(2)(m) }, nil},
		"a bad command": {generate(t, "pairs:9"), func([]hypergraph.MemberID) bool { return true }, nil},
		"nothing":       {generate(t, "pairs:9"), with(), nil},
	} {
		var got []hypergraph.MemberID
		for _, s := range failing(c.graph, c.fails).Failed.Suspects {
			m, _ := c.graph.FindMember(s.Member)
			got = append(got, m)
		}
		slices.Sort(got)
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: named %v, want %v", name, got, c.want)
		}
	}
}

func TestRandomFailuresSeldomNameAnybody(t *testing.T) {
	const runs = 200
	r := rand.New(rand.NewPCG(2, 2))
	for _, shape := range []string{"pairs:9", "pairs:24", "ring:64"} {
		g := generate(t, shape)
		for _, rate := range []float64{0.03, 0.2, 0.8} {
			named := 0
			for range runs {
				named += min(len(failing(g, func([]hypergraph.MemberID) bool { return r.Float64() < rate }).Failed.Suspects), 1)
			}
			if named > runs/20 {
				t.Errorf("%s, failing at %v: somebody was named in %d runs of %d", shape, rate, named, runs)
			}
		}
	}
}

func TestMembersThatAreAlwaysTogetherAreNamedTogether(t *testing.T) {
	g, _ := hypergraph.FromLists([][]string{{"a", "b", "c"}, {"a", "b", "d"}, {"c", "d"}})
	want := "a stands out (with b, in the same committees): 2 of its 2 committees failed, against 0 of the 1 without it."
	if s := failing(g, with(0)).Failed.Suspects; len(s) != 1 || sentence(s[0], "stands out", "failed") != want {
		t.Errorf("got %+v", s)
	}
}

func TestTheSummaryIsShortAndNamesAnAbsentMember(t *testing.T) {
	g := generate(t, "pairs:64")
	f := ending(g, func(c hypergraph.CommitteeID) (Outcome, string) {
		if with(63)(g.MembersOf(c)) {
			return Skipped, "absent"
		}
		return Failed, "\x1b[2J"
	})
	out := written(t, func(w io.Writer) error { return WriteFailures(w, f) })
	for _, want := range []string{"All 1953 committees failed", "and 1945 more", `\x1b[2J`, g.MemberName(63) + " stands out: 63 of its 63 committees were skipped"} {
		if !strings.Contains(out, want) || strings.Count(out, "\n") > 25 {
			t.Fatalf("want a short text with %q, got\n%s", want, out)
		}
	}
}

// An agent knows only the committees of its own member.
func TestTheBadHostsOwnAgentNamesIt(t *testing.T) {
	g := generate(t, "pairs:6")
	f := ending(g, func(c hypergraph.CommitteeID) (Outcome, string) {
		if with(2)(g.MembersOf(c)) {
			return Failed, "exit status 1"
		}
		return "", ""
	})
	if out := written(t, func(w io.Writer) error { return WriteFailures(w, f) }); !strings.HasPrefix(out, "3 stands out: all its 5 committees failed") {
		t.Errorf("got\n%s", out)
	}
}
