// Package status words a snapshot and the receipt for an order: what "convene status",
// "convene why" and the controls print.
package status

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/control"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/text/phrase"
)

// shownRows bounds each list in the text, so that it fits a screen.
const shownRows = 8

// Status is the short account of a snapshot that "convene status" prints.
type Status struct {
	Plan       string `json:"plan"`
	Live       bool   `json:"live"`
	Finished   bool   `json:"finished"` // nothing runs, and nothing is left to
	Committees int    `json:"committees"`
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

	snap snapshot
}

// InProgress is a meeting that has not ended.
type InProgress struct {
	Committee string    `json:"committee"`
	Members   []string  `json:"members"`
	Attempt   int       `json:"attempt"`
	Since     time.Time `json:"since"`
}

// snapshot gives a snapshot the methods that word it.
type snapshot struct{ *control.Snapshot }

// Of sums a snapshot up.
func Of(s *control.Snapshot) *Status {
	g := s.Plan.Graph
	st := &Status{
		Plan: s.Plan.Name, Live: s.Live, Committees: g.NumCommittees(), Tally: s.Tally, snap: snapshot{s},
		Blocked: map[ledger.Cause]int{}, Meetings: []InProgress{}, Members: s.Members, Absent: []string{},
		Paused: append([]string{}, s.Paused...), Lacking: append([]string{}, s.Lacking...), Problems: append([]string{}, s.Problems...),
		WindowOpens: ledger.CalendarAt(s.Plan.Schedule, s.Taken).Opens,
	}
	st.Finished = !s.Live && st.Waiting == 0 && s.Plan.Schedule.Every == 0
	_, st.PeriodEnds = s.Plan.Schedule.Bounds(s.Taken)
	if left, known := s.TimeLeft(); known {
		st.SecondsLeft = new(left.Seconds())
	}
	for id, c := range s.Committees {
		switch c.State {
		case ledger.Blocked:
			st.Blocked[c.Cause]++
		case ledger.Running:
			committee := g.Committee(hypergraph.CommitteeID(id))
			meeting := InProgress{committee.Name, committee.Members, 1, c.Since}
			for _, m := range g.MembersOf(hypergraph.CommitteeID(id)) {
				if a := s.Members[m]; a.Committee == committee.Name {
					meeting.Attempt = max(meeting.Attempt, a.Attempt)
				}
			}
			st.Meetings = append(st.Meetings, meeting)
		}
	}
	for _, a := range s.Strays {
		i := slices.IndexFunc(st.Meetings, func(m InProgress) bool { return m.Committee == a.Committee })
		if i < 0 {
			i, st.Meetings = len(st.Meetings), append(st.Meetings, InProgress{a.Committee, nil, a.Attempt, a.Since})
		}
		st.Meetings[i].Members = append(st.Meetings[i].Members, a.Member)
	}
	slices.SortStableFunc(st.Meetings, func(a, b InProgress) int { return a.Since.Compare(b.Since) })
	for _, a := range s.Members {
		if a.Phase == control.Absent {
			st.Absent = append(st.Absent, a.Member)
		}
	}
	return st
}

// WriteText writes the status for a person, in a screenful whatever the plan's size.
func (st *Status) WriteText(out io.Writer) error {
	s := st.snap
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	row := func(label, text string) {
		if text != "" {
			fmt.Fprintf(w, "%s\t%s\n", label, text)
		}
	}
	rows := func(label string, texts []string) {
		for i, text := range texts {
			if i == shownRows {
				row(label, fmt.Sprintf("and %d more", len(texts)-i))
				break
			}
			row(label, text)
			label = " "
		}
	}
	fmt.Fprintf(w, "%s: %s\n\n", phrase.Printable(st.Plan), st.headline())
	row("done", fmt.Sprintf("%d of %d: %s", st.Settled(), st.Committees, inWords(ledger.Tally{Succeeded: st.Succeeded, Failed: st.Failed, Skipped: st.Skipped})))
	running := fmt.Sprint(st.Running)
	if strays := len(st.Meetings) - st.Running; strays > 0 {
		running += fmt.Sprintf(", and %d that the plan no longer has", strays)
	}
	row("running", running)
	row("waiting", st.waiting())
	if s.Plan.Schedule.Every > 0 {
		row("overdue", fmt.Sprint(st.Overdue))
		row("period", "ends "+s.when(st.PeriodEnds))
	}
	if !st.WindowOpens.IsZero() {
		row("window", "opens "+s.when(st.WindowOpens))
	}
	if st.Running+st.Waiting > 0 {
		left := "unknown until an attempt has ended"
		if st.SecondsLeft != nil {
			left = "about " + span(time.Duration(*st.SecondsLeft*float64(time.Second))) + " of work"
		}
		row("time left", left)
	}
	if st.Live {
		row("members", st.phases())
	}
	row("absent", phrase.Names(st.Absent))
	if len(st.Paused) == len(st.Members) {
		row("paused", "everybody")
	} else {
		row("paused", phrase.Names(st.Paused))
	}
	if (st.Live || s.Recorded) && len(st.Lacking) > 0 && !slices.Equal(st.Lacking, st.Absent) {
		row("lacking", "the results of "+phrase.Names(st.Lacking))
	}
	var meetings, failures, problems []string
	for _, m := range st.Meetings {
		meetings = append(meetings, fmt.Sprintf("%s  for %s, attempt %d", phrase.Printable(m.Committee), span(s.Taken.Sub(m.Since)), m.Attempt))
	}
	for id, c := range s.Committees {
		if c.State == ledger.Failed {
			cause := cmp.Or(string(c.Cause), lastFailure(c))
			failures = append(failures, phrase.Printable(s.Plan.Graph.CommitteeName(hypergraph.CommitteeID(id)))+"  "+cause)
		}
	}
	for _, problem := range st.Problems {
		problems = append(problems, phrase.Printable(strings.Join(strings.Fields(problem), " ")))
	}
	rows("meeting", meetings)
	rows("failed", failures)
	rows("problem", problems)
	return w.Flush()
}

func (st *Status) headline() string {
	switch {
	case st.Live && len(st.Paused) == len(st.Members):
		return "paused"
	case st.Live:
		return "running"
	case !st.snap.Recorded && len(st.Problems) > 0:
		return "nobody answers"
	case !st.snap.Recorded:
		return "not running, and no journal is here"
	case st.Finished:
		return "finished"
	}
	return "not running"
}

func (st *Status) waiting() string {
	var causes []string
	for _, blockage := range []struct {
		cause, words ledger.Cause
	}{
		{ledger.Paused, ledger.Paused}, {ledger.CleanupFailed, "after a failed cleanup"}, {ledger.Absent, "for an absent member"},
		{ledger.Unreachable, "for an unreachable host"}, {ledger.Connecting, "for a connection"}, {ledger.PlansDiffer, "because plans differ"},
		{ledger.BackingOff, ledger.BackingOff}, {ledger.OutsideWindow, ledger.OutsideWindow},
	} {
		if n := st.Blocked[blockage.cause]; n > 0 {
			causes = append(causes, fmt.Sprintf("%d %s", n, blockage.words))
		}
	}
	if len(causes) == 0 {
		return fmt.Sprint(st.Waiting)
	}
	return fmt.Sprintf("%d (%s)", st.Waiting, strings.Join(causes, ", "))
}

func (st *Status) phases() string {
	counts := map[control.Phase]int{}
	for _, a := range st.Members {
		counts[a.Phase]++
	}
	var texts []string
	for _, phase := range []control.Phase{control.Meeting, control.Calling, control.Queued, control.Idle, control.Holding, control.Draining, control.Paused, control.Done, control.Absent, control.Unreachable} {
		if n := counts[phase]; n > 0 {
			texts = append(texts, fmt.Sprint(n, " ", phase))
		}
	}
	return strings.Join(texts, ", ")
}

// inWords spells out a tally, leaving out what there is none of, successes aside.
func inWords(t ledger.Tally) string {
	texts := []string{fmt.Sprint(t.Succeeded, " succeeded")}
	for i, n := range []int{t.Failed, t.Skipped, t.Running, t.Waiting} {
		if n > 0 {
			texts = append(texts, fmt.Sprint(n, " ", []string{"failed", "skipped", "running", "waiting"}[i]))
		}
	}
	return strings.Join(texts, ", ")
}

// span gives a duration in its two largest units.
func span(d time.Duration) string {
	const day = 24 * time.Hour
	d = max(d, 0)
	switch {
	case d < 10*time.Second:
		return fmt.Sprintf("%.1fs", d.Seconds())
	case d < time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm%02ds", d/time.Minute, d%time.Minute/time.Second)
	case d < day:
		return fmt.Sprintf("%dh%02dm", d/time.Hour, d%time.Hour/time.Minute)
	}
	return fmt.Sprintf("%dd%02dh", d/day, d%day/time.Hour)
}
