package ledger

import (
	"slices"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/result"
)

// tracking keeps current the statuses of the committees that have a local member.
type tracking struct {
	local    []bool                // by MemberID
	awaited  []int32               // by MemberID: the committees that wait and need the member
	running  map[result.Digest]int // the local parts that have begun and not concluded
	tally    Tally
	changed  []hypergraph.CommitteeID
	backoffs []backoff // soonest first
}

type backoff struct {
	until time.Time
	*entry
}

// Track begins to keep the statuses of these members' committees, or with nil of all.
func (l *Ledger) Track(members []string) {
	n := l.plan.Graph.NumMembers()
	l.local, l.awaited = slices.Repeat([]bool{members == nil}, n), make([]int32, n)
	for _, m := range l.Find(members) {
		l.local[m] = true
	}
	for _, e := range l.committees {
		if slices.ContainsFunc(l.membersOf(e), l.Local) {
			e.status = new(Status)
		}
	}
	l.ReviewAll()
}

// Local reports whether m is one of the members given to Track.
func (l *Ledger) Local(m hypergraph.MemberID) bool { return l.local[m] }

func (l *Ledger) isLocal(name string) bool {
	m, ok := l.plan.Graph.FindMember(name)
	return ok && l.local != nil && l.local[m]
}

// Tracked reports whether c has a local member.
func (l *Ledger) Tracked(c hypergraph.CommitteeID) bool { return l.committees[c].status != nil }

// Status returns that of a tracked committee. Any other is blocked, since only a member
// that a reload has taken away asks about one.
func (l *Ledger) Status(c hypergraph.CommitteeID) Status {
	if s := l.committees[c].status; s != nil {
		return *s
	}
	return Status{State: Blocked, Cause: PlansDiffer}
}

// Tally counts the tracked committees.
func (l *Ledger) Tally() Tally { return l.tally }

// Awaited reports whether some tracked committee waits, and so needs to know whether m is there.
func (l *Ledger) Awaited(m hypergraph.MemberID) bool { return l.awaited[m] > 0 }

// Busy reports whether a local member is in an attempt, even of a committee that has left the plan.
func (l *Ledger) Busy() bool { return len(l.running) > 0 }

// Finished reports whether a plan that runs once has nothing left for the local members.
func (l *Ledger) Finished() bool {
	return l.plan.Schedule.Every == 0 && l.tally.Waiting == 0 && !l.Busy()
}

// TakeChanged returns the tracked committees whose status has changed since it was last called.
func (l *Ledger) TakeChanged() []hypergraph.CommitteeID {
	changed := l.changed
	l.changed = nil
	return changed
}

// Block says who keeps tracked committee c from meeting, if anybody does.
func (l *Ledger) Block(c hypergraph.CommitteeID, b Blocker) {
	e := l.committees[c]
	e.blocker = nil
	if b.Cause != "" {
		e.blocker = new(b)
	}
	l.refresh(e)
}

// Begin returns the first record of a local member's part in an attempt. The committee is
// Running until Release has been called for each such part. It takes the committee's members
// by name, since a reload may have dropped the committee after its meeting began.
func (l *Ledger) Begin(k result.Key, number int, members []string) result.Record {
	e := l.entry(k.Committee)
	r := result.Record{Key: k, Period: l.calendar.Period, Number: number, Began: l.now}
	r.Epoch, r.Rerun = l.generationOf(e, len(members), func(i int) string { return members[i] })
	l.running[e.id]++
	l.Merge(new(r))
	return r
}

// Release undoes one Begin.
func (l *Ledger) Release(k result.Key) {
	l.running[k.Committee]--
	if l.running[k.Committee] == 0 {
		delete(l.running, k.Committee)
		l.refresh(l.entry(k.Committee))
	}
}

// ReviewAll dates and prunes every attempt, and judges every tracked committee again.
func (l *Ledger) ReviewAll() {
	for _, e := range l.committees {
		l.review(e)
	}
	others := l.others
	l.others = nil
	for _, e := range others {
		l.review(e)
		l.keepIfOther(e)
	}
}

func (l *Ledger) review(e *entry) {
	l.date(e)
	l.prune(e)
	l.refresh(e)
}

// refresh judges e again, if it is tracked.
func (l *Ledger) refresh(e *entry) {
	if e.status == nil {
		return
	}
	var b Blocker
	if e.blocker != nil {
		b = *e.blocker
	}
	old, s := *e.status, l.Judge(e.c, l.running[e.id] > 0, b)
	if s == old {
		return
	}
	*e.status, l.changed = s, append(l.changed, e.c)
	l.tally.Add(old, -1)
	l.tally.Add(s, 1)
	for _, m := range l.membersOf(e) {
		l.awaited[m] += awaits(s) - awaits(old)
	}
	if s.Cause == BackingOff && !s.Until.Equal(old.Until) {
		i, _ := slices.BinarySearchFunc(l.backoffs, s.Until, func(b backoff, t time.Time) int { return b.until.Compare(t) })
		l.backoffs = slices.Insert(l.backoffs, i, backoff{s.Until, e})
	}
}

// awaits is 1 for a committee that needs to know whether its members are there.
func awaits(s Status) int32 {
	if s.State == Ready || s.Cause == Absent || s.Cause == PlansDiffer || s.Cause == BackingOff {
		return 1
	}
	return 0
}
