package format

import (
	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/text/lookalike"
)

// memberships gathers committees from records that each put one member in one.
type memberships struct {
	groups []group // in order of first appearance
	index  map[string]int
}

type group struct {
	hypergraph.Committee
	at int
}

// add returns the committee, which lasts until the next call.
func (m *memberships) add(at int, committee string, members ...string) *group {
	i := len(m.groups) - 1
	if i < 0 || m.groups[i].Name != committee {
		var known bool
		i, known = m.index[committee]
		if !known {
			if m.index == nil {
				m.index = map[string]int{}
			}
			i = len(m.groups)
			m.index[committee] = i
			m.groups = append(m.groups, group{hypergraph.Committee{Name: committee}, at})
		}
	}
	m.groups[i].Members = append(m.groups[i].Members, members...)
	return &m.groups[i]
}

func (r *reader) addAll(m memberships) error {
	r.named = nil // the names are known to differ
	names := make([]string, len(m.groups))
	for i, g := range m.groups {
		names[i] = g.Name
		if err := r.add(g.at, g.Committee); err != nil {
			return err
		}
	}
	// A committee that is spelt in two ways has been split in two.
	r.warnings.addAll(lookalike.Among("committees", names, func(name string) bool { _, ok := m.index[name]; return ok }))
	return nil
}
