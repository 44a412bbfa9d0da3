package netsim

import (
	"cmp"
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/timetable"
	"github.com/convene-go/convene/internal/verify/sim"
)

// backlog is the work left when each committee meets once. What one member has seen
// complete, all know at once: between agents that news travels outside the protocol.
type backlog struct {
	g          *hypergraph.Graph
	length     []rounds // per committee
	longest    rounds
	done       []bool
	unfinished int
	ended      rounds // the latest meeting to complete

	window   int           // committees that a call first offers; 0 for all
	patience rounds        // after which it is made again with twice as many
	queues   [][]committee // per member, in the timetable's order
	stalls   []int         // per member, its calls since it last met
}

func newBacklog(g *hypergraph.Graph, window int, patience rounds, draw func() rounds) *backlog {
	n, m := g.NumMembers(), g.NumCommittees()
	b := &backlog{
		g: g, length: make([]rounds, m), done: make([]bool, m), unfinished: m,
		window: window, patience: patience, queues: make([][]committee, n), stalls: make([]int, n),
	}
	for c := range b.length {
		b.length[c] = draw()
	}
	b.longest = slices.Max(b.length)
	round := timetable.Rounds(g)
	for p := range b.queues {
		b.queues[p] = slices.SortedFunc(slices.Values(g.CommitteesOf(member(p))), func(c, d committee) int {
			return cmp.Or(cmp.Compare(round[c], round[d]), cmp.Compare(c, d))
		})
	}
	return b
}

func (b *backlog) work(name string) rounds {
	c, _ := b.g.FindCommittee(name)
	return b.length[c]
}

// offer returns the terms of h's next call: no seats if it has no work left.
func (b *backlog) offer(h *host, now rounds) (seats []int, urgency int, cancel rounds) {
	queue, cancel := b.queues[h.id], endless
	urgency = len(queue)
	stalls := min(b.stalls[h.id], 20)
	if width := b.window << stalls; 0 < width && width < len(queue) {
		queue, cancel = queue[:width], now+b.patience<<stalls
	}
	b.stalls[h.id]++
	for _, c := range queue {
		i, _ := h.FindSeat(b.g.CommitteeName(c))
		seats = append(seats, i)
	}
	return seats, urgency, cancel
}

// crossOff records that h has seen a committee's meeting complete.
func (w *world) crossOff(h *host, name string) {
	b := w.backlog
	c, _ := b.g.FindCommittee(name)
	if b.stalls[h.id] = 0; b.done[c] {
		return
	}
	b.done[c], b.ended = true, w.now
	b.unfinished--
	for _, p := range b.g.MembersOf(c) {
		b.queues[p] = slices.DeleteFunc(b.queues[p], func(d committee) bool { return d == c })
		if partner := w.hosts[p]; partner.stage == calling { // it lost the meeting, and offers it again
			w.behave(partner, partner.manner)
		}
	}
}

func (b *backlog) report() *sim.Once { return sim.NewOnce(b.g, b.length, b.unfinished, b.ended) }
