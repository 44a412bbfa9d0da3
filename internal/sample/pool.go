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
	first := &c.all // gives the first partner
	if c.largest != NoGroup && s.Across[m] == c.largest {
		first = &c.rest
	}
	if tries = min(tries, len(first.members)); s.Size > 2 && len(first.members) > 0 {
		tries = max(tries, swaps) // the others may change though the first does not
	}
	for try := range tries {
		committee, fromFirst, fromAll := append(make(Committee, 0, s.Size), m), 0, 0
		if first != &c.all {
			committee, fromFirst = first.fill(committee, try, 2)
		}
		if committee, fromAll = c.all.fill(committee, try, s.Size); len(committee) < s.Size {
			return nil
		}
		if committee = slices.Insert(committee[1:], position, m); s.Admits(committee) && accept(committee) {
			first.advance(try, fromFirst)
			c.all.advance(try, fromAll)
			return committee
		}
	}
	return nil
}

type ring struct {
	members Committee
	next    int
}

// fill adds members to a committee, up to a size, from so far past the next. It also returns how many it looked at.
func (r *ring) fill(c Committee, skip, size int) (_ Committee, n int) {
	for ; len(c) < size && n < len(r.members); n++ {
		if m := r.members[(r.next+skip+n)%len(r.members)]; !slices.Contains(c[:min(len(c), 2)], m) {
			c = append(c, m)
		}
	}
	return c, n
}

// advance follows fill. Those that were skipped stay next in turn.
func (r *ring) advance(skip, n int) {
	for range n {
		i, j := r.next%len(r.members), (r.next+skip)%len(r.members)
		r.members[i], r.members[j] = r.members[j], r.members[i]
		r.next++
	}
}
