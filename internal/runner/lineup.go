package runner

import (
	"sync/atomic"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/node"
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

// Tasks returns what a backlog must be told of changes in plan p.
func Tasks(p *plan.Plan, changes []node.Change) []schedule.Task {
	tasks := make([]schedule.Task, len(changes))
	for i, c := range changes {
		tasks[i] = schedule.Task{
			Committee: c.Committee, Ready: c.State == ledger.Ready, First: c.First, Overdue: c.Overdue,
			Priority: int32(p.Priority(c.Committee)), Failures: int32(c.Failures),
		}
		if !c.LastSuccess.IsZero() {
			tasks[i].LastSuccess = c.LastSuccess.Unix()
		}
	}
	return tasks
}
