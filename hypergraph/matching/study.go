package matching

import (
	"context"
	"math/rand/v2"
)

// firstEffort is the number of steps that each method gets in Analyze's first pass.
const firstEffort = 1 << 12

// study narrows one part's three degrees from both sides: a walk finds states, a
// relaxation and counting give lower bounds, and a search closes the gap.
type study struct {
	*part
	lower [3]int   // by fairness
	best  [3]state // by fairness

	random     *rand.Rand
	relaxation relaxation
	refuted    [3]int // how many claims are known to allow no state of lower[f] meetings
}

func newStudy(p *part) *study {
	s := &study{part: p, random: rand.New(rand.NewPCG(1, 2))}
	s.best[unfair] = newWalk(p, unfair, state{claim: noClaim}, s.random).state()
	s.best[memberFair], s.best[committeeFair] = s.best[unfair], s.best[unfair]

	// Two counting bounds. The meetings must include a member of each committee of
	// any matching, and every member that is neither free nor kept waiting by a claim.
	s.raise(unfair, ceilDiv(len(s.best[unfair].meetings), p.maxHEdge))
	busy := len(p.seats) - p.mostFree()
	s.raise(unfair, ceilDiv(busy, p.maxHEdge))
	s.raise(committeeFair, max(1, ceilDiv(busy-p.maxHEdge+1, p.maxHEdge)))
	return s
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func (s *study) open(f fairness) bool { return s.lower[f] < len(s.best[f].meetings) }

func (s *study) exact() bool {
	return !s.open(unfair) && !s.open(memberFair) && !s.open(committeeFair)
}

// theoremBound is the bound of Theorem 5 or 8.
func (s *study) theoremBound(f fairness) int {
	if f == memberFair {
		return s.lower[unfair] - s.maxMin + 1
	}
	return s.lower[unfair] - s.maxHEdge + 1
}

// raise records a lower bound, and those that follow from it.
func (s *study) raise(f fairness, bound int) {
	if bound <= s.lower[f] {
		return
	}
	s.lower[f], s.refuted[f] = bound, 0
	if f == unfair {
		s.raise(memberFair, s.theoremBound(memberFair))
		s.raise(committeeFair, s.theoremBound(committeeFair))
		return
	}
	s.raise(f-1, bound)
	if f == memberFair && s.uniform() {
		s.raise(committeeFair, bound)
	}
}

// uniform reports whether all committees have one size, so that the two kinds
// of fairness allow the same claims.
func (p *part) uniform() bool {
	for _, size := range p.smallest {
		if size != p.maxHEdge {
			return false
		}
	}
	return true
}

// record makes found the best state for f, and for each stronger fairness, unless it is worse.
func (s *study) record(f fairness, found state) {
	if f == committeeFair && s.uniform() {
		f = memberFair
	}
	for g := f; g <= committeeFair; g++ {
		// Among equals, a state without a claim is the plainer witness.
		gain := len(s.best[g].meetings) - len(found.meetings)
		if gain > 0 || gain == 0 && (found.claim == noClaim || s.best[g].claim != noClaim) {
			s.best[g] = found
		}
	}
}

// improve spends about effort steps on each method.
func (s *study) improve(ctx context.Context, effort int64) {
	for f := unfair; f <= committeeFair; f++ {
		if s.open(f) && ctx.Err() == nil {
			w := newWalk(s.part, f, s.best[f], s.random)
			w.run(&budget{ctx: ctx, left: effort}, s.lower[f])
			found := w.state()
			s.record(f, found)
			if found.claim != noClaim { // without its claim, it may beat the best maximal matching
				s.record(unfair, newWalk(s.part, unfair, state{found.meetings, noClaim}, s.random).state())
			}
		}
	}
	if s.exact() || ctx.Err() != nil {
		return
	}
	bound := s.relaxation.improve(s.part, &budget{ctx: ctx, left: 2 * effort}, len(s.best[unfair].meetings))
	s.raise(unfair, bound)
	s.raise(committeeFair, bound-1) // the claimed committee blocks no more than a meeting would

	if len(s.committees) <= maxSearched && !s.exact() {
		s.search(&budget{ctx: ctx, left: 8 * effort})
	}
}

// search decides whether each lower bound is reached, and raises it if not. It
// goes in order, so each fairness tries only the claims that the one before forbids.
func (s *study) search(b *budget) {
	searcher := newSearcher(s.part, b)
	for f := unfair; f <= committeeFair && !b.spent(); f++ {
		claims := s.newClaims(f)
		for s.open(f) && !b.spent() {
			if s.refuted[f] == len(claims) {
				s.raise(f, s.lower[f]+1)
			} else if found, ok := searcher.find(claims[s.refuted[f]], s.lower[f]); ok {
				s.record(f, found)
			} else if !b.spent() {
				s.refuted[f]++
			}
		}
	}
}

// newClaims lists claims that between them cover the states that f allows and
// the fairness before it does not.
func (p *part) newClaims(f fairness) []claim {
	if f == unfair {
		return []claim{noClaim}
	}
	var claims []claim
	for c, members := range p.committees {
		var holders []claim
		for _, m := range members {
			if p.mayInsist(memberFair, m, int32(c)) {
				holders = append(holders, claim{m, int32(c)})
			}
		}
		switch anybody := len(holders) == len(members); {
		case anybody == (f == memberFair):
			claims = append(claims, claim{none, int32(c)})
		case f == memberFair:
			claims = append(claims, holders...)
		}
	}
	return claims
}

// budget counts steps rather than time, so that results are repeatable.
type budget struct {
	ctx       context.Context
	left      int64
	unchecked int64 // steps since ctx was last looked at
}

func (b *budget) spend(steps int64) {
	b.left -= steps
	b.unchecked += steps
	if b.unchecked > 1<<16 {
		b.unchecked = 0
		if b.ctx.Err() != nil {
			b.left = -1
		}
	}
}

func (b *budget) spent() bool { return b.left < 0 }
