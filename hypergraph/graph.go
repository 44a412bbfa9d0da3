// Package hypergraph describes who may meet whom: members, and the committees
// that they belong to.
//
// A [Graph] is immutable and safe for concurrent use. Make one with
// [FromLists], a [Builder], [Combinations] or [Generate], or read one from a
// file with package format.
package hypergraph

import "slices"

// MemberID numbers a graph's members from 0 in the order of [CompareNames], so
// that it does not depend on the order of the input. It is the identifier that
// the algorithms compare.
type MemberID int32

// CommitteeID numbers a graph's committees from 0 in the order of the input.
type CommitteeID int32

// Committee is a committee spelt out by name.
type Committee struct {
	// Name is unique within a graph. If it is left empty, the members' names
	// joined by "+" are used. A repeated name gets "#2", "#3" and so on.
	Name string
	// Members keeps the order of the input, such as a replica order.
	Members []string
	// Attrs holds what the input says of the committee, such as "start_token".
	Attrs map[string]string
}

// Graph is a set of members and a list of committees. Several committees may
// have the same members, and a committee may have just one.
type Graph struct {
	members    []string // sorted by CompareNames
	committees table[MemberID]
	seats      table[CommitteeID]
	labels     table[string] // per committee, if any has one: its given name, then its attributes' keys and values
	naming     naming
}

// table is a list of lists in one allocation.
type table[T any] struct {
	ends  []int32 // row i is cells[ends[i]:ends[i+1]]
	cells []T
}

func (t *table[T]) row(i int) []T {
	start, end := t.ends[i], t.ends[i+1]
	return t.cells[start:end:end]
}

// NumMembers returns the number of members, those in no committee included.
func (g *Graph) NumMembers() int { return len(g.members) }

// NumCommittees returns the number of committees.
func (g *Graph) NumCommittees() int { return len(g.committees.ends) - 1 }

// Members returns every member's name, indexed by [MemberID].
func (g *Graph) Members() []string { return slices.Clone(g.members) }

// MemberName returns the name of member m.
func (g *Graph) MemberName(m MemberID) string { return g.members[m] }

// FindMember looks a member up by name.
func (g *Graph) FindMember(name string) (MemberID, bool) {
	i, ok := slices.BinarySearchFunc(g.members, name, CompareNames)
	return MemberID(i), ok
}

// MembersOf returns the members of committee c in the committee's order. The
// caller must not change the slice.
func (g *Graph) MembersOf(c CommitteeID) []MemberID { return g.committees.row(int(c)) }

// CommitteesOf returns the committees of member m in ascending order. The
// caller must not change the slice.
func (g *Graph) CommitteesOf(m MemberID) []CommitteeID { return g.seats.row(int(m)) }

// Committee returns a copy of committee c, spelt out by name.
func (g *Graph) Committee(c CommitteeID) Committee {
	committee := Committee{Name: g.CommitteeName(c), Members: g.memberNames(c)}
	if label := g.label(c); len(label) > 1 {
		committee.Attrs = make(map[string]string, len(label)/2)
		for pair := range slices.Chunk(label[1:], 2) {
			committee.Attrs[pair[0]] = pair[1]
		}
	}
	return committee
}

func (g *Graph) label(c CommitteeID) []string {
	if int(c)+1 >= len(g.labels.ends) {
		return nil
	}
	return g.labels.row(int(c))
}

func (g *Graph) memberNames(c CommitteeID) []string {
	ids := g.MembersOf(c)
	names := make([]string, len(ids))
	for i, m := range ids {
		names[i] = g.members[m]
	}
	return names
}

// Components returns the connected parts of the graph, in order of their least
// member. Each part lists its members breadth first from that one. A member in
// no committee is a part of its own.
func (g *Graph) Components() [][]MemberID {
	var parts [][]MemberID
	order := make([]MemberID, 0, g.NumMembers())
	reached := make([]bool, g.NumMembers())
	crossed := make([]bool, g.NumCommittees())
	for first := range MemberID(g.NumMembers()) {
		if reached[first] {
			continue
		}
		start := len(order)
		reached[first], order = true, append(order, first)
		for i := start; i < len(order); i++ {
			for _, c := range g.CommitteesOf(order[i]) {
				if crossed[c] {
					continue
				}
				crossed[c] = true
				for _, m := range g.MembersOf(c) {
					if !reached[m] {
						reached[m], order = true, append(order, m)
					}
				}
			}
		}
		parts = append(parts, slices.Clip(order[start:]))
	}
	return parts
}
