package check

import (
	"fmt"

	"github.com/convene-go/convene/internal/algo/cc"
	"github.com/convene-go/convene/internal/verify/check/search"
	"github.com/convene-go/convene/internal/verify/spec"
)

// The properties that our extensions and the parked token add to the paper's.
const (
	Admission  spec.Property = "admission"  // a call that Heard holds back is let in
	Withdrawal spec.Property = "withdrawal" // a member that asks to withdraw ends its call or meets
	Silence    spec.Property = "silence"    // when requests stop, so do all actions
)

// fairness is the marks that an endless run must keep having to be fair.
type fairness struct {
	daemon marks // every member runs its enabled actions, and notices if it is passed over
	ends   marks // every meeting ends
	// returns says that every member calls again. With the extensions it may lapse
	// instead, and progress and concurrency then assume this mark too.
	returns marks
	token   []search.Pair
}

func (m *model) fairness() (f fairness) {
	for _, v := range m.members {
		f.daemon, f.ends, f.returns = f.daemon|v.runs|v.runsToken|v.notices, f.ends|v.ends, f.returns|v.returns
	}
	for _, t := range m.parts {
		pair := search.Pair{If: t.travelling}
		for _, p := range t.members {
			pair.Then |= m.members[p].receives
		}
		f.token = append(f.token, pair)
	}
	return f
}

// Expectations states each liveness property as the fair cycles that would refute it.
func (m *model) Expectations() []Expectation {
	var expectations []Expectation
	for _, property := range safety {
		expectations = append(expectations, Expectation{Property: property, Promised: true, Never: m.violates[property]})
	}
	f := m.fairness()
	refute := func(c *Expectation, avoid, need marks, format string, name string) *Refutation {
		cycle := search.Cycle{Avoid: avoid | m.erratic, Need: need | f.daemon, Strong: f.token}
		c.Refutations = append(c.Refutations, Refutation{Cycle: cycle, Text: fmt.Sprintf(format, name)})
		return &c.Refutations[len(c.Refutations)-1]
	}
	var (
		stabilization = Expectation{Property: spec.Stabilization, Promised: true}
		progress      = Expectation{Property: spec.Progress, Promised: true}
		concurrency   = Expectation{Property: spec.MaximalConcurrency, Promised: m.Algorithm == cc.CC1}
		members       = Expectation{Property: spec.MemberFairness, Promised: m.Algorithm != cc.CC1}
		committees    = Expectation{Property: spec.CommitteeFairness, Promised: m.Algorithm == cc.CC3}
		admission     = Expectation{Property: Admission, Promised: true}
		withdrawal    = Expectation{Property: Withdrawal, Promised: true}
		silence       = Expectation{Property: Silence, Promised: true}
	)
	var lapses, anyMeeting marks
	if m.Extensions {
		lapses = f.returns
	}
	meets := make([]marks, len(m.members))
	for c, k := range m.committees {
		anyMeeting |= k.convenes
		for _, p := range m.graph.MembersOf(cc.Committee(c)) {
			meets[p] |= k.convenes
		}
	}
	refute(&stabilization, 0, m.incorrect, "%s is incorrect again and again", "some member")
	for c, k := range m.committees {
		name := m.graph.CommitteeName(cc.Committee(c))
		// A cycle that avoids k.incomplete avoids the other marks too. Naming them lets
		// the search see that fairness implies progress, and skip one of the two.
		served := k.incomplete | k.unsteady
		for _, p := range m.graph.MembersOf(cc.Committee(c)) {
			served |= meets[p]
		}
		refute(&progress, served, f.ends|lapses, "all of %s call for ever, and none of them meets", name)
		refute(&concurrency, k.incomplete|anyMeeting, lapses, "all of %s call for ever, and nothing convenes while the other meetings last", name)
		r := refute(&committees, k.unsteady|k.convenes, f.ends|f.returns, "%s never meets again, though its members keep calling", name)
		r.Starved, r.Callers = name, m.graph.MembersOf(cc.Committee(c))
	}
	for p, v := range m.members {
		name, own := m.graph.MemberName(cc.Member(p)), m.graph.CommitteesOf(cc.Member(p))
		for i, c := range own {
			if i == 0 || m.Extensions { // a member is owed fairness if any one of its committees is steady
				r := refute(&members, m.committees[c].unsteady|meets[p], f.ends|f.returns, "%s never meets again, though it keeps calling", name)
				r.Starved, r.Callers = name, []cc.Member{cc.Member(p)}
			}
		}
		refute(&admission, v.active, v.blocked, "%s is idle for ever, and again and again may not call", name)
		refute(&withdrawal, v.resting, v.withdraws, "%s asks to withdraw, and is calling for ever", name)
	}
	refute(&silence, m.called, m.busy, "%s keeps moving, though nobody calls any more", "some member")

	expectations = append(expectations, stabilization, progress, concurrency, members, committees)
	if m.Extensions {
		expectations = append(expectations, admission, withdrawal)
	}
	if m.RealToken { // only the real token parks
		expectations = append(expectations, silence)
	}
	return expectations
}
