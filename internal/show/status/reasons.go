package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/control"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/show/cause"
	"github.com/convene-go/convene/internal/text/phrase"
)

// reason fills in a sentence, in which {for} and {ago} stand for the age, if it is known. It
// makes the arguments printable.
func (s snapshot) reason(kind string, since time.Time, format string, args ...string) Reason {
	var lasting, ago string
	if !since.IsZero() {
		lasting, ago = " for "+span(s.Taken.Sub(since)), " "+span(s.Taken.Sub(since))+" ago"
	}
	pieces := strings.Split(strings.NewReplacer("{for}", lasting, "{ago}", ago).Replace(format), "%s")
	var text strings.Builder
	for i, piece := range pieces {
		text.WriteString(piece)
		if i < len(args) {
			text.WriteString(phrase.Printable(args[i]))
		}
	}
	return Reason{kind, text.String(), since}
}

// reasons explains committee c, leaving out the member who asks, if any.
func (s snapshot) reasons(c hypergraph.CommitteeID, asker hypergraph.MemberID) (reasons []Reason) {
	g, st := s.Plan.Graph, s.Committees[c]
	name := phrase.Printable(g.CommitteeName(c))
	switch st.State {
	case ledger.Running:
		text := "%s has been meeting{for}."
		if s.Plan.Rolls() {
			text = "%s has been in its job{for}."
		}
		reasons = []Reason{s.reason("meeting", st.Since, text, name)}
		for _, m := range g.MembersOf(c) {
			if a := s.Members[m]; a.Reason != "" {
				reasons = append(reasons, s.reason(string(ledger.Unreachable), time.Time{},
					"%s is unreachable (%s). Any job there counts as running until it must be dead.", s.Plan.HostOf(a.Member), a.Reason))
			}
		}
		return reasons
	case ledger.Succeeded:
		text := "%s succeeded{ago}."
		if _, next := s.Plan.Schedule.Bounds(s.Taken); !next.IsZero() {
			text += " It is due again " + s.when(s.Plan.Schedule.NextOpen(next)) + "."
		}
		return []Reason{s.reason("succeeded", st.LastSuccess, text, name)}
	case ledger.Failed:
		return s.failure(name, c)
	}
	if st.Cause != "" {
		reasons = append(reasons, s.blockage(name, c)...)
	} else if st.Deferral.Cause != "" {
		reasons = append(reasons, s.deferral(name, st.Deferral))
	}
	if st.Down {
		reasons = append(reasons, s.reason(string(ledger.Down), time.Time{}, "%s is down, since its last job did not succeed, and goes before all others.", name))
	}
	if st.State == ledger.Skipped || st.Cause == ledger.Halted {
		return reasons
	}
	var others []Reason
	if s.Live {
		others = s.fullLimits(c)
	}
	if s.Live && s.Plan.Rolls() {
		others = append(others, s.neighbours(hypergraph.MemberID(c))...)
	}
	free := st.State == ledger.Ready && reasons == nil && others == nil
	for _, m := range g.MembersOf(c) {
		refused := st.Cause == ledger.Gated || st.Cause == ledger.Locked // which says nothing of what it does now
		if g.MemberName(m) == st.Member && !refused || st.Cause == ledger.Paused && st.Member == result.Everybody && s.Members[m].Phase == control.Paused {
			continue
		}
		occupied := s.occupation(m, g.CommitteeName(c))
		if free = free && occupied == nil; m != asker {
			reasons = append(reasons, occupied...)
		}
	}
	reasons = append(reasons, others...)
	if free && s.Plan.Rolls() {
		return []Reason{s.reason("agreeing", time.Time{}, "Nothing is in the way of %s, and its job is about to be admitted.", name)}
	}
	if free {
		if asker >= 0 {
			name = "some committee of " + g.MemberName(asker) // there may be hundreds
		}
		reasons = append(reasons, s.reason("agreeing", time.Time{}, "All members of %s are free, and are about to choose a meeting.", name))
	}
	return reasons
}

func (s snapshot) failure(name string, c hypergraph.CommitteeID) []Reason {
	st := s.Committees[c]
	again := s.Hint("next", s.Plan.Graph.CommitteeName(c))
	var r Reason
	switch {
	case st.Cause != ledger.InDoubt:
		r = s.reason("failed", st.Since, "%s failed{ago}, after %s: %s.", name, phrase.Count(st.Failures, "attempt"), lastFailure(st))
	case st.Down:
		r = s.reason(string(ledger.InDoubt), st.Since, "%s was interrupted{ago}, and nobody knows how its job ended.", name)
	default:
		r = s.reason(string(ledger.InDoubt), st.Since, "%s was interrupted{ago}, and the plan says on_doubt: fail. If it may run again, use: %s", name, again)
	}
	if !st.Down {
		return []Reason{r}
	}
	remedy := "A rerun tries it first."
	if s.Live && (s.Plan.Schedule.Every > 0 || !s.Halt.On) {
		remedy = "To try it again: " + again
	}
	reasons := []Reason{r, s.reason(string(ledger.Down), st.Since, "It counts as down, and its neighbours wait until it has succeeded. %s", remedy)}
	if s.Halted() && s.Plan.Schedule.Every > 0 {
		reasons = append(reasons, s.halt())
	}
	return reasons
}

func (s snapshot) halt() Reason {
	return s.reason(string(ledger.Halted), s.Halt.Since, "%s", cause.Halt(s.Snapshot))
}

func (s snapshot) deferral(name string, d ledger.Deferral) Reason {
	again := "It is asked again as soon as the job can be admitted."
	if d.Until.After(s.Taken) {
		again = "It is asked again in " + span(d.Until.Sub(s.Taken)) + "."
	}
	if d.Cause == ledger.Locked {
		return s.reason(string(d.Cause), d.Since, "%s has been waiting{for} for the lock %s on %s (%s).", name, s.Plan.Lock, d.Member, d.Reason)
	}
	return s.reason(string(d.Cause), d.Since, "The gate of %s has said no on %s{for} (%s). %s", name, d.Member, d.Reason, again)
}

// blockage explains the cause in the status of a committee that is blocked or skipped.
func (s snapshot) blockage(name string, id hypergraph.CommitteeID) []Reason {
	c := s.Committees[id]
	kind := string(c.Cause)
	var r Reason
	switch c.Cause {
	case ledger.Halted:
		return []Reason{s.halt()}
	case ledger.Gated, ledger.Locked:
		r = s.deferral(name, c.Deferral)
	case ledger.StaleMap:
		r = s.reason(kind, c.Since, "The map has been stale{for}: no job starts until it can be refreshed. See 'convene status'.")
	case ledger.WrittenOff:
		r = s.reason(kind, c.Since, "%s was written off{ago}, as give_up_after asks, since its jobs kept failing.", c.Member)
	case ledger.Down:
		if r = s.downNeighbour(c.Member, c.Since); c.Since.IsZero() {
			r = s.reason(kind, c.Since, "%s is down, and is tried before all others.", c.Member)
		} else if !slices.Contains(s.Down, c.Member) {
			r = s.reason("neighbour", c.Since, "%s, its neighbour in an earlier map, has been in its job{for}.", c.Member)
		}
	default:
		if r = s.hindrance(name, c); cause.IsIndirect(s.Snapshot, id) {
			r.Text += phrase.Printable(fmt.Sprintf(" %s needs %s, %s.", name, c.Member, cause.Role(s.Plan, id, c.Member)))
		}
	}
	switch {
	case c.State != ledger.Skipped:
	case c.Cause == ledger.Unclean: // it ends in a command
		r.Text = name + " is skipped. " + r.Text
	default:
		r.Text += " So " + name + " is skipped."
	}
	if c.Cause == ledger.WrittenOff && s.Live {
		r.Text += " To try again: " + s.Hint("resume", c.Member)
	}
	return []Reason{r}
}

// hindrance words the causes that lie with a member's presence or with the time.
func (s snapshot) hindrance(name string, c *control.Committee) Reason {
	kind, member := string(c.Cause), phrase.Printable(c.Member)
	switch c.Cause {
	case ledger.Paused:
		return s.reason(kind, c.Since, "%s has been paused{for}; see 'convene resume'.", cmp.Or(member, "Everybody"))
	case ledger.Connecting:
		return s.reason(kind, c.Since, "convene has been connecting to %s{for}.", s.Plan.HostOf(c.Member))
	case ledger.Unreachable, ledger.Unclean:
		m, _ := s.Plan.Graph.FindMember(c.Member)
		return s.obstacle(c.Cause, s.Members[m], c.Since)
	case ledger.OutsideWindow:
		return s.reason(kind, c.Since, "It is outside the window (%s), which opens %s.", s.Plan.Schedule.Window.String(), s.when(c.Until))
	case ledger.BackingOff:
		return s.reason(kind, c.Since, "%s is backing off for another %s: attempt %s failed{ago} (%s).",
			name, span(c.Until.Sub(s.Taken)), fmt.Sprint(c.Failures), lastFailure(c))
	case ledger.PlansDiffer:
		var how string
		if i := slices.IndexFunc(s.Problems, func(p string) bool { return strings.Contains(p, member) }); i >= 0 {
			how = " (" + s.Problems[i] + ")"
		}
		return s.reason(kind, c.Since, "Plans differ: %s has disagreed with its partners{for}%s.", member, how)
	}
	if !s.Live {
		return s.reason(kind, c.Since, "%s went missing{ago}, and was given up on.", cmp.Or(member, "A member"))
	}
	if m, ok := s.Plan.Graph.FindMember(c.Member); ok && !slices.Contains([]control.Phase{control.Absent, control.Stopped, control.Done}, s.Members[m].Phase) {
		return s.reason(kind, c.Since, "%s answers from here, but has been out of a partner's reach{for}.", member)
	}
	return s.reason(kind, c.Since, "%s has been absent{for}.", cmp.Or(member, "A member"))
}

// lastFailure names the part that is to blame for the last attempt that failed.
func lastFailure(c *control.Committee) string {
	for _, h := range slices.Backward(c.Attempts) {
		if h.Outcome == "" || h.Outcome == result.Interrupted {
			continue
		}
		if r := result.Culprit(h.Parts); r != nil && r.Outcome != result.Stopped {
			return phrase.Printable(cmp.Or(r.Cause, string(r.Outcome))) + " on " + phrase.Printable(r.Member)
		}
		return string(h.Outcome)
	}
	return "cause unknown"
}

// when gives a moment to come, in the window's zone if there is one.
func (s snapshot) when(t time.Time) string {
	zone := time.Local
	if w := s.Plan.Schedule.Window; w != nil {
		zone = w.Zone
	}
	return fmt.Sprintf("in %s, on %s", span(t.Sub(s.Taken)), t.In(zone).Format("Mon 2 Jan at 15:04 MST"))
}
