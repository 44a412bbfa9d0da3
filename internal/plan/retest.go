package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/result"
)

const maxRetests = 20

// readRetest needs to know what kind of committees there are.
func (p *Plan) readRetest(get func(string) value) {
	v := get("retest")
	switch p.Retest = v.number(0, 0, maxRetests); {
	case p.Retest == 0:
	case !p.source.arranged:
		v.fail("remove it; retries tries the same committee again", "it makes new committees, and so needs combinations or permutations")
	case p.Rolls():
		v.fail("remove it; retries tries the same job again", "with 'each: %s' a job has no partners to change", p.Each)
	case get("matrix").given():
		v.fail("remove one of them, or write a plan for each combination", "it does not go with matrix, since one pass would clear a member of them all")
	case p.Positions() == 1:
		v.fail("remove it; retries tries the same job again", "committees of one have no partners to change")
	}
}

// RetestName returns the name of a retest's committee.
func RetestName(r result.Retest) string {
	return fmt.Sprintf("%s@retest%d", strings.Join(r.Members, "+"), r.Try)
}

// Planned returns how many committees the plan itself gives. Those of its retests follow them.
func (p *Plan) Planned() int { return p.Graph.NumCommittees() - len(p.retests) }

// Retests returns those that the plan has been given. The caller must not change the slice.
func (p *Plan) Retests() []result.Retest { return p.retests }

// Retested returns the member for whose sake committee c was added, if it is a retest.
func (p *Plan) Retested(c hypergraph.CommitteeID) (m hypergraph.MemberID, ok bool) {
	if int(c) < p.Planned() {
		return 0, false
	}
	return p.Graph.MembersOf(c)[p.retests[int(c)-p.Planned()].Position], true
}

// RetestOf is [Plan.Retested] by name, and returns "" for a planned committee.
func (p *Plan) RetestOf(c hypergraph.CommitteeID) string {
	if m, ok := p.Retested(c); ok {
		return p.Graph.MemberName(m)
	}
	return ""
}

// Fits reports whether r, which may have come from anywhere, can be a retest of this plan.
func (p *Plan) Fits(r result.Retest) bool {
	members := slices.Compact(slices.Sorted(slices.Values(p.Find(r.Members))))
	return p.Retest > 0 && r.Layout == p.PlannedLayout() && len(members) == p.Positions() && len(r.Members) == len(members) &&
		0 <= r.Position && r.Position < len(members)
}

// PlannedLayout is [Plan.Layout] without the retests.
func (p *Plan) PlannedLayout() result.Digest { return p.unretested().Layout() }

func (p *Plan) unretested() *Plan { return cmp.Or(p.source.unretested, p) }

// Retesting returns the plan with these retests, which must fit, in place of its own; and p itself
// if they are the same. It reads and runs nothing.
func (p *Plan) Retesting(retests []result.Retest) (*Plan, error) {
	base := p.unretested()
	switch {
	case slices.EqualFunc(retests, p.retests, result.Retest.Equal):
		return p, nil
	case len(retests) == 0:
		return base, nil
	}
	q, err := parse(base.Path, base.source.text, base.Graph, origin{inputs: base.source.inputs}, nil)
	if err != nil {
		return nil, err
	}
	b := base.withMembers()
	for c := range hypergraph.CommitteeID(base.Graph.NumCommittees()) {
		err = cmp.Or(err, b.Add(hypergraph.Committee{Members: base.names(base.Graph.MembersOf(c))}))
	}
	for _, r := range retests {
		err = cmp.Or(err, b.Add(hypergraph.Committee{Name: RetestName(r), Members: r.Members}))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot add the retests: %w", err)
	}
	if q.priorities != nil {
		q.priorities = append(q.priorities, make([]int32, len(retests))...)
	}
	q.Graph, q.retests, q.Warnings, q.source.unretested = b.Graph(), retests, base.Warnings, base
	return q, nil
}
