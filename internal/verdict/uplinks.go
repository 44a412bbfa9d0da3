package verdict

import (
	"cmp"
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/plan"
)

// Uplink is a group for which the committees with members both inside and outside go wrong.
type Uplink struct {
	Kind  string `json:"kind"`
	Group string `json:"group"`
	// Twins are groups that just the same committees cross, so that the evidence fits them as well.
	Twins   []string `json:"twins,omitempty"`
	Members []string `json:"members"`
	// Bad of the Total committees across it went wrong.
	Bad   int `json:"bad"`
	Total int `json:"total"`

	Committees []hypergraph.CommitteeID `json:"-"` // the bad ones
	ids        []hypergraph.MemberID
}

// Uplinks names groups, and sets the committees across them aside. It goes before Suspects, which
// would name each of their members.
func (e *Evidence) Uplinks() []Uplink {
	var all []*edge
	for _, kind := range e.plan.Groups {
		for i := 0; i < len(kind.Sets) && e.all.Wrong > 0; i++ {
			if edge := e.edgeOf(&kind, kind.Sets[i]); edge.isToBlame() {
				all = append(all, edge)
			}
		}
	}
	// The uplink of a pod also fails what crosses those of its racks, and any fails what others send there.
	slices.SortStableFunc(all, func(a, b *edge) int { return cmp.Compare(len(b.wrong), len(a.wrong)) })
	found := []Uplink{}
	for _, first := range all {
		if i := slices.IndexFunc(found, func(u Uplink) bool { return slices.Equal(u.Committees, first.wrong) }); i >= 0 {
			found[i].Twins = append(found[i].Twins, first.group.Name)
			continue
		}
		edge := e.edgeOf(first.kind, first.group)
		if !edge.isToBlame() {
			continue
		}
		u := Uplink{Kind: edge.kind.Name, Group: edge.group.Name, Bad: len(edge.wrong), Total: len(edge.across), Committees: edge.wrong, ids: edge.group.Members}
		for _, m := range u.ids {
			u.Members = append(u.Members, e.graph.MemberName(m))
		}
		for _, c := range edge.across {
			e.setAside(c)
		}
		found = append(found, u)
	}
	return found
}

// edge is the evidence on one group.
type edge struct {
	*Evidence
	kind          *plan.GroupKind
	group         plan.Group
	across, wrong []hypergraph.CommitteeID // in order
	crossers      []Tally                  // of the members that have a committee across
}

func (e *Evidence) edgeOf(kind *plan.GroupKind, group plan.Group) *edge {
	g := &edge{Evidence: e, kind: kind, group: group}
	for _, m := range group.Members {
		var t Tally
		for _, c := range e.graph.CommitteesOf(m) {
			if e.marks[c] != Unmarked && g.crosses(c) {
				t.add(e.marks[c], 1)
				g.across = append(g.across, c)
			}
		}
		if t.Total > 0 {
			g.crossers = append(g.crossers, t)
		}
	}
	slices.Sort(g.across)
	g.across = slices.Compact(g.across)
	g.wrong = slices.DeleteFunc(slices.Clone(g.across), func(c hypergraph.CommitteeID) bool { return e.marks[c] != Wrong })
	return g
}

func (g *edge) outside(m hypergraph.MemberID) bool {
	_, in := slices.BinarySearch(g.group.Members, m)
	return !in
}

func (g *edge) crosses(c hypergraph.CommitteeID) bool {
	return slices.ContainsFunc(g.graph.MembersOf(c), g.outside)
}

// several is the fewest members on which a fault that is not total may be put down to their group.
const several = 4

// isToBlame reports whether the uplink explains what went wrong across it better than the members
// on either side do.
func (g *edge) isToBlame() bool {
	var never, sometimes int // members that get across
	var mixed Tally          // of those who ever do
	for _, t := range g.crossers {
		if t.Wrong == t.Total {
			never++
			continue
		}
		sometimes, mixed = sometimes+min(t.Wrong, 1), Tally{mixed.Wrong + t.Wrong, mixed.Total + t.Total}
	}
	if never < 2 && sometimes < several {
		return false
	}

	// In a small sample those outside have had no other committee, and only the numbers tell.
	witnessed, unopposed, witnesses := 0, 0, map[hypergraph.MemberID]bool{}
	for _, c := range g.wrong {
		others := slices.DeleteFunc(slices.Clone(g.graph.MembersOf(c)), func(m hypergraph.MemberID) bool { return !g.outside(m) })
		if !slices.ContainsFunc(others, func(m hypergraph.MemberID) bool { return g.rightAt[m] == 0 }) {
			witnessed, witnesses[others[0]] = witnessed+1, true
		}
		if !slices.ContainsFunc(others, func(m hypergraph.MemberID) bool { return g.rightAt[m] == 0 && g.byMember[m].Wrong > 1 }) {
			unopposed++
		}
	}
	rare := byChance(Tally{unopposed, unopposed + len(g.across) - len(g.wrong)}, g.all, len(g.kind.Sets)) < maxChance
	unexplained := never - g.faultyInside()
	switch {
	case never == len(g.crossers):
		return unexplained >= 2 && (witnessed >= 3 || rare)
	case 4*never >= 3*len(g.crossers):
		return unexplained >= several && rare
	}
	// Bad hosts fail always and the rest never, where a lossy uplink makes many do both.
	return sometimes >= several && len(witnesses) >= several && 5*mixed.Wrong >= mixed.Total && 2*witnessed > len(g.wrong) && rare
}

// faultyInside returns how many bad members it takes to explain what went wrong inside the group.
func (g *edge) faultyInside() (faulty int) {
	inside := map[hypergraph.MemberID][]hypergraph.CommitteeID{}
	for _, m := range g.group.Members {
		inside[m] = slices.DeleteFunc(slices.Clone(g.graph.CommitteesOf(m)), func(c hypergraph.CommitteeID) bool { return g.marks[c] != Wrong || g.crosses(c) })
	}
	explained := map[hypergraph.CommitteeID]bool{}
	for _, m := range slices.SortedStableFunc(slices.Values(g.group.Members), func(a, b hypergraph.MemberID) int { return len(inside[b]) - len(inside[a]) }) {
		before := len(explained)
		for _, c := range inside[m] {
			explained[c] = true
		}
		faulty += min(len(explained)-before, 1)
	}
	return faulty
}
