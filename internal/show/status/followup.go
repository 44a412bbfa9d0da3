package status

import (
	"fmt"
	"slices"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/control"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/text/phrase"
	"github.com/convene-go/convene/internal/verdict"
)

func asRetest(member string) string {
	if member == "" {
		return ""
	}
	return "; a retest of " + phrase.Printable(member)
}

func (st *Status) retests() string {
	var members []string
	for _, r := range st.snap.Plan.Retests() {
		members = append(members, r.Member())
	}
	if members == nil {
		return ""
	}
	slices.Sort(members)
	return fmt.Sprintf("%d of the committees, for %s", st.Retests, phrase.Names(slices.Compact(members)))
}

// followUps says what comes once the planned committees are done, unless they are.
func (s snapshot) followUps() (steps []string) {
	p := s.Plan
	if !p.FollowsUp() || !slices.ContainsFunc(s.Committees[:p.Planned()], func(c *control.Committee) bool { return !c.State.Settled() }) {
		return nil
	}
	for _, b := range p.Expect {
		if b.Relative {
			steps = append(steps, fmt.Sprintf("%s is judged: it must be %v", b.Number, b))
		}
	}
	if p.Retest > 0 {
		steps = append(steps, fmt.Sprintf("members of failed committees get up to %s each", phrase.Count(p.Retest, "retest")))
	}
	return steps
}

// withFollowUps says that the results of these committees are not the last word, if that is so.
func (s snapshot) withFollowUps(why Explanation, committees ...hypergraph.CommitteeID) Explanation {
	if slices.ContainsFunc(committees, func(c hypergraph.CommitteeID) bool {
		state := s.Committees[c].State
		return state == ledger.Failed || state == ledger.Succeeded && s.Plan.HasRelativeBounds()
	}) {
		for _, step := range s.followUps() {
			why.Reasons = append(why.Reasons, s.reason("follow-up", time.Time{}, "Once the planned committees are done, %s.", step))
		}
	}
	return why
}

// verdict tells only of a bad member: to call one good takes the numbers, which a glance lacks.
func (s snapshot) verdict(m hypergraph.MemberID) []Reason {
	if !s.Plan.IsTest() || s.Tally.Failed == 0 || s.Verdict().Grades[m] != verdict.Bad {
		return nil
	}
	return []Reason{s.reason("bad", time.Time{}, "By the results so far it is bad. See: %s", s.Hint("report"))}
}
