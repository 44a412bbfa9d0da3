package verdict

import (
	"cmp"
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/plan"
)

// Uplink is a group for which every committee with members both inside and outside went wrong.
type Uplink struct {
	Kind  string `json:"kind"`
	Group string `json:"group"`
	// Twins are groups that just the same committees cross, so that the evidence fits them as well.
	Twins   []string `json:"twins,omitempty"`
	Members []string `json:"members"`
	Bad     int      `json:"bad"` // the committees across it

	Committees []hypergraph.CommitteeID `json:"-"`
	ids        []hypergraph.MemberID
}

// Uplinks names groups, and sets the committees across them aside. It goes before Suspects, which
// would name each of their members.
func (e *Evidence) Uplinks() []Uplink {
	var all []Uplink
	for _, kind := range e.plan.Groups {
		for _, group := range kind.Sets {
			if across := e.cutOff(group, len(kind.Sets)); across != nil {
				all = append(all, Uplink{Kind: kind.Name, Group: group.Name, Bad: len(across), Committees: across, ids: group.Members})
			}
		}
	}
	// The uplink of a pod also fails what crosses those of its racks.
	slices.SortStableFunc(all, func(a, b Uplink) int { return cmp.Compare(b.Bad, a.Bad) })
	found := []Uplink{}
	for _, u := range all {
		if slices.ContainsFunc(u.Committees, func(c hypergraph.CommitteeID) bool { return e.marks[c] == Wrong }) {
			for _, m := range u.ids {
				u.Members = append(u.Members, e.graph.MemberName(m))
			}
			for _, c := range u.Committees {
				e.setAside(c)
			}
			found = append(found, u)
		} else if i := slices.IndexFunc(found, func(f Uplink) bool { return slices.Equal(f.Committees, u.Committees) }); i >= 0 {
			found[i].Twins = append(found[i].Twins, u.Group)
		}
	}
	return found
}

// cutOff returns the committees across a group, in order, if its uplink explains them best.
func (e *Evidence) cutOff(group plan.Group, groups int) (across []hypergraph.CommitteeID) {
	outside := func(m hypergraph.MemberID) bool { _, in := slices.BinarySearch(group.Members, m); return !in }
	crossers, faulty := 0, 0 // members with a committee across, and those of them that always go wrong inside too
	for _, m := range group.Members {
		before, inside := len(across), Tally{}
		for _, c := range e.graph.CommitteesOf(m) {
			switch {
			case e.marks[c] == Unmarked:
			case !slices.ContainsFunc(e.graph.MembersOf(c), outside):
				inside.add(e.marks[c], 1)
			case e.marks[c] == Right:
				return nil
			default:
				across = append(across, c)
			}
		}
		if len(across) > before {
			crossers++
			if inside.Wrong > 0 && inside.Wrong == inside.Total {
				faulty++
			}
		}
	}
	if crossers-faulty < 2 {
		return nil
	}
	slices.Sort(across)
	across = slices.Compact(across)

	// In a small sample those outside have had no other committee, and only the numbers tell.
	witnessed, unopposed := 0, 0
	for _, c := range across {
		unproven := func(m hypergraph.MemberID) bool { return outside(m) && e.rightAt[m] == 0 }
		if !slices.ContainsFunc(e.graph.MembersOf(c), unproven) {
			witnessed++
		}
		if !slices.ContainsFunc(e.graph.MembersOf(c), func(m hypergraph.MemberID) bool { return unproven(m) && e.byMember[m].Wrong > 1 }) {
			unopposed++
		}
	}
	if witnessed < 3 && byChance(Tally{unopposed, unopposed}, e.all, groups) >= maxChance {
		return nil
	}
	return across
}
