package netcheck

import (
	"iter"
	"slices"

	"github.com/convene-go/convene/internal/algo/wire"
	"github.com/convene-go/convene/internal/verify/check"
)

// old is every stamp from before a fault. It is one value, so that all junk fits together.
const old wire.Stamp = 1

const oldValue = "old"

// Starts lists every choice of one first node for each member.
func (m *model) Starts() iter.Seq[state] {
	m.mu.Lock()
	defer m.mu.Unlock()
	first := make([][]*node, len(m.cores))
	for p := range first {
		first[p] = m.firstNodes(p)
	}
	return func(yield func(state) bool) {
		s := m.newStepper()
		var choose func(nodes nodes, p int) bool
		choose = func(nodes nodes, p int) bool {
			if p == len(first) {
				return yield(s.settle(nodes))
			}
			return !slices.ContainsFunc(first[p], func(n *node) bool {
				nodes[p] = n
				return !choose(nodes, p+1)
			})
		}
		choose(nodes{}, 0)
	}
}

// firstNodes leaves out the corrupt states that the core repairs before any other rule.
func (m *model) firstNodes(p int) []*node {
	known := m.cores[p].Neighbourhood
	idle := node{member: p, boot: stamp(p, forBoot, 0)}
	if m.Start == check.Clean {
		return []*node{m.nodes.intern(idle, &m.memory)}
	}
	idle.boot = old
	for q, peer := range known.Peers {
		for _, w := range junk(known.Name, m.own[p], peer, m.offers[p][q]) {
			idle.said[q] = m.insert(idle.said[q], m.pieces.intern(piece{CoreState: w}, &m.memory))
		}
	}
	looking := idle
	looking.phase, looking.call, looking.value, looking.offering = wire.Looking, old, oldValue, true
	all := []node{idle, looking}
	for _, committee := range m.own[p] {
		for _, chair := range committee.Members {
			for phase := wire.Bound; phase <= wire.Done; phase++ {
				n := looking
				n.phase, n.at = phase, (wire.Proposal{ID: old, Chair: chair, Key: committee.Key})
				if chair != known.Name {
					n.chairBoot = old
				} else {
					copy(n.named[:], slices.Repeat([]wire.Stamp{old}, len(committee.Others)))
				}
				all = append(all, n)
			}
		}
	}
	nodes := make([]*node, len(all))
	for i, n := range all {
		nodes[i] = m.nodes.intern(n, &m.memory)
	}
	return nodes
}

// junk lists the pieces to a peer that can set a rule off without guessing a fresh stamp.
func junk(name string, own []*wire.Committee, peer *wire.Peer, offers wire.Keys) []wire.CoreState {
	pieces := []wire.CoreState{
		{Boot: old, Offers: offers, Call: old},
		{Boot: old, Gone: old}, {Boot: old + 1, Gone: old}, {Boot: old, Last: old}, {Boot: old, Last: old, Complete: true},
		{Ballot: old}, {Ruling: old}, {Ruling: old, Won: true},
	}
	for _, committee := range own {
		if !slices.Contains(committee.Others, peer) {
			continue
		}
		values := wire.Pack(slices.Repeat([]string{oldValue}, len(committee.Members)))
		for _, chair := range []string{name, peer.Name} {
			for phase := wire.Bound; phase <= wire.Done; phase++ {
				at := wire.Proposal{ID: old, Chair: chair, Key: committee.Key}
				pieces = append(pieces, wire.CoreState{Boot: old, At: at, Phase: phase, For: old, Value: oldValue, Values: values})
			}
		}
	}
	return pieces
}

// stale reports whether a piece names nothing, or only what was before the fault. A
// link that has all the junk gains nothing from more of it.
func stale(w *wire.CoreState) bool {
	return w.Call <= old && w.At.ID <= old && w.Gone <= old && w.Last <= old && w.Ballot <= old && w.Ruling <= old
}
