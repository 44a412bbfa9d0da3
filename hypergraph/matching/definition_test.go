package matching

import (
	"math"
	"math/bits"
	"slices"

	"github.com/convene-go/convene/hypergraph"
)

// numbers are the paper's five, and the bounds of Theorems 5 and 8.
type numbers struct{ minMM, amm, ammPrime, maxMin, maxHEdge, theorem5, theorem8 int }

func upperNumbers(a Analysis) numbers {
	return numbers{a.MinMM.Upper, a.MinMMAMM.Upper, a.MinMMAMMPrime.Upper, a.MaxMin, a.MaxHEdge, a.Theorem5, a.Theorem8}
}

// byDefinition follows the paper word for word, in each part of a graph of at
// most 64 members. A committee is a mask of members.
func byDefinition(g *hypergraph.Graph) (sum numbers) {
	for _, members := range g.Components() {
		var edges []uint64
		for c := range hypergraph.CommitteeID(g.NumCommittees()) {
			if own := g.MembersOf(c); slices.Contains(members, own[0]) {
				var mask uint64
				for _, m := range own {
					mask |= 1 << m
				}
				edges = append(edges, mask)
			}
		}
		if len(edges) == 0 {
			continue
		}
		minMM := smallestAlmost(edges, 0, 0)
		amm, ammPrime, maxMin, maxHEdge := minMM, minMM, 0, 0
		for _, m := range members {
			p := uint64(1) << m
			own := slices.DeleteFunc(slices.Clone(edges), func(c uint64) bool { return c&p == 0 })
			least := math.MaxInt
			for _, c := range own {
				least, maxHEdge = min(least, bits.OnesCount64(c)), max(maxHEdge, bits.OnesCount64(c))
			}
			maxMin = max(maxMin, least)
			for _, c := range own {
				for y := (c - 1) & c; y != 0; y = (y - 1) & c {
					if y&p == 0 {
						continue
					}
					size := smallestAlmost(edges, c, y)
					ammPrime = min(ammPrime, size)
					if bits.OnesCount64(c) == least {
						amm = min(amm, size)
					}
				}
			}
		}
		sum = numbers{
			sum.minMM + minMM, sum.amm + amm, sum.ammPrime + ammPrime, max(sum.maxMin, maxMin), max(sum.maxHEdge, maxHEdge),
			sum.theorem5 + minMM - maxMin + 1, sum.theorem8 + minMM - maxHEdge + 1,
		}
	}
	return sum
}

// smallestAlmost goes through all matchings of H−y for the smallest maximal one that covers c∖y.
func smallestAlmost(edges []uint64, c, y uint64) int {
	smallest := math.MaxInt
	var extend func(from int, taken uint64, size int)
	extend = func(from int, taken uint64, size int) {
		maximal := true
		for i, e := range edges {
			if e&taken == 0 {
				maximal = false
				if i >= from {
					extend(i+1, taken|e, size+1)
				}
			}
		}
		if maximal && c&^taken == 0 {
			smallest = min(smallest, size)
		}
	}
	extend(0, y, 0)
	return smallest
}
