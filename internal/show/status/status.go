// Package status words a snapshot and the receipt for an order: what "convene status",
// "convene why" and the controls print.
package status

import (
	"slices"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/control"
	"github.com/convene-go/convene/internal/ledger"
)

// Status is the short account of a snapshot that "convene status" prints.
type Status struct {
	Plan       string `json:"plan"`
	Live       bool   `json:"live"`
	Finished   bool   `json:"finished"` // nothing runs, and nothing is left to
	Committees int    `json:"committees"`
	Retests    int    `json:"retests,omitempty"` // among them
	ledger.Tally
	SecondsLeft *float64             `json:"seconds_left"` // of work; null if unknown
	PeriodEnds  time.Time            `json:"period_ends,omitzero"`
	WindowOpens time.Time            `json:"window_opens,omitzero"` // while it is closed
	Blocked     map[ledger.Cause]int `json:"blocked"`               // of the waiting committees
	Meetings    []InProgress         `json:"meetings"`              // the oldest first
	Members     []control.Activity   `json:"members"`
	Absent      []string             `json:"absent"`
	Paused      []string             `json:"paused"`
	Lacking     []string             `json:"lacking"`
	Problems    []string             `json:"problems"`

	Halted       bool       `json:"halted"`                  // by max_failures
	StoppedAfter int        `json:"stopped_after,omitempty"` // by --stop-after
	StaleSince   time.Time  `json:"stale_since,omitzero"`    // while no job starts for want of a fresh map
	Limits       []Limit    `json:"limits"`
	Down         []string   `json:"down"`
	Draining     []string   `json:"draining"`
	Deferred     []Deferred `json:"deferred"` // the longest first
	Troubles     []Trouble  `json:"troubles"`

	snap snapshot
}

// InProgress is a meeting that has not ended.
type InProgress struct {
	Committee string    `json:"committee"`
	Members   []string  `json:"members"`
	Attempt   int       `json:"attempt"`
	Since     time.Time `json:"since"`
	RetestOf  string    `json:"retest_of,omitempty"` // the member for whose sake it was added
}

// Deferred is a waiting committee whose gate has said no, or whose lock was taken.
type Deferred struct {
	Committee string       `json:"committee"`
	Cause     ledger.Cause `json:"cause"`
	Member    string       `json:"member"`
	Reason    string       `json:"reason"` // the gate's last line, or who has the lock
	Since     time.Time    `json:"since"`
}

// snapshot gives a snapshot the methods that word it.
type snapshot struct{ *control.Snapshot }

// Of sums a snapshot up.
func Of(s *control.Snapshot) *Status {
	g := s.Plan.Graph
	st := &Status{
		Plan: s.Plan.Name, Live: s.Live, Committees: g.NumCommittees(), Retests: len(s.Plan.Retests()), Tally: s.Tally, snap: snapshot{s},
		Blocked: map[ledger.Cause]int{}, Meetings: []InProgress{}, Members: s.Members, Absent: []string{},
		Paused: append([]string{}, s.Paused...), Lacking: append([]string{}, s.Lacking...), Problems: append([]string{}, s.Problems...),
		WindowOpens: ledger.CalendarAt(s.Plan.Schedule, s.Taken).Opens,
		Halted:      s.Halted(), StaleSince: s.Stale, Limits: snapshot{s}.limits(),
		Down: append([]string{}, s.Down...), Draining: append([]string{}, s.Draining...), Deferred: []Deferred{},
	}
	if s.Stopped() {
		st.StoppedAfter = s.Plan.StopAfter
	}
	st.Finished = !s.Live && st.Waiting == 0 && s.Plan.Schedule.Every == 0
	_, st.PeriodEnds = s.Plan.Schedule.Bounds(s.Taken)
	if left, known := s.TimeLeft(); known {
		st.SecondsLeft = new(left.Seconds())
	}
	for id, c := range s.Committees {
		switch d := deferralOf(c); {
		case d.Cause != "":
			st.Blocked[d.Cause]++
			st.Deferred = append(st.Deferred, Deferred{g.CommitteeName(hypergraph.CommitteeID(id)), d.Cause, d.Member, d.Reason, d.Since})
		case c.State == ledger.Blocked:
			st.Blocked[c.Cause]++
		case c.State == ledger.Running:
			committee := g.Committee(hypergraph.CommitteeID(id))
			meeting := InProgress{committee.Name, committee.Members, 1, c.Since, s.Plan.RetestOf(hypergraph.CommitteeID(id))}
			for _, m := range g.MembersOf(hypergraph.CommitteeID(id)) {
				for _, a := range s.Engagements(m) {
					if a.Committee == committee.Name {
						meeting.Attempt = max(meeting.Attempt, a.Attempt)
					}
				}
			}
			st.Meetings = append(st.Meetings, meeting)
		}
	}
	slices.SortStableFunc(st.Deferred, func(a, b Deferred) int { return a.Since.Compare(b.Since) })
	for _, a := range s.Strays {
		i := slices.IndexFunc(st.Meetings, func(m InProgress) bool { return m.Committee == a.Committee })
		if i < 0 {
			i, st.Meetings = len(st.Meetings), append(st.Meetings, InProgress{a.Committee, nil, a.Attempt, a.Since, ""})
		}
		st.Meetings[i].Members = append(st.Meetings[i].Members, a.Member)
	}
	slices.SortStableFunc(st.Meetings, func(a, b InProgress) int { return a.Since.Compare(b.Since) })
	for _, a := range s.Members {
		if a.Phase == control.Absent {
			st.Absent = append(st.Absent, a.Member)
		}
	}
	st.Troubles = st.troubles()
	return st
}

// deferralOf returns the gate's or lock's last refusal if nothing graver keeps c waiting. It
// stands between two askings too, so that what is shown does not flicker.
func deferralOf(c *control.Committee) ledger.Deferral {
	if c.State == ledger.Ready || c.State == ledger.Blocked && c.Cause == c.Deferral.Cause {
		return c.Deferral
	}
	return ledger.Deferral{}
}
