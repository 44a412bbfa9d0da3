// Package matching computes how many meetings a graph is sure to hold at once:
// the degree of fair concurrency of Bonakdarpour, Devismes and Petit,
// "Snap-Stabilizing Committee Coordination".
//
// Let every member call and no meeting end. Without fairness, meetings start
// until they form a maximal matching: disjoint committees to which none can be
// added. With it, the member that holds the token insists on one committee,
// whose free members then wait for the busy ones, so that fewer may meet.
//
// The paper's graphs are connected. Here each connected part has a token of its
// own, so the numbers of meetings are sums over the parts. Committees with the
// same members count as one, and a member in no committee does not count.
package matching

import (
	"context"
	"slices"

	"github.com/convene-go/convene/hypergraph"
)

// Analysis holds the paper's five numbers under the paper's names.
type Analysis struct {
	MinMM         Degree // the smallest maximal matching: the degree without fairness
	MinMMAMM      Degree // min(MM ∪ AMM): the degree under member fairness (Theorem 4)
	MinMMAMMPrime Degree // min(MM ∪ AMM′): the degree under committee fairness (Theorem 7)

	MaxMin   int // the greatest size of a member's smallest committee
	MaxHEdge int // the size of the largest committee

	// Theorem5 is minMM − MaxMin + 1, a lower bound of MinMMAMM, and Theorem8 is
	// minMM − MaxHEdge + 1, one of MinMMAMMPrime. Each is summed over the parts,
	// uses MinMM.Lower for minMM, and may be zero or negative.
	Theorem5, Theorem8 int

	Components int // the number of connected parts that have a committee
}

// Degree is the fewest meetings in any state where no more can start. It is
// proved to lie between Lower and Upper, both included.
type Degree struct {
	Lower, Upper int

	// Meetings and Claims are such a state, with Upper meetings: every
	// committee shares a member with one of them. Meetings is in ascending
	// order. There is at most one claim per part.
	Meetings []hypergraph.CommitteeID
	Claims   []Claim
}

// Exact reports whether the degree is known.
func (d Degree) Exact() bool { return d.Lower == d.Upper }

// Claim is the token's holder insisting on a committee that cannot meet, because
// some of its other members are in meetings. The rest of them wait.
type Claim struct {
	Holder    hypergraph.MemberID
	Committee hypergraph.CommitteeID
}

// Exact reports whether all three degrees are known.
func (a Analysis) Exact() bool {
	return a.MinMM.Exact() && a.MinMMAMM.Exact() && a.MinMMAMMPrime.Exact()
}

// Analyze works until every degree is exact or ctx ends, and returns what it has
// proved. The degrees are NP-hard, so give ctx a deadline unless g is small:
// 20 members in 40 committees take milliseconds, and thousands may never finish.
//
// One quick pass over g is made even if ctx has ended. An analysis that ctx did
// not cut short is the same every time.
func Analyze(ctx context.Context, g *hypergraph.Graph) Analysis {
	var studies []*study
	for _, p := range split(g) {
		studies = append(studies, newStudy(p))
	}
	// The parts take turns, with doubling effort, so that a hard one cannot starve the others.
	open := slices.Clone(studies)
	for effort := int64(firstEffort); len(open) > 0 && ctx.Err() == nil; effort *= 2 {
		open = slices.DeleteFunc(open, func(s *study) bool {
			s.improve(ctx, effort)
			return s.exact()
		})
	}

	a := Analysis{Components: len(studies)}
	for _, s := range studies {
		a.MaxMin, a.MaxHEdge = max(a.MaxMin, s.maxMin), max(a.MaxHEdge, s.maxHEdge)
		a.Theorem5 += s.theoremBound(memberFair)
		a.Theorem8 += s.theoremBound(committeeFair)
	}
	a.MinMM = total(studies, unfair)
	a.MinMMAMM = total(studies, memberFair)
	a.MinMMAMMPrime = total(studies, committeeFair)
	return a
}

func total(studies []*study, f fairness) Degree {
	var d Degree
	for _, s := range studies {
		best := s.best[f]
		d.Lower += s.lower[f]
		d.Upper += len(best.meetings)
		for _, c := range best.meetings {
			d.Meetings = append(d.Meetings, s.committeeIDs[c])
		}
		if holder, ok := s.holder(best); ok {
			d.Claims = append(d.Claims, Claim{s.memberIDs[holder], s.committeeIDs[best.claim.committee]})
		}
	}
	slices.Sort(d.Meetings)
	return d
}
