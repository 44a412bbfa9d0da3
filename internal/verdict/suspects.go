package report

import (
	"math"

	"github.com/convene-go/convene/hypergraph"
)

// A mark is what one committee says of its members.
type mark int8

const (
	unmarked mark = iota // nothing: it has not run, or a suspect accounts for it
	good
	bad
)

const (
	maxSuspects = 32   // past this many, the trouble is not with single members
	maxChance   = 0.02 // of naming anybody when committees go bad at random
)

// Suspect is a member whose committees went wrong far more often than the rest.
type Suspect struct {
	Member string `json:"member"`
	// Twins are in just the same committees, so that the evidence fits them as well.
	Twins []string `json:"twins,omitempty"`
	// Bad of its Total committees went wrong, and OthersBad of the OthersTotal
	// without it. Those that an earlier suspect accounts for are not counted.
	Bad         int `json:"bad"`
	Total       int `json:"total"`
	OthersBad   int `json:"others_bad"`
	OthersTotal int `json:"others_total"`
	// Committees are the bad ones.
	Committees []hypergraph.CommitteeID `json:"-"`
}

// tally counts marked committees.
type tally struct{ bad, total int }

func (t *tally) add(m mark, n int) {
	if m != unmarked {
		t.total += n
	}
	if m == bad {
		t.bad += n
	}
}

// evidence is the committees' marks, with their counts overall and by member.
type evidence struct {
	graph    *hypergraph.Graph
	marks    []mark
	all      tally
	byMember []tally
}

func weigh(g *hypergraph.Graph, markOf func(hypergraph.CommitteeID) mark) *evidence {
	e := &evidence{graph: g, marks: make([]mark, g.NumCommittees()), byMember: make([]tally, g.NumMembers())}
	for c := range hypergraph.CommitteeID(len(e.marks)) {
		if e.marks[c] = markOf(c); e.marks[c] != unmarked {
			e.count(c, 1)
		}
	}
	return e
}

func (e *evidence) count(c hypergraph.CommitteeID, n int) {
	e.all.add(e.marks[c], n)
	for _, m := range e.graph.MembersOf(c) {
		e.byMember[m].add(e.marks[c], n)
	}
}

// suspects names members one at a time. It sets each one's committees aside
// before it looks for the next, so that a bad host's partners are not blamed.
//
// A member is named if chance would hardly give it so many bad committees. Small
// fleets never offer that much evidence, so it is also named if it is in every
// bad committee that is left, or if members that never did well are in them all.
func (e *evidence) suspects() []Suspect {
	found := []Suspect{}
	if e.all.bad == 0 {
		return found
	}
	clearCut := e.isClearCut()
	for len(found) < maxSuspects && e.all.bad < e.all.total {
		m, chance := e.leastLikely()
		if m < 0 {
			break
		}
		t := e.byMember[m]
		inAll := t.bad == e.all.bad && 2*t.bad >= t.total && t.total < e.all.total
		if !e.isRare(chance) && !inAll && (!clearCut || t.bad < t.total) {
			break
		}
		found = append(found, e.setAside(m))
	}
	return found
}

// isRare reports whether something with this chance for one member would hardly befall any.
func (e *evidence) isRare(chance float64) bool { return chance*float64(len(e.byMember)) < maxChance }

// isClearCut reports whether every bad committee has a member that was in
// several bad ones and no good one. When most are bad, that means nothing.
func (e *evidence) isClearCut() bool {
	if 3*e.all.bad > 2*e.all.total {
		return false
	}
	for c, k := range e.marks {
		if k != bad {
			continue
		}
		explained := false
		for _, m := range e.graph.MembersOf(hypergraph.CommitteeID(c)) {
			t := e.byMember[m]
			explained = explained || t.bad >= 2 && t.bad == t.total
		}
		if !explained {
			return false
		}
	}
	return true
}

// leastLikely returns the member whose bad committees chance explains worst, or
// -1 if nobody has two and more than its share.
func (e *evidence) leastLikely() (worst hypergraph.MemberID, chance float64) {
	worst, least := -1, math.Inf(1)
	for m, t := range e.byMember {
		if t.bad < 2 || t.bad*e.all.total <= e.all.bad*t.total {
			continue
		}
		if p := logChance(t, e.all); p < least {
			worst, least = hypergraph.MemberID(m), p
		}
	}
	return worst, math.Exp(least)
}

// logChance is the logarithm of the chance that drawing t.total committees from
// all gives t.bad bad ones or more: Fisher's exact test, one-sided.
func logChance(t, all tally) float64 {
	fine := all.total - all.bad
	first := logChoose(all.bad, t.bad) + logChoose(fine, t.total-t.bad) - logChoose(all.total, t.total)
	sum, term := 1.0, 1.0
	for k := t.bad; k < min(t.total, all.bad) && term > 1e-9; k++ {
		term *= float64(all.bad-k) * float64(t.total-k) / (float64(k+1) * float64(fine-t.total+k+1))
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

func (e *evidence) setAside(m hypergraph.MemberID) Suspect {
	t := e.byMember[m]
	s := Suspect{
		Member: e.graph.MemberName(m), Bad: t.bad, Total: t.total,
		OthersBad: e.all.bad - t.bad, OthersTotal: e.all.total - t.total,
	}
	shared := map[hypergraph.MemberID]int{}
	for _, c := range e.graph.CommitteesOf(m) {
		if e.marks[c] == unmarked {
			continue
		}
		if e.marks[c] == bad {
			s.Committees = append(s.Committees, c)
		}
		for _, partner := range e.graph.MembersOf(c) {
			shared[partner]++
		}
	}
	for _, partner := range e.graph.MembersOf(s.Committees[0]) {
		if partner != m && shared[partner] == t.total && e.byMember[partner] == t {
			s.Twins = append(s.Twins, e.graph.MemberName(partner))
		}
	}
	for _, c := range e.graph.CommitteesOf(m) {
		e.count(c, -1)
		e.marks[c] = unmarked
	}
	return s
}
