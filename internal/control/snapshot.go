package control

import (
	"sync"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/node"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/schedule"
	"github.com/convene-go/convene/internal/verdict"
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

	Jobs []Activity  // in the phase Meeting: one for each member and each of its jobs, of which Members has the oldest
	Halt result.Note // On if no job may start; its Reason says why
	// FailedAndGone is [ledger.Ledger.FailedAndGone], and Untold the notices that notify has failed to take.
	FailedAndGone []string
	Untold        int
	Down          []string // in a plan that rolls, the members whose last job has failed or is in doubt, even if the map has lost them
	// Uses has the units in use of each of [plan.Plan.Counters] whose process answers, by party.
	Uses map[string]int

	Medians plan.Medians // by which relative bounds are judged, once they are

	Alone    bool      // it is, or last was, under "convene run"
	StateDir string    // the folder through which it was taken
	Stale    time.Time // since when some process has started no job, for want of a fresh map
	Draining []string  // the members whose process starts no more jobs, and will end

	// Fleet is from [Server.Explain]. It has only what a verdict needs, but of all members.
	Fleet *Snapshot

	unlisted work                  // of the attempts that Committees leaves out
	engaged  map[string][]Activity // by member
	derived  derived
}

// derived is worked out when first needed.
type derived struct {
	timing, using sync.Once
	timetable     *schedule.Timetable
	users         map[string][]string // by counter
}

// Hint is [node.Hint] for whoever has taken the snapshot.
func (s *Snapshot) Hint(command string, names ...string) string {
	return node.Hint(s.Plan, s.StateDir, command, names...)
}

// Verdict returns what the committees that have passed and failed say of the members.
func (s *Snapshot) Verdict() verdict.Verdict {
	v := verdict.Of(s.Plan, func(c hypergraph.CommitteeID) verdict.Mark { return s.Committees[c].State.Mark() })
	if s.Halt.On || s.Tally.Running+s.Tally.Waiting > 0 {
		v.AwaitRetests()
	}
	if s.Plan.HasRelativeBounds() && len(s.Medians) == 0 {
		v.Withhold(func(hypergraph.MemberID) bool { return false })
	}
	return v
}

// Halted reports whether max_failures has halted the plan.
func (s *Snapshot) Halted() bool { return s.Halt.Halts() }

// Stopped reports whether --stop-after keeps further jobs from starting, which is no failure.
func (s *Snapshot) Stopped() bool { return s.Halt.On && s.Halt.Reason == result.EnoughJobs }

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
	h.Parts = h.Miss.Apply(parts)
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
