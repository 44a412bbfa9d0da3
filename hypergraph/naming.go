package hypergraph

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// naming finds committees by name, and keeps no name: those of a million committees would
// take more memory than the rest of the graph. It is made when first needed.
type naming struct {
	// rank, if set, is each member's place in an order by which the committees are sorted, and
	// says that their members alone name them. Such a graph makes its table only
	// once it has been searched often, since that takes as long as many searches.
	rank     []MemberID
	searches atomic.Int64

	once    sync.Once
	seed    maphash.Seed
	slots   []slot              // a hash table with open addressing
	numbers map[CommitteeID]int // what follows the "#" of a repeated name
}

// slot holds a committee plus one in its low bits, and in the rest some bits of its name's hash,
// which spare most comparisons.
type slot uint32

const idMask = 1<<22 - 1 // above MaxCommittees

func (s slot) committee() CommitteeID { return CommitteeID(s&idMask) - 1 }

// usualName is the room for a name that needs no allocation.
const usualName = 128

// CommitteeName returns the unique name of committee c.
func (g *Graph) CommitteeName(c CommitteeID) string {
	if g.naming.rank == nil {
		g.naming.once.Do(g.nameCommittees)
	}
	if given := g.givenName(c); given != "" && g.naming.numbers[c] == 0 {
		return given
	}
	return string(g.appendName(make([]byte, 0, usualName), c))
}

// FindCommittee looks a committee up by name.
func (g *Graph) FindCommittee(name string) (CommitteeID, bool) {
	if n := &g.naming; n.rank != nil && n.searches.Load() < int64(g.NumCommittees()/64) {
		n.searches.Add(1)
		return g.search(name)
	}
	g.naming.once.Do(g.nameCommittees)
	found, _ := g.slotOf(append(make([]byte, 0, usualName), name...))
	return max(found.committee(), 0), *found != 0
}

func (g *Graph) search(name string) (CommitteeID, bool) {
	wanted := make([]MemberID, 0, 8)
	for part := range strings.SplitSeq(name, "+") {
		m, ok := g.FindMember(part)
		if !ok {
			return 0, false
		}
		wanted = append(wanted, m)
	}
	own := g.CommitteesOf(wanted[0])
	i, found := sort.Find(len(own), func(i int) int {
		return slices.CompareFunc(wanted, g.MembersOf(own[i]), func(a, b MemberID) int { return int(g.naming.rank[a] - g.naming.rank[b]) })
	})
	if !found {
		return 0, false
	}
	return own[i], true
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

// slotOf returns the slot that holds the committee of that name, or else the empty one that
// would, and the hash's bits for it.
func (g *Graph) slotOf(name []byte) (_ *slot, tag slot) {
	slots, hash := g.naming.slots, maphash.Bytes(g.naming.seed, name)
	tag = slot(hash>>32) &^ idMask
	for i := hash; ; i++ {
		s := &slots[i&uint64(len(slots)-1)]
		if *s == 0 || *s&^idMask == tag && bytes.Equal(name, g.appendName(make([]byte, 0, usualName), s.committee())) {
			return s, tag
		}
	}
}

func (g *Graph) nameCommittees() {
	n := &g.naming
	n.seed = maphash.MakeSeed()
	if n.rank == nil { // else no name repeats, and others may be reading
		n.numbers = map[CommitteeID]int{}
	}
	n.slots = make([]slot, 2<<bits.Len(uint(g.NumCommittees())))
	repeats := map[CommitteeID]int{} // by the committee that has the name without a number
	var name []byte
	for c := range CommitteeID(g.NumCommittees()) {
		name = g.appendName(name[:0], c)
		s, tag := g.slotOf(name)
		for first := s.committee(); *s != 0; s, tag = g.slotOf(name) {
			repeats[first]++
			n.numbers[c] = repeats[first] + 1
			name = g.appendName(name[:0], c)
		}
		*s = tag | slot(c+1)
	}
}
