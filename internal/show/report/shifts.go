package report

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/verdict"
)

// A median has changed notably if it has moved by a share of itself, and by more than its values
// scatter: 6.5 median absolute deviations are about 3.5 standard errors of the median of one value.
const (
	fleetShare  = 0.01
	memberShare = 0.1
	deviations  = 6.5
)

// reading is a committee's value of a number, as it counts for one of its members.
type reading struct {
	value   float64
	members []string
}

// readingsOf gives a member the value that it wrote or, if it wrote none, that of its partners.
func readingsOf(g *hypergraph.Graph, n *Number) map[string][]reading {
	byMember := map[string][]reading{}
	for rest := n.Readings; len(rest) > 0; {
		id, own := rest[0].ID, map[string]float64{}
		for ; len(rest) > 0 && rest[0].ID == id; rest = rest[1:] {
			own[rest[0].Member] = rest[0].Value
		}
		members, common := g.Committee(id).Members, verdict.Median(slices.Collect(maps.Values(own)))
		for _, m := range members {
			value, wrote := own[m]
			if !wrote {
				value = common
			}
			byMember[m] = append(byMember[m], reading{value, members})
		}
	}
	return byMember
}

func medianOf(readings []reading) float64 {
	values := make([]float64, len(readings))
	for i, r := range readings {
		values[i] = r.value
	}
	return verdict.Median(values)
}

// scatter returns the median absolute deviation.
func (n *Number) scatter() float64 {
	distances := make([]float64, len(n.Readings))
	for i, s := range n.Readings {
		distances[i] = math.Abs(s.Value - n.Median)
	}
	return verdict.Median(distances)
}

// gauge tells which changes of a number are notable.
type gauge struct {
	scatter float64
	worse   Side
}

// shift compares the medians of so many values.
func (g gauge) shift(before, now float64, countBefore, countNow int, share float64) Shift {
	s := Shift{Before: &before, Now: &now}
	noise := deviations * g.scatter * math.Sqrt(1/float64(countBefore)+1/float64(countNow))
	switch rose := now > before; {
	case math.Abs(now-before) <= max(share*math.Abs(before), noise):
	case g.worse == "" && rose:
		s.Change = "higher"
	case g.worse == "":
		s.Change = "lower"
	case rose == (g.worse == High):
		s.Change = "worse"
	default:
		s.Change = "better"
	}
	return s
}

func (g gauge) memberShift(before, now []reading) Shift {
	if len(before) == 0 || len(now) == 0 {
		return Shift{}
	}
	return g.shift(medianOf(before), medianOf(now), len(before), len(now), memberShare)
}

// support counts a member's readings, and those that lie nearer to their own report's median than
// to the other's. All of a slow host's do, and only some of its partners'.
type support struct{ agreeing, all int }

func supportOf(s Shift, before, now []reading) support {
	n := support{all: len(before) + len(now)}
	count := func(readings []reading, own, other float64) {
		for _, r := range readings {
			if (r.value-other)/(own-other) > 0.5 {
				n.agreeing++
			}
		}
	}
	count(before, *s.Before, *s.Now)
	count(now, *s.Now, *s.Before)
	return n
}

func (a support) exceeds(b support) bool {
	return cmp.Or(cmp.Compare(a.agreeing*b.all, b.agreeing*a.all), cmp.Compare(a.agreeing, b.agreeing)) > 0
}

// compareNumber names a member only if its median has also changed without the committees that
// it shares with a member whose own change is better supported.
func compareNumber(oldGraph, graph *hypergraph.Graph, was, is *Number) NumberChange {
	// Bad hosts widen the scatter, so the report with fewer of them tells it better.
	g := gauge{min(was.scatter(), is.scatter()), is.Worse}
	c := NumberChange{Name: is.Name, Shift: g.shift(was.Median, is.Median, was.Count, is.Count, fleetShare), Members: []MemberShift{}}
	before, now, changed := readingsOf(oldGraph, was), readingsOf(graph, is), map[string]support{}
	for m := range now {
		if s := g.memberShift(before[m], now[m]); s.Change != "" {
			changed[m] = supportOf(s, before[m], now[m])
		}
	}
	named := map[string]Shift{}
	for m, own := range changed {
		explained := func(r reading) bool {
			return slices.ContainsFunc(r.members, func(partner string) bool { return changed[partner].exceeds(own) })
		}
		before[m], now[m] = slices.DeleteFunc(before[m], explained), slices.DeleteFunc(now[m], explained)
		if s := g.memberShift(before[m], now[m]); s.Change != "" {
			named[m] = s
		}
	}
	for m, s := range named {
		inseparable := func(readings []reading) bool {
			return slices.ContainsFunc(readings[0].members, func(partner string) bool {
				without := func(r reading) bool { return !slices.Contains(r.members, partner) }
				return partner != m && named[partner].Change == s.Change && !slices.ContainsFunc(readings, without)
			})
		}
		c.Members = append(c.Members, MemberShift{m, s, inseparable(before[m]) || inseparable(now[m])})
	}
	slices.SortFunc(c.Members, func(a, b MemberShift) int {
		return cmp.Or(cmp.Compare(math.Abs(*b.Now-*b.Before), math.Abs(*a.Now-*a.Before)), hypergraph.CompareNames(a.Member, b.Member))
	})
	return c
}
