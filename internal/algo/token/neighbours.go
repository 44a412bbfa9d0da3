package token

import (
	"iter"
	"slices"

	"github.com/convene-go/convene/hypergraph"
)

// Neighbours yields those who share a committee with p, once for each that they share.
func Neighbours(g *hypergraph.Graph, p Member) iter.Seq[Member] {
	return func(yield func(Member) bool) {
		for _, c := range g.CommitteesOf(p) {
			for _, q := range g.MembersOf(c) {
				if q != p && !yield(q) {
					return
				}
			}
		}
	}
}

// listNeighbours lists them for each member of many small committees, whose rows lie so far
// apart that to walk them would be most of a move's time.
func listNeighbours(g *hypergraph.Graph) map[Member][]Member {
	const many, small = 64, 4
	listed := map[Member][]Member{}
	for p := range Member(g.NumMembers()) {
		own := g.CommitteesOf(p)
		if len(own) > many && !slices.ContainsFunc(own, func(c hypergraph.CommitteeID) bool { return len(g.MembersOf(c)) > small }) {
			listed[p] = slices.Clone(slices.Compact(slices.Sorted(Neighbours(g, p))))
		}
	}
	return listed
}

// neighbours yields the same members as [Neighbours], but maybe only once each.
func (t *Module) neighbours(p Member) iter.Seq[Member] {
	return func(yield func(Member) bool) {
		list, ok := t.listed[p]
		if !ok {
			Neighbours(t.Graph, p)(yield)
		}
		for _, q := range list {
			if !yield(q) {
				return
			}
		}
	}
}
