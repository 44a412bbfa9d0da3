package ledger

import (
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

// A job that does harm may well change the map, and so take its own committee out of the plan. Its
// failure must count all the same, and a note on Failure is then all that is left of it.

// failureOf returns the note that a committee has failed for good in a meeting.
func (l *Ledger) failureOf(id result.Digest, name string, meeting uint64) result.Note {
	n := l.Revise(result.Failure, id.String(), true)
	n.Period, n.Epoch, n.Meeting, n.Reason = l.calendar.Period, l.Halt().Version, meeting, name
	return n
}

// countsFailures reports whether final failures are noted.
func (l *Ledger) countsFailures() bool { return l.plan.MaxFailures > 0 || l.plan.Refresh > 0 }

// FailedOutside returns the note for a concluded record whose committee has left the plan, if
// that attempt was its last and nobody has told of it.
func (l *Ledger) FailedOutside(r *result.Record, name string) (n result.Note, news bool) {
	final := r.Conclusion != result.Succeeded && r.Number > l.plan.Retries
	if r.Conclusion == result.Interrupted {
		final = l.plan.OnDoubt == plan.OnDoubtFail
	}
	if !final || !l.countsFailures() || l.Committee(r.Committee) != Unplanned {
		return n, false
	}
	n = l.failureOf(r.Committee, name, r.Meeting)
	return n, l.Note(n.Topic, n.Subject).Meeting != n.Meeting
}

// FailedAndGone returns the committees that have failed for good in this run or period, and that
// a refresh has since dropped or changed. It leaves out those that have succeeded in their new form.
func (l *Ledger) FailedAndGone() (names []string) {
	for _, n := range l.notes {
		if n.Topic != result.Failure || !n.On || n.Period != l.calendar.Period || l.plan.Refresh == 0 || l.About(*n) != Unplanned {
			continue
		}
		if c, ok := l.plan.Graph.FindCommittee(n.Reason); !ok || l.Judge(c, false, Blocker{}).State != Succeeded {
			names = append(names, n.Reason)
		}
	}
	slices.SortFunc(names, hypergraph.CompareNames)
	return slices.Compact(names)
}
