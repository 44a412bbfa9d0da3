package sim

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/cc"
	"github.com/convene-go/convene/internal/timetable"
)

// backlog is the work left when each committee meets once. Committees with the same
// members can meet at just the same moments, so the next of them stands for all.
type backlog struct {
	g          *hypergraph.Graph
	length     []Rounds // per committee; drawn ahead, so that all policies get the same work
	done       []bool
	unfinished int
	left       []int32 // per member, its unfinished committees

	round   []int32       // per committee, its place in the timetable
	queues  [][]committee // per roster, in the timetable's order
	rosters [][]int32     // per member
}

func newBacklog(g *hypergraph.Graph, meet Distribution, r *rand.Rand) *backlog {
	n, m := g.NumMembers(), g.NumCommittees()
	b := &backlog{
		g: g, length: make([]Rounds, m), done: make([]bool, m), unfinished: m, left: make([]int32, n),
		round: timetable.Rounds(g), rosters: make([][]int32, n),
	}
	rosters := timetable.Rosters(g)
	b.queues = make([][]committee, slices.Max(rosters)+1)
	for c := range committee(m) {
		queue := &b.queues[rosters[c]]
		b.length[c], *queue = meet.Draw(r), append(*queue, c)
		for _, p := range g.MembersOf(c) {
			if b.left[p]++; len(*queue) == 1 {
				b.rosters[p] = append(b.rosters[p], rosters[c])
			}
		}
	}
	for _, queue := range b.queues {
		slices.SortFunc(queue, func(c, d committee) int { return cmp.Compare(b.round[c], b.round[d]) })
	}
	return b
}

// offer returns p's next committees, those of the busiest members first.
func (b *backlog) offer(p member) *cc.Offer {
	type weighed struct {
		c        committee
		pressure int64
	}
	heads := make([]weighed, 0, len(b.rosters[p]))
	for _, roster := range b.rosters[p] {
		queue := &b.queues[roster]
		for len(*queue) > 0 && b.done[(*queue)[0]] {
			*queue = (*queue)[1:]
		}
		if len(*queue) > 0 {
			c := (*queue)[0]
			heads = append(heads, weighed{c, timetable.Pressure(b.g.MembersOf(c), func(q member) int { return int(b.left[q]) })})
		}
	}
	slices.SortFunc(heads, func(x, y weighed) int {
		return cmp.Or(cmp.Compare(y.pressure, x.pressure), cmp.Compare(b.round[x.c], b.round[y.c]))
	})
	order := make([]committee, len(heads))
	for i, head := range heads {
		order[i] = head.c
	}
	return cc.NewOffer(order)
}

// finish crosses c off. A fault can make it meet a second time.
func (b *backlog) finish(c committee) {
	if b.done[c] {
		return
	}
	b.done[c] = true
	b.unfinished--
	for _, p := range b.g.MembersOf(c) {
		b.left[p]--
	}
}

func (b *backlog) report(now Rounds) *Once { return NewOnce(b.g, b.length, b.unfinished, now) }

// NewOnce returns the outcome of a run that ended at the given time, in which each
// committee's meeting had the given length.
func NewOnce(g *hypergraph.Graph, length []Rounds, unfinished int, end Rounds) *Once {
	once := &Once{Unfinished: unfinished}
	if unfinished == 0 {
		once.Makespan = &end
	}
	for p := range member(g.NumMembers()) {
		var load Rounds
		for _, c := range g.CommitteesOf(p) {
			load += length[c]
		}
		if load > once.Load || once.Busiest == "" {
			once.Busiest, once.Load = g.MemberName(p), load
		}
	}
	return once
}
