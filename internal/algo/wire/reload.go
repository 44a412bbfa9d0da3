package wire

import (
	"slices"

	"github.com/convene-go/convene/hypergraph"
)

// Reload changes the graph. A meeting or proposal under way goes on, and so does a call, with
// those of its committees that remain. A committee meets only when all its members offer the
// same key, so members need not change at the same time.
//
// Committees and peers get new indexes, since those that are of no more use are forgotten.
func (m *Member) Reload(g *hypergraph.Graph) {
	old, peers, links, turns := m.Neighbourhood, m.Peers, m.Links, m.Turns
	next := NewNeighbourhood(g, m.Name)
	// The proposal under way must be seen through, and so must events not yet reported.
	for _, e := range append(slices.Clone(m.Events), Event{At: m.At}) {
		if c := old.Committee(e.At.Key); c != nil {
			next.add(c.Name, c.Members)
		}
	}
	for q, name := range old.PeerNames {
		if m.unsettled(q) {
			next.addPeer(name)
		}
	}

	m.Neighbourhood, m.Links = next, nil
	m.grow()
	renumber := func(q int) int {
		if q >= 0 && q < len(old.PeerNames) {
			if now, kept := next.peerOf[old.PeerNames[q]]; kept {
				return now
			}
		}
		return Self
	}
	for q := range old.PeerNames {
		if now := renumber(q); now != Self {
			m.Peers[now], m.Links[now] = peers[q], links[q]
		}
	}
	m.Parent, m.Visiting = renumber(m.Parent), renumber(m.Visiting)
	for i, c := range old.Committees {
		if now, kept := next.byKey[c.Key]; kept {
			m.Turns[now] = turns[i]
		}
	}

	offered := next.Current
	if m.Ranked || len(m.Offered) == 0 && !m.waiting() {
		offered = nil
		for _, i := range m.Offered {
			if now, ok := next.byKey[old.Committees[i].Key]; ok && now < len(next.Current) {
				offered = append(offered, now)
			}
		}
	}
	m.offer(offered)
}

// unsettled reports whether peer q must be kept through a reload that leaves it no committee.
// It has to hear that our offers are gone, or it would wait a lease for us. And it has to hear
// how our last meeting ended before it is told only that we are not in it, which it would take
// to mean that nobody met; once a hold is over, it has given that meeting up by itself.
func (m *Member) unsettled(q int) bool {
	l, p := &m.Links[q], &m.Peers[q]
	unheard := l.In.Ack != l.Ver || l.Out != m.show(q)
	return m.near[q] || q == m.Visiting || p.Last != 0 && m.holding() || l.In.Boot != 0 && !p.Suspected && unheard
}
