package sim

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/algo/cc"
	"github.com/convene-go/convene/internal/timetable"
)

// backlog is the work left when each committee meets once. Committees with the same
// members can meet at just the same moments, so the algorithm is shown only one, their
// roster. A meeting then costs the same however many partitions share its brokers.
type backlog struct {
	g, rosters *hypergraph.Graph
	length     []Rounds // per committee; drawn ahead, so that all policies get the same work
	round      []int32  // per committee, its place in the timetable
	queues     []queue  // per roster
	left       []int32  // per member, its unfinished committees
	unfinished int
}

// queue is a roster's committees, in the timetable's order.
type queue struct {
	committees []committee
	done       int
}

func newBacklog(g *hypergraph.Graph, meet Distribution, r *rand.Rand) (b *backlog, err error) {
	m, rosterOf := g.NumCommittees(), timetable.Rosters(g)
	b = &backlog{
		g: g, rosters: g, length: make([]Rounds, m), round: timetable.Rounds(g),
		queues: make([]queue, slices.Max(rosterOf)+1), left: make([]int32, g.NumMembers()), unfinished: m,
	}
	for c := range committee(m) {
		q := &b.queues[rosterOf[c]]
		b.length[c], q.committees = meet.Draw(r), append(q.committees, c)
		for _, p := range g.MembersOf(c) {
			b.left[p]++
		}
	}
	for _, q := range b.queues {
		slices.SortFunc(q.committees, func(c, d committee) int { return cmp.Compare(b.round[c], b.round[d]) })
	}
	if len(b.queues) < m {
		b.rosters, err = b.rosterGraph()
	}
	return b, err
}

// rosterGraph keeps every member, and so every member's number.
func (b *backlog) rosterGraph() (*hypergraph.Graph, error) {
	var builder hypergraph.Builder
	for _, name := range b.g.Members() {
		if err := builder.AddMember(name); err != nil {
			return nil, err
		}
	}
	for _, q := range b.queues {
		if err := builder.Add(hypergraph.Committee{Members: b.g.Committee(q.committees[0]).Members}); err != nil {
			return nil, err
		}
	}
	return builder.Graph(), nil
}

// head returns a roster's next committee, or its last if a fault has it meet too often.
func (b *backlog) head(roster committee) committee {
	q := &b.queues[roster]
	return q.committees[min(q.done, len(q.committees)-1)]
}

func (b *backlog) hasWork(roster committee) bool {
	return b.queues[roster].done < len(b.queues[roster].committees)
}

// offer returns p's rosters that have work, those of the busiest members first.
func (b *backlog) offer(p member) *cc.Offer {
	type weighed struct {
		roster   committee
		round    int32
		pressure int64
	}
	own := b.rosters.CommitteesOf(p)
	all := make([]weighed, 0, len(own))
	for _, roster := range own {
		if b.hasWork(roster) {
			pressure := timetable.Pressure(b.rosters.MembersOf(roster), func(q member) int { return int(b.left[q]) })
			all = append(all, weighed{roster, b.round[b.head(roster)], pressure})
		}
	}
	slices.SortFunc(all, func(x, y weighed) int {
		return cmp.Or(cmp.Compare(y.pressure, x.pressure), cmp.Compare(x.round, y.round))
	})
	order := make([]committee, len(all))
	for i, each := range all {
		order[i] = each.roster
	}
	return cc.NewOffer(order)
}

// finish crosses a roster's next committee off.
func (b *backlog) finish(roster committee) {
	if !b.hasWork(roster) {
		return
	}
	b.queues[roster].done++
	b.unfinished--
	for _, p := range b.rosters.MembersOf(roster) {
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
