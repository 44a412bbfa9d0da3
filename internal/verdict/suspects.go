package verdict

import (
	"cmp"
	"math"
	"slices"

	"github.com/convene-go/convene/hypergraph"
)

// maxIntermittent bounds the search for members that go wrong only at times. Past so many, the
// trouble is not with single members.
const maxIntermittent = 256

// Suspect is a member whose committees went wrong far more often than the rest.
type Suspect struct {
	Member string `json:"member"`
	// Twins are in just the same committees, so that the evidence fits them as well.
	Twins []string `json:"twins,omitempty"`
	// Position, from 1, is set if only the committees that have the member there are counted.
	Position int    `json:"position,omitempty"`
	Role     string `json:"role,omitempty"` // of that position
	// Bad of its Total committees went wrong, and OthersBad of the OthersTotal
	// without it. Those that an earlier suspect accounts for are not counted.
	Bad         int `json:"bad"`
	Total       int `json:"total"`
	OthersBad   int `json:"others_bad"`
	OthersTotal int `json:"others_total"`
	// Committees are the bad ones.
	Committees []hypergraph.CommitteeID `json:"-"`
	// Sure says that it is more than the best place to look.
	Sure bool `json:"-"`

	id     hypergraph.MemberID
	paired bool // see [Evidence.paired]
}

// seat is a member at one position, counted from 1, or with 0 at any.
type seat struct {
	member   hypergraph.MemberID
	position int
}

// Suspects names members, and sets their committees aside: first those that always go wrong,
// then those that always do at one position, as a host that only sends slowly, and last those that
// do so more often than chance explains.
func (e *Evidence) Suspects() []Suspect {
	found := append([]Suspect{}, e.constant(0)...)
	if n := e.plan.Positions(); 1 < n && n <= lastPosition {
		found = append(found, e.constant(n)...)
	}
	for range maxIntermittent {
		m, chance := e.leastLikely()
		if m < 0 {
			break
		}
		// Small fleets never offer enough evidence against chance.
		t := e.byMember[m]
		inAll := t.Wrong == e.all.Wrong && 2*t.Wrong >= t.Total && t.Total < e.all.Total
		if chance >= maxChance && !inAll {
			break
		}
		paired := e.paired(m)
		s := e.name(seat{m, 0}, chance < maxChance && !paired)
		s.paired = paired
		found = append(found, s)
	}
	return found
}

// OnlyInAll is for when all committees went wrong. It names the one member that is in them all, if
// there is one, as an agent sees of its own.
func (e *Evidence) OnlyInAll() (s Suspect, ok bool) {
	m := slices.Index(e.byMember, e.all)
	if e.all.Wrong < max(e.all.Total, 2) || m < 0 || slices.Contains(e.byMember[m+1:], e.all) {
		return s, false
	}
	return e.name(seat{hypergraph.MemberID(m), 0}, false), true
}

// cleared reports whether a member has passed a retest, which outweighs a few failures. With
// permutations it must have passed at each position at which it has failed.
func (e *Evidence) cleared(m hypergraph.MemberID) bool {
	return e.retests != nil && e.retests[m].Wrong < e.retests[m].Total && !e.hardened[m] &&
		(!e.plan.Ordered() || e.wrongAt[m]&^e.rightAt[m] == 0)
}

// paired reports whether one partner is in all of m's wrong committees, so that those may be the
// fault of the two together.
func (e *Evidence) paired(m hypergraph.MemberID) bool {
	with := map[hypergraph.MemberID]int{}
	for _, c := range e.graph.CommitteesOf(m) {
		for _, partner := range e.graph.MembersOf(c) {
			if e.marks[c] == Wrong && partner != m {
				if with[partner]++; with[partner] == e.byMember[m].Wrong {
					return true
				}
			}
		}
	}
	return false
}

// leastLikely returns the member whose wrong committees chance explains worst, or -1.
func (e *Evidence) leastLikely() (worst hypergraph.MemberID, chance float64) {
	worst, chance = -1, math.Inf(1)
	for m := range hypergraph.MemberID(len(e.byMember)) {
		if p := byChance(e.byMember[m], e.all, len(e.byMember)); p < chance && !e.cleared(m) {
			worst, chance = m, p
		}
	}
	return worst, chance
}

// accused is a seat all of whose committees went wrong.
type accused struct {
	seat
	committees []hypergraph.CommitteeID
	witnesses  int // different partners in those, each of which has done well elsewhere
}

// constant names the seats that always go wrong: at each of so many positions, or with 0 at any. It
// weighs them all at once, since many bad members would make each other look like chance.
func (e *Evidence) constant(positions int) (found []Suspect) {
	all, seats, sound := e.accuse(positions)
	rest, counted := e.all, map[hypergraph.CommitteeID]bool{}
	all = slices.DeleteFunc(all, func(a accused) bool { return a.witnesses < 2 && !e.exhausted(a) })
	for _, a := range all {
		for _, c := range a.committees {
			if !counted[c] {
				rest.add(Wrong, -1)
			}
			counted[c] = true
		}
	}
	// A few committees that all went right do not show that none ever goes wrong.
	rate := (float64(rest.Wrong) + 0.1) / float64(rest.Total+1)
	slices.SortStableFunc(all, func(a, b accused) int { return cmp.Compare(b.witnesses, a.witnesses) })
	named := 0 // so many, if chance would give hardly any of them: the Benjamini-Hochberg rule
	for i, a := range all {
		if float64(seats)*math.Pow(rate, float64(a.witnesses)) < maxChance*float64(i+1) && len(all) <= sound {
			named = i + 1
		}
	}
	exhausted := e.exhausted
	if e.drowned(all, rate) {
		exhausted = func(accused) bool { return false }
	}
	for i, a := range all {
		left := slices.ContainsFunc(a.committees, func(c hypergraph.CommitteeID) bool { return e.marks[c] == Wrong })
		if left && (i < named || exhausted(a)) {
			found = append(found, e.name(a.seat, positions == 0 || a.witnesses > 2 || e.exhausted(a)))
		}
	}
	return found
}

// exhausted reports whether a member has failed all the retests that it may have, and not only
// with partners that are in doubt themselves.
func (e *Evidence) exhausted(a accused) bool {
	return e.retests != nil && e.plan.Retest > 0 && e.retests[a.member].Wrong >= e.plan.Retest && a.witnesses > 0
}

// drowned reports whether so many committees fail by chance that many sound members would fail all
// their retests.
func (e *Evidence) drowned(all []accused, rate float64) bool {
	retested := 0
	for _, t := range e.retests {
		retested += min(t.Total, 1)
	}
	return float64(retested)*math.Pow(rate, float64(e.plan.Retest)) > max(2, float64(len(all))/4)
}

// accuse also counts the seats that have a committee, and the members that have done well.
func (e *Evidence) accuse(positions int) (all []accused, seats, sound int) {
	if e.all.Wrong == 0 {
		return nil, 0, 0
	}
	for m := range hypergraph.MemberID(len(e.byMember)) {
		if e.rightAt[m] != 0 {
			sound++
		}
		for position := min(positions, 1); position <= positions && e.byMember[m].Total > 0; position++ {
			seats++
			if s := (seat{m, position}); e.byMember[m].Wrong > 0 && e.rightAt[m]&s.where() == 0 && !e.cleared(m) {
				a := accused{seat: s, committees: e.committeesAt(s)}
				a.witnesses = e.witnesses(a)
				all = append(all, a)
			}
		}
	}
	return all, seats, sound
}

func (s seat) where() positions {
	if s.position == 0 {
		return anywhere
	}
	return at(s.position - 1)
}

// committeesAt returns those of a seat that are marked.
func (e *Evidence) committeesAt(s seat) (committees []hypergraph.CommitteeID) {
	for _, c := range e.graph.CommitteesOf(s.member) {
		if e.marks[c] != Unmarked && (s.position == 0 || e.graph.MembersOf(c)[s.position-1] == s.member) {
			committees = append(committees, c)
		}
	}
	return committees
}

// witnesses counts the committees for which no partner can be blamed, but no more than their partners.
func (e *Evidence) witnesses(a accused) int {
	count, partners := 0, map[hypergraph.MemberID]bool{}
	for _, c := range a.committees {
		members, blameless := e.graph.MembersOf(c), true
		for i, m := range members {
			where := anywhere
			if a.position > 0 {
				where = at(i)
			}
			blameless = blameless && (m == a.member || e.rightAt[m]&where != 0)
		}
		if !blameless {
			continue
		}
		count++
		for _, m := range members {
			partners[m] = true
		}
	}
	if len(partners) > 1 {
		return min(count, len(partners)-1)
	}
	return count
}

// name sets the committees of a seat aside. Some of them went wrong.
func (e *Evidence) name(at seat, sure bool) Suspect {
	committees := e.committeesAt(at)
	s := Suspect{Member: e.graph.MemberName(at.member), Position: at.position, Total: len(committees), id: at.member, Sure: sure}
	if at.position > 0 {
		s.Role = e.plan.RoleAt(at.position - 1).Name
	}
	shared := map[hypergraph.MemberID]int{}
	for _, c := range committees {
		if e.marks[c] == Wrong {
			s.Committees = append(s.Committees, c)
		}
		for _, partner := range e.graph.MembersOf(c) {
			shared[partner]++
		}
	}
	s.Bad = len(s.Committees)
	s.OthersBad, s.OthersTotal = e.all.Wrong-s.Bad, e.all.Total-s.Total
	for _, partner := range e.graph.MembersOf(committees[0]) {
		if partner != at.member && shared[partner] == s.Total && e.byMember[partner].Total == s.Total {
			s.Twins = append(s.Twins, e.graph.MemberName(partner))
		}
	}
	for _, c := range committees {
		e.setAside(c)
	}
	return s
}
