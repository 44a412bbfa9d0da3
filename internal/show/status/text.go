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
	if st.Halted {
		row("halted", st.halt())
	} else if s.Stopped() && st.Waiting > 0 {
		row("stopped", "by --stop-after; a rerun goes on from here")
	}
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
	row("retests", st.retests())
	rows("then", s.followUps())
	if st.Live {
		row("members", st.phases())
		var limits []string
		for _, l := range st.Limits {
			limits = append(limits, l.text())
		}
		rows("limits", limits)
	}
	row("stale map", st.staleness())
	row("down", phrase.Names(st.Down))
	if len(st.Draining) < len(st.Members) {
		row("draining", phrase.Names(st.Draining))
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
		meetings = append(meetings, fmt.Sprintf("%s  for %s, attempt %d%s", phrase.Printable(m.Committee), span(s.Taken.Sub(m.Since)), m.Attempt, asRetest(m.RetestOf)))
	}
	for id, c := range s.Committees {
		if c.State == ledger.Failed {
			cause := cmp.Or(string(c.Cause), lastFailure(c))
			failures = append(failures, phrase.Printable(s.Plan.Graph.CommitteeName(hypergraph.CommitteeID(id)))+"  "+cause+asRetest(s.Plan.RetestOf(hypergraph.CommitteeID(id))))
		}
	}
	for _, problem := range st.Problems {
		problems = append(problems, oneLine(problem))
	}
	rows("meeting", meetings)
	rows("gated", st.refusals(ledger.Gated))
	rows("locked", st.refusals(ledger.Locked))
	rows("failed", failures)
	rows("problem", problems)
	return w.Flush()
}

func oneLine(text string) string { return phrase.Printable(strings.Join(strings.Fields(text), " ")) }

func (st *Status) halt() string {
	s := st.snap
	text := "by max_failures, " + span(s.Taken.Sub(s.Halt.Since)) + " ago; "
	if s.Plan.Schedule.Every == 0 {
		return text + "a rerun goes on from here"
	}
	return text + "to go on: " + s.Hint("resume")
}

func (st *Status) staleness() string {
	if st.StaleSince.IsZero() {
		return ""
	}
	return "no job has been able to start for " + span(st.snap.Taken.Sub(st.StaleSince))
}

// refusals has a line for each thing that a gate or lock has said, since one is often said to all.
func (st *Status) refusals(cause ledger.Cause) (lines []string) {
	var firsts []Deferred
	committees := map[string][]string{}
	for _, d := range st.Deferred {
		if d.Cause != cause {
			continue
		}
		if committees[d.Reason] == nil {
			firsts = append(firsts, d)
		}
		committees[d.Reason] = append(committees[d.Reason], d.Committee)
	}
	for _, d := range firsts {
		names := phrase.Printable(phrase.First(committees[d.Reason], 2))
		lines = append(lines, fmt.Sprintf("%s  for %s: %s", names, span(st.snap.Taken.Sub(d.Since)), oneLine(d.Reason)))
	}
	return lines
}

func (st *Status) headline() string {
	switch {
	case st.Live && len(st.Draining) == len(st.Members):
		return "draining"
	case st.Halted && (st.Live || st.Finished):
		return "halted"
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
	halted := ledger.Halted
	if st.snap.Stopped() {
		halted = "kept back by --stop-after"
	}
	for _, blockage := range []struct {
		cause, words ledger.Cause
	}{
		{ledger.Paused, ledger.Paused}, {ledger.Unclean, "for a member that is not cleaned up"}, {ledger.Absent, "for an absent member"},
		{ledger.Unreachable, "for an unreachable host"}, {ledger.Connecting, "for a connection"}, {ledger.PlansDiffer, "because plans differ"},
		{ledger.BackingOff, ledger.BackingOff}, {ledger.OutsideWindow, ledger.OutsideWindow},
		{ledger.Gated, ledger.Gated}, {ledger.Locked, "for the lock"}, {ledger.Down, "for a member that is down"},
		{ledger.Halted, halted}, {ledger.StaleMap, "for a fresh map"},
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
	for _, phase := range []control.Phase{control.Meeting, control.Checking, control.Calling, control.Queued, control.Idle, control.Holding, control.Draining, control.Paused, control.Done, control.Absent, control.Unreachable} {
		if n := counts[phase]; n > 0 {
			texts = append(texts, fmt.Sprint(n, " ", phase))
		}
	}
	jobs, several := map[string]int{}, 0
	for _, a := range st.snap.Jobs {
		if jobs[a.Member]++; jobs[a.Member] == 2 {
			several++
		}
	}
	if several > 0 && counts[control.Meeting] > 0 {
		texts[0] += fmt.Sprintf(" (%d in several jobs)", several)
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
