package netcheck

import (
	"fmt"
	"slices"

	"github.com/convene-go/convene/internal/algo/wire"
	"github.com/convene-go/convene/internal/verify/netspec"
)

// view is all that a member's steps depend on.
type view struct {
	node  *node
	heard [MaxMembers - 1]*link // from each peer
}

// move is one step of one member.
type move struct {
	to     *node
	action string
	told   uint16 // a bit for each kind of event
}

// gate is a policy that allows everything or nothing.
type gate bool

func (g gate) Allows(*wire.Peer, wire.Key) bool { return bool(g) }

// The uses of a stamp.
const (
	forBoot = iota
	forCall
	forProposal
)

// stamp returns a distinct stamp for each use. The protocol needs only distinctness of
// its random stamps, so the search needs no randomness.
func stamp(member, use int, count uint8) wire.Stamp {
	return wire.Stamp(1000*(member+1) + 100*use + int(count))
}

// mover lists the moves from one view.
type mover struct {
	*model
	view
	hearing [MaxMembers - 1]*piece
	moves   []move
}

func (m *model) movesFrom(v view) []move {
	mv := &mover{model: m, view: v}
	mv.inputs()
	mv.rules()
	mv.faults()
	return mv.moves
}

// inputs are the program's.
func (mv *mover) inputs() {
	n := mv.node
	switch n.phase {
	case wire.Idle:
		if int(n.spent.calls) < mv.Calls {
			mv.try("call", func(c *wire.Core, n *node, _ *netspec.Part) {
				n.spent.calls++
				mv.next = stamp(n.member, forCall, n.spent.calls)
				c.Open(mv.own[n.member], 0, fmt.Sprint(mv.next))
			})
		}
	case wire.Looking, wire.Bound:
		if !n.cancelling && int(n.spent.cancels) < mv.Cancels {
			mv.try("cancel", func(c *wire.Core, n *node, _ *netspec.Part) {
				n.spent.cancels++
				c.Cancel()
			})
		}
	case wire.Working:
		mv.work()
	case wire.Over:
		mv.try("leave", func(c *wire.Core, _ *node, _ *netspec.Part) { c.Leave() })
	}
}

func (mv *mover) work() {
	mv.try("finish", func(c *wire.Core, _ *node, p *netspec.Part) {
		p.Done = true
		c.Finish()
	})
	part := mv.node.past.in(mv.node.at)
	if mv.Exchange && part.Entered == 1 {
		mv.try("exchange", func(c *wire.Core, _ *node, p *netspec.Part) {
			value := c.Value + "'"
			p.Enter(value)
			c.Exchange(value)
		})
	}
	if mv.Elect && part.Entered > 0 && !part.Ran {
		mv.try("run", func(c *wire.Core, _ *node, p *netspec.Part) {
			p.Ran = true
			c.Elect()
		})
	}
}

// rules are the core's own steps, on whatever it may hear.
func (mv *mover) rules() {
	n, known := mv.node, mv.cores[mv.node.member].Neighbourhood
	choose := func(action string, order ...*wire.Committee) func() {
		return func() {
			mv.try(action, func(c *wire.Core, n *node, _ *netspec.Part) {
				mv.next = stamp(n.member, forProposal, n.spent.proposals)
				if c.Choose(gate(true), order) && c.At.Chair == c.Name {
					n.spent.proposals++
				}
			})
		}
	}
	resolve := func(action string, allowed gate) func() {
		return func() { mv.try(action, func(c *wire.Core, _ *node, _ *netspec.Part) { c.Resolve(allowed) }) }
	}
	switch {
	case n.phase == wire.Looking:
		mv.hearOne(choose("promise"))
		for _, committee := range mv.own[n.member] {
			mv.hearAll(committee.Others, func(w *piece) bool { return w.Call != 0 }, choose("chair", committee))
		}
	case n.at.ID != 0:
		if n.at.Chair == known.Name {
			mv.hearAll(known.Committee(n.at.Key).Others, func(w *piece) bool { return w.At.ID != 0 }, resolve("hear", true))
		}
		resolve("hear", true)()
		mv.hearOne(resolve("hear", true))
		resolve("yield", false)()
	}
}

// hearOne runs a rule on each piece from each peer.
func (mv *mover) hearOne(rule func()) {
	for q, l := range mv.heard {
		for mv.hearing[q] = range l.pieces {
			rule()
		}
		mv.hearing[q] = nil
	}
}

// hearAll runs a rule on each choice of one relevant piece from every one of the peers.
func (mv *mover) hearAll(peers []*wire.Peer, relevant func(*piece) bool, rule func()) {
	if len(peers) == 0 {
		rule()
		return
	}
	q := slices.Index(mv.cores[mv.node.member].Peers, peers[0])
	for w := range mv.heard[q].pieces {
		mv.hearing[q] = w
		if relevant(w) && mv.stopped() == nil {
			mv.hearAll(peers[1:], relevant, rule)
		}
	}
	mv.hearing[q] = nil
}

func (mv *mover) faults() {
	n := mv.node
	if int(n.spent.faults) >= mv.Faults || n.spent.calls == 0 && n.phase == wire.Idle {
		return
	}
	fault := func(action string, strike func(*wire.Core, *node)) {
		mv.try(action, func(c *wire.Core, n *node, _ *netspec.Part) {
			n.spent.faults++
			strike(c, n)
		})
	}
	known := mv.cores[n.member].Neighbourhood
	for _, p := range mv.load(n).Partners() {
		fault("suspect "+p.Name, func(c *wire.Core, _ *node) {
			p.Suspected = true
			c.Resolve(gate(true))
		})
	}
	if n.phase == wire.Working {
		fault("abandon", func(c *wire.Core, _ *node) { c.Abandon() })
	}
	fault(restart, func(c *wire.Core, n *node) {
		mv.next, n.lastFence = stamp(n.member, forBoot, n.spent.faults), 0
		*c = wire.NewCore(known, c.Stamp)
		for _, p := range c.Peers {
			p.Last, p.Complete = 0, false
		}
	})
}

const restart = "restart"

// try adds the move that an action makes, if it changes anything. The action is given
// the core, the node that follows, and the member's part in its proposal.
func (mv *mover) try(action string, act func(*wire.Core, *node, *netspec.Part)) {
	from, c := mv.node, mv.load(mv.node)
	heardClock := c.Clock
	for q, w := range mv.hearing {
		if w != nil {
			c.Peers[q].In, heardClock = w.CoreState, max(heardClock, w.clock)
		}
	}
	c.Clock = heardClock
	mv.scratch, mv.part = *from, from.past.in(from.at)
	n, part := &mv.scratch, &mv.part
	act(c, n, part)
	n.store(c)
	if n.clock == heardClock && n.fence == from.fence {
		n.clock = from.clock // forget a clock that was only heard: any later step can hear it again
	}

	step, over := move{action: action}, action == restart
	for i := range c.Events {
		e := &c.Events[i]
		step.told |= 1 << e.Kind
		if e.At == from.at && part.Entered > 0 {
			over = part.Hear(e) || over
		}
		if e.Kind == wire.Met && part.Fresh {
			n.lastFence = e.Fence
		}
	}
	if part.Entered > 0 {
		part.Released = part.Released || n.at != from.at && !over
		n.past = mv.remember(n.past, from.at, *part)
	}
	if n.at != from.at && n.phase == wire.Bound {
		promise := netspec.Promise(n.value, n.lastFence, n.call != old)
		promise.Released = n.past.in(n.at).Released
		n.past = mv.remember(n.past, n.at, promise)
	}
	if *n == *from {
		return
	}
	step.to = mv.nodes.intern(*n, &mv.memory)
	if !slices.ContainsFunc(mv.moves, func(other move) bool { return other.to == step.to }) {
		mv.moves = append(mv.moves, step)
	}
}

// remember returns p with the member's part in one proposal set. A past is in the order
// of its proposals, so that runs which differ only in that order come to one state.
func (m *model) remember(p *past, at wire.Proposal, part netspec.Part) *past {
	switch {
	case p == nil || p.at.ID < at.ID:
		return m.pasts.intern(past{at, part, p}, &m.memory)
	case p.at != at:
		return m.pasts.intern(past{p.at, p.part, m.remember(p.rest, at, part)}, &m.memory)
	case p.part != part:
		return m.pasts.intern(past{at, part, p.rest}, &m.memory)
	}
	return p
}
