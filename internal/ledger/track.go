package ledger

import (
	"cmp"
	"slices"
	"time"
	"unique"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/result"
)

// tracking follows the committees that a local member attends. It keeps a few bytes of each, and
// works a whole status out when asked.
type tracking struct {
	local     []bool                   // by MemberID
	awaited   []int32                  // by MemberID: the committees that wait and need the member
	standings []standing               // by CommitteeID
	blockers  []unique.Handle[Blocker] // by CommitteeID; nil until there is one
	running   map[result.Digest]int    // the local parts that have begun and not concluded
	tally     Tally
	shown     Tally
	presumed  int // the committees that count as skipped only by isOver
	changed   []hypergraph.CommitteeID
	backoffs  []backoff // soonest first

	// For DrawConsequences:
	turned  []hypergraph.CommitteeID // have failed for good or no longer have; in a plan that rolls, have changed
	recount bool                     // a note on Failure has come
	retried []hypergraph.MemberID    // local members that are down, and go before all others
}

// standing is what a committee adds to the counts.
type standing struct {
	tracked, awaits, presumed bool
	state                     uint8 // indexes states
	shown                     uint8 // likewise; 0 unless the committee has a local member
	gist                      Gist
}

var states = [...]State{"", Ready, Blocked, Running, Succeeded, Failed, Skipped}

type backoff struct {
	until time.Time
	c     hypergraph.CommitteeID
}

// Track begins to keep the statuses of these members' committees, or with nil of all.
func (l *Ledger) Track(members []string) {
	n := l.plan.Graph.NumMembers()
	l.local, l.awaited, l.standings = slices.Repeat([]bool{members == nil}, n), make([]int32, n), make([]standing, len(l.committees))
	for _, m := range l.Find(members) {
		l.local[m] = true
	}
	for c := range hypergraph.CommitteeID(len(l.standings)) {
		l.standings[c].tracked = slices.ContainsFunc(l.plan.Attendance().MembersOf(c), l.Local)
	}
	l.ReviewAll()
}

// Local reports whether m is one of the members given to Track.
func (l *Ledger) Local(m hypergraph.MemberID) bool { return l.local[m] }

func (l *Ledger) isLocal(name string) bool {
	m, ok := l.plan.Graph.FindMember(name)
	return ok && l.local != nil && l.local[m]
}

// Tracked reports whether a local member attends c.
func (l *Ledger) Tracked(c hypergraph.CommitteeID) bool {
	return l.standings != nil && l.standings[c].tracked
}

// Status returns that of a tracked committee. Any other is blocked, since only a member
// that a reload has taken away asks about one.
func (l *Ledger) Status(c hypergraph.CommitteeID) Status {
	if !l.Tracked(c) {
		return Status{State: Blocked, Cause: PlansDiffer}
	}
	return l.Judge(c, l.committees[c] != nil && l.running[l.committees[c].id] > 0, l.blocker(c).Or(l.stale))
}

func (l *Ledger) blocker(c hypergraph.CommitteeID) Blocker {
	if l.blockers == nil || l.blockers[c] == (unique.Handle[Blocker]{}) {
		return Blocker{}
	}
	return l.blockers[c].Value()
}

// Tally counts the tracked committees.
func (l *Ledger) Tally() Tally { return l.tally }

// ShownTally counts, by [Ledger.Shown], the committees that have a local member.
func (l *Ledger) ShownTally() Tally { return l.shown }

// Owns reports whether c has a local member, and is not just attended by one.
func (l *Ledger) Owns(c hypergraph.CommitteeID) bool {
	return l.local != nil && slices.ContainsFunc(l.plan.Graph.MembersOf(c), l.Local)
}

// Shown returns a status as an operator should see it: what --stop-after keeps back still waits.
func (l *Ledger) Shown(s Status) Status {
	if s.Cause == Halted && l.everybody.halt.Reason == result.EnoughJobs {
		s.State = Blocked
	}
	return s
}

// Awaited reports whether some tracked committee waits, and so needs to know whether m is there.
func (l *Ledger) Awaited(m hypergraph.MemberID) bool { return l.awaited[m] > 0 }

// Busy reports whether a local member is in an attempt, even of a committee that has left the plan.
func (l *Ledger) Busy() bool { return len(l.running) > 0 }

// Finished reports whether a plan that runs once has nothing left for the local members.
func (l *Ledger) Finished() bool {
	return l.plan.Schedule.Every == 0 && l.tally.Waiting == 0 && !l.Busy() && !l.Outgrown()
}

// SetStale says since when the map has been too old for any job to start; with the zero time, that it is not.
func (l *Ledger) SetStale(since time.Time) {
	var b Blocker
	if !since.IsZero() {
		b = Blocker{Cause: StaleMap, Since: since}
	}
	if b != l.stale {
		l.stale = b
		l.ReviewAll()
	}
}

// Stale returns what SetStale makes of every committee.
func (l *Ledger) Stale() Blocker { return l.stale }

// TakeChanged returns the tracked committees whose status may have changed since it was last called.
func (l *Ledger) TakeChanged() []hypergraph.CommitteeID {
	changed := l.changed
	l.changed = nil
	return changed
}

// Block says who keeps tracked committee c from meeting, if anybody does.
func (l *Ledger) Block(c hypergraph.CommitteeID, b Blocker) {
	if b == l.blocker(c) {
		return
	}
	if l.blockers == nil {
		l.blockers = make([]unique.Handle[Blocker], len(l.committees))
	}
	l.blockers[c] = unique.Make(b)
	l.refresh(c)
}

// Begin returns the first record of a local member's part in an attempt. The committee is
// Running until Release has been called for each such part. It takes the committee's members
// by name, since a reload may have dropped the committee after its meeting began.
func (l *Ledger) Begin(k result.Key, number int, members []string) result.Record {
	e := l.entry(k.Committee)
	r := result.Record{Key: k, Period: l.calendar.Period, Number: number, Began: l.now}
	r.Epoch, r.Rerun = l.generationOf(members, e.attempts)
	l.running[e.id]++
	delete(l.deferrals, e.id)
	l.Merge(new(r))
	return r
}

// Release undoes one Begin.
func (l *Ledger) Release(k result.Key) {
	l.running[k.Committee]--
	if l.running[k.Committee] == 0 {
		delete(l.running, k.Committee)
		l.refresh(l.Committee(k.Committee))
	}
}

// ReviewAll dates and prunes every attempt, and judges every tracked committee again.
func (l *Ledger) ReviewAll() {
	for c := range hypergraph.CommitteeID(len(l.committees)) {
		l.reviewCommittee(c)
	}
	l.others = slices.DeleteFunc(l.others, func(e *entry) bool {
		l.review(e)
		empty := len(e.attempts) == 0 && l.running[e.id] == 0
		if empty {
			delete(l.otherWith, e.id)
		}
		return empty
	})
}

func (l *Ledger) reviewCommittee(c hypergraph.CommitteeID) {
	if e := l.committees[c]; e != nil {
		l.review(e)
	} else {
		l.refresh(c)
	}
}

func (l *Ledger) review(e *entry) {
	l.date(e)
	l.prune(e)
	l.refresh(e.c)
}

// refresh judges c again, if it is tracked.
func (l *Ledger) refresh(c hypergraph.CommitteeID) {
	if c == Unplanned || !l.Tracked(c) {
		return
	}
	s := l.Status(c)
	now := standing{
		tracked: true, state: uint8(slices.Index(states[:], s.State)), gist: l.gistOf(c, &s),
		awaits: s.State == Ready || s.Cause == Absent || s.Cause == PlansDiffer || s.retries() || s.State == Blocked && s.Cause == Down,
	}
	if l.Owns(c) {
		now.shown = uint8(slices.Index(states[:], l.Shown(s).State))
	} else if !s.State.Settled() && l.isOver(c) {
		now.state, now.awaits, now.presumed = uint8(slices.Index(states[:], Skipped)), false, true
	}
	if l.plan.Rolls() || (s.State == Failed) != (states[l.standings[c].state] == Failed) {
		l.turned = append(l.turned, c)
	}
	if now.state != l.standings[c].state {
		l.revision++
	}
	l.add(c, l.standings[c], -1)
	l.add(c, now, 1)
	l.standings[c], l.changed = now, append(l.changed, c)
	if !s.retries() {
		return
	}
	b := backoff{s.Until, c}
	if i, listed := slices.BinarySearchFunc(l.backoffs, b, func(a, b backoff) int { return cmp.Or(a.until.Compare(b.until), cmp.Compare(a.c, b.c)) }); !listed {
		l.backoffs = slices.Insert(l.backoffs, i, b)
	}
}

// isOver reports whether a member of c has nothing left to do. An agent that only attends c may
// never learn why, and must not wait for it.
func (l *Ledger) isOver(c hypergraph.CommitteeID) bool {
	g := l.plan.Graph
	return slices.ContainsFunc(g.MembersOf(c), func(m hypergraph.MemberID) bool { return l.Note(result.Finished, g.MemberName(m)).On })
}

// Presumes reports whether some committee is taken to be over only because a member has finished.
func (l *Ledger) Presumes() bool { return l.presumed > 0 }

// add counts a standing of c n more times.
func (l *Ledger) add(c hypergraph.CommitteeID, s standing, n int) {
	l.tally.Add(Status{State: states[s.state], Overdue: s.gist&IsOverdue != 0}, n)
	if s.shown != 0 {
		l.shown.Add(Status{State: states[s.shown], Overdue: s.gist&IsOverdue != 0}, n)
	}
	if s.presumed {
		l.presumed += n
	}
	if s.awaits {
		for _, m := range l.plan.Attendance().MembersOf(c) {
			l.awaited[m] += int32(n)
		}
	}
}
