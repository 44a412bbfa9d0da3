package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/convene-go/convene/hypergraph"
)

const (
	maxAxes       = 8
	maxAxisText   = 256 // bytes in an attribute's name or value
	maxMatrixText = 256 << 20
)

// axis is one attribute of a matrix.
type axis struct {
	entry
	values []string
}

// readMatrix sorts the axes by name, so that the order of the keys renames no committee.
func readMatrix(v value) (axes []axis) {
	const remedy = "write attributes with lists of values, such as {keyspace: [shop, users]}"
	owners := map[string]string{}
	for _, e := range v.entries(remedy) {
		if other, taken := owners[variable(e.name)]; taken {
			e.fail("rename one of them", "%q also becomes %s", clip(other), clip(variable(e.name)))
		}
		if e.name == "" || len(e.name) > maxAxisText {
			e.fail(remedy, "an attribute's name takes 1 to %d bytes", maxAxisText)
		}
		owners[variable(e.name)] = e.name
		a, seen := axis{entry: e}, map[string]bool{}
		for _, item := range e.items() {
			text := item.word()
			if seen[text] {
				item.fail("name each value once", "%q is given twice", clip(text))
			} else if len(text) > maxAxisText {
				item.fail("shorten it, since it is part of a committee's name", "%q has more than %d bytes", clip(text), maxAxisText)
			}
			seen[text], a.values = true, append(a.values, text)
		}
		if a.values == nil {
			e.fail(remedy, "there are no values")
		}
		axes = append(axes, a)
	}
	if v.given() && (axes == nil || len(axes) > maxAxes) {
		v.fail(remedy, "it takes 1 to %d attributes", maxAxes)
	}
	slices.SortFunc(axes, func(a, b axis) int { return cmp.Compare(a.name, b.name) })
	return axes
}

// multiply replaces each committee with one for each combination, named as in NAME/shop. Those of
// one committee stay together.
func (p *Plan) multiply(v value, axes []axis) {
	base := p.Graph
	combinations := fitMatrix(v, axes, base)
	byVariable := map[string]axis{}
	for _, a := range axes {
		byVariable[variable(a.name)] = a
	}
	b := p.withMembers()
	var priorities []int32
	attrs := map[string]string{} // reused, since Add copies it
	for c := hypergraph.CommitteeID(0); int(c) < base.NumCommittees() && v.given(); c++ {
		committee := base.Committee(c)
		for key := range committee.Attrs {
			if a, taken := byVariable[variable(key)]; taken {
				a.fail("give it another name", "committee %q already has the attribute %q", clip(committee.Name), clip(key))
			}
		}
		clear(attrs)
		maps.Copy(attrs, committee.Attrs)
		for i := range combinations {
			name, stride := committee.Name, combinations
			for _, a := range axes {
				stride /= len(a.values)
				attrs[a.name] = a.values[i/stride%len(a.values)]
				name += "/" + attrs[a.name]
			}
			v.check(b.Add(hypergraph.Committee{Name: name, Members: committee.Members, Attrs: attrs}), "")
			if p.priorities != nil {
				priorities = append(priorities, p.priorities[c])
			}
		}
	}
	if v.given() {
		p.Graph, p.priorities, p.source.arranged = b.Graph(), priorities, false
		p.source.graph, p.source.factors = cmp.Or(p.source.graph, base), base
	}
}

// fitMatrix returns the number of combinations, and refuses a product that would be too large.
func fitMatrix(v value, axes []axis, g *hypergraph.Graph) int {
	const remedy = "use fewer values, or split the plan"
	var seats, text int64
	for c := range hypergraph.CommitteeID(g.NumCommittees()) {
		seats, text = seats+int64(len(g.MembersOf(c))), text+int64(len(g.CommitteeName(c)))
	}
	committees, combinations := int64(g.NumCommittees()), int64(1)
	for _, a := range axes {
		text += committees * int64(1+len(slices.MaxFunc(a.values, func(a, b string) int { return len(a) - len(b) })))
		switch combinations *= int64(len(a.values)); {
		case combinations*committees > hypergraph.MaxCommittees:
			v.fail(remedy, "it makes more than %d committees", hypergraph.MaxCommittees)
		case combinations*seats > hypergraph.MaxSeats:
			v.fail(remedy, "the sizes of the committees that it makes add up to more than %d", hypergraph.MaxSeats)
		case combinations*text > maxMatrixText:
			v.fail(remedy, "the names of the committees that it makes take more than %d MiB", maxMatrixText>>20)
		default:
			continue
		}
		return 0
	}
	return int(combinations)
}
