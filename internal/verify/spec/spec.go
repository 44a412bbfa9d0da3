// Package spec states the problem once, as a monitor over a history of events. It
// knows nothing of any algorithm, so tests, the simulator and the checker can all
// be held to it.
//
// Safety is judged event by event. Liveness cannot fail in a finite history, so
// for it the monitor says what is owed ([Monitor.Waits]) and what has been served.
package spec

import (
	"errors"
	"fmt"

	"github.com/convene-go/convene/hypergraph"
)

// Property names a promise, as reports spell it.
type Property string

// The properties.
const (
	Exclusion           Property = "exclusion"            // committees that share a member never meet at once
	Synchronization     Property = "synchronization"      // a committee convenes only if all its members call for it, and takes all those calls
	EssentialDiscussion Property = "essential_discussion" // nobody leaves before everybody is done
	VoluntaryDiscussion Property = "voluntary_discussion" // nobody leaves without asking to
	Closure             Property = "closure"              // a correct system stays correct
	Stabilization       Property = "stabilization"        // every system becomes correct
	Progress            Property = "progress"             // if a committee waits, one of its members meets
	MaximalConcurrency  Property = "maximal_concurrency"  // if committees wait, one convenes even if no meeting ends
	MemberFairness      Property = "member_fairness"      // every member meets again and again
	CommitteeFairness   Property = "committee_fairness"   // every committee meets again and again
)

// Violation is a broken safety property.
type Violation struct {
	Property Property
	Detail   string
}

func (v *Violation) Error() string { return string(v.Property) + ": " + v.Detail }

// Violations returns each violation that err is or joins.
func Violations(err error) (all []*Violation) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, each := range joined.Unwrap() {
			all = append(all, Violations(each)...)
		}
	} else if v, ok := errors.AsType[*Violation](err); ok {
		all = append(all, v)
	}
	return all
}

type (
	member    = hypergraph.MemberID
	committee = hypergraph.CommitteeID
)

// Offer tells which of its committees a call accepts. A nil Offer accepts all.
type Offer interface{ Has(committee) bool }

// Monitor follows one history. Each event's method returns the violation that it
// commits, if any, and the history may go on after one. It is not safe for
// concurrent use.
//
// An observer of goroutines reports Call, Done and AskOut before making
// them, and the other events after seeing them. Then it raises no false alarm.
type Monitor struct {
	g       *hypergraph.Graph
	members []status
	served  []int // meetings per committee
	spare   []*meeting
}

type status struct {
	calling      bool
	offer        Offer
	in           *meeting
	done, asking bool
}

type meeting struct {
	committee        committee
	id               uint64
	talking, present int
	broken           bool
}

// New returns a monitor for a history in which everybody starts idle.
func New(g *hypergraph.Graph) *Monitor {
	return &Monitor{g: g, members: make([]status, g.NumMembers()), served: make([]int, g.NumCommittees())}
}

func (m *Monitor) fail(property Property, p member, format string, c committee) error {
	return &Violation{property, fmt.Sprintf(format, m.g.MemberName(p), m.g.CommitteeName(c))}
}

// Call records that p asks for a meeting.
func (m *Monitor) Call(p member, offer Offer) { m.members[p].calling, m.members[p].offer = true, offer }

// Withdraw records that p's call has ended without a meeting.
func (m *Monitor) Withdraw(p member) error {
	s := &m.members[p]
	s.calling = false
	if s.in != nil {
		return m.fail(Synchronization, p, "%s withdrew a call that %s had taken", s.in.committee)
	}
	return nil
}

// Convene records that c begins meeting id.
func (m *Monitor) Convene(c committee, id uint64) (err error) {
	members := m.g.MembersOf(c)
	var now *meeting
	if n := len(m.spare); n > 0 {
		now, m.spare = m.spare[n-1], m.spare[:n-1]
	} else {
		now = new(meeting)
	}
	*now = meeting{committee: c, id: id, talking: len(members), present: len(members)}
	m.served[c]++
	for _, p := range members {
		s := &m.members[p]
		switch {
		case s.in != nil:
			err = m.fail(Exclusion, p, "%s was still in a meeting when %s convened", c)
		case err != nil:
		case !s.calling:
			err = m.fail(Synchronization, p, "%s was not calling when %s convened", c)
		case s.offer != nil && !s.offer.Has(c):
			err = m.fail(Synchronization, p, "%s did not offer %s, which convened", c)
		}
		*s = status{in: now}
	}
	return err
}

// Meet records that p has been told of meeting id of c, for an observer who sees
// members one by one. The first to be told convenes it.
func (m *Monitor) Meet(p member, c committee, id uint64) error {
	if in := m.members[p].in; in != nil && in.committee == c && in.id == id {
		return nil
	}
	return m.Convene(c, id)
}

// Done records the end of p's essential discussion.
func (m *Monitor) Done(p member) {
	if s := &m.members[p]; s.in != nil && !s.done {
		s.done = true
		s.in.talking--
	}
}

// AskOut records that p asks to leave.
func (m *Monitor) AskOut(p member) { m.members[p].asking = true }

// Leave records that p is out of its meeting. Nothing is checked for a meeting
// that began before the last fault.
func (m *Monitor) Leave(p member) (err error) {
	s := &m.members[p]
	switch in := s.in; {
	case in == nil:
	case in.talking > 0 && !in.broken:
		err = m.fail(EssentialDiscussion, p, "%s left %s before everybody was done", in.committee)
	case !s.asking:
		err = m.fail(VoluntaryDiscussion, p, "%s was put out of %s without asking", in.committee)
	}
	m.Forget(p)
	return err
}

// Forget makes p idle without checking any property, as after a fault.
func (m *Monitor) Forget(p member) {
	s := &m.members[p]
	if in := s.in; in != nil {
		in.broken = in.broken || !s.done
		in.present--
		if in.present == 0 {
			m.spare = append(m.spare, in)
		}
	}
	*s = status{}
}

// Waits reports whether all members of c are calling for it. While that lasts,
// Progress owes one of them a meeting, and MaximalConcurrency owes one to some
// committee that waits.
func (m *Monitor) Waits(c committee) bool {
	for _, p := range m.g.MembersOf(c) {
		if s := &m.members[p]; !s.calling || s.offer != nil && !s.offer.Has(c) {
			return false
		}
	}
	return true
}

// CommitteeServed counts c's meetings, which CommitteeFairness keeps growing.
func (m *Monitor) CommitteeServed(c committee) int { return m.served[c] }

// Resume starts the history in the middle of meeting id of c, which only the
// given members have yet to leave. None of them is done until [Monitor.Done] says so.
func (m *Monitor) Resume(c committee, id uint64, present []member) {
	now := &meeting{committee: c, id: id, talking: len(present), present: len(present)}
	for _, p := range present {
		m.members[p] = status{in: now}
	}
}
