package sample

import (
	"cmp"
	"encoding/binary"
	"math/rand/v2"
	"slices"

	"github.com/convene-go/convene/hypergraph"
)

// swaps bounds the search for one committee, which keeps a draw linear.
const swaps = 32

// Draw returns distinct committees, of which each member has perMember, or all of its own if those
// are fewer. Where the groups or the numbers do not come out even, some have more. It deals rounds
// in which no member is twice, so the sample takes about perMember job lengths.
func (s *Space) Draw(perMember int) []Committee {
	d := &dealer{Space: s, load: make([]int, s.Members), lead: make([]int, s.Members), taken: map[string]bool{}}
	for _, cell := range s.cells() {
		if s.degree(len(cell), s.Ordered) <= float64(perMember) {
			s.extend(make(Committee, 0, s.Size), cell, func(c Committee) bool { d.drawn = append(d.drawn, slices.Clone(c)); return true })
			continue
		}
		// Another order of the same members tells less than other members would.
		d.bySet = !s.Ordered || 2*float64(perMember) <= s.degree(len(cell), false)
		d.random = rand.NewPCG(s.Seed, uint64(cell[0]))
		for range perMember {
			if !d.deal(cell) {
				break
			}
		}
		d.topUp(cell, perMember)
	}
	return d.drawn
}

type dealer struct {
	*Space
	random *rand.PCG
	bySet  bool // committees with the same members count as one
	load   []int
	lead   []int // by member: how far it has been first more often than its share
	taken  map[string]bool
	drawn  []Committee
}

func (d *dealer) key(c Committee) string {
	if d.bySet {
		c = slices.Sorted(slices.Values(c))
	}
	key := make([]byte, 0, 16)
	for _, m := range c {
		key = binary.AppendUvarint(key, uint64(m))
	}
	return string(key)
}

func (d *dealer) fits(c Committee) bool { return d.Admits(c) && !d.taken[d.key(c)] }

func (d *dealer) take(c Committee) {
	if !d.Ordered {
		slices.Sort(c)
	}
	for _, m := range c {
		d.load[m]++
		d.lead[m]--
	}
	d.lead[c[0]] += d.Size
	d.taken[d.key(c)], d.drawn = true, append(d.drawn, c)
}

// deal parts a cell into committees, and reports whether any of them is new. Those who have most sit out.
func (d *dealer) deal(cell Committee) (dealt bool) {
	order, rows := shuffled(cell, d.random), make([]Committee, len(cell)/d.Size)
	slices.SortStableFunc(order, func(a, b hypergraph.MemberID) int { return cmp.Compare(d.load[a], d.load[b]) })
	order = order[:len(rows)*d.Size]
	if d.Ordered {
		slices.SortStableFunc(order, func(a, b hypergraph.MemberID) int { return cmp.Compare(d.lead[a], d.lead[b]) })
	}
	for i, m := range order {
		rows[i%len(rows)] = append(rows[i%len(rows)], m)
	}
	for i := range rows {
		d.mend(rows, i)
	}
	for _, c := range rows {
		if d.fits(c) {
			d.take(c)
			dealt = true
		}
	}
	return dealt
}

// mend makes row i fit, if it can, by an exchange with one of the next rows or any other. Both
// members keep their positions, and an earlier row must fit afterwards.
func (d *dealer) mend(rows []Committee, i int) {
	if d.fits(rows[i]) {
		return
	}
	for try := range 2 * swaps {
		j := (i + 1 + try) % len(rows)
		if try >= swaps {
			j = int(d.random.Uint64() % uint64(len(rows)))
		}
		for _, at := range []int{d.Size - 1, 0} {
			rows[i][at], rows[j][at] = rows[j][at], rows[i][at]
			if d.fits(rows[i]) && (j > i || d.fits(rows[j])) {
				return
			}
			rows[i][at], rows[j][at] = rows[j][at], rows[i][at]
		}
	}
}

// topUp gives more committees to those who are short of them: among themselves if it can.
func (d *dealer) topUp(cell Committee, perMember int) {
	full := func(m hypergraph.MemberID) bool { return d.load[m] >= perMember }
	short := slices.DeleteFunc(slices.Clone(cell), full)
	needy, anybody := d.Pool(short, 0), d.Pool(cell, 0)
	for len(short) > 0 {
		short = slices.DeleteFunc(short, func(m hypergraph.MemberID) bool {
			if full(m) {
				return true
			}
			position := 0
			if d.lead[m] > 0 {
				position = d.Size - 1
			}
			c := needy.Complete(m, position, swaps, func(c Committee) bool { return !slices.ContainsFunc(c, full) && d.fits(c) })
			for try := 0; c == nil && try < 2; try++ {
				c = anybody.Complete(m, position, len(cell), d.fits)
				position = d.Size - 1 - position
			}
			if c != nil {
				d.take(c)
			}
			return c == nil
		})
	}
}
