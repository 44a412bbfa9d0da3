// Package observe reads a step of the committee algorithms as the events that
// package spec judges and the states that package trace records. The checker and
// the simulator share it, so that both mean the same by a meeting.
package observe

import (
	"errors"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/algo/cc"
	"github.com/convene-go/convene/internal/algo/wire"
	"github.com/convene-go/convene/internal/show/trace"
	"github.com/convene-go/convene/internal/verify/spec"
)

// Move is one member's part in a step.
type Move struct {
	Member cc.Member
	Old    cc.State
	Asked  bool // its RequestOut held
}

// Attending reports whether a member has agreed to a meeting and not yet left it.
func Attending(s cc.State) bool { return s.S == cc.Waiting || s.S == cc.Done }

// Calling reports whether p wants a meeting and is not yet in one.
func Calling(sys *cc.System, p cc.Member) bool {
	s := sys.State[p].S
	return s == cc.Looking || s == cc.Waiting && !sys.Meeting(p)
}

// Step tells the monitor what the moves did, and returns the violations joined.
// The system holds the states after the step. The meetings that convene get the
// given id, which must differ from that of every earlier step.
func Step(m *spec.Monitor, sys *cc.System, moves []Move, id uint64) (err error) {
	note := func(violation error) {
		if violation != nil {
			err = errors.Join(err, violation)
		}
	}
	for _, move := range moves {
		p, now := move.Member, sys.State[move.Member]
		if move.Asked {
			m.AskOut(p)
		}
		if Attending(move.Old) && !Attending(now) {
			note(m.Leave(p))
		}
		if now.S == cc.Looking && move.Old.S != cc.Looking {
			m.Call(p, now.Offers)
		} else if now.S == cc.Idle && move.Old.S == cc.Looking {
			note(m.Withdraw(p))
		}
	}
	for _, move := range moves {
		p, c := move.Member, sys.State[move.Member].P
		if (!Attending(move.Old) || move.Old.P != c) && Attending(sys.State[p]) && sys.Meeting(p) {
			note(m.Meet(p, c, id))
		}
	}
	// Finishes are reported last. Any earlier, the monitor would miss a member that is done
	// as its meeting convenes, and would excuse one that leaves as another finishes.
	for _, move := range moves {
		if sys.State[move.Member].S == cc.Done {
			m.Done(move.Member)
		}
	}
	return err
}

// State is p's state as a trace records it, without detail.
func State(p cc.Member, s cc.State, token bool) trace.State {
	return trace.State{Member: p, Status: trace.Status(s.S.String()), Pointer: s.P, Token: token, Locked: s.L}
}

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
