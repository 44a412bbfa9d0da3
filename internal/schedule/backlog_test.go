package schedule

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/convene-go/convene/hypergraph"
	_ "github.com/convene-go/convene/internal/testkit/seeded"
)

func randomGraph(t *rapid.T) *hypergraph.Graph {
	member := rapid.SampledFrom([]string{"a", "b", "c", "d", "e", "f", "g"})
	g, err := hypergraph.FromLists(rapid.SliceOfN(rapid.SliceOfNDistinct(member, 1, 3, rapid.ID), 1, 200).Draw(t, "committees"))
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func randomTasks(t *rapid.T, g *hypergraph.Graph) []Task {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Task {
		n := rapid.IntRange(0, 63).Draw(t, "task")
		return Task{
			Committee: hypergraph.CommitteeID(rapid.IntRange(0, g.NumCommittees()-1).Draw(t, "committee")),
			Ready:     n%4 != 3, First: n == 30, Overdue: n&4 != 0, LastSuccess: int64(n / 8 % 4), Priority: int32(n / 32),
		}
	}), 0, 120).Draw(t, "tasks")
}

func TestTheFirstCommitteeIsAlwaysOfferedAndWideningReachesTheRest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := randomGraph(t)
		b := New(g).Backlog(g.MemberName(0))
		ready := map[hypergraph.CommitteeID]bool{}
		for range 3 {
			tasks := randomTasks(t, g)
			b.Apply(tasks...)
			for _, task := range tasks {
				delete(ready, task.Committee)
				if task.Ready && slices.Contains(g.MembersOf(task.Committee), 0) {
					ready[task.Committee] = true
				}
			}
			want := slices.SortedFunc(maps.Keys(ready), func(c, d hypergraph.CommitteeID) int { return commonOrder(b.entry(c), b.entry(d)) })
			if b.Len() != len(want) {
				t.Fatalf("the backlog counts %d of %v", b.Len(), want)
			}
			for w := b.Narrowest(true, 0); len(want) > 0; w = w.Wider() {
				o := b.Offer(w)
				if o.Committees[0] != want[0] || slices.ContainsFunc(o.Committees, func(c hypergraph.CommitteeID) bool { return !ready[c] }) {
					t.Fatalf("offered %v of %v", o.Committees, want)
				}
				if o.Widest {
					if !b.Task(want[0]).First && !slices.Equal(o.Committees, want) {
						t.Fatalf("the widest offer is %v of %v", o.Committees, want)
					}
					break
				}
			}
		}
	})
}

func TestTheTimetableHasNoMemberTwiceInASlot(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := randomGraph(t)
		slot := New(g).Slot
		for m := range hypergraph.MemberID(g.NumMembers()) {
			taken := map[int32]bool{}
			for _, c := range g.CommitteesOf(m) {
				if taken[slot[c]] {
					t.Fatalf("member %d is twice in slot %d", m, slot[c])
				}
				taken[slot[c]] = true
			}
		}
	})
}

func TestAllPairsTakeAsManySlotsAsATournament(t *testing.T) {
	for _, n := range []int{5, 12, 70} {
		g, err := hypergraph.Generate(fmt.Sprint("pairs:", n))
		if err != nil {
			t.Fatal(err)
		}
		if slots := int(slices.Max(New(g).Slot)) + 1; slots > n {
			t.Errorf("all pairs of %d take %d slots", n, slots)
		}
	}
}

func TestAHallIsOfferedOneCommitteeOfEachRosterByNeedAndThenByWorkLeft(t *testing.T) {
	lists := make([][]string, 3000)
	for i := range lists {
		lists[i] = []string{"a", string(rune('b' + i/1000))}
	}
	g, err := hypergraph.FromLists(lists)
	if err != nil {
		t.Fatal(err)
	}
	b := New(g).Backlog("a")
	b.Fill()
	b.Apply(Task{Committee: 7, Ready: true, Priority: 1})
	left := func(m hypergraph.MemberID) int { return int(m) } // d is busier than c
	if got := b.BusiestFirst(b.Offer(b.Narrowest(false, 0).Wider()), left); !slices.Equal(got, []hypergraph.CommitteeID{7, 2000, 1000}) {
		t.Errorf("offered %v", got)
	}
}
