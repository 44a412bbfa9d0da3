package control

import (
	"slices"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

// Snapshot is the whole fleet at one moment. Nobody changes it afterwards.
type Snapshot struct {
	Plan       *plan.Plan
	Taken      time.Time
	Live       bool         // some process answered
	Recorded   bool         // or else, some journal was read
	Tally      ledger.Tally // of all committees
	Committees []*Committee // by hypergraph.CommitteeID; those that are alike may be one value
	Members    []Activity   // by hypergraph.MemberID
	Strays     []Activity   // of the members that are in a meeting which a reload has taken out of the plan
	Paused     []string     // the members that are paused, in a meeting or not
	Lacking    []string     // the members whose results could not be had
	Problems   []string     // unreachable hosts, failed cleanups, differing plans, duplicates, unreadable journals

	unlisted ledger.Work // of the attempts that Committees leaves out
}

// Committee is a committee's status and history.
type Committee struct {
	ledger.Status
	Attempts []History // oldest first; of the last few periods if the plan repeats
}

// History is one attempt.
type History struct {
	ledger.Attempt
	Number       int
	Began, Ended time.Time        // Ended is zero while it runs, or if unknown
	Parts        []*result.Record // those that are known, in the committee's order
}

// alike gives one value to all the committees that have the same status and no attempts to
// list, which in a large plan are nearly all.
type alike struct {
	last *Committee
	all  map[ledger.Status]*Committee
}

func (a *alike) with(s *ledger.Status) *Committee {
	if a.last != nil && a.last.Status == *s {
		return a.last
	}
	if a.all == nil {
		a.all = map[ledger.Status]*Committee{}
	}
	if a.all[*s] == nil {
		a.all[*s] = &Committee{Status: *s}
	}
	a.last = a.all[*s]
	return a.last
}

func historyOf(l *ledger.Ledger, c hypergraph.CommitteeID) (all []History) {
	for a := range l.Attempts(c) {
		all = append(all, History{Attempt: a})
	}
	return all
}

func (h *History) attach(parts []*result.Record) {
	h.Parts = parts
	for _, r := range parts {
		h.Number = max(h.Number, r.Number)
		if h.Began.IsZero() || r.Began.Before(h.Began) {
			h.Began = r.Began
		}
		if r.Ended.After(h.Ended) {
			h.Ended = r.Ended
		}
	}
}

// place puts activities among the members, and returns since when each committee has been meeting.
func (s *Snapshot) place(activities []Activity) map[hypergraph.CommitteeID]time.Time {
	meeting := map[hypergraph.CommitteeID]time.Time{}
	for _, a := range activities {
		if m, ok := s.Plan.Graph.FindMember(a.Member); ok {
			s.Members[m] = a
		}
		switch c, planned := s.Plan.Graph.FindCommittee(a.Committee); {
		case a.Phase != Meeting:
		case planned:
			meeting[c] = a.Since
		default:
			s.Strays = append(s.Strays, a)
		}
	}
	return meeting
}

// TimeLeft estimates the working time that the waiting and running committees
// still need: the busiest member's share, at the mean length of an attempt so far.
func (s *Snapshot) TimeLeft() (left time.Duration, known bool) {
	work := s.unlisted
	for _, c := range s.Committees {
		for _, h := range c.Attempts {
			work.Add(h.Attempt)
		}
	}
	if work.Attempts == 0 {
		return 0, false
	}
	mean := work.Took / time.Duration(work.Attempts)
	loads := make([]time.Duration, s.Plan.Graph.NumMembers())
	var total time.Duration
	for id, c := range s.Committees {
		need := mean
		if c.State.Settled() || c.State == "" {
			continue
		} else if c.State == ledger.Running {
			need = max(0, mean-s.Taken.Sub(c.Since))
		}
		total += need
		for _, m := range s.Plan.Graph.MembersOf(hypergraph.CommitteeID(id)) {
			loads[m] += need
		}
	}
	left = slices.Max(loads)
	if s.Tally.Running > 0 && slices.ContainsFunc(s.Members, func(a Activity) bool { return a.Phase == Queued }) {
		left = max(left, total/time.Duration(s.Tally.Running)) // no more can run at once
	}
	return left, true
}
