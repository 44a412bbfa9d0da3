package web

import (
	"crypto/rand"
	"reflect"
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/control"
	"github.com/convene-go/convene/internal/show/report"
)

// revision counts the editions of a series.
type revision uint32

// edition is a view that knows when each of its parts last changed. That tells
// what any browser lacks, however long it was away, with no log and nothing kept
// for the browser. Nobody changes an edition once it is made.
type edition struct {
	view
	series   string // random, and new with each graph, its groups and each process
	revision revision
	changed  stamps
	overall  outlook // which takes a walk over all committees
}

// stamps are the revisions at which things last changed.
type stamps struct {
	committees []revision          // its state, attempts or samples
	members    []revision          // its state
	medians    map[string]revision // by the number's name
	names      revision            // which numbers there are
	findings   revision
	limits     revision
	verdict    revision
}

func firstEdition(s *control.Snapshot) *edition {
	v := view{s, report.New(s)}
	return &edition{
		view: v, series: rand.Text(), overall: v.outlook(),
		changed: stamps{committees: make([]revision, len(s.Committees)), members: make([]revision, len(s.Members))},
	}
}

// next goes by what differs, so it need not know of reruns, periods or --fresh.
func (e *edition) next(s *control.Snapshot) *edition {
	if !sameGraph(e.snapshot.Plan.Graph, s.Plan.Graph) || !reflect.DeepEqual(e.snapshot.Plan.Groups, s.Plan.Groups) {
		return firstEdition(s)
	}
	v := view{s, e.report.Next(e.snapshot, s)}
	next := &edition{view: v, series: e.series, revision: e.revision + 1, changed: e.changed, overall: v.outlook()}
	next.stampCommittees(e)
	next.stampMembers(e)
	next.stampNumbers(e)
	if !slices.Equal(e.overall.Findings, next.overall.Findings) {
		next.changed.findings = next.revision
	}
	if !reflect.DeepEqual(e.overall.Limits, next.overall.Limits) {
		next.changed.limits = next.revision
	}
	if !reflect.DeepEqual(e.overall.Verdict, next.overall.Verdict) {
		next.changed.verdict = next.revision
	}
	return next
}

func sameGraph(a, b *hypergraph.Graph) bool {
	if a == b {
		return true
	}
	if a.NumCommittees() != b.NumCommittees() || !slices.Equal(a.Members(), b.Members()) {
		return false
	}
	for c := range hypergraph.CommitteeID(a.NumCommittees()) {
		if a.CommitteeName(c) != b.CommitteeName(c) || !slices.Equal(a.MembersOf(c), b.MembersOf(c)) {
			return false
		}
	}
	return true
}

func (e *edition) stampCommittees(old *edition) {
	// A running attempt grows, but that is no change: the page knows the time.
	sameBar := func(a, b report.Attempt) bool {
		return a.Outcome == b.Outcome && a.Began.Equal(b.Began) && a.Ended.Equal(b.Ended)
	}
	e.changed.committees = slices.Clone(old.changed.committees)
	for c, now := range e.report.Committees {
		if was := old.report.Committees[c]; was.State != now.State || !slices.EqualFunc(was.Attempts, now.Attempts, sameBar) {
			e.changed.committees[c] = e.revision
		}
	}
}

func (e *edition) stampMembers(old *edition) {
	e.changed.members = slices.Clone(old.changed.members)
	for m, now := range e.snapshot.Members {
		if stateOf(old.snapshot.Members[m]) != stateOf(now) {
			e.changed.members[m] = e.revision
		}
	}
}

func (e *edition) stampNumbers(old *edition) {
	if !slices.Equal(old.numberNames(), e.numberNames()) {
		e.changed.names = e.revision
	}
	unmatched := map[string]report.Number{}
	for _, n := range old.report.Numbers {
		unmatched[n.Name] = n
	}
	e.changed.medians = map[string]revision{}
	for _, now := range e.report.Numbers {
		was, existed := unmatched[now.Name]
		delete(unmatched, now.Name)
		e.changed.medians[now.Name] = e.revision
		if existed && was.Median == now.Median {
			e.changed.medians[now.Name] = old.changed.medians[now.Name]
		}
		e.stampReadings(was.Readings, now.Readings)
	}
	for _, was := range unmatched {
		e.stampReadings(was.Readings, nil)
	}
}

// stampReadings also finds a sample that others have made an outlier, or no longer one.
func (e *edition) stampReadings(was, now []report.Reading) {
	for len(was) > 0 || len(now) > 0 {
		switch {
		case len(now) == 0 || len(was) > 0 && was[0].ID < now[0].ID:
			e.changed.committees[was[0].ID], was = e.revision, was[1:]
		case len(was) == 0 || now[0].ID < was[0].ID:
			e.changed.committees[now[0].ID], now = e.revision, now[1:]
		default:
			if was[0] != now[0] {
				e.changed.committees[now[0].ID] = e.revision
			}
			was, now = was[1:], now[1:]
		}
	}
}

func (e *edition) numberNames() []string {
	names := make([]string, len(e.report.Numbers))
	for i, n := range e.report.Numbers {
		names[i] = n.Name
	}
	return names
}
