package node

import (
	"maps"
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/schedule"
)

// Watcher tells a member which of its committees have changed.
type Watcher struct {
	C <-chan struct{} // receives when Changes has something

	node    *Node
	member  string
	signal  chan struct{}
	all     bool
	changed map[hypergraph.CommitteeID]struct{}
}

// Watch returns the watcher of a local member, which has one at a time.
func (n *Node) Watch(member string) *Watcher {
	n.mu.Lock()
	defer n.mu.Unlock()
	c := make(chan struct{}, 1)
	w := &Watcher{C: c, node: n, member: member, signal: c}
	w.replan()
	n.watchers[member] = w
	return w
}

// Stop ends the watching.
func (w *Watcher) Stop() {
	w.node.mu.Lock()
	defer w.node.mu.Unlock()
	delete(w.node.watchers, w.member)
}

// Changes returns the current plan and period, and those of the member's committees whose status
// may have changed since the last call. The first call, and the first after [Node.SetPlan],
// returns all of them.
func (w *Watcher) Changes() (_ *plan.Plan, period int64, _ []schedule.Task) {
	w.node.mu.Lock()
	defer w.node.mu.Unlock()
	l := w.node.core.Ledger
	var changed []hypergraph.CommitteeID
	if !w.all {
		changed = slices.Sorted(maps.Keys(w.changed))
	} else if m, ok := l.Plan().Graph.FindMember(w.member); ok {
		changed = l.Plan().Graph.CommitteesOf(m)
	}
	w.all, w.changed = false, nil
	return l.Plan(), l.Calendar().Period, Tasks(l, changed)
}

// Tasks returns what a backlog must be told of some committees.
func Tasks(l *ledger.Ledger, committees []hypergraph.CommitteeID) []schedule.Task {
	tasks := make([]schedule.Task, len(committees))
	for i, c := range committees {
		s := l.Status(c)
		tasks[i] = schedule.Task{
			Committee: c, Ready: s.State == ledger.Ready, First: s.First, Overdue: s.Overdue,
			Priority: int32(l.Plan().Priority(c)), Failures: int32(s.Failures),
		}
		if !s.LastSuccess.IsZero() {
			tasks[i].LastSuccess = s.LastSuccess.Unix()
		}
	}
	return tasks
}

func (w *Watcher) replan() {
	w.all, w.changed = true, nil
	nudge(w.signal)
}

func (n *Node) tellWatchers() {
	g := n.core.Ledger.Plan().Graph
	for _, c := range n.core.Ledger.TakeChanged() {
		for _, m := range g.MembersOf(c) {
			w := n.watchers[g.MemberName(m)]
			if w == nil || w.all {
				continue
			}
			if w.changed == nil {
				w.changed = map[hypergraph.CommitteeID]struct{}{}
			}
			w.changed[c] = struct{}{}
			if len(w.changed) > 16+len(g.CommitteesOf(m))/8 { // as in a new period
				w.all, w.changed = true, nil
			}
			nudge(w.signal)
		}
	}
}
