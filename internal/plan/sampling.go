package plan

import (
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/sample"
)

// Choice says which of its committees a plan takes. The zero value is all of them.
type Choice struct {
	PerMember      int    // for a sample
	Across, Within string // kinds of group
}

// narrowing is where a plan says that.
type narrowing struct {
	seed           int
	across, within value
	first          value    // of those keys and per_member, for messages; absent if the plan has none
	members        []string // in the order given, if the committees are still to be drawn
}

func (p *Plan) readNarrowing(get func(string) value) narrowing {
	p.Choice = Choice{get("per_member").number(0, 1, maxNumber), get("across").word(), get("within").word()}
	n := narrowing{seed: get("seed").number(0, 0, 1<<31-1), across: get("across"), within: get("within"), first: get("per_member")}
	for _, key := range []string{"within", "across"} {
		if p.Choice.PerMember == 0 && get(key).given() {
			n.first = get(key)
		}
	}
	switch {
	case p.Choice.PerMember > 0 && !p.source.arranged:
		get("per_member").fail("remove it", "it applies only to combinations or permutations")
	case p.Choice.PerMember == 0 && get("seed").given():
		get("seed").fail("add per_member, or remove it", "there is no sample to pick")
	case n.first.given() && p.Rolls():
		n.first.fail("remove one of them", "with 'each: %s' it would hide neighbours from each other", p.Each)
	case n.across.given() && p.Choice.Across == p.Choice.Within:
		n.within.fail("keep one of them, or name two kinds, as in 'across: rack, within: pod'", "no committee is both across and within the same groups")
	}
	return n
}

// narrow needs the groups.
func (p *Plan) narrow(n narrowing) {
	if !n.first.given() && p.Retest == 0 {
		return
	}
	s := &p.space
	s.Members, s.Seed = p.Graph.NumMembers(), uint64(n.seed)
	s.Across = p.partition(n.across, "may meet anybody")
	s.Within = p.partition(n.within, "in no committee")
	switch {
	case !n.first.given():
		return
	case !p.source.arranged:
		p.keepAdmitted(n.first)
	case n.members != nil:
		p.draw(n)
	}
	if !n.first.given() {
		return
	}
	if p.Graph.NumCommittees() == 0 {
		n.first.fail("check the groups, and the committees' size", "no committee is left")
	}
	var idle []string
	for m := range hypergraph.MemberID(s.Members) {
		if p.source.arranged && len(p.Graph.CommitteesOf(m)) == 0 && (s.Within == nil || s.Within[m] != sample.NoGroup) {
			idle = append(idle, p.Graph.MemberName(m))
		}
	}
	if idle != nil {
		n.first.warn("without partners, and so in no committee: %s", someOf(idle))
	}
}

// partition returns each member's group of the kind that v names, or nil if v is absent.
func (p *Plan) partition(v value, ungrouped string) []int {
	name := v.word()
	var kinds []string
	for _, kind := range p.Groups {
		kinds = append(kinds, kind.Name)
	}
	if v.given() && !slices.Contains(kinds, name) {
		v.fail(suggest(name, kinds, "name a kind under groups, as in 'groups: {rack: {file: topology.conf}}'"), "the plan has no groups of the kind %q", clip(name))
	}
	if !v.given() {
		return nil
	}
	sets, groups := p.Groups[slices.Index(kinds, name)].Sets, slices.Repeat([]int{sample.NoGroup}, p.Graph.NumMembers())
	for i, group := range sets {
		for _, m := range group.Members {
			if groups[m] != sample.NoGroup {
				v.fail("give each member one "+name, "%q is in both %q and %q", clip(p.Graph.MemberName(m)), clip(sets[groups[m]].Name), clip(group.Name))
			}
			groups[m] = i
		}
	}
	var left []string
	for m, group := range groups {
		if group == sample.NoGroup {
			left = append(left, p.Graph.MemberName(hypergraph.MemberID(m)))
		}
	}
	if left != nil {
		v.warn("in no %s, and so %s: %s", name, ungrouped, someOf(left))
	}
	return groups
}

func (p *Plan) draw(n narrowing) {
	s, b := &p.space, p.withMembers()
	count := s.Count()
	if p.Choice.PerMember > 0 {
		count = min(count, float64(s.Members)*float64(p.Choice.PerMember)/float64(s.Size))
	}
	if count > hypergraph.MaxCommittees || count*float64(s.Size) > hypergraph.MaxSeats {
		n.first.fail("take a smaller sample with per_member", "it is too large: there may be %d committees, with %d seats in all", hypergraph.MaxCommittees, hypergraph.MaxSeats)
		return
	}
	// A sample does not depend on the order of the members. All else is as in the full set.
	committees, rank := s.All(), make([]int, s.Members)
	if p.Choice.PerMember > 0 {
		committees = slices.Values(s.Draw(p.Choice.PerMember))
	}
	for i, m := range p.Find(n.members) {
		rank[m] = i
	}
	for members := range committees {
		if p.Choice.PerMember == 0 && !s.Ordered {
			members = slices.SortedFunc(slices.Values(members), func(a, b hypergraph.MemberID) int { return rank[a] - rank[b] })
		}
		n.first.check(b.Add(hypergraph.Committee{Members: p.names(members)}), "take a smaller sample")
	}
	p.Graph = b.Graph()
}

func (p *Plan) keepAdmitted(v value) {
	b, all := p.withMembers(), p.Graph
	var priorities []int32
	for c := range hypergraph.CommitteeID(all.NumCommittees()) {
		if !p.space.Admits(all.MembersOf(c)) {
			continue
		}
		v.check(b.Add(all.Committee(c)), "")
		if p.priorities != nil {
			priorities = append(priorities, p.priorities[c])
		}
	}
	p.Graph, p.priorities, p.source.graph = b.Graph(), priorities, all
}

// withMembers returns a builder that has the plan's members.
func (p *Plan) withMembers() *hypergraph.Builder {
	var b hypergraph.Builder
	for _, name := range p.Graph.Members() {
		_ = b.AddMember(name) // a graph has had that name
	}
	return &b
}

// Positions returns the size of the committees of a plan that generates them, and else 0.
func (p *Plan) Positions() int { return p.space.Size }

// Ordered reports whether the plan generates permutations.
func (p *Plan) Ordered() bool { return p.space.Ordered }

// Partners returns a pool of these members, from which committees like the plan's own can be
// completed. The plan must generate its committees.
func (p *Plan) Partners(members []hypergraph.MemberID, draw uint64) *sample.Pool {
	return p.space.Pool(members, draw)
}
