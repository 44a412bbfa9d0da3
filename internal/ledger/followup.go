package ledger

import (
	"cmp"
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
	current     bool // live, outgrown and stamp are
	outgrown    bool
	vetted      bool // no retest is void

	unsettled hypergraph.CommitteeID // where FollowUp last stopped
	told      told
}

// told is what FollowUp has said in this period. It repeats only what was withdrawn, or two
// keepers that differ in their results or their clocks would overrule each other for ever.
type told struct {
	medians map[string]result.Note
	retests map[string]bool // by subject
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
	f.outgrown = !slices.EqualFunc(f.live, l.plan.Retests(), result.Retest.Equal)
	return f.live
}

// Outgrown reports whether the plan has other retests than it should.
func (l *Ledger) Outgrown() bool {
	l.Retests()
	return l.outgrown
}

// FollowUpStamp tells apart ledgers that know of different follow-ups.
func (l *Ledger) FollowUpStamp() uint64 {
	l.Retests()
	return l.stamp
}

// VoidRetests returns the notes that end the retests of members that have started over.
func (l *Ledger) VoidRetests() (notes []result.Note) {
	if l.vetted {
		return nil
	}
	l.vetted = true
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
	epoch, _ := l.generationOf([]string{r.Member()}, nil)
	return epoch
}

// Availability is how a member stands with a process that follows up.
type Availability uint8

// The availabilities.
const (
	Working  Availability = iota
	Unheard               // by this process, which still waits for it
	Idle                  // it knows of all follow-ups, and has nothing left to do
	Departed              // it is absent, or has left for good
)

// FollowUp is for a process that has everybody's results. It passes to tell, which must merge
// them, the follow-ups that are due, and reports whether no more are to come. After a new median
// it says again: the failures by that must have their consequences first.
func (l *Ledger) FollowUp(availability func(hypergraph.MemberID) Availability, tell func(result.Note)) (over, again bool) {
	if !l.allDone(availability) {
		return false, false
	}
	if l.tellMedians(tell) {
		return false, true
	}
	if l.plan.Retest > 0 && !l.Halt().On {
		l.tellRetests(availability, tell)
	}
	return !l.Outgrown(), false
}

func (l *Ledger) tellRetests(availability func(hypergraph.MemberID) Availability, tell func(result.Note)) {
	if l.told.retests == nil {
		l.told.retests = map[string]bool{}
	}
	// A pause of everybody only delays the retests. A member that is paused by name is left out.
	available := func(m hypergraph.MemberID) bool {
		on := l.byMember[m]
		paused, writtenOff := on.pause.On && l.laterPause(on.pause).On, on.writeOff.On && on.writeOff.Period == l.calendar.Period
		return availability(m) != Departed && !paused && !writtenOff && !on.reach.GivenUp
	}
	for _, r := range verdict.Retests(l.plan, l.Mark, available) {
		n := l.Revise(result.Retesting, r.Layout.String()+" "+plan.RetestName(r), true)
		old := l.Note(n.Topic, n.Subject)
		n.Period, n.Epoch, n.Retest = l.calendar.Period, max(l.epochOf(r), old.Epoch), &r
		if !old.On || !l.told.retests[n.Subject] {
			l.told.retests[n.Subject] = true
			tell(n)
		}
	}
}

// allDone begins where it last stopped, and so costs little while the work goes on.
func (l *Ledger) allDone(availability func(hypergraph.MemberID) Availability) bool {
	if l.Outgrown() {
		return false
	}
	n := hypergraph.CommitteeID(len(l.committees))
	for i := range n {
		if c := (l.unsettled + i) % n; !l.isDone(c, availability) {
			l.unsettled = c
			return false
		}
	}
	return true
}

// isDone goes by the members of a committee that it cannot see settled: they may have skipped it.
func (l *Ledger) isDone(c hypergraph.CommitteeID, availability func(hypergraph.MemberID) Availability) bool {
	var s Status
	if !l.Tracked(c) {
		s = l.Judge(c, false, Blocker{})
	} else if s = l.Status(c); !s.State.Settled() && !l.standings[c].presumed {
		return false
	}
	idle, heard := true, true
	for _, m := range l.plan.Attendance().MembersOf(c) {
		is := availability(m)
		if is == Departed {
			return s.State.Settled() || s.Cause != Paused && s.Cause != OutsideWindow
		}
		idle, heard = idle && (is == Idle || l.local[m]), heard && is != Unheard
	}
	// A failure may be from an earlier run, and be tried again by a member that starts.
	return idle || s.State == Skipped || (s.State == Succeeded || s.State == Failed && heard) && l.hasAllParts(c)
}

// hasAllParts reports whether every member's numbers in the last attempt are known.
func (l *Ledger) hasAllParts(c hypergraph.CommitteeID) bool {
	if !l.plan.HasRelativeBounds() {
		return true
	}
	_, last := l.lastOutcome(c)
	return last != nil && len(last.parts) == len(l.plan.Graph.MembersOf(c)) &&
		!slices.ContainsFunc(last.parts, func(p part) bool { return p.outcome.Value() == "" })
}

// Mark returns what a committee says of its members, whether it is tracked or not.
func (l *Ledger) Mark(c hypergraph.CommitteeID) verdict.Mark {
	return l.Judge(c, false, Blocker{}).State.Mark()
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
