package runner

import (
	"cmp"
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/fleet"
)

// task is a committee that is ready.
type task struct {
	id hypergraph.CommitteeID
	tier
	lastSuccess int64 // in Unix seconds; 0 if never
	priority    int
	round       int32

	period   int64
	failures int
}

// tier is the part of the order that the operator has asked for.
type tier struct {
	first, overdue bool
	// level is the priority of work that is not overdue. Overdue work goes by age,
	// so that whatever is passed over becomes the first in the end, and is offered in
	// every call. That is what a fair policy needs to keep its promise.
	level int
}

// compare returns a negative number if a goes before b.
func (a tier) compare(b tier) int {
	return cmp.Or(cmp.Compare(bit(b.first), bit(a.first)), cmp.Compare(bit(b.overdue), bit(a.overdue)), cmp.Compare(b.level, a.level))
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// commonOrder is total, and the same for all members of a committee. So however
// few committees each offers, all members of the very first one offer it.
func commonOrder(a, b *task) int {
	return cmp.Or(byNeed(a, b), cmp.Compare(a.round, b.round), cmp.Compare(a.id, b.id))
}

func byNeed(a, b *task) int {
	return cmp.Or(a.compare(b.tier), cmp.Compare(a.lastSuccess, b.lastSuccess), cmp.Compare(b.priority, a.priority))
}

// queue holds tasks in the common order, backwards: they leave near the head,
// which then moves little memory.
type queue []*task

func backwards(a, b *task) int { return commonOrder(b, a) }

func (q queue) at(i int) *task { return q[len(q)-1-i] }

func (q queue) with(t *task) queue {
	i, _ := slices.BinarySearchFunc(q, t, backwards)
	return slices.Insert(q, i, t)
}

func (q queue) without(t *task) queue {
	i, _ := slices.BinarySearchFunc(q, t, backwards)
	return slices.Delete(q, i, i+1)
}

// backlog is a member's ready committees. Those with the same members can meet at
// just the same moments, so one stands for them all, and the cost of a call does
// not depend on how many there are.
type backlog struct {
	*order
	tasks    map[hypergraph.CommitteeID]*task
	byRoster map[int32]queue
	heads    queue // the first task of each roster
}

func newBacklog(o *order) *backlog {
	return &backlog{order: o, tasks: map[hypergraph.CommitteeID]*task{}, byRoster: map[int32]queue{}}
}

// apply brings the backlog up to date.
func (b *backlog) apply(changes []fleet.Change) {
	// Past this share, sorting everything is cheaper than moving each task.
	wholesale := len(changes) > 8+len(b.tasks)/8
	for _, change := range changes {
		c := change.Committee
		old, fresh := b.tasks[c], b.taskOf(change)
		if delete(b.tasks, c); fresh != nil {
			b.tasks[c] = fresh
		}
		if !wholesale {
			b.replace(b.roster[c], old, fresh)
		}
	}
	if wholesale {
		b.sort()
	}
}

func (b *backlog) taskOf(change fleet.Change) *task {
	if change.State != fleet.Ready {
		return nil
	}
	c := change.Committee
	t := &task{
		id: c, round: b.round[c], period: change.Period, failures: change.Failures,
		tier: tier{first: change.First, overdue: change.Overdue}, priority: b.plan.Priority(c),
	}
	if !t.overdue {
		t.level = t.priority
	}
	if !change.LastSuccess.IsZero() {
		t.lastSuccess = change.LastSuccess.Unix()
	}
	return t
}

// replace swaps a roster's task for another; either may be nil.
func (b *backlog) replace(roster int32, old, fresh *task) {
	q := b.byRoster[roster]
	if len(q) > 0 {
		b.heads = b.heads.without(q.at(0))
	}
	if old != nil {
		q = q.without(old)
	}
	if fresh != nil {
		q = q.with(fresh)
	}
	if b.byRoster[roster] = q; len(q) > 0 {
		b.heads = b.heads.with(q.at(0))
	}
}

func (b *backlog) sort() {
	clear(b.byRoster)
	for c, t := range b.tasks {
		b.byRoster[b.roster[c]] = append(b.byRoster[b.roster[c]], t)
	}
	b.heads = nil
	for _, q := range b.byRoster {
		slices.SortFunc(q, backwards)
		b.heads = append(b.heads, q.at(0))
	}
	slices.SortFunc(b.heads, backwards)
}
