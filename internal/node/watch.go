package node

import (
	"maps"
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/plan"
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

// Change is a committee's new status.
type Change struct {
	Committee hypergraph.CommitteeID
	ledger.Status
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

// Changes returns the current plan and those of the member's committees in it whose status
// has changed since the last call. The first call, and the first after [Node.SetPlan],
// returns all of them.
func (w *Watcher) Changes() (*plan.Plan, []Change) {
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
	changes := make([]Change, len(changed))
	for i, c := range changed {
		changes[i] = Change{c, l.Status(c)}
	}
	return l.Plan(), changes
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
			nudge(w.signal)
		}
	}
}
