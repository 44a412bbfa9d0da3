package verdict

import (
	"cmp"
	"math"
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/plan"
)

// A value is an outlier if it is far from the median both by the spread of the
// rest and in proportion, so that a very even fleet raises no alarm over nothing.
const (
	fewestValues  = 5
	outlierSpread = 3.5 / 0.6745 // median absolute deviations: a modified z-score of 3.5
	widestLeaps   = 3            // are tried as the edge of the usual values
	twofold       = 1.0 / 3      // the width of a leap to twice the value
	maxLevels     = 4            // of members that lie apart
)

// Value is a number that a committee's job wrote, or the time that it took.
type Value struct {
	Committee hypergraph.CommitteeID
	X         float64
}

// Spread is how the values of one number lie.
type Spread struct {
	Sides    []Side  // beside the values
	Usual    float64 // their median, without the committees of members that lie apart
	Suspects map[Side][]Suspect
	Uplinks  []Uplink // across which all values are outliers
}

// Compare finds the outliers among some values, of which there is at least one, and the members behind them.
func Compare(p *plan.Plan, values []Value, scale Scale) Spread {
	s := Spread{Sides: make([]Side, len(values)), Suspects: map[Side][]Suspect{}}
	usual := make([]int, len(values)) // indexes values, in ascending order of those
	for i := range usual {
		usual[i] = i
	}
	slices.SortFunc(usual, func(a, b int) int { return cmp.Compare(values[a].X, values[b].X) })
	for range maxLevels {
		found := lieApart(p, values, usual, scale)
		if found == nil {
			break
		}
		for _, i := range found.values {
			s.Sides[i] = found.side
		}
		s.Suspects[found.side], s.Uplinks = append(s.Suspects[found.side], found.suspects...), append(s.Uplinks, found.uplinks...)
		usual = slices.DeleteFunc(usual, func(i int) bool { return s.Sides[i] != "" })
	}

	xs := make([]float64, len(usual))
	for k, i := range usual {
		xs[k] = values[i].X
	}
	if s.Usual = Median(xs); len(usual) < fewestValues {
		return s
	}
	for k, x := range xs {
		xs[k] = math.Abs(x - s.Usual)
	}
	far, odd := max(outlierSpread*Median(xs), scale.margin(s.Usual)), map[Side][]int{}
	for _, i := range usual {
		if x := values[i].X; x < s.Usual-far {
			s.Sides[i], odd[Low] = Low, append(odd[Low], i)
		} else if x > s.Usual+far {
			s.Sides[i], odd[High] = High, append(odd[High], i)
		}
	}
	for _, side := range []Side{Low, High} {
		if odd[side] == nil {
			continue
		}
		e := weighValues(p, values, usual, odd[side])
		s.Uplinks = append(s.Uplinks, e.Uplinks()...)
		for _, suspect := range e.Suspects() {
			if suspect.Sure || len(usual) == len(values) { // beside those that lie apart, a hunch would mislead
				s.Suspects[side] = append(s.Suspects[side], suspect)
			}
		}
	}
	return s
}

// outlying is some values on one side of a leap, and what explains them.
type outlying struct {
	values   []int
	side     Side
	suspects []Suspect
	uplinks  []Uplink
}

// lieApart looks for a leap in the sorted values, beyond which lie those of a few members and hardly
// any others. In a small fleet those members are in half of the committees, and so would set the median.
func lieApart(p *plan.Plan, values []Value, sorted []int, scale Scale) *outlying {
	x := func(k int) float64 { return values[sorted[k]].X }
	width := func(k int) float64 { return (x(k) - x(k-1)) / (math.Abs(x(k)) + math.Abs(x(k-1))) }
	var leaps []int
	for k := 1; k < len(sorted) && len(sorted) >= fewestValues; k++ {
		if x(k)-x(k-1) > min(scale.margin(x(k)), scale.margin(x(k-1))) {
			leaps = append(leaps, k)
		}
	}
	slices.SortStableFunc(leaps, func(a, b int) int { return cmp.Compare(width(b), width(a)) })
	for _, k := range leaps[:min(len(leaps), widestLeaps)] {
		explain := func(side Side, apart, rest []int) *outlying {
			leap, span := x(k)-x(k-1), values[rest[len(rest)-1]].X-values[rest[0]].X
			if leap <= scale.margin(values[rest[len(rest)/2]].X) {
				return nil
			}
			e := weighValues(p, values, sorted, apart)
			_, chance := e.leastLikely()
			if chance >= maxChance && leap <= span && width(k) < twofold {
				return nil
			}
			odd, uplinks := e.all.Wrong, e.Uplinks()
			strays := e.all.Wrong
			suspects := slices.DeleteFunc(e.Suspects(), func(s Suspect) bool { return !s.Sure || s.Bad < s.Total })
			for _, s := range suspects {
				strays -= s.Bad
			}
			// One poor value among four members makes two of them look better than the rest.
			if side != scale.Worse && len(rest) <= len(suspects)+strays {
				return nil
			}
			// That all values between two groups differ from those inside is how a network is built.
			if strays > odd/4 || slices.ContainsFunc(uplinks, func(u Uplink) bool { return u.Twins != nil }) {
				return nil
			}
			return &outlying{slices.Clone(apart), side, suspects, uplinks}
		}
		// That one member sends faster can also be put as that all others send slower.
		switch low, high := explain(Low, sorted[:k], sorted[k:]), explain(High, sorted[k:], sorted[:k]); {
		case low != nil && (high == nil || len(low.suspects) <= len(high.suspects)):
			return low
		case high != nil:
			return high
		}
	}
	return nil
}

// weighValues counts the committees that have one of all, and as wrong those that have one of odd.
func weighValues(p *plan.Plan, values []Value, all, odd []int) *Evidence {
	marks := make([]Mark, p.Graph.NumCommittees())
	for _, i := range all {
		marks[values[i].Committee] = Right
	}
	for _, i := range odd {
		marks[values[i].Committee] = Wrong
	}
	return Weigh(p, func(c hypergraph.CommitteeID) Mark { return marks[c] })
}

// Median sorts xs.
func Median(xs []float64) float64 {
	slices.Sort(xs)
	return xs[(len(xs)-1)/2]/2 + xs[len(xs)/2]/2
}
