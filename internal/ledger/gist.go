package ledger

import (
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/result"
)

// Gist is a tracked committee's past in one byte. For most committees it says all that bears
// on their state, so whoever wants to know how a large plan stands needs few records.
type Gist uint8

// The facts of a gist.
const (
	HasSucceeded Gist = 1 << iota // in this period
	IsOverdue
	IsEventful // the other two do not tell enough: it runs, has gone wrong, or was put first
)

// Gist returns that of a tracked committee.
func (l *Ledger) Gist(c hypergraph.CommitteeID) Gist { return l.standings[c].gist }

func (l *Ledger) gistOf(c hypergraph.CommitteeID, s *Status) (g Gist) {
	if s.State == Succeeded {
		g |= HasSucceeded
	}
	if s.Overdue {
		g |= IsOverdue
	}
	eventful := s.State == Running || s.First || s.Down
	if e := l.committees[c]; e != nil {
		horizon := l.horizon(l.now)
		for a, p := range e.parts() {
			eventful = eventful || p.period > horizon || a.period == ahead || a.period >= l.calendar.Period && l.outcome(e, a) != result.Succeeded
		}
	}
	if eventful {
		g |= IsEventful
	}
	return g
}

// Work is the length of some attempts.
type Work struct {
	Took     time.Duration `cbor:"1,keyasint"` // in all
	Attempts int           `cbor:"2,keyasint"`
}

// Add counts an attempt, if it has run to its end.
func (w *Work) Add(a Attempt) {
	if a.Outcome != "" && a.Outcome != result.Interrupted {
		w.Took, w.Attempts = w.Took+a.Took, w.Attempts+1
	}
}

// Mean returns the mean length of an attempt, or the one given if there is none.
func (w Work) Mean(otherwise time.Duration) time.Duration {
	if w.Attempts <= 0 {
		return otherwise
	}
	return w.Took / time.Duration(w.Attempts)
}

// Uneventful returns the work of the tracked committees that are not eventful, in all and by member.
// With once, all has only those whose first member is local, so that the agents' sums add up.
func (l *Ledger) Uneventful(once bool) (all Work, byMember []Work) {
	byMember = make([]Work, l.plan.Graph.NumMembers())
	for c, e := range l.committees {
		if s := l.standings[c]; e == nil || !s.tracked || s.gist&IsEventful != 0 {
			continue
		}
		for i := range e.attempts {
			a, members := l.attempt(e, &e.attempts[i]), l.membersOf(e)
			if !once || l.local[members[0]] {
				all.Add(a)
			}
			for _, m := range members {
				byMember[m].Add(a)
			}
		}
	}
	return all, byMember
}
