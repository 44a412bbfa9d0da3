package runner

import (
	"cmp"
	"slices"
	"time"
)

const (
	// maxOffer is the most that a call may offer between machines.
	maxOffer = 2000
	// A call is announced to everybody to whom it offers something, so over a
	// network it begins with few rosters. In a Hall a wide offer costs little.
	wireWidth = 8
	hallWidth = 64
	// The least time for which an offer stands before it is widened: enough for
	// the partners of the last meeting to call again.
	wirePatience = 50 * time.Millisecond
	hallPatience = 10 * time.Millisecond
)

// window says how much of the backlog a call offers. It starts narrow and is
// widened whenever the call stalls.
type window struct {
	// topOnly keeps to the best tier. Else whoever happens to call a moment sooner
	// would win a member from a committee of higher priority.
	topOnly bool
	width   int // rosters
	// depth is the number of committees of each roster. More than one are needed
	// only while hosts disagree on which comes first.
	depth    int
	patience time.Duration
	wire     bool
}

// firstWindow opens a call. Typical is the length of the member's recent jobs:
// waiting is only worth frames once it is a fair share of that.
func firstWindow(wire bool, typical time.Duration) window {
	if wire {
		return window{topOnly: true, width: wireWidth, depth: 1, patience: min(max(wirePatience, typical/16), time.Second), wire: true}
	}
	return window{topOnly: true, width: hallWidth, depth: 1, patience: hallPatience}
}

func (w window) wider() window {
	w.topOnly = false
	w.width = min(2*w.width, maxOffer)
	if w.wire && w.width >= 8*wireWidth { // a disagreement is the less likely cause of a stall
		w.depth = min(4*w.depth, maxOffer)
	}
	w.patience = min(2*w.patience, time.Minute)
	return w
}

// offer is what one call offers.
type offer struct {
	tasks   []*task // in the common order
	partial bool    // some ready committee is not among them
	widest  bool    // no wider window would show more
}

// offer returns what w shows of the backlog. Its cost depends on w alone.
func (b *backlog) offer(w window) offer {
	if len(b.heads) == 0 {
		return offer{widest: true}
	}
	chosen := b.choose(w, b.heads.at(0).tier)
	reach := len(b.tasks)
	if !w.wire {
		reach = len(b.heads)
	}
	return offer{tasks: chosen, partial: len(chosen) < len(b.tasks), widest: len(chosen) == min(reach, maxOffer) || w.width == maxOffer}
}

func (o offer) same(other offer) bool {
	return slices.EqualFunc(o.tasks, other.tasks, func(a, b *task) bool { return a.id == b.id })
}

// terms returns the names of the offered committees, most wanted first, and the
// call's urgency.
func (b *backlog) terms(o offer, wire bool) (committees []string, urgency int) {
	tasks := o.tasks
	if !wire {
		tasks = b.busiestFirst(tasks)
	}
	committees = make([]string, len(tasks))
	for i, t := range tasks {
		committees[i] = b.plan.Graph.CommitteeName(t.id)
	}
	return committees, urgencyOf(tasks[0].tier, len(b.tasks))
}

func (b *backlog) choose(w window, top tier) []*task {
	width := min(w.width, len(b.heads))
	chosen := make([]*task, 0, width)
	for i := range width {
		head := b.heads.at(i)
		// A member waits for a committee that the operator has put first. If it took
		// other work meanwhile, its partners might never be free together with it.
		if w.topOnly && head.tier != top || top.first && !head.first {
			break
		}
		chosen = append(chosen, head)
	}
	for _, head := range chosen {
		q := b.byRoster[b.roster[head.id]]
		for i := 1; i < min(w.depth, len(q)) && len(chosen) < maxOffer && q.at(i).first == top.first; i++ {
			chosen = append(chosen, q.at(i))
		}
	}
	if w.depth > 1 {
		slices.SortFunc(chosen, commonOrder)
	}
	return chosen
}

// busiestFirst puts first, other things being equal, the committees whose members
// have most work left: the plan ends when the last of them does.
func (b *backlog) busiestFirst(tasks []*task) []*task {
	type weighed struct {
		*task
		pressure int64
	}
	all := make([]weighed, len(tasks))
	for i, t := range tasks {
		all[i] = weighed{t, b.pressure(t.id)}
	}
	slices.SortFunc(all, func(x, y weighed) int {
		return cmp.Or(byNeed(x.task, y.task), cmp.Compare(y.pressure, x.pressure), cmp.Compare(x.round, y.round))
	})
	sorted := make([]*task, len(all))
	for i, t := range all {
		sorted[i] = t.task
	}
	return sorted
}

// urgencyOf ranks a member by its best tier, then by the work that it has left.
func urgencyOf(top tier, left int) int {
	const span = 1 << 24
	level := min(max(top.level, -span/2), span/2-1) + span/2
	return ((2*bit(top.first)+bit(top.overdue))*span+level)*span + min(left, span-1)
}
