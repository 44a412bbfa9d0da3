package matching

import (
	"cmp"
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"
)

const (
	// maxSearched is the most committees in a part that is searched. The
	// searcher's memory and its time per node grow with their square.
	maxSearched = 2048
	// maxMemo bounds the bytes spent on remembering failures.
	maxMemo = 64 << 20
)

// searcher decides by branch and bound whether a few meetings can block every committee.
type searcher struct {
	*part
	budget *budget
	rivals []set

	chosen []int32
	failed map[string]int // from a node's key to the most meetings known not to suffice
}

// newSearcher returns a searcher that must not be used if b is then spent.
func newSearcher(p *part, b *budget) *searcher {
	s := &searcher{part: p, budget: b, failed: map[string]int{}}
	newRivalry(p).each(b, func(list []int32) { s.rivals = append(s.rivals, s.setOf(list)) })
	return s
}

// find looks for a state with claim cl and at most limit meetings. That there is
// none is proved only if the budget is not spent afterwards.
func (s *searcher) find(cl claim, limit int) (state, bool) {
	all := s.setOf(nil)
	for c := range s.committees {
		all.add(int32(c))
	}
	need, free := all, all
	if cl.committee != none {
		need = all.minus(s.rivals[cl.committee])
		need.add(cl.committee)
	}
	if cl.holder != none {
		free = all.minus(s.setOf(s.seats[cl.holder]))
	}
	s.chosen = nil
	ok := s.block(need, free, free, limit)
	return state{s.chosen, cl}, ok
}

// block reports whether at most limit disjoint committees of free can share a
// member with each of need, and if so appends them to chosen.
//
// Only those in useful are tried: an ancestor has shown that the rest of free
// are in no solution. So a failure holds for free as well, and is remembered under free.
func (s *searcher) block(need, free, useful set, limit int) bool {
	if need.size() == 0 {
		return true
	}
	s.budget.spend(int64(len(s.committees)))
	key := string(free.appendTo(need.appendTo(nil)))
	if limit <= s.failed[key] || s.budget.spent() {
		return false
	}
	if options := s.rank(need, useful); s.atLeast(need, options) <= float64(limit)+slack {
		// Every solution has a rival of each needed committee: branch on the one with fewest.
		rivals := s.rivals[s.hardest(need, useful)]
		useful = slices.Clone(useful)
		for _, o := range options {
			if !rivals.has(o.committee) {
				continue
			}
			blocked := s.rivals[o.committee]
			if s.block(need.minus(blocked), free.minus(blocked), useful.minus(blocked), limit-1) {
				s.chosen = append(s.chosen, o.committee)
				return true
			}
			useful.remove(o.committee)
		}
	}
	if !s.budget.spent() {
		const overhead = 64 // of an entry in the map
		if len(s.failed)*(len(key)+overhead) > maxMemo {
			clear(s.failed)
		}
		s.failed[key] = limit
	}
	return false
}

// option is a committee that would block gain of those needed.
type option struct {
	committee int32
	gain      int
}

// rank returns the options, best first.
func (s *searcher) rank(need, useful set) []option {
	options := make([]option, 0, useful.size())
	for c := range useful.all() {
		if gain := need.common(s.rivals[c]); gain > 0 {
			options = append(options, option{c, gain})
		}
	}
	s.budget.spend(int64(cap(options) * (4 + len(need))))
	slices.SortFunc(options, func(a, b option) int { return cmp.Or(b.gain-a.gain, int(a.committee-b.committee)) })
	return options
}

// atLeast bounds the meetings needed from below. Each committee of need costs
// at least an equal share of the best option that blocks it.
func (s *searcher) atLeast(need set, options []option) float64 {
	rest, meetings := slices.Clone(need), 0.0
	for _, o := range options {
		rivals := s.rivals[o.committee]
		meetings += float64(rest.common(rivals)) / float64(o.gain)
		rest.subtract(rivals)
	}
	if rest.size() > 0 {
		return maxSearched + 1 // nothing blocks them
	}
	return meetings
}

// hardest returns the committee of need that has the fewest useful rivals.
func (s *searcher) hardest(need, useful set) int32 {
	hardest, fewest := int32(none), maxSearched+1
	for c := range need.all() {
		if n := useful.common(s.rivals[c]); n < fewest {
			hardest, fewest = c, n
		}
	}
	return hardest
}

// set is a bit set of a part's committees.
type set []uint64

func (p *part) setOf(committees []int32) set {
	s := make(set, ceilDiv(len(p.committees), 64))
	for _, c := range committees {
		s.add(c)
	}
	return s
}

func (s set) add(c int32)      { s[c/64] |= 1 << (c % 64) }
func (s set) remove(c int32)   { s[c/64] &^= 1 << (c % 64) }
func (s set) has(c int32) bool { return s[c/64]&(1<<(c%64)) != 0 }

func (s set) subtract(t set) {
	for i := range s {
		s[i] &^= t[i]
	}
}

func (s set) minus(t set) set {
	s = slices.Clone(s)
	s.subtract(t)
	return s
}

func (s set) size() int { return s.common(s) }

// common returns the size of the intersection.
func (s set) common(t set) int {
	n := 0
	for i := range s {
		n += bits.OnesCount64(s[i] & t[i])
	}
	return n
}

func (s set) all() iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(int32(64*i + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

func (s set) appendTo(b []byte) []byte {
	for _, word := range s {
		b = binary.LittleEndian.AppendUint64(b, word)
	}
	return b
}
