package verdict

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/plan"
)

var table = flag.Bool("table", false, "have TestWhatToChoose try 1,000 fleets for each cell of the manual's table")

func parse(t testing.TB, text string) *plan.Plan {
	t.Helper()
	p, err := plan.Parse("plan.yaml", []byte(text+"\ncommand: x"))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// outcome is what came of testing a fleet.
type outcome struct {
	Verdict
	plan    *plan.Plan
	lengths int // each wave takes as many job lengths as its busiest member has committees
}

// burnIn runs a plan's committees and then its retests, as a process does.
func burnIn(t testing.TB, p *plan.Plan, fails func([]hypergraph.MemberID) bool) outcome {
	t.Helper()
	var marks []Mark
	markOf := func(c hypergraph.CommitteeID) Mark { return marks[c] }
	for lengths := 0; ; {
		load := make([]int, p.Graph.NumMembers())
		for c := hypergraph.CommitteeID(len(marks)); int(c) < p.Graph.NumCommittees(); c++ {
			marks = append(marks, map[bool]Mark{false: Right, true: Wrong}[fails(p.Graph.MembersOf(c))])
			for _, m := range p.Graph.MembersOf(c) {
				load[m]++
			}
		}
		lengths += slices.Max(load)
		more := Retests(p, markOf, func(hypergraph.MemberID) bool { return true })
		if more == nil {
			return outcome{Of(p, markOf), p, lengths}
		}
		var err error
		if p, err = p.Retesting(slices.Concat(p.Retests(), more)); err != nil {
			t.Fatal(err)
		}
	}
}

func (o outcome) with(grade Grade) (members []hypergraph.MemberID) {
	for m, s := range o.Grades {
		if s == grade {
			members = append(members, hypergraph.MemberID(m))
		}
	}
	return members
}

// fault is what is wrong with a fleet of 1,024 hosts in 32 racks, where 1% of tests fail anyway.
type fault struct {
	name   string
	hosts  int
	share  float64 // of their tests that those fail
	uplink float64 // the share of the tests across one that fail
}

var (
	badHosts     = fault{"10 bad hosts", 10, 1, 0}
	badUplink    = fault{"a bad uplink", 0, 0, 1}
	bothFaults   = fault{"both", 10, 1, 1}
	lossyUplink  = fault{"an uplink that fails most tests", 0, 0, 0.8}
	halfBadHosts = fault{"10 hosts that fail half their tests", 10, 0.5, 0}
)

type score struct{ exact, wronged, tests, mostTests, lengths int }

// try counts the fleets in which just the right hosts and racks are named, and those in which a
// sound one is.
func try(t testing.TB, f fault, perMember, retest, fleets int) (s score) {
	var racks []string
	for r := range 32 {
		racks = append(racks, fmt.Sprintf(`r%d: "n[%d-%d]"`, r, 32*r, 32*r+31))
	}
	for seed := range fleets {
		p := parse(t, fmt.Sprintf("members: n[0-1023]\ngroups: {rack: {sets: {%s}}}\ncommittees: {combinations: 2, per_member: %d, seed: %d}\nretest: %d",
			strings.Join(racks, ", "), perMember, seed, retest))
		r, rack := rand.New(rand.NewPCG(uint64(seed), 14)), hypergraph.MemberID(-1)
		if f.uplink > 0 {
			rack = hypergraph.MemberID(r.IntN(32))
		}
		var bad []hypergraph.MemberID
		for _, m := range r.Perm(1024) {
			if m := hypergraph.MemberID(m); len(bad) < f.hosts && m/32 != rack {
				bad = append(bad, m)
			}
		}
		slices.Sort(bad)
		o := burnIn(t, p, func(pair []hypergraph.MemberID) bool {
			spoils := func(m hypergraph.MemberID) bool { return slices.Contains(bad, m) && r.Float64() < f.share }
			return slices.ContainsFunc(pair, spoils) || (pair[0]/32 == rack) != (pair[1]/32 == rack) && r.Float64() < f.uplink || r.Float64() < 0.01
		})
		innocent := slices.ContainsFunc(o.with(Bad), func(m hypergraph.MemberID) bool { return !slices.Contains(bad, m) }) ||
			slices.ContainsFunc(o.Uplinks, func(u Uplink) bool { return u.Group != fmt.Sprint("r", rack) })
		if innocent {
			s.wronged++
		} else if slices.Equal(o.with(Bad), bad) && (len(o.Uplinks) == 1) == (f.uplink > 0) {
			s.exact++
		}
		tests := o.plan.Graph.NumCommittees()
		s.tests, s.mostTests, s.lengths = s.tests+tests, max(s.mostTests, tests), max(s.lengths, o.lengths)
	}
	s.tests /= fleets
	return s
}

func TestTenBadHostsAreFoundAmongAThousand(t *testing.T) {
	if s := try(t, badHosts, 1, 2, 100); s.exact < 99 || s.mostTests > 620 || s.lengths > 5 {
		t.Errorf("got %+v, want 99 exact of 100, with at most 620 tests in 5 job lengths", s)
	}
}

func TestABadUplinkIsNotTakenForItsHosts(t *testing.T) {
	for _, f := range []fault{badUplink, bothFaults, lossyUplink} {
		if s := try(t, f, 1, 2, 20); s.exact < 19 {
			t.Errorf("%s: got %+v of 20", f.name, s)
		}
	}
}

func TestHostsThatFailHalfTheirTestsAreFoundByALargerSample(t *testing.T) {
	if s := try(t, halfBadHosts, 32, 0, 3); s.exact < 3 {
		t.Errorf("got %+v of 3", s)
	}
}

// docs/verdicts.md has this table. Only a single retest, whose failure is taken at its word, may often
// name a sound host.
func TestWhatToChoose(t *testing.T) {
	fleets, choices := 5, [][2]int{{1, 0}, {4, 0}}
	if *table {
		fleets, choices = 1000, [][2]int{{1, 0}, {1, 1}, {1, 2}, {1, 3}, {2, 2}, {4, 0}, {16, 0}, {24, 0}}
	}
	for _, c := range choices {
		row := []string{fmt.Sprint(c[0], " | ", c[1])}
		for _, f := range []fault{badHosts, badUplink, halfBadHosts} {
			s := try(t, f, c[0], c[1], fleets)
			if f == badHosts {
				row = append(row, fmt.Sprintf("%d (%d) | %d", s.tests, s.mostTests, s.lengths))
			}
			if row = append(row, fmt.Sprint(s.exact, ", ", s.wronged)); 5*s.wronged > fleets && c[1] != 1 {
				t.Errorf("per_member %d, retest %d, %s: %+v of %d", c[0], c[1], f.name, s, fleets)
			}
		}
		t.Log(strings.Join(row, " | "))
	}
}
