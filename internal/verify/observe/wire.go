package observe

import (
	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/algo/wire"
	"github.com/convene-go/convene/internal/show/trace"
)

// Core is the state of p's core in the wire protocol, as a trace records it. The
// paper's waiting and done each stand for two phases, which the detail tells apart.
func Core(g *hypergraph.Graph, p hypergraph.MemberID, c *wire.Core) trace.State {
	s := trace.State{Member: p, Status: trace.Idle, Pointer: trace.Nowhere}
	if committee := c.Committee(c.At.Key); committee != nil {
		if id, ok := g.FindCommittee(committee.Name); ok {
			s.Pointer = id
		}
	}
	switch c.Phase {
	case wire.Looking:
		s.Status = trace.Looking
	case wire.Bound:
		s.Status, s.Detail = trace.Looking, "bound to chair "+c.At.Chair
	case wire.Working:
		s.Status = trace.Waiting
	case wire.Done:
		s.Status = trace.Done
	case wire.Over:
		s.Status, s.Detail = trace.Done, "over"
	}
	return s
}
