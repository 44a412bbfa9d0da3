// Package sample picks committees from all the combinations or permutations of some members,
// without listing those. It is pure. Progress is kept by committee, so a sample must be the same on
// every host and in every release: a test pins it.
package sample

import (
	"cmp"
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/convene-go/convene/hypergraph"
)

// Committee is a list of members.
type Committee = []hypergraph.MemberID

// NoGroup stands for the group of a member that is in none.
const NoGroup = -1

// Space is a set of committees.
type Space struct {
	Members int  // they are numbered from 0
	Size    int  // of each committee
	Ordered bool // permutations, and not combinations
	// Within and Across, unless nil, give each member's group. A committee must lie in one group
	// of the first, and must not lie in one of the second.
	Within, Across []int
	Seed           uint64
}

// Admits reports whether some members, however many, are grouped as the space demands.
func (s *Space) Admits(c Committee) bool {
	return (s.Within == nil || inOneGroup(s.Within, c)) && (s.Across == nil || len(c) > 1 && !inOneGroup(s.Across, c))
}

func inOneGroup(groups []int, c Committee) bool {
	return groups[c[0]] != NoGroup && !slices.ContainsFunc(c, func(m hypergraph.MemberID) bool { return groups[m] != groups[c[0]] })
}

func (s *Space) cellOf(m hypergraph.MemberID) int {
	if s.Within == nil {
		return 0
	}
	return s.Within[m]
}

// cells returns the sets of members that may be combined, without those that make no committee.
func (s *Space) cells() (cells []Committee) {
	for m := range hypergraph.MemberID(s.Members) {
		if cell := s.cellOf(m); cell != NoGroup {
			cells = append(cells, make([]Committee, max(0, cell+1-len(cells)))...)
			cells[cell] = append(cells[cell], m)
		}
	}
	return slices.DeleteFunc(cells, func(cell Committee) bool { return len(cell) < s.Size || !s.Admits(cell) })
}

// Count bounds the committees that All looks at.
func (s *Space) Count() (count float64) {
	for _, cell := range s.cells() {
		count += s.degree(len(cell), s.Ordered) * float64(len(cell)) / float64(s.Size)
	}
	return count
}

// degree returns in how many of all the committees of n members each one is.
func (s *Space) degree(n int, ordered bool) float64 {
	d := 1.0
	for i := 1; i < s.Size; i++ {
		d = d * float64(n-i) / float64(i)
	}
	for i := 2; ordered && i <= s.Size; i++ {
		d *= float64(i)
	}
	return d
}

// All yields every committee, in a slice that it then reuses.
func (s *Space) All() iter.Seq[Committee] {
	return func(yield func(Committee) bool) {
		for _, cell := range s.cells() {
			if !s.extend(make(Committee, 0, s.Size), cell, yield) {
				return
			}
		}
	}
}

func (s *Space) extend(c, from Committee, yield func(Committee) bool) bool {
	if len(c) == s.Size {
		return !s.Admits(c) || yield(c)
	}
	for i, m := range from {
		rest := from[i+1:]
		if s.Ordered {
			rest = from
		}
		if len(c)+1+len(rest) >= s.Size && !slices.Contains(c, m) && !s.extend(append(c, m), rest, yield) {
			return false
		}
	}
	return true
}

// shuffled relies only on the generator's own output, which is specified.
func shuffled(members Committee, random *rand.PCG) Committee {
	type lot struct {
		key    uint64
		member hypergraph.MemberID
	}
	lots := make([]lot, len(members))
	for i, m := range members {
		lots[i] = lot{random.Uint64(), m}
	}
	slices.SortFunc(lots, func(a, b lot) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.member, b.member)) })
	order := make(Committee, len(members))
	for i, l := range lots {
		order[i] = l.member
	}
	return order
}
