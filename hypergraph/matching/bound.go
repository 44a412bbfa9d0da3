package matching

import "math"

// slack is far above the rounding error of any sum here, so that rounding a
// bound up to a whole number never overshoots.
const slack = 1e-3

// relaxation bounds from below the number of committees, disjoint or not, that
// it takes to share a member with every committee.
//
// Give each committee a weight w ≥ 0, and call the total weight of a committee's
// rivals its load. The loads of such a set add up to at least Σw, so it has at
// least Σw − Σ max(0, load − 1) committees. That is the Lagrangian dual of the
// covering problem; any weights give a true bound, and subgradient steps a good one.
type relaxation struct {
	weights []float64
	best    float64
	pace    float64 // shrinks whenever the bound stalls
	stalled int
}

const (
	firstPace = 0.5
	lastPace  = 1e-4
	maxStall  = 12
)

// improve returns the best bound so far. Upper is the size of some maximal matching.
func (r *relaxation) improve(p *part, b *budget, upper int) int {
	var pass int64 // the steps needed to list everybody's rivals
	for _, seats := range p.seats {
		pass += int64(len(seats)) * int64(len(seats))
	}
	rivals := newRivalry(p)
	if r.weights == nil && b.left >= pass {
		r.start(rivals, b)
	}
	slope := make([]float64, len(r.weights))
	for r.pace > lastPace && b.left >= pass && r.bound() < upper {
		r.step(rivals, b, slope, float64(upper))
	}
	return r.bound()
}

func (r *relaxation) bound() int { return int(math.Ceil(r.best - slack)) }

// start picks weights under which no load is over 1.
func (r *relaxation) start(rivals *rivalry, b *budget) {
	r.weights, r.pace = make([]float64, len(rivals.committees)), firstPace
	for c := range r.weights {
		r.weights[c] = 1
	}
	rivals.each(b, func(list []int32) {
		for _, c := range list {
			r.weights[c] = min(r.weights[c], 1/float64(len(list)))
		}
	})
}

func (r *relaxation) step(rivals *rivalry, b *budget, slope []float64, upper float64) {
	value := 0.0
	for c, w := range r.weights {
		value += w
		slope[c] = 1
	}
	complete := rivals.each(b, func(list []int32) {
		load := 0.0
		for _, c := range list {
			load += r.weights[c]
		}
		if load > 1 {
			value -= load - 1
			for _, c := range list {
				slope[c]--
			}
		}
	})
	if !complete {
		return
	}
	r.stalled++
	if value > r.best+slack {
		r.stalled = 0
	} else if r.stalled == maxStall {
		r.pace, r.stalled = r.pace/2, 0
	}
	r.best = max(r.best, value)

	norm := 1.0
	for c, s := range slope {
		if s > 0 || r.weights[c] > 0 {
			norm += s * s
		}
	}
	length := r.pace * (upper - value) / norm
	for c, s := range slope {
		r.weights[c] = min(1, max(0, r.weights[c]+length*s))
	}
}

// each visits every committee's rivals, and reports whether the budget sufficed.
func (r *rivalry) each(b *budget, visit func([]int32)) bool {
	for c := range r.committees {
		r.steps = 0
		visit(r.of(int32(c)))
		b.spend(r.steps)
		if b.spent() {
			return false
		}
	}
	return true
}

// mostFree bounds from above the size of a set of members that holds no
// committee: each k of them must be one of the k-sets that are not committees.
// That settles dense parts, such as all pairs, whose symmetry defeats a search.
func (p *part) mostFree() int {
	n := len(p.seats)
	ofSize := make([]int64, p.maxHEdge+1)
	for _, members := range p.committees {
		ofSize[len(members)]++
	}
	most := n
	for k, count := range ofSize {
		if count == 0 {
			continue
		}
		if all := binomial(n, k); all < manySets {
			for binomial(most, k) > all-count {
				most--
			}
		}
	}
	return most
}

// manySets times hypergraph.MaxMembers fits an int64.
const manySets = 1 << 40

// binomial returns n choose k, or manySets if that is less.
func binomial(n, k int) int64 {
	if k > n {
		return 0
	}
	result := int64(1)
	for i := range min(k, n-k) {
		result = result * int64(n-i) / int64(i+1)
		if result >= manySets {
			return manySets
		}
	}
	return result
}
