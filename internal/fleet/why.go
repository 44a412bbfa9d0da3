package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/convene-go/convene/hypergraph"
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

// Why explains the member of that name or, if there is none, the committee.
func (c *Client) Why(ctx context.Context, name string) (Explanation, error) {
	s, err := c.Snapshot(ctx, Brief)
	if err != nil {
		return Explanation{}, err
	}
	member, committee, err := lookUp(s.Plan.Graph, name)
	if err != nil {
		return Explanation{}, err
	}
	// A committee of one bears its member's name, and has more to tell once it has settled.
	if member < 0 || committee >= 0 && s.Committees[committee].State.Settled() && s.Members[member].Phase == Done {
		return s.WhyCommittee(committee), nil
	}
	return s.WhyMember(member), nil
}

// WhyCommittee explains a committee's state.
func (s *Snapshot) WhyCommittee(c hypergraph.CommitteeID) Explanation {
	state := s.Committees[c].State
	if state == Ready || state == Blocked {
		state = "waiting"
	}
	return Explanation{s.Plan.Graph.CommitteeName(c), "committee", string(state), abridge(s.reasons(c, -1))}
}

// WhyMember explains what a member does or waits for.
func (s *Snapshot) WhyMember(m hypergraph.MemberID) Explanation {
	a, committees := s.Members[m], s.Plan.Graph.CommitteesOf(m)
	why := Explanation{Name: a.Member, Kind: "member", State: string(a.Phase)}
	if r, ok := s.occupation(m, ""); ok {
		why.Reasons = append(why.Reasons, r)
	}
	switch a.Phase {
	case Done, Stopped:
		var t Tally
		for _, c := range committees {
			t.add(s.Committees[c].Standing, 1)
		}
		why.Reasons = append(why.Reasons, s.reason(string(a.Phase), time.Time{}, "Of its %s, %s.", phrase.Count(t.Total(), "committee"), t.words()))
	case Calling:
		why.Reasons = append(why.Reasons, s.reason("calling", a.Since, "%s has been calling for a meeting{for}.", phrase.Printable(a.Member)))
		fallthrough
	case Idle:
		for _, c := range committees {
			if state := s.Committees[c].State; state == Ready || state == Blocked {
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
func (s *Snapshot) reason(cause string, since time.Time, format string, args ...string) Reason {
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
func (s *Snapshot) reasons(c hypergraph.CommitteeID, asker hypergraph.MemberID) (reasons []Reason) {
	g, st := s.Plan.Graph, s.Committees[c]
	name := phrase.Printable(g.CommitteeName(c))
	switch st.State {
	case Running:
		return []Reason{s.reason("meeting", st.Since, "%s has been meeting{for}.", name)}
	case Succeeded:
		text := "%s succeeded{ago}."
		if _, next := s.Plan.Schedule.Bounds(s.Taken); !next.IsZero() {
			text += " It is due again " + s.when(s.Plan.Schedule.NextOpen(next)) + "."
		}
		return []Reason{s.reason("succeeded", st.LastSuccess, text, name)}
	case Failed:
		if st.Cause == InDoubt {
			return []Reason{s.reason(string(InDoubt), st.Since,
				"%s was interrupted{ago}, and the plan says on_doubt: fail. If it may run again, use 'convene next'.", name)}
		}
		return []Reason{s.reason("failed", st.Since, "%s failed{ago}, after %s: %s.", name, phrase.Count(st.Failures, "attempt"), st.lastFailure())}
	}
	if st.Cause != "" {
		reasons = append(reasons, s.blockage(name, st))
	}
	if st.State == Skipped {
		return reasons
	}
	free := st.State == Ready
	for _, m := range g.MembersOf(c) {
		if g.MemberName(m) == st.Member || st.Cause == Pausing && st.Member == everybody && s.Members[m].Phase == Paused {
			continue
		}
		if r, ok := s.occupation(m, g.CommitteeName(c)); ok {
			if free = false; m != asker {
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

func (s *Snapshot) blockage(name string, c Committee) Reason {
	cause, member := string(c.Cause), phrase.Printable(c.Member)
	var skipped string
	if c.State == Skipped {
		skipped = " So " + name + " is skipped."
	}
	switch c.Cause {
	case Pausing:
		return s.reason(cause, c.Since, "%s has been paused{for}; see 'convene resume'.", cmp.Or(member, "Everybody"))
	case OutsideWindow:
		return s.reason(cause, c.Since, "It is outside the window (%s), which opens %s.", s.Plan.Schedule.Window.String(), s.when(c.Until))
	case BackingOff:
		return s.reason(cause, c.Since, "%s is backing off for another %s: attempt %s failed{ago} (%s).",
			name, span(c.Until.Sub(s.Taken)), fmt.Sprint(c.Failures), c.lastFailure())
	case PlansDiffer:
		var how string
		if i := slices.IndexFunc(s.Problems, func(p string) bool { return strings.Contains(p, member) }); i >= 0 {
			how = " (" + s.Problems[i] + ")"
		}
		return s.reason(cause, c.Since, "Plans differ: %s has disagreed with its partners{for}%s.%s", member, how, skipped)
	}
	if !s.Live {
		return s.reason(cause, c.Since, "%s went missing{ago}, and was given up on.%s", cmp.Or(member, "A member"), skipped)
	}
	if m, ok := s.Plan.Graph.FindMember(c.Member); ok && !slices.Contains([]Phase{Absent, Stopped, Done}, s.Members[m].Phase) {
		return s.reason(cause, c.Since, "%s answers from here, but has been out of a partner's reach{for}.%s", member, skipped)
	}
	return s.reason(cause, c.Since, "%s has been absent{for}.%s", cmp.Or(member, "A member"), skipped)
}

// occupation says what keeps member m from a committee; with "", from any.
func (s *Snapshot) occupation(m hypergraph.MemberID, committee string) (Reason, bool) {
	a, g := s.Members[m], s.Plan.Graph
	name, cause := phrase.Printable(a.Member), string(a.Phase)
	switch a.Phase {
	case Meeting:
		var partners []string
		if c, ok := g.FindCommittee(a.Committee); ok {
			partners = slices.DeleteFunc(g.Committee(c).Members, func(name string) bool { return name == a.Member })
		}
		with := "by itself"
		if len(partners) > 0 {
			with = "with " + list(partners)
		}
		return s.reason(cause, a.Since, "%s has been in a meeting %s{for} (%s, attempt %s).", name, with, phrase.Printable(a.Committee), fmt.Sprint(max(a.Attempt, 1))), true
	case Paused:
		return s.reason(cause, a.Since, "%s has been paused{for}; see 'convene resume'.", name), true
	case Absent:
		return s.reason(cause, a.Since, "%s has been absent{for}.", name), true
	case Stopped:
		return s.reason(cause, time.Time{}, "Nothing runs this plan now."), true
	case Holding:
		var until string
		if a.Until.After(s.Taken) {
			until = ", for another " + span(a.Until.Sub(s.Taken))
		}
		return s.reason(cause, a.Since, "%s has been holding{for}: after a crash or a lost partner it waits until the old jobs are surely dead%s.", name, until), true
	case Queued:
		return s.reason(cause, a.Since, "%s has been held back{for} by the limit on processes (max_processes: %s).", name, fmt.Sprint(s.Plan.MaxProcesses)), true
	case Draining:
		return s.reason(cause, a.Since, "%s has been draining{for}: its process is shutting down.", name), true
	}
	switch {
	case a.Reserved != "" && a.Reserved != committee:
		return s.reason("reserved for fairness", a.ReservedSince, "%s has been reserved for fairness{for}: it is the turn of %s.", name, phrase.Printable(a.Reserved)), true
	case len(a.Suspected) > 0:
		return s.reason("suspects", time.Time{}, "%s hears nothing from %s.", name, list(a.Suspected)), s.concerns(a.Suspected, committee)
	case committee != "" && len(a.Offers) > 0 && !slices.Contains(a.Offers, committee):
		return s.reason("later in the order", a.Since, "%s offers other committees first: %s.", name, list(a.Offers)), true
	}
	return Reason{}, false
}

// concerns reports whether any of the members sits in the committee, if one is named.
func (s *Snapshot) concerns(members []string, committee string) bool {
	c, ok := s.Plan.Graph.FindCommittee(committee)
	return !ok || slices.ContainsFunc(s.Plan.Graph.Committee(c).Members, func(name string) bool { return slices.Contains(members, name) })
}

// lastFailure names the part that is to blame for the last attempt that failed.
func (c Committee) lastFailure() string {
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
func (s *Snapshot) when(t time.Time) string {
	zone := time.Local
	if w := s.Plan.Schedule.Window; w != nil {
		zone = w.Zone
	}
	return fmt.Sprintf("in %s, on %s", span(t.Sub(s.Taken)), t.In(zone).Format("Mon 2 Jan at 15:04 MST"))
}
