package netsim

import (
	"cmp"
	"slices"

	"github.com/convene-go/convene/internal/schedule"
	"github.com/convene-go/convene/internal/verify/sim"
)

// backlog makes the calls of a workload. What one member has seen complete, all know
// at once: between agents that news travels outside the protocol.
type backlog struct {
	*sim.Workload
	longest rounds // of the meetings' lengths
	ended   rounds // when the latest meeting completed

	breadth  int    // of a member's first call after a meeting
	patience rounds // after which the call is made again, twice as broad
	stalls   []int  // per member, its calls since it last met
}

func newBacklog(work *sim.Workload, breadth int, patience rounds) *backlog {
	return &backlog{
		Workload: work, longest: slices.Max(work.Length),
		breadth: breadth, patience: patience, stalls: make([]int, len(work.Backlogs)),
	}
}

func (b *backlog) work(name string) rounds {
	c, _ := b.Graph.FindCommittee(name)
	return b.Length[c]
}

// offer returns the terms of h's next call: no committees if it has no work left.
func (b *backlog) offer(h *host, now rounds) (committees []committee, urgency int, cancel rounds) {
	stalls := min(b.stalls[h.id], 20)
	b.stalls[h.id]++
	offer := b.Backlogs[h.id].Offer(schedule.Breadth{Rosters: cmp.Or(b.breadth<<stalls, b.Unfinished)})
	if offer.Widest {
		return offer.Committees, offer.Urgency, endless
	}
	return offer.Committees, offer.Urgency, now + b.patience<<stalls
}

// crossOff records that h has seen a committee's meeting complete.
func (w *world) crossOff(h *host, name string) {
	b := w.backlog
	b.stalls[h.id] = 0
	c, _ := b.Graph.FindCommittee(name)
	if !b.Finish(c) {
		return
	}
	b.ended = w.now
	for _, p := range b.Graph.MembersOf(c) {
		// A partner that saw the meeting break is offering it again, and must call afresh.
		if partner := w.hosts[p]; partner.stage == calling {
			w.behave(partner, partner.manner)
		}
	}
}
