package runner

import (
	"sync/atomic"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/schedule"
)

// lineup is what the members of one process share to schedule a plan.
type lineup struct {
	plan      *plan.Plan
	timetable *schedule.Timetable
	// left counts each member's ready committees. It is only a hint for the other
	// members of the process: no decision's safety rests on it.
	left []atomic.Int32
}

func newLineup(p *plan.Plan) *lineup {
	g := p.Graph
	o := &lineup{plan: p, timetable: schedule.New(g), left: make([]atomic.Int32, g.NumMembers())}
	for m := range o.left {
		o.left[m].Store(int32(len(g.CommitteesOf(hypergraph.MemberID(m)))))
	}
	return o
}

func (o *lineup) workLeft(m hypergraph.MemberID) int { return int(o.left[m].Load()) }
