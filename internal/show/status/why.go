package status

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/control"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/text/phrase"
)

// maxReasons bounds an explanation: a member may wait for hundreds of others.
const maxReasons = 10

// Explanation answers "why" for a member or a committee.
type Explanation struct {
	Name    string   `json:"name"`
	Kind    string   `json:"kind"` // "member" or "committee"
	State   string   `json:"state"`
	Reasons []Reason `json:"reasons"`
}

// Reason is one cause, with its age.
type Reason struct {
	Cause string    `json:"cause"`
	Text  string    `json:"text"` // a whole sentence, with the age
	Since time.Time `json:"since,omitzero"`
}

// WriteText writes the explanation for a person.
func (e Explanation) WriteText(w io.Writer) error {
	var text strings.Builder
	fmt.Fprintf(&text, "%s %s: %s\n", e.Kind, phrase.Printable(e.Name), e.State)
	for _, r := range e.Reasons {
		fmt.Fprintf(&text, "  %s\n", phrase.Printable(r.Text))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// Why explains the member of that name or, if there is none, the committee.
func Why(s *control.Snapshot, name string) (Explanation, error) {
	member, committee, err := control.LookUp(s.Plan.Graph, name)
	if err != nil {
		return Explanation{}, err
	}
	// A committee of one bears its member's name, and has more to tell once it has settled.
	if member < 0 || committee >= 0 && s.Committees[committee].State.Settled() && s.Members[member].Phase == control.Done {
		return WhyCommittee(s, committee), nil
	}
	return WhyMember(s, member), nil
}

// WhyCommittee explains a committee's state.
func WhyCommittee(of *control.Snapshot, c hypergraph.CommitteeID) Explanation {
	s := snapshot{of}
	state := s.Committees[c].State
	if state == ledger.Ready || state == ledger.Blocked {
		state = "waiting"
	}
	reasons := abridge(s.reasons(c, -1))
	if s.Committees[c].Overdue {
		reasons = append(reasons, s.reason("overdue", time.Time{}, "It is overdue: it did not succeed in the previous period either."))
	}
	return Explanation{s.Plan.Graph.CommitteeName(c), "committee", string(state), reasons}
}

// WhyMember explains what a member does or waits for.
func WhyMember(of *control.Snapshot, m hypergraph.MemberID) Explanation {
	s := snapshot{of}
	a, committees := s.Members[m], s.Plan.Graph.CommitteesOf(m)
	why := Explanation{Name: a.Member, Kind: "member", State: string(a.Phase)}
	if r, ok := s.occupation(m, ""); ok {
		why.Reasons = append(why.Reasons, r)
	}
	switch a.Phase {
	case control.Done, control.Stopped:
		var t ledger.Tally
		for _, c := range committees {
			t.Add(s.Committees[c].Status, 1)
		}
		why.Reasons = append(why.Reasons, s.reason(string(a.Phase), time.Time{}, "Of its %s, %s.", phrase.Count(t.Total(), "committee"), inWords(t)))
	case control.Calling:
		why.Reasons = append(why.Reasons, s.reason("calling", a.Since, "%s has been calling for a meeting{for}.", phrase.Printable(a.Member)))
		fallthrough
	case control.Idle:
		for _, c := range committees {
			if state := s.Committees[c].State; state == ledger.Ready || state == ledger.Blocked {
				why.Reasons = append(why.Reasons, s.reasons(c, m)...)
			}
		}
	}
	why.Reasons = abridge(why.Reasons)
	return why
}

// abridge drops repeats, and puts the rarer causes first if not all can be shown.
func abridge(all []Reason) []Reason {
	reasons, seen, causes := []Reason{}, map[string]bool{}, map[string]int{}
	for _, r := range all {
		if !seen[r.Text] {
			seen[r.Text], reasons = true, append(reasons, r)
			causes[r.Cause]++
		}
	}
	if len(reasons) <= maxReasons {
		return reasons
	}
	slices.SortStableFunc(reasons, func(a, b Reason) int { return cmp.Compare(causes[a.Cause], causes[b.Cause]) })
	more := Reason{Cause: "more", Text: fmt.Sprintf("And %d more.", len(reasons)-maxReasons+1)}
	return append(reasons[:maxReasons-1], more)
}

// reason fills in a sentence, in which {for} and {ago} stand for the age, if it is known.
func (s snapshot) reason(cause string, since time.Time, format string, args ...string) Reason {
	var lasting, ago string
	if !since.IsZero() {
		lasting, ago = " for "+span(s.Taken.Sub(since)), " "+span(s.Taken.Sub(since))+" ago"
	}
	pieces := strings.Split(strings.NewReplacer("{for}", lasting, "{ago}", ago).Replace(format), "%s")
	var text strings.Builder
	for i, piece := range pieces {
		text.WriteString(piece)
		if i < len(args) {
			text.WriteString(args[i])
		}
	}
	return Reason{cause, text.String(), since}
}

// reasons explains committee c, leaving out the member who asks, if any.
func (s snapshot) reasons(c hypergraph.CommitteeID, asker hypergraph.MemberID) (reasons []Reason) {
	g, st := s.Plan.Graph, s.Committees[c]
	name := phrase.Printable(g.CommitteeName(c))
	switch st.State {
	case ledger.Running:
		return []Reason{s.reason("meeting", st.Since, "%s has been meeting{for}.", name)}
	case ledger.Succeeded:
		text := "%s succeeded{ago}."
		if _, next := s.Plan.Schedule.Bounds(s.Taken); !next.IsZero() {
			text += " It is due again " + s.when(s.Plan.Schedule.NextOpen(next)) + "."
		}
		return []Reason{s.reason("succeeded", st.LastSuccess, text, name)}
	case ledger.Failed:
		if st.Cause == ledger.InDoubt {
			return []Reason{s.reason(string(ledger.InDoubt), st.Since,
				"%s was interrupted{ago}, and the plan says on_doubt: fail. If it may run again, use 'convene next'.", name)}
		}
		return []Reason{s.reason("failed", st.Since, "%s failed{ago}, after %s: %s.", name, phrase.Count(st.Failures, "attempt"), lastFailure(st))}
	}
	if st.Cause != "" {
		reasons = append(reasons, s.blockage(name, st))
	}
	if st.State == ledger.Skipped {
		return reasons
	}
	free := st.State == ledger.Ready
	for _, m := range g.MembersOf(c) {
		if g.MemberName(m) == st.Member || st.Cause == ledger.Paused && st.Member == result.Everybody && s.Members[m].Phase == control.Paused {
			continue
		}
		if r, ok := s.occupation(m, g.CommitteeName(c)); ok {
			free = false
			if m != asker {
				reasons = append(reasons, r)
			}
		}
	}
	if free {
		if asker >= 0 {
			name = "some committee of " + phrase.Printable(g.MemberName(asker)) // there may be hundreds
		}
		reasons = append(reasons, s.reason("agreeing", time.Time{}, "All members of %s are free, and are about to choose a meeting.", name))
	}
	return reasons
}

func (s snapshot) blockage(name string, c *control.Committee) Reason {
	cause, member := string(c.Cause), phrase.Printable(c.Member)
	var skipped string
	if c.State == ledger.Skipped {
		skipped = " So " + name + " is skipped."
	}
	switch c.Cause {
	case ledger.Paused:
		return s.reason(cause, c.Since, "%s has been paused{for}; see 'convene resume'.", cmp.Or(member, "Everybody"))
	case ledger.Connecting:
		return s.reason(cause, c.Since, "convene has been connecting to %s{for}.", phrase.Printable(s.Plan.HostOf(c.Member)))
	case ledger.Unreachable, ledger.CleanupFailed:
		m, _ := s.Plan.Graph.FindMember(c.Member)
		r := s.obstacle(c.Cause, s.Members[m], c.Since)
		r.Text += skipped
		return r
	case ledger.OutsideWindow:
		return s.reason(cause, c.Since, "It is outside the window (%s), which opens %s.", s.Plan.Schedule.Window.String(), s.when(c.Until))
	case ledger.BackingOff:
		return s.reason(cause, c.Since, "%s is backing off for another %s: attempt %s failed{ago} (%s).",
			name, span(c.Until.Sub(s.Taken)), fmt.Sprint(c.Failures), lastFailure(c))
	case ledger.PlansDiffer:
		var how string
		if i := slices.IndexFunc(s.Problems, func(p string) bool { return strings.Contains(p, member) }); i >= 0 {
			how = " (" + s.Problems[i] + ")"
		}
		return s.reason(cause, c.Since, "Plans differ: %s has disagreed with its partners{for}%s.%s", member, how, skipped)
	}
	if !s.Live {
		return s.reason(cause, c.Since, "%s went missing{ago}, and was given up on.%s", cmp.Or(member, "A member"), skipped)
	}
	if m, ok := s.Plan.Graph.FindMember(c.Member); ok && !slices.Contains([]control.Phase{control.Absent, control.Stopped, control.Done}, s.Members[m].Phase) {
		return s.reason(cause, c.Since, "%s answers from here, but has been out of a partner's reach{for}.%s", member, skipped)
	}
	return s.reason(cause, c.Since, "%s has been absent{for}.%s", cmp.Or(member, "A member"), skipped)
}

// obstacle says that a member's host is unreachable, or that its cleanup has failed.
func (s snapshot) obstacle(cause ledger.Cause, a control.Activity, since time.Time) Reason {
	var how string
	if a.Reason != "" {
		how = " (" + a.Reason + ")"
	}
	if cause == ledger.Unreachable {
		return s.reason(string(cause), since, "%s has been unreachable{for}%s.", phrase.Printable(s.Plan.HostOf(a.Member)), how)
	}
	return s.reason(string(cause), since, "The cleanup of %s failed{ago}%s. Once its work has surely stopped, see 'convene resume'.", phrase.Printable(a.Member), how)
}

// occupation says what keeps member m from a committee; with "", from any.
func (s snapshot) occupation(m hypergraph.MemberID, committee string) (Reason, bool) {
	a, g := s.Members[m], s.Plan.Graph
	name, cause := phrase.Printable(a.Member), string(a.Phase)
	switch a.Phase {
	case control.Meeting:
		with := "that the plan no longer has"
		if c, ok := g.FindCommittee(a.Committee); ok {
			with = "by itself"
			if partners := slices.DeleteFunc(g.Committee(c).Members, func(name string) bool { return name == a.Member }); len(partners) > 0 {
				with = "with " + phrase.Names(partners)
			}
		}
		return s.reason(cause, a.Since, "%s has been in a meeting %s{for} (%s, attempt %s).", name, with, phrase.Printable(a.Committee), fmt.Sprint(max(a.Attempt, 1))), true
	case control.Unreachable:
		return s.obstacle(ledger.Unreachable, a, a.Since), true
	case control.Paused:
		if a.Reason != "" {
			return s.obstacle(ledger.CleanupFailed, a, a.Since), true
		}
		return s.reason(cause, a.Since, "%s has been paused{for}; see 'convene resume'.", name), true
	case control.Absent:
		return s.reason(cause, a.Since, "%s has been absent{for}.", name), true
	case control.Stopped:
		return s.reason(cause, time.Time{}, "Nothing runs this plan now."), true
	case control.Holding:
		var until string
		if a.Until.After(s.Taken) {
			until = ", for another " + span(a.Until.Sub(s.Taken))
		}
		return s.reason(cause, a.Since, "%s has been holding{for}: after a crash or a lost partner it waits until the old jobs are surely dead%s.", name, until), true
	case control.Queued:
		return s.reason(cause, a.Since, "%s has been held back{for} by the limit on processes (max_processes: %s).", name, fmt.Sprint(s.Plan.MaxProcesses)), true
	case control.Draining:
		return s.reason(cause, a.Since, "%s has been draining{for}: its process is shutting down.", name), true
	}
	switch {
	case a.Reserved != "" && a.Reserved != committee:
		return s.reason("reserved for fairness", a.ReservedSince, "%s has been reserved for fairness{for}: it is the turn of %s.", name, phrase.Printable(a.Reserved)), true
	case len(a.Suspected) > 0:
		return s.reason("suspects", time.Time{}, "%s hears nothing from %s.", name, phrase.Names(a.Suspected)), s.concerns(a.Suspected, committee)
	case committee != "" && len(a.Offers) > 0 && !slices.Contains(a.Offers, committee):
		return s.reason("later in the order", a.Since, "%s offers other committees first: %s.", name, phrase.Names(a.Offers)), true
	}
	return Reason{}, false
}

// concerns reports whether any of the members sits in the committee, if one is named.
func (s snapshot) concerns(members []string, committee string) bool {
	c, ok := s.Plan.Graph.FindCommittee(committee)
	return !ok || slices.ContainsFunc(s.Plan.Graph.Committee(c).Members, func(name string) bool { return slices.Contains(members, name) })
}

// lastFailure names the part that is to blame for the last attempt that failed.
func lastFailure(c *control.Committee) string {
	for _, h := range slices.Backward(c.Attempts) {
		if h.Outcome == "" || h.Outcome == result.Interrupted {
			continue
		}
		for _, r := range h.Parts {
			if r.Outcome != "" && r.Outcome != result.Succeeded && r.Outcome != result.Stopped {
				return phrase.Printable(cmp.Or(r.Cause, string(r.Outcome))) + " on " + phrase.Printable(r.Member)
			}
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
