package wire

import (
	"slices"

	"github.com/convene-go/convene/hypergraph"
)

// Reload changes the graph. A meeting or proposal under way goes on, and so does a call, with
// those of its committees that remain. A committee meets only when all its members offer the
// same key, so members need not change at the same time.
func (m *Member) Reload(g *hypergraph.Graph) {
	m.Graph = g
	clear(m.byID)
	for _, s := range m.byKey {
		s.id = dropped
		if id, ok := g.FindCommittee(s.Name); ok && slices.Equal(g.Committee(id).Members, s.Members) {
			s.id, m.byID[id] = id, s
		}
	}
	for _, p := range m.Peers {
		p.Known = m.knows(p.Name)
	}
	if m.uplinks != nil {
		m.joinTree()
	}
	if m.Ranked || len(m.Offered) == 0 && !m.waiting() {
		m.offer(slices.DeleteFunc(slices.Clone(m.Offered), func(s *Committee) bool { return s.id == dropped }))
	} else {
		m.offer(m.Use(m.Own()))
	}
	m.forget()
}
