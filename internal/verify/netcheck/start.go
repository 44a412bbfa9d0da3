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
	roster := m.cores[p].Roster
	idle := node{member: p, boot: stamp(p, forBoot, 0)}
	if m.Start == check.Clean {
		return []*node{m.nodes.intern(idle, &m.memory)}
	}
	idle.boot = old
	for q := range roster.PeerNames {
		for _, w := range junk(roster, q, m.offers[p][q]) {
			idle.said[q] = m.insert(idle.said[q], m.words.intern(word{Word: w}, &m.memory))
		}
	}
	looking := idle
	looking.phase, looking.call, looking.value, looking.offering = wire.Looking, old, oldValue, true
	all := []node{idle, looking}
	for _, seat := range roster.Seats {
		for _, chair := range seat.Members {
			for phase := wire.Bound; phase <= wire.Done; phase++ {
				n := looking
				if n.phase, n.at = phase, (wire.Attempt{ID: old, Chair: chair, Key: seat.Key}); chair != roster.Name {
					n.chairBoot = old
				} else {
					copy(n.named[:], slices.Repeat([]wire.Stamp{old}, len(seat.Others)))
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

// junk lists the words to peer q that can set a rule off without guessing a fresh stamp.
func junk(roster *wire.Roster, q int, offers wire.Keys) []wire.Word {
	words := []wire.Word{
		{Boot: old, Offers: offers, Call: old},
		{Boot: old, Gone: old}, {Boot: old + 1, Gone: old}, {Boot: old, Last: old}, {Boot: old, Last: old, Complete: true},
		{Ballot: old}, {Ruling: old}, {Ruling: old, Won: true},
	}
	for _, seat := range roster.Seats {
		if !slices.Contains(seat.Others, q) {
			continue
		}
		values := wire.Pack(slices.Repeat([]string{oldValue}, len(seat.Members)))
		for _, chair := range []string{roster.Name, roster.PeerNames[q]} {
			for phase := wire.Bound; phase <= wire.Done; phase++ {
				at := wire.Attempt{ID: old, Chair: chair, Key: seat.Key}
				words = append(words, wire.Word{Boot: old, At: at, Phase: phase, For: old, Value: oldValue, Values: values})
			}
		}
	}
	return words
}

// stale reports whether a word names nothing, or only what was before the fault. A
// link that has all the junk gains nothing from more of it.
func stale(w *wire.Word) bool {
	return w.Call <= old && w.At.ID <= old && w.Gone <= old && w.Last <= old && w.Ballot <= old && w.Ruling <= old
}
