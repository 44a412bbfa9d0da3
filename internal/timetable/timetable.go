// Package timetable derives from a graph the order in which its committees had best
// meet, for the runner and for the simulator that predicts it. Nobody waits for the
// timetable: it only says what to prefer.
package timetable

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/convene-go/convene/hypergraph"
)

// Pressure ranks a committee by the work left for its members, the busiest counting
// most: a plan ends when the last of them does.
func Pressure(members []hypergraph.MemberID, left func(hypergraph.MemberID) int) int64 {
	var most, sum int64
	for _, m := range members {
		n := int64(left(m))
		most, sum = max(most, n), sum+n
	}
	return most<<32 + sum
}

// Rounds puts each committee in the first round in which its members are
// free, those of the busiest members first. Ties go by the sum of the members'
// numbers modulo their count, which on all pairs is a round-robin tournament.
func Rounds(g *hypergraph.Graph) []int32 {
	type entry struct {
		c          hypergraph.CommitteeID
		load, turn int
	}
	entries := make([]entry, g.NumCommittees())
	for i := range entries {
		e := entry{c: hypergraph.CommitteeID(i)}
		for _, m := range g.MembersOf(e.c) {
			e.load = max(e.load, len(g.CommitteesOf(m)))
			e.turn = (e.turn + int(m)) % g.NumMembers()
		}
		entries[i] = e
	}
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(b.load, a.load), cmp.Compare(a.turn, b.turn), cmp.Compare(a.c, b.c))
	})

	round := make([]int32, len(entries))
	diaries := make([]diary, g.NumMembers())
	for _, e := range entries {
		members := g.MembersOf(e.c)
		var page int32
		for _, m := range members {
			page = max(page, diaries[m].first)
		}
		for ; ; page++ {
			var taken uint64
			for _, m := range members {
				taken |= diaries[m].pages[page]
			}
			if ^taken != 0 {
				round[e.c] = page*64 + int32(bits.TrailingZeros64(^taken))
				break
			}
		}
		for _, m := range members {
			diaries[m].take(round[e.c])
		}
	}
	return round
}

// diary is the set of rounds in which a member is taken, 64 to a page.
type diary struct {
	pages map[int32]uint64
	first int32 // earlier pages are full, or given up
}

// lookBack is how many pages before a member's last one are still searched for a
// gap. It keeps the timetable's cost linear.
const lookBack = 64

func (d *diary) take(round int32) {
	if d.pages == nil {
		d.pages = map[int32]uint64{}
	}
	d.pages[round/64] |= 1 << (round % 64)
	d.first = max(d.first, round/64-lookBack)
	for ^d.pages[d.first] == 0 {
		d.first++
	}
}

// Rosters gives committees with the same set of members the same number, from 0 up.
func Rosters(g *hypergraph.Graph) []int32 {
	numbers := make([]int32, g.NumCommittees())
	seen := map[string]int32{}
	var members []hypergraph.MemberID
	var key []byte
	for c := range numbers {
		members = append(members[:0], g.MembersOf(hypergraph.CommitteeID(c))...)
		slices.Sort(members)
		key = key[:0]
		for _, m := range members {
			key = binary.AppendUvarint(key, uint64(m))
		}
		number, ok := seen[string(key)]
		if !ok {
			number = int32(len(seen))
			seen[string(key)] = number
		}
		numbers[c] = number
	}
	return numbers
}
