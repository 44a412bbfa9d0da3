package netcheck

import (
	"unsafe"

	"github.com/convene-go/convene/internal/algo/wire"
	"github.com/convene-go/convene/internal/verify/netspec"
)

// node is one member's share of a state: all that its core remembers, what it has
// done, and what it has said. What it has last heard is not kept, since any step may
// hear anything anew.
type node struct {
	member int

	boot, call wire.Stamp
	clock      uint64
	phase      wire.Phase
	offering   bool
	cancelling bool
	value      string
	at         wire.Proposal
	chairBoot  wire.Stamp
	named      [MaxMembers - 1]wire.Stamp
	fence      uint64
	exchanges  wire.Exchanges
	election   wire.Election
	last       [MaxMembers - 1]ending

	spent     spent
	lastFence uint64
	past      *past
	said      [MaxMembers - 1]*link // to each peer
}

// ending is that of the latest meeting that a member has chaired with a peer.
type ending struct {
	id       wire.Stamp
	complete bool
}

// spent is a member's share of the bounds.
type spent struct{ calls, proposals, cancels, faults uint8 }

// past lists a member's parts in the proposals that it has joined.
type past struct {
	at   wire.Proposal
	part netspec.Part
	rest *past
}

func (p *past) in(at wire.Proposal) netspec.Part {
	for ; p != nil; p = p.rest {
		if p.at == at {
			return p.part
		}
	}
	return netspec.Part{}
}

// load sets c, which must be the member's, to the node's state.
func (n *node) load(c *wire.Core, own []*wire.Committee, offers []wire.Keys) {
	c.Boot, c.CallID, c.Clock, c.Phase, c.Cancelling, c.Value = n.boot, n.call, n.clock, n.phase, n.cancelling, n.value
	c.Sitting = wire.Sitting{At: n.at, ChairBoot: n.chairBoot, Fence: n.fence, Exchanges: n.exchanges, Election: n.election}
	if n.at.Chair == c.Name {
		c.Named = n.named[:len(c.Committee(n.at.Key).Others)]
	}
	c.Events, c.Offered = c.Events[:0], nil
	for q, p := range c.Peers {
		p.In, p.Suspected, p.Offers, p.Last, p.Complete = wire.CoreState{}, false, "", n.last[q].id, n.last[q].complete
		if n.offering {
			c.Offered, p.Offers = own, offers[q]
		}
	}
}

// store is the reverse of load. It leaves out what no rule reads again before writing it.
func (n *node) store(c *wire.Core) {
	n.boot, n.call, n.clock, n.phase, n.cancelling, n.value = c.Boot, c.CallID, c.Clock, c.Phase, c.Cancelling, c.Value
	n.at, n.chairBoot, n.fence, n.exchanges, n.election = c.At, c.ChairBoot, c.Fence, c.Exchanges, c.Election
	var named [MaxMembers - 1]wire.Stamp
	copy(named[:], c.Named)
	n.named, n.offering = named, c.Offered != nil
	for q, p := range c.Peers {
		n.last[q] = ending{p.Last, p.Complete}
	}
	if n.phase == wire.Idle {
		n.call, n.value, n.cancelling, n.offering = 0, "", false, false
	}
}

// memory counts, roughly, the bytes of the tables.
type memory struct {
	used, limit int64
	exceeded    func()
}

// take allows for a map's spare room.
func (m *memory) take(bytes uintptr) {
	m.used += 2 * int64(bytes)
	if m.limit > 0 && m.used > m.limit {
		m.exceeded()
	}
}

// table keeps one copy of each value, so that pointers compare as the values do.
type table[T comparable] map[T]*T

func (t table[T]) intern(value T, m *memory) *T {
	p := t[value]
	if p == nil {
		p = new(value)
		t[value] = p
		m.take(2 * unsafe.Sizeof(value))
	}
	return p
}
