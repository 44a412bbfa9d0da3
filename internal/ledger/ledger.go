// Package ledger works out from records and notes which committees are due, done and
// blocked. It is pure: the time is an input, and what must be stored is an output.
//
// Everything merges in any order, so ledgers that have heard the same things agree. A
// record is written by one member and only gains detail. Of two notes, the greater
// version stands. A success outranks all else. Starting over raises a member's epoch,
// which voids the earlier records of its committees wherever they are kept.
package ledger

import (
	"slices"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

// Ledger is the gist of a journal: enough to tell each committee's status, without the
// jobs' output.
type Ledger struct {
	plan     *plan.Plan
	now      time.Time
	calendar Calendar

	entries    map[result.Digest]*entry
	committees []*entry // those of the plan, by CommitteeID
	others     []*entry // those that the plan lacks
	notes      []result.Note
	noteAt     map[noteKey]int // indexes notes
	serial     uint64          // counts changes to records
	earliest   int64           // the first period in which work was due; 0 if unknown

	unwritten result.Batch
	tracking
}

// entry is what is known of one committee.
type entry struct {
	id       result.Digest
	c        hypergraph.CommitteeID // or Unplanned
	attempts []attempt              // by period, then fence
	status   *Status                // nil unless it has a local member
	blocker  *Blocker               // nil for none
}

// Unplanned stands for a committee that has records, but is not in the plan.
const Unplanned hypergraph.CommitteeID = -1

// New returns an empty ledger. Load what a journal holds, and then call Track.
func New(p *plan.Plan, now time.Time) *Ledger {
	l := &Ledger{now: now.Round(0), entries: map[result.Digest]*entry{}, noteAt: map[noteKey]int{}}
	l.running = map[result.Digest]int{}
	l.SetPlan(p)
	return l
}

// SetPlan changes the plan, and returns the committees that the last one lacked. Every
// record is kept, but nothing is tracked until Track is called again.
func (l *Ledger) SetPlan(p *plan.Plan) (added []hypergraph.CommitteeID) {
	committees := make([]*entry, p.Graph.NumCommittees())
	for c := range hypergraph.CommitteeID(len(committees)) {
		committees[c] = l.entry(p.Identity(c))
		if committees[c].c == Unplanned {
			added = append(added, c)
		}
	}
	known := slices.Concat(l.others, l.committees)
	for _, e := range known {
		e.c, e.status, e.blocker = Unplanned, nil, nil
	}
	for c, e := range committees {
		e.c = hypergraph.CommitteeID(c)
	}
	l.plan, l.calendar, l.committees, l.others = p, CalendarAt(p.Schedule, l.now), committees, nil
	for _, e := range known {
		l.keepIfOther(e)
	}
	l.tracking = tracking{running: l.running}
	return added
}

// keepIfOther lists e among the others if the plan lacks it, or forgets it if it is empty too.
func (l *Ledger) keepIfOther(e *entry) {
	switch {
	case e.c != Unplanned:
	case len(e.attempts) > 0:
		l.others = append(l.others, e)
	default:
		delete(l.entries, e.id)
	}
}

func (l *Ledger) entry(id result.Digest) *entry {
	e := l.entries[id]
	if e == nil {
		e = &entry{id: id, c: Unplanned}
		l.entries[id], l.others = e, append(l.others, e)
	}
	return e
}

func (l *Ledger) membersOf(e *entry) []hypergraph.MemberID {
	if e.c == Unplanned {
		return nil
	}
	return l.plan.Graph.MembersOf(e.c)
}

// Plan returns the plan that was last given.
func (l *Ledger) Plan() *plan.Plan { return l.plan }

// Committee returns the committee that has an identity, or Unplanned.
func (l *Ledger) Committee(id result.Digest) hypergraph.CommitteeID {
	if e := l.entries[id]; e != nil {
		return e.c
	}
	return Unplanned
}

// Find returns those of the names that are members of the plan.
func (l *Ledger) Find(names []string) (members []hypergraph.MemberID) {
	for _, name := range names {
		if m, ok := l.plan.Graph.FindMember(name); ok {
			members = append(members, m)
		}
	}
	return members
}

// TakeBatch returns what a journal needs in order to hold all that has been merged.
func (l *Ledger) TakeBatch() result.Batch {
	b := l.unwritten
	l.unwritten = result.Batch{}
	// A journal drops before it stores, so it would keep a record that was pruned on arrival.
	b.Records = slices.DeleteFunc(b.Records, func(r *result.Record) bool { return !l.holds(r.Key) })
	return b
}
