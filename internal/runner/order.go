package runner

import (
	"sync/atomic"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/timetable"
)

// order is what every host derives alike from a plan, so that members who never
// talked still reach for the same committees.
type order struct {
	plan *plan.Plan
	// round is each committee's place in a timetable for jobs of equal length.
	// Nobody waits for a round: it only says what to prefer.
	round []int32
	// roster gives committees with the same set of members the same number.
	roster []int32
	// left counts each member's ready committees. It is a hint that the members
	// of one process leave for each other, and no decision's safety rests on it.
	left []atomic.Int32
}

func newOrder(p *plan.Plan) *order {
	g := p.Graph
	o := &order{plan: p, round: timetable.Rounds(g), roster: timetable.Rosters(g), left: make([]atomic.Int32, g.NumMembers())}
	for m := range o.left {
		o.left[m].Store(int32(len(g.CommitteesOf(hypergraph.MemberID(m)))))
	}
	return o
}

func (o *order) pressure(c hypergraph.CommitteeID) int64 {
	return timetable.Pressure(o.plan.Graph.MembersOf(c), func(m hypergraph.MemberID) int { return int(o.left[m].Load()) })
}
