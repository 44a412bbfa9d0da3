// Package verdict works out from the results of committees which members are to blame: who stands
// out, who is good or bad, and who must be tried again. It is pure. docs/verdicts.md has the rules.
package verdict

import (
	"math"
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/plan"
)

// Mark is what one committee says of its members.
type Mark int8

// The marks.
const (
	Unmarked Mark = iota // nothing: it has not run, or something accounts for it
	Right
	Wrong
)

// Tally counts marked committees.
type Tally struct{ Wrong, Total int }

func (t *Tally) add(m Mark, n int) {
	if m != Unmarked {
		t.Total += n
	}
	if m == Wrong {
		t.Wrong += n
	}
}

// Evidence is the committees' marks, with their counts overall and by member. A search sets
// aside the committees that it has accounted for, so that a bad host's partners are not blamed.
type Evidence struct {
	plan     *plan.Plan
	graph    *hypergraph.Graph
	marks    []Mark
	all      Tally
	byMember []Tally

	// These stay as they were at first.
	rightAt  []positions // by member: where it has been in a committee that went right
	wrongAt  []positions // likewise, in a planned one that went wrong
	retests  []Tally     // by member, of those for its own sake; nil unless marks are of passing
	hardened []bool      // likewise: it has failed too many planned committees for a retest to matter
}

// positions is a set. Those past the last share its bit.
type positions uint8

const (
	lastPosition           = 7
	anywhere     positions = math.MaxUint8
)

func at(position int) positions { return 1 << min(position, lastPosition) }

// Weigh counts the marks of a plan's committees.
func Weigh(p *plan.Plan, markOf func(hypergraph.CommitteeID) Mark) *Evidence {
	g := p.Graph
	e := &Evidence{plan: p, graph: g, marks: make([]Mark, g.NumCommittees()), byMember: make([]Tally, g.NumMembers()), rightAt: make([]positions, g.NumMembers())}
	e.wrongAt = make([]positions, g.NumMembers())
	for c := range hypergraph.CommitteeID(len(e.marks)) {
		if e.marks[c] = markOf(c); e.marks[c] != Unmarked {
			e.count(c, 1)
		}
		for i, m := range g.MembersOf(c) {
			if e.marks[c] == Right {
				e.rightAt[m] |= at(i)
			} else if e.marks[c] == Wrong && int(c) < p.Planned() {
				e.wrongAt[m] |= at(i)
			}
		}
	}
	return e
}

func (e *Evidence) count(c hypergraph.CommitteeID, n int) {
	e.all.add(e.marks[c], n)
	for _, m := range e.graph.MembersOf(c) {
		e.byMember[m].add(e.marks[c], n)
	}
}

func (e *Evidence) setAside(c hypergraph.CommitteeID) {
	e.count(c, -1)
	e.marks[c] = Unmarked
}

// All counts the committees that have not been set aside.
func (e *Evidence) All() Tally { return e.all }

// ByMember is All for each member.
func (e *Evidence) ByMember() []Tally { return slices.Clone(e.byMember) }

// Unexplained returns the committees that went wrong and have not been set aside.
func (e *Evidence) Unexplained() (wrong []hypergraph.CommitteeID) {
	for c, mark := range e.marks {
		if mark == Wrong {
			wrong = append(wrong, hypergraph.CommitteeID(c))
		}
	}
	return wrong
}

// maxChance is that of naming anybody when committees go wrong at random.
const maxChance = 0.02

// logChance is the logarithm of the chance that drawing t.Total committees from
// all gives t.Wrong wrong ones or more: Fisher's exact test, one-sided.
func logChance(t, all Tally) float64 {
	right := all.Total - all.Wrong
	first := logChoose(all.Wrong, t.Wrong) + logChoose(right, t.Total-t.Wrong) - logChoose(all.Total, t.Total)
	sum, term := 1.0, 1.0
	for k := t.Wrong; k < min(t.Total, all.Wrong) && term > 1e-9; k++ {
		term *= float64(all.Wrong-k) * float64(t.Total-k) / (float64(k+1) * float64(right-t.Total+k+1))
		sum += term
	}
	return first + math.Log(sum)
}

func logChoose(n, k int) float64 {
	logFactorial := func(x int) float64 {
		y, _ := math.Lgamma(float64(x + 1))
		return y
	}
	return logFactorial(n) - logFactorial(k) - logFactorial(n-k)
}

// byChance returns how many of n members or groups would have a tally as bad as t, if
// committees went wrong at random.
func byChance(t, all Tally, n int) float64 {
	if t.Wrong < 2 || t.Wrong*all.Total <= all.Wrong*t.Total {
		return math.Inf(1)
	}
	return math.Exp(logChance(t, all)) * float64(n)
}
