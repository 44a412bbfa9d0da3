package control

import (
	"slices"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/plan"
)

// work is the length of some attempts, in all and by MemberID.
type work struct {
	all      ledger.Work
	byMember []ledger.Work
}

// lengths returns the mean length of each member's attempts, or of all if it has had none. It
// returns nil until some attempt has ended.
func (s *Snapshot) lengths() []time.Duration {
	g := s.Plan.Graph
	all, byMember := s.unlisted.all, make([]ledger.Work, g.NumMembers())
	copy(byMember, s.unlisted.byMember)
	for id, c := range s.Committees {
		for _, h := range c.Attempts {
			all.Add(h.Attempt)
			for _, m := range g.MembersOf(hypergraph.CommitteeID(id)) {
				byMember[m].Add(h.Attempt)
			}
		}
	}
	if all.Attempts == 0 {
		return nil
	}
	lengths := make([]time.Duration, len(byMember))
	for m, w := range byMember {
		lengths[m] = w.Mean(all.Mean(0))
	}
	// A slow member's first attempt is the last to end, so one that is overlong counts already.
	for id, c := range s.Committees {
		if c.State != ledger.Running || c.Since.IsZero() {
			continue
		}
		for _, m := range g.MembersOf(hypergraph.CommitteeID(id)) {
			w := byMember[m]
			lengths[m] = max(lengths[m], (w.Took+s.Taken.Sub(c.Since))/time.Duration(w.Attempts+1))
		}
	}
	return lengths
}

// TimeLeft estimates the working time that the waiting and running committees still need, at the
// mean length of each member's attempts so far: the share of the busiest member or limit, or the
// waves of a plan that rolls.
func (s *Snapshot) TimeLeft() (left time.Duration, known bool) {
	p, lengths := s.Plan, s.lengths()
	if lengths == nil {
		return 0, false
	}
	members, counters := make([]load, len(lengths)), map[string]load{}
	var all load
	var running time.Duration // until the last of those ends
	for id, c := range s.Committees {
		if c.State != ledger.Running && c.State != ledger.Ready && c.State != ledger.Blocked {
			continue
		}
		roster := p.Graph.MembersOf(hypergraph.CommitteeID(id))
		var mean, longest time.Duration
		for _, m := range roster {
			mean, longest = mean+lengths[m], max(longest, lengths[m])
		}
		// A slow member raises its partners' means too, so a sum of the longest would be too much.
		need := load{waiting: 1, ahead: mean / time.Duration(len(roster))}
		if c.State == ledger.Running {
			need = load{running: max(0, longest-s.Taken.Sub(c.Since))}
			running = max(running, need.running)
		}
		all = all.plus(need)
		for _, counter := range p.CountersOf(roster) {
			counters[counter.Party] = counters[counter.Party].plus(need)
		}
		for _, m := range roster {
			need.ahead = time.Duration(need.waiting) * lengths[m]
			members[m] = members[m].plus(need)
		}
	}

	left = running
	for _, l := range members {
		left = max(left, l.over(p.Limits.MemberUnits()))
	}
	starts := all.waiting
	for _, counter := range p.Counters() {
		if counter.Key != plan.StopAfterKey {
			left = max(left, counters[counter.Party].over(counter.Limit))
		} else if used, counted := s.Uses[counter.Party]; counted {
			starts = min(starts, counter.Limit-used)
		}
	}
	if s.Tally.Running > 0 && slices.ContainsFunc(s.Members, func(a Activity) bool { return a.Phase == Queued }) {
		left = max(left, all.over(s.Tally.Running)) // no more can run at once
	}
	if p.Rolls() {
		waves := p.Waves(func(m hypergraph.MemberID) bool { return members[m].waiting > 0 }, func(m hypergraph.MemberID) bool { return s.Committees[m].Down })
		left = max(left, running+time.Duration(len(waves))*all.mean())
	}
	if starts < all.waiting {
		left = min(left, running+time.Duration(starts)*all.mean())
	}
	return left, true
}

// load is the work that some party has left.
type load struct {
	waiting        int
	ahead, running time.Duration // what the waiting committees need, and the running ones
}

func (l load) plus(more load) load {
	return load{l.waiting + more.waiting, l.ahead + more.ahead, l.running + more.running}
}

// mean returns the length of a waiting committee.
func (l load) mean() time.Duration { return l.ahead / time.Duration(max(l.waiting, 1)) }

// over returns how long it takes with so many jobs at once. No job can be split.
func (l load) over(units int) time.Duration {
	rounds := (l.waiting + units - 1) / units
	return max((l.running+l.ahead)/time.Duration(units), time.Duration(rounds)*l.mean())
}
