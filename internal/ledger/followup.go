package ledger

import (
	"cmp"
	"maps"
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/verdict"
)

// Follow-ups are the medians and the retests. Whoever has everybody's results writes them as notes
// once all committees are done. Several may do so: from the same results they write the same, and
// else the retests add up.

// following is what a ledger keeps of them.
type following struct {
	medians     map[int64]plan.Medians // by period
	retestNotes []*result.Note
	live        []result.Retest // those that the plan should have, unless outdated
	stamp       uint64
	current     bool // live and stamp are

	// For FollowUp:
	unsettled hypergraph.CommitteeID // where it last stopped
	told      plan.Medians           // what it last found
}

func (l *Ledger) indexFollowUp(n *result.Note) {
	l.following.current = false
	if n.Topic == result.Retesting {
		return
	}
	medians := map[int64]plan.Medians{} // a new one, since callers keep the old
	for _, b := range l.plan.Expect {
		if n := l.Note(result.Median, b.Number); n.On {
			if medians[n.Period] == nil {
				medians[n.Period] = plan.Medians{}
			}
			medians[n.Period][b.Number] = n.Value
		}
	}
	l.medians = medians
}

func (l *Ledger) isLive(n *result.Note) bool {
	return n.On && n.Period == l.calendar.Period && n.Retest != nil && l.plan.Fits(*n.Retest)
}

// Retests returns those that the plan should have, in an order on which all agree.
func (l *Ledger) Retests() []result.Retest {
	f := &l.following
	if f.current {
		return f.live
	}
	f.live, f.stamp, f.current = nil, 0, true
	for _, n := range f.retestNotes {
		if l.isLive(n) {
			f.live, f.stamp = append(f.live, *n.Retest), f.stamp+n.Version
		}
	}
	for name := range l.Medians() {
		f.stamp += l.Note(result.Median, name).Version
	}
	slices.SortFunc(f.live, func(a, b result.Retest) int {
		return cmp.Or(cmp.Compare(a.Try, b.Try), slices.CompareFunc(a.Members, b.Members, hypergraph.CompareNames))
	})
	return f.live
}

// Outgrown reports whether the plan has other retests than it should.
func (l *Ledger) Outgrown() bool {
	return l.plan.Retest > 0 && !slices.EqualFunc(l.Retests(), l.plan.Retests(), result.Retest.Equal)
}

// FollowUpStamp tells apart ledgers that know of different follow-ups.
func (l *Ledger) FollowUpStamp() uint64 {
	l.Retests()
	return l.stamp
}

// VoidRetests returns the notes that end the retests of members that have started over.
func (l *Ledger) VoidRetests() (notes []result.Note) {
	for _, n := range l.retestNotes {
		if !l.isLive(n) {
			continue
		}
		if epoch := l.epochOf(*n.Retest); n.Epoch < epoch {
			void := l.Revise(n.Topic, n.Subject, false)
			void.Epoch = epoch
			notes = append(notes, void)
		}
	}
	return notes
}

func (l *Ledger) epochOf(r result.Retest) uint64 {
	epoch, _ := l.generationOf(r.Members[r.Position:r.Position+1], nil)
	return epoch
}

// Presence is how a member stands with a process that follows up.
type Presence uint8

// The presences.
const (
	Working  Presence = iota // or it is still waited for
	Idle                     // it knows of all follow-ups, and has nothing left to do
	Departed                 // it is absent, or has left for good
)

// FollowUp is for a process that has everybody's results. It passes to tell, which must merge
// them, the follow-ups that are due, and reports whether no more are to come.
func (l *Ledger) FollowUp(presence func(hypergraph.MemberID) Presence, tell func(result.Note)) (over bool) {
	if !l.allDone(presence) {
		return false
	}
	if l.Halt().On {
		return true
	}
	// Only a change of its own mind is told, or two that differ would overrule each other for ever.
	if medians := l.findMedians(); !maps.Equal(medians, l.told) {
		l.told = medians
		for _, name := range slices.Sorted(maps.Keys(medians)) {
			if old, known := l.Medians()[name]; !known || old != medians[name] {
				n := l.Revise(result.Median, name, true)
				n.Period, n.Value = l.calendar.Period, medians[name]
				tell(n)
			}
		}
		if !l.allDone(presence) { // some have failed by them, and have retries
			return false
		}
	}
	if l.plan.Retest == 0 {
		return true
	}
	available := func(m hypergraph.MemberID) bool {
		on := l.byMember[m]
		return presence(m) != Departed && !l.laterPause(on.pause).On && !on.reach.GivenUp && (!on.writeOff.On || on.writeOff.Period != l.calendar.Period)
	}
	for _, r := range verdict.Retests(l.plan, func(c hypergraph.CommitteeID) verdict.Mark { return l.Judge(c, false, Blocker{}).State.Mark() }, available) {
		n := l.Revise(result.Retesting, r.Layout.String()+" "+plan.RetestName(r), true)
		old := l.Note(n.Topic, n.Subject)
		n.Period, n.Epoch, n.Retest = l.calendar.Period, max(l.epochOf(r), old.Epoch), &r
		if !old.On || old.Period < n.Period { // else a keeper's clock is ahead of ours
			tell(n)
		}
	}
	return !l.Outgrown()
}

// allDone begins where it last stopped, and so costs little while the work goes on.
func (l *Ledger) allDone(presence func(hypergraph.MemberID) Presence) bool {
	if l.Outgrown() {
		return false
	}
	n := hypergraph.CommitteeID(len(l.committees))
	for i := range n {
		if c := (l.unsettled + i) % n; !l.isDone(c, presence) {
			l.unsettled = c
			return false
		}
	}
	return true
}

// isDone goes by the members of a committee that it cannot see settled: they may have skipped it.
func (l *Ledger) isDone(c hypergraph.CommitteeID, presence func(hypergraph.MemberID) Presence) bool {
	s := l.Judge(c, false, Blocker{})
	if l.Tracked(c) {
		if s = l.Status(c); !s.State.Settled() && !l.standings[c].presumed {
			return false
		}
	}
	if s.State == Skipped || s.State.Settled() && l.hasAllParts(c) {
		return true
	}
	idle := true
	for _, m := range l.plan.Attendance().MembersOf(c) {
		if presence(m) == Departed {
			return s.Cause != Paused && s.Cause != OutsideWindow
		}
		idle = idle && (presence(m) == Idle || l.local[m])
	}
	return idle
}

// hasAllParts reports whether every member's numbers in the last attempt are known.
func (l *Ledger) hasAllParts(c hypergraph.CommitteeID) bool {
	_, last := l.lastOutcome(c)
	return !l.plan.HasRelativeBounds() || last != nil && len(last.parts) == len(l.plan.Graph.MembersOf(c))
}

// Mark returns what a committee in this state says of its members.
func (s State) Mark() verdict.Mark {
	switch s {
	case Succeeded:
		return verdict.Right
	case Failed:
		return verdict.Wrong
	}
	return verdict.Unmarked
}
