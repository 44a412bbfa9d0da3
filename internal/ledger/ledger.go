// Package ledger works out from records and notes which committees are due, done and
// blocked. It is pure: the time is an input, and what must be stored is an output.
//
// Everything merges in any order, so ledgers that have heard the same things agree. A
// record is written by one member and only gains detail. Of two notes, the greater
// version stands. A success outranks all else. Starting over raises a member's epoch,
// which voids the earlier records of its committees wherever they are kept.
package ledger

import (
	"maps"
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

	committees []*entry // those of the plan, by CommitteeID; nil until one has a record
	others     []*entry // those that the plan lacks
	otherWith  map[result.Digest]*entry
	changeLog  []change // oldest first
	serial     uint64   // counts changes to records
	revision   uint64   // counts all else that may change a status
	earliest   int64    // the first period in which work was due; 0 if unknown

	unwritten result.Batch
	deferrals map[result.Digest]Deferral
	stale     Blocker // of every committee
	notebook
	tracking
	following
}

// entry holds the attempts of one committee.
type entry struct {
	id       result.Digest
	c        hypergraph.CommitteeID // or Unplanned
	serial   uint64                 // of its latest change
	attempts []attempt              // by period, then fence
}

// Unplanned stands for a committee that has records, but is not in the plan.
const Unplanned hypergraph.CommitteeID = -1

// New returns an empty ledger. Load what a journal holds, and then call Track.
func New(p *plan.Plan, now time.Time) *Ledger {
	l := &Ledger{plan: p, now: now.Round(0), otherWith: map[result.Digest]*entry{}, notebook: newNotebook()}
	l.running = map[result.Digest]int{}
	l.SetPlan(p)
	return l
}

// SetPlan changes the plan, and returns the committees that the last one lacked, or had with other
// stewards or neighbours. Every record is kept, but nothing is tracked until Track is called again.
func (l *Ledger) SetPlan(p *plan.Plan) (added []hypergraph.CommitteeID) {
	if p != l.plan {
		for c := range hypergraph.CommitteeID(p.Graph.NumCommittees()) {
			if old := l.Committee(p.Identity(c)); old == Unplanned || !attendedAlike(l.plan, old, p, c) {
				added = append(added, c)
			}
		}
	}
	known := slices.Concat(l.others, l.committees)
	l.plan, l.calendar, l.committees, l.others = p, CalendarAt(p.Schedule, l.now), make([]*entry, p.Graph.NumCommittees()), nil
	clear(l.otherWith)
	for _, e := range known {
		if e != nil && (len(e.attempts) > 0 || l.running[e.id] > 0) {
			l.place(e)
		}
	}
	maps.DeleteFunc(l.deferrals, func(id result.Digest, _ Deferral) bool { return l.Committee(id) == Unplanned })
	l.indexNotes()
	l.revision++
	l.tracking = tracking{running: l.running}
	return added
}

func attendedAlike(p *plan.Plan, c hypergraph.CommitteeID, q *plan.Plan, d hypergraph.CommitteeID) bool {
	g, h := p.Attendance(), q.Attendance()
	return slices.EqualFunc(g.MembersOf(c), h.MembersOf(d), func(m, n hypergraph.MemberID) bool { return g.MemberName(m) == h.MemberName(n) })
}

func (l *Ledger) place(e *entry) {
	e.c = l.Committee(e.id)
	if e.c == Unplanned {
		l.others, l.otherWith[e.id] = append(l.others, e), e
	} else {
		l.committees[e.c] = e
	}
}

// lookUp returns nil for a committee without records.
func (l *Ledger) lookUp(id result.Digest) *entry {
	if c := l.Committee(id); c != Unplanned {
		return l.committees[c]
	}
	return l.otherWith[id]
}

func (l *Ledger) entry(id result.Digest) *entry {
	e := l.lookUp(id)
	if e == nil {
		e = &entry{id: id}
		l.place(e)
	}
	return e
}

// attemptsOf takes nil for an entry without any.
func attemptsOf(e *entry) []attempt {
	if e == nil {
		return nil
	}
	return e.attempts
}

func (l *Ledger) membersOf(e *entry) []hypergraph.MemberID {
	if e.c == Unplanned {
		return nil
	}
	return l.plan.Graph.MembersOf(e.c)
}

// Revision grows whenever the status of any committee may have changed.
func (l *Ledger) Revision() uint64 { return l.serial + l.revision }

// Plan returns the plan that was last given.
func (l *Ledger) Plan() *plan.Plan { return l.plan }

// Committee returns the committee that has an identity, or Unplanned.
func (l *Ledger) Committee(id result.Digest) hypergraph.CommitteeID {
	if c, ok := l.plan.Identified(id); ok {
		return c
	}
	return Unplanned
}

// Find returns those of the names that are members of the plan.
func (l *Ledger) Find(names []string) []hypergraph.MemberID { return l.plan.Find(names) }

// TakeBatch returns what a journal needs in order to hold all that has been merged.
func (l *Ledger) TakeBatch() result.Batch {
	b := l.unwritten
	l.unwritten = result.Batch{}
	// A journal drops before it stores, so it would keep a record that was pruned on arrival.
	b.Records = slices.DeleteFunc(b.Records, func(r *result.Record) bool { return !l.holds(r.Key) })
	return b
}
