package verdict

import (
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/sample"
)

// Retests returns the next retest of each member that needs one, for a plan whose committees are all
// settled. Those that are unmarked were skipped. It uses only members that are present.
func Retests(p *plan.Plan, markOf func(hypergraph.CommitteeID) Mark, present func(hypergraph.MemberID) bool) (retests []result.Retest) {
	v, g := Of(p, markOf), p.Graph
	e, cutOff := v.evidence, make([]bool, g.NumMembers())
	for _, u := range v.Uplinks {
		for _, m := range u.ids {
			cutOff[m] = len(u.Twins) == 0 // a test across it would tell nothing new
		}
	}
	tries, wave := make([]int, g.NumMembers()), 0
	for c := hypergraph.CommitteeID(p.Planned()); int(c) < g.NumCommittees(); c++ {
		m, _ := p.Retested(c)
		tries[m] = max(tries[m], p.Retests()[int(c)-p.Planned()].Try)
		wave = max(wave, tries[m])
	}

	var due []seat
	var partners []hypergraph.MemberID
	for m := range hypergraph.MemberID(g.NumMembers()) {
		if !present(m) || cutOff[m] {
			continue
		}
		// A retest that was skipped does not count, but such must end too.
		if position := e.inDoubtAt(m, markOf); position > 0 && e.retests[m].Wrong < p.Retest && tries[m] < 2*p.Retest {
			due = append(due, seat{m, position})
		} else if position == 0 && v.Grades[m] == Good {
			partners = append(partners, m)
		}
	}
	pool := p.Partners(partners, uint64(wave))
	for _, s := range due {
		if c := e.choose(pool, s, len(partners)); c != nil {
			r := result.Retest{Position: s.position - 1, Try: tries[s.member] + 1, Layout: p.PlannedLayout()}
			for _, m := range c {
				r.Members = append(r.Members, g.MemberName(m))
			}
			retests = append(retests, r)
		}
	}
	return retests
}

// inDoubtAt returns a position, from 1, at which m has not passed though a planned committee has
// failed; or one of its own if all were skipped; or else 0. A fault may show at one position only,
// so a retest keeps that.
func (e *Evidence) inDoubtAt(m hypergraph.MemberID, markOf func(hypergraph.CommitteeID) Mark) (position int) {
	for _, c := range e.graph.CommitteesOf(m) {
		if e.cleared(m) || int(c) >= e.plan.Planned() || markOf(c) == Right {
			continue
		}
		i := slices.Index(e.graph.MembersOf(c), m)
		if markOf(c) == Wrong && e.rightAt[m]&at(i) == 0 {
			return i + 1
		} else if e.rightAt[m] == 0 {
			position = i + 1
		}
	}
	return position
}

// choose prefers partners that are new to the member, and that have passed at the positions which
// they are to take.
func (e *Evidence) choose(pool *sample.Pool, s seat, poolSize int) sample.Committee {
	const patience = 64 // keeps the search linear where nobody is to be preferred
	met := map[hypergraph.MemberID]bool{}
	for _, c := range e.graph.CommitteesOf(s.member) {
		for _, m := range e.graph.MembersOf(c) {
			met[m] = m != s.member
		}
	}
	fresh := func(c sample.Committee) bool {
		return !slices.ContainsFunc(c, func(m hypergraph.MemberID) bool { return met[m] })
	}
	proven := func(c sample.Committee) bool {
		for i, m := range c {
			if m != s.member && e.rightAt[m]&at(i) == 0 {
				return false
			}
		}
		return fresh(c)
	}
	for _, preferred := range []func(sample.Committee) bool{proven, fresh} {
		if c := pool.Complete(s.member, s.position-1, patience, preferred); c != nil {
			return c
		}
	}
	return pool.Complete(s.member, s.position-1, poolSize, func(sample.Committee) bool { return true })
}
