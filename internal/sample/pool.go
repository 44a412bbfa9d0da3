package sample

import (
	"math/rand/v2"
	"slices"

	"github.com/convene-go/convene/hypergraph"
)

// Pool hands out partners in turn, so that each is taken about as often.
type Pool struct {
	space *Space
	cells map[int]*cell
}

// cell has the pool's members in one group of Within.
type cell struct {
	all ring
	// Where one group of Across has most of them, its members would search all for long.
	largest int
	rest    ring
}

// Pool returns one of these members. Each draw puts them in another order.
func (s *Space) Pool(members Committee, draw uint64) *Pool {
	p := &Pool{s, map[int]*cell{}}
	for _, m := range shuffled(members, rand.NewPCG(s.Seed, ^draw)) {
		if p.cells[s.cellOf(m)] == nil {
			p.cells[s.cellOf(m)] = &cell{largest: NoGroup}
		}
		all := &p.cells[s.cellOf(m)].all
		all.members = append(all.members, m)
	}
	if s.Across == nil {
		return p
	}
	for _, c := range p.cells {
		sizes := map[int]int{}
		for _, m := range c.all.members {
			if sizes[s.Across[m]]++; 2*sizes[s.Across[m]] > len(c.all.members) {
				c.largest = s.Across[m]
			}
		}
		c.rest.members = slices.DeleteFunc(slices.Clone(c.all.members), func(m hypergraph.MemberID) bool { return s.Across[m] == c.largest })
	}
	return p
}

// Complete returns a committee that accept takes, with m at a position and others from the pool. It
// returns nil if it finds none in so many tries.
func (p *Pool) Complete(m hypergraph.MemberID, position, tries int, accept func(Committee) bool) Committee {
	s, c := p.space, p.cells[p.space.cellOf(m)]
	if c == nil {
		return nil
	}
	r := &c.all
	if c.largest != NoGroup && s.Across[m] == c.largest && len(c.rest.members) >= s.Size-1 {
		r = &c.rest
	}
	committee := make(Committee, 0, s.Size)
	for start := r.next; start < r.next+min(tries, len(r.members)); start++ {
		end := start
		for committee = committee[:0]; len(committee) < s.Size-1 && end < start+len(r.members); end++ {
			if partner := r.members[end%len(r.members)]; partner != m {
				committee = append(committee, partner)
			}
		}
		if len(committee) < s.Size-1 {
			return nil
		}
		if committee = slices.Insert(committee, position, m); s.Admits(committee) && accept(committee) {
			// Those that were passed over stay next in turn.
			for i := range end - start {
				r.swap(r.next+i, start+i)
			}
			r.next += end - start
			return committee
		}
	}
	return nil
}

type ring struct {
	members Committee
	next    int
}

func (r *ring) swap(i, j int) {
	i, j = i%len(r.members), j%len(r.members)
	r.members[i], r.members[j] = r.members[j], r.members[i]
}
