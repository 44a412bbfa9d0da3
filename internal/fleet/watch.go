package fleet

import (
	"maps"
	"slices"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/plan"
)

// Tally counts the local members' committees, in O(1).
func (f *Fleet) Tally() Tally {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.tally
}

// Watcher tells a member which of its committees have changed.
type Watcher struct {
	C <-chan struct{} // receives when Changes has something

	fleet   *Fleet
	member  string
	signal  chan struct{}
	all     bool
	changed map[hypergraph.CommitteeID]struct{}
}

// Change is a committee's new standing.
type Change struct {
	Committee hypergraph.CommitteeID
	Standing
}

// Watch returns the watcher of a local member, in place of any earlier one.
func (f *Fleet) Watch(member string) *Watcher {
	f.mu.Lock()
	defer f.mu.Unlock()
	c := make(chan struct{}, 1)
	signal(c)
	f.watchers[member] = &Watcher{C: c, fleet: f, member: member, signal: c, all: true}
	return f.watchers[member]
}

// Changes returns the current plan and those of the member's committees in it
// whose standing has changed since the last call. The first call, and the first
// after [Fleet.SetPlan], returns all of them.
func (w *Watcher) Changes() (*plan.Plan, []Change) {
	f := w.fleet
	f.mu.Lock()
	defer f.mu.Unlock()
	var changed []hypergraph.CommitteeID
	if !w.all {
		changed = slices.Sorted(maps.Keys(w.changed))
	} else if m, ok := f.plan.Graph.FindMember(w.member); ok {
		changed = f.plan.Graph.CommitteesOf(m)
	}
	w.all, w.changed = false, nil
	changes := make([]Change, len(changed))
	for i, c := range changed {
		changes[i] = Change{c, f.standing(c)}
	}
	return f.plan, changes
}

// standing is Blocked for a committee that a reload has taken from this agent.
func (f *Fleet) standing(c hypergraph.CommitteeID) Standing {
	if s := f.committees[c].standing; s != nil {
		return *s
	}
	return Standing{State: Blocked, Cause: PlansDiffer}
}

func (w *Watcher) tell(c hypergraph.CommitteeID) {
	if w == nil || w.all {
		return
	}
	if w.changed == nil {
		w.changed = map[hypergraph.CommitteeID]struct{}{}
	}
	w.changed[c] = struct{}{}
	signal(w.signal)
}

// refresh judges a committee again, and tells those whom a change concerns.
func (f *Fleet) refresh(e *entry) {
	if e.standing == nil {
		return
	}
	old, s := *e.standing, f.judge(e, f.calendar, f.running[e.id] > 0, f.holdupOf(e))
	if s == old {
		return
	}
	*e.standing = s
	f.tally.add(old, -1)
	f.tally.add(s, 1)
	for _, m := range f.roster(e) {
		if f.local[m] {
			f.watchers[f.plan.Graph.MemberName(m)].tell(e.c)
		} else {
			f.peers[m].awaited += awaits(s) - awaits(old)
		}
	}
	if s.Cause == BackingOff && !s.Until.Equal(old.Until) {
		f.endBackoff(e, s.Until)
	}
	if s.State.Settled() != old.State.Settled() {
		signal(f.wake)
	}
}

// awaits is 1 for a committee that needs to know whether its members are there.
func awaits(s Standing) int {
	if s.State == Ready || s.Cause == Away || s.Cause == PlansDiffer || s.Cause == BackingOff {
		return 1
	}
	return 0
}

func (f *Fleet) endBackoff(e *entry, until time.Time) {
	time.AfterFunc(time.Until(until), func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		if time.Now().Before(until) { // the clock was set back
			f.endBackoff(e, until)
		}
		f.refresh(e)
	})
}

// review is refresh for a committee whose attempts may have become void or old.
func (f *Fleet) review(e *entry) {
	f.dropped = append(f.dropped, f.prune(e, time.Now())...)
	f.refresh(e)
}

func (f *Fleet) refreshMember(m hypergraph.MemberID) {
	for _, c := range f.plan.Graph.CommitteesOf(m) {
		f.refresh(f.committees[c])
	}
}

func (f *Fleet) refreshAll() {
	for id, e := range f.entries {
		if f.review(e); e.c == unplanned && len(e.attempts) == 0 {
			delete(f.entries, id)
		}
	}
	signal(f.wake)
}

// find returns those of the names that are members of the plan.
func (l *ledger) find(names []string) (members []hypergraph.MemberID) {
	for _, name := range names {
		if m, ok := l.plan.Graph.FindMember(name); ok {
			members = append(members, m)
		}
	}
	return members
}

func includes(roster []hypergraph.MemberID, set []bool) bool {
	return slices.ContainsFunc(roster, func(m hypergraph.MemberID) bool { return set[m] })
}
