package runner

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/fleet"
	"github.com/convene-go/convene/internal/plan"
	_ "github.com/convene-go/convene/internal/testkit/seeded"
	"github.com/convene-go/convene/internal/timetable"
)

func randomOrder(t *rapid.T) *order {
	member := rapid.SampledFrom([]string{"a", "b", "c", "d", "e", "f", "g"})
	g, err := hypergraph.FromLists(rapid.SliceOfN(rapid.SliceOfNDistinct(member, 1, 3, rapid.ID), 1, 80).Draw(t, "committees"))
	if err != nil {
		t.Fatal(err)
	}
	return newOrder(&plan.Plan{Graph: g})
}

func randomChanges(t *rapid.T, g *hypergraph.Graph) []fleet.Change {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) fleet.Change {
		n := rapid.IntRange(0, 31).Draw(t, "standing")
		return fleet.Change{
			Committee: hypergraph.CommitteeID(rapid.IntRange(0, g.NumCommittees()-1).Draw(t, "committee")),
			Standing: fleet.Standing{
				State: []fleet.State{fleet.Ready, fleet.Succeeded}[bit(n%4 == 3)],
				First: n == 30, Overdue: n&4 != 0, LastSuccess: time.Unix(int64(n/8), 0),
			},
		}
	}), 0, 60).Draw(t, "changes")
}

func everythingReady(o *order, m hypergraph.MemberID) *backlog {
	var changes []fleet.Change
	for _, c := range o.plan.Graph.CommitteesOf(m) {
		changes = append(changes, fleet.Change{Committee: c, Standing: fleet.Standing{State: fleet.Ready}})
	}
	b := newBacklog(o)
	b.apply(changes)
	return b
}

func TestTheFirstCommitteeIsAlwaysOfferedAndWideningReachesTheRest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := newBacklog(randomOrder(t))
		g := b.plan.Graph
		ready := map[string]bool{}
		for range 3 {
			changes := randomChanges(t, g)
			b.apply(changes)
			for _, c := range changes {
				if delete(ready, g.CommitteeName(c.Committee)); c.State == fleet.Ready {
					ready[g.CommitteeName(c.Committee)] = true
				}
			}
			if len(ready) == 0 {
				continue
			}
			first := slices.MinFunc(slices.Collect(maps.Values(b.tasks)), commonOrder)
			for w := firstWindow(true, 0); ; w = w.wider() {
				o := b.offer(w)
				committees, _ := b.terms(o, true)
				if committees[0] != g.CommitteeName(first.id) || slices.ContainsFunc(committees, func(c string) bool { return !ready[c] }) {
					t.Fatalf("offered %v of %v, whose first is %s", committees, ready, g.CommitteeName(first.id))
				}
				if o.widest {
					if !first.first && len(committees) != len(ready) {
						t.Fatalf("the widest offer is %v of %v", committees, ready)
					}
					break
				}
			}
		}
	})
}

func TestTheTimetableHasNoMemberTwiceInARound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := randomOrder(t)
		for m := range hypergraph.MemberID(o.plan.Graph.NumMembers()) {
			taken := map[int32]bool{}
			for _, c := range o.plan.Graph.CommitteesOf(m) {
				if taken[o.round[c]] {
					t.Fatalf("member %d is twice in round %d", m, o.round[c])
				}
				taken[o.round[c]] = true
			}
		}
	})
}

func TestAllPairsTakeAsManyRoundsAsATournament(t *testing.T) {
	for _, n := range []int{5, 12, 70} {
		g, err := hypergraph.Generate(fmt.Sprint("pairs:", n))
		if err != nil {
			t.Fatal(err)
		}
		if rounds := int(slices.Max(timetable.Rounds(g))) + 1; rounds > n {
			t.Errorf("all pairs of %d take %d rounds", n, rounds)
		}
	}
}

// threeRosters is n committees among a and three partners.
func threeRosters(tb testing.TB, n int) *backlog {
	lists := make([][]string, n)
	for i := range lists {
		lists[i] = []string{"a", string(rune('b' + i*3/n))}
	}
	g, err := hypergraph.FromLists(lists)
	if err != nil {
		tb.Fatal(err)
	}
	return everythingReady(newOrder(&plan.Plan{Graph: g}), 0)
}

func TestOneCommitteeStandsForAllWithItsMembers(t *testing.T) {
	b := threeRosters(t, 3000)
	got, _ := b.terms(b.offer(firstWindow(false, 0)), false)
	if slices.Sort(got); !slices.Equal(got, []string{"a+b", "a+c", "a+d"}) {
		t.Errorf("offered %q", got)
	}
}
