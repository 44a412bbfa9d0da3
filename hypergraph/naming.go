package hypergraph

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"strconv"
	"sync"
)

// naming finds committees by name, and keeps no name: those of a million committees would
// take more memory than the rest of the graph. It is made when first needed.
type naming struct {
	once    sync.Once
	seed    maphash.Seed
	slots   []CommitteeID       // a hash table with open addressing, of committees plus one
	numbers map[CommitteeID]int // what follows the "#" of a repeated name
}

// usualName is the room for a name that needs no allocation.
const usualName = 128

// CommitteeName returns the unique name of committee c.
func (g *Graph) CommitteeName(c CommitteeID) string {
	g.naming.once.Do(g.nameCommittees)
	if given := g.givenName(c); given != "" && g.naming.numbers[c] == 0 {
		return given
	}
	return string(g.appendName(make([]byte, 0, usualName), c))
}

// FindCommittee looks a committee up by name.
func (g *Graph) FindCommittee(name string) (CommitteeID, bool) {
	g.naming.once.Do(g.nameCommittees)
	found := *g.slotOf(append(make([]byte, 0, usualName), name...))
	return max(found-1, 0), found != 0
}

func (g *Graph) givenName(c CommitteeID) string {
	if label := g.label(c); len(label) > 0 {
		return label[0]
	}
	return ""
}

func (g *Graph) appendName(name []byte, c CommitteeID) []byte {
	if given := g.givenName(c); given != "" {
		name = append(name, given...)
	} else {
		for _, m := range g.MembersOf(c) {
			name = append(append(name, g.members[m]...), '+')
		}
		name = name[:len(name)-1]
	}
	if number := g.naming.numbers[c]; number != 0 {
		name = strconv.AppendInt(append(name, '#'), int64(number), 10)
	}
	return name
}

// slotOf returns the slot that holds the committee of that name, or else the empty one that would.
func (g *Graph) slotOf(name []byte) *CommitteeID {
	slots, other := g.naming.slots, make([]byte, 0, usualName)
	for i := maphash.Bytes(g.naming.seed, name); ; i++ {
		slot := &slots[i&uint64(len(slots)-1)]
		if *slot == 0 {
			return slot
		}
		if other = g.appendName(other[:0], *slot-1); bytes.Equal(name, other) {
			return slot
		}
	}
}

func (g *Graph) nameCommittees() {
	n := &g.naming
	n.seed, n.numbers = maphash.MakeSeed(), map[CommitteeID]int{}
	n.slots = make([]CommitteeID, 2<<bits.Len(uint(g.NumCommittees())))
	repeats := map[CommitteeID]int{} // by the committee that has the name without a number
	var name []byte
	for c := range CommitteeID(g.NumCommittees()) {
		name = g.appendName(name[:0], c)
		slot := g.slotOf(name)
		for first := *slot; *slot != 0; slot = g.slotOf(name) {
			repeats[first]++
			n.numbers[c] = repeats[first] + 1
			name = g.appendName(name[:0], c)
		}
		*slot = c + 1
	}
}
