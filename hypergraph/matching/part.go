package matching

import (
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/schedule"
)

// none stands for no member or no committee.
const none = -1

// part is a connected part of a graph, without repeated rosters. Its members and
// committees are numbered from 0, breadth first.
type part struct {
	committees [][]int32 // the members of each committee
	seats      [][]int32 // the committees of each member
	smallest   []int     // the size of each member's smallest committee

	memberIDs    []hypergraph.MemberID
	committeeIDs []hypergraph.CommitteeID

	maxMin, maxHEdge int
}

func split(g *hypergraph.Graph) []*part {
	var parts []*part
	local := make([]int32, g.NumMembers())
	rosterOf, known := schedule.Rosters(g), make([]bool, g.NumCommittees())
	for _, members := range g.Components() {
		if len(g.CommitteesOf(members[0])) == 0 {
			continue
		}
		p := &part{memberIDs: members, seats: make([][]int32, len(members)), smallest: make([]int, len(members))}
		for i, m := range members {
			local[m] = int32(i)
		}
		for _, m := range members {
			for _, c := range g.CommitteesOf(m) {
				if !known[rosterOf[c]] {
					known[rosterOf[c]] = true
					p.add(c, renumber(g.MembersOf(c), local))
				}
			}
		}
		p.maxMin = slices.Max(p.smallest)
		parts = append(parts, p)
	}
	return parts
}

// renumber returns the members' numbers within their part, sorted.
func renumber(members []hypergraph.MemberID, local []int32) []int32 {
	numbers := make([]int32, len(members))
	for i, m := range members {
		numbers[i] = local[m]
	}
	slices.Sort(numbers)
	return numbers
}

func (p *part) add(id hypergraph.CommitteeID, members []int32) {
	for _, m := range members {
		if p.seats[m] == nil || len(members) < p.smallest[m] {
			p.smallest[m] = len(members)
		}
		p.seats[m] = append(p.seats[m], int32(len(p.committees)))
	}
	p.committees = append(p.committees, members)
	p.committeeIDs = append(p.committeeIDs, id)
	p.maxHEdge = max(p.maxHEdge, len(members))
}

// fairness says on which committees the token's holder may insist. Each value
// allows all the states of the one before.
type fairness int

const (
	unfair        fairness = iota // no committee: MM
	memberFair                    // its smallest: MM ∪ AMM
	committeeFair                 // any of its own: MM ∪ AMM′
)

// mayInsist reports whether member m of committee c may insist on it.
func (p *part) mayInsist(f fairness, m, c int32) bool {
	return f == committeeFair || f == memberFair && len(p.committees[c]) == p.smallest[m]
}

// claim is a Claim within a part. Its holder may be none, for "whoever is free".
type claim struct{ holder, committee int32 }

var noClaim = claim{none, none}

// state is one in which nothing more can start:
//   - the meetings are disjoint, and none has the claim's holder;
//   - some meeting shares a member with the claimed committee;
//   - every committee shares a member with a meeting or with the claimed one.
//
// This is the paper's Almost(c, y), with y the members of c that are in no
// meeting. In this form it needs no search through the subsets of c.
type state struct {
	meetings []int32
	claim    claim
}

// holder returns the holder of s's claim. There is none if all the claimed committee's
// members are in meetings; the meetings are then a maximal matching.
func (p *part) holder(s state) (int32, bool) {
	if s.claim.holder != none || s.claim == noClaim {
		return s.claim.holder, s.claim != noClaim
	}
	busy := make([]bool, len(p.seats))
	for _, c := range s.meetings {
		for _, m := range p.committees[c] {
			busy[m] = true
		}
	}
	for _, m := range p.committees[s.claim.committee] {
		if !busy[m] {
			return m, true
		}
	}
	return none, false
}

// rivalry lists the committees that share a member with a given one. Storing
// those lists would take memory quadratic in the part's size.
type rivalry struct {
	*part
	listed []bool
	list   []int32
	steps  int64 // the work done so far
}

func newRivalry(p *part) *rivalry { return &rivalry{part: p, listed: make([]bool, len(p.committees))} }

// of returns c's rivals, c among them. The slice lasts until the next call.
func (r *rivalry) of(c int32) []int32 {
	r.list = r.list[:0]
	for _, m := range r.committees[c] {
		r.steps += int64(len(r.seats[m]))
		for _, rival := range r.seats[m] {
			if !r.listed[rival] {
				r.listed[rival] = true
				r.list = append(r.list, rival)
			}
		}
	}
	for _, rival := range r.list {
		r.listed[rival] = false
	}
	return r.list
}
