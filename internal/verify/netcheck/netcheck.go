// Package netcheck decides the safety of the wire protocol's core on one small graph,
// by exploring every run of [wire.Core] within given bounds.
//
// A link is the set of all pieces of frames ever sent on it, and a step may read any of them.
// That covers every loss, copy, reordering and delay at once. The policy is an
// adversary, which may allow or refuse anything at any step, and so is the failure
// detector. Timers, and so liveness and the hold, are the simulator's business.
//
//	node.go    one member with its history, and the tables that number such things
//	link.go    what has been said, and so can be heard
//	moves.go   every step of one member
//	start.go   clean starts and corrupt ones
//	model.go   the members together, for the search and its report
package netcheck

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/verify/check"
	"github.com/convene-go/convene/internal/verify/check/search"
	"github.com/convene-go/convene/internal/verify/netspec"
)

// The largest search that can be asked for. Far smaller ones exhaust any budget.
const (
	MaxMembers    = 5
	MaxCommittees = 16
	MaxBound      = 9
)

// Bounds make the runs finite. Each is a total over all members.
type Bounds struct {
	Calls     int
	Proposals int // tries to convene a committee
	Cancels   int
	Faults    int // restarts, suspicions whether true or false, and Abandons
}

// Options say what to check.
type Options struct {
	Bounds
	// Start is Any for every well-formed corrupt state, with junk on every link.
	Start check.Start
	// Exchange lets each member of a meeting enter one exchange, and Elect lets it run.
	Exchange, Elect bool
	// Wide makes every committee of three or more a wide one, which meets through its hub.
	Wide bool
	check.Limits
}

// Core checks the core. It returns an error only for options that make no sense; a
// search that cannot finish reports Unknown.
func Core(ctx context.Context, g *hypergraph.Graph, o Options) (*check.Report, error) {
	b := o.Bounds
	if min(b.Calls, b.Proposals) < 1 || min(b.Cancels, b.Faults) < 0 || max(b.Calls, b.Proposals, b.Cancels, b.Faults) > MaxBound {
		return nil, fmt.Errorf("calls and attempts must be from 1 to %d, and cancels and faults from 0 to %[1]d", MaxBound)
	}
	if g.NumMembers() > MaxMembers || g.NumCommittees() > MaxCommittees {
		r := check.NewReport(o.subject())
		r.Stopped = fmt.Sprintf("the graph is too large to search; try a part of it with up to %d members and %d committees, or 'convene simulate --network --runs 1000'",
			MaxMembers, MaxCommittees)
		for _, property := range netspec.Properties {
			r.Add(property, true, search.Unknown)
		}
		return r, nil
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	m := newModel(g, o)
	// The model's tables and the search's have half of the budget each.
	o.MaxBytes = (o.MaxBytes + 1) / 2
	m.memory.limit, m.memory.exceeded = o.MaxBytes, func() { stop(search.ErrMemory) }
	m.stopped = ctx.Err
	r, err := check.Decide(ctx, o.subject(), m, o.Limits)
	if err != nil {
		return nil, err
	}
	r.Bytes += m.memory.used
	// The events that the search has seen show that it reached meetings.
	r.Notes = append(r.Notes, "In some run a member is told: "+cmp.Or(strings.Join(kinds(m.events.Load()), ", "), "nothing, so these bounds prove nothing")+".")
	return r, nil
}

func (o *Options) subject() string {
	subject := "the wire protocol's core, from a clean start"
	if o.Start == check.Any {
		subject = "the wire protocol's core, from any start"
	}
	if o.Exchange {
		subject += ", with Exchange"
	}
	if o.Elect {
		subject += ", with Elect"
	}
	return fmt.Sprintf("%s; calls %d, attempts %d, cancels %d, faults %d", subject, o.Calls, o.Proposals, o.Cancels, o.Faults)
}
