package plan

import (
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/sample"
)

// narrowing is what a plan says of taking only some of its committees.
type narrowing struct {
	perMember      int
	seed           int
	across, within value
	first          value // of those keys, for messages; absent if the plan has none
}

func (p *Plan) readNarrowing(get func(string) value) narrowing {
	n := narrowing{
		perMember: get("per_member").number(0, 1, maxNumber), seed: get("seed").number(0, 0, 1<<31-1),
		across: get("across"), within: get("within"), first: get("per_member"),
	}
	for _, key := range []string{"within", "across"} {
		if n.perMember == 0 && get(key).given() {
			n.first = get(key)
		}
	}
	switch {
	case n.perMember > 0 && !p.source.arranged:
		get("per_member").fail("remove it", "it applies only to combinations or permutations")
	case n.perMember == 0 && get("seed").given():
		get("seed").fail("add per_member, or remove it", "there is no sample to pick")
	case n.first.given() && p.Rolls():
		n.first.fail("remove one of them", "with 'each: %s' it would hide neighbours from each other", p.Each)
	case n.across.given() && n.across.word() == n.within.word():
		n.within.fail("keep one of them, or name two kinds, as in 'across: rack, within: pod'", "no committee is both across and within the same groups")
	}
	return n
}

// narrow needs the groups. The members of a graph that is still to be drawn are in no committee yet.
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
	case p.Graph.NumCommittees() == 0:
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
	if n.perMember > 0 {
		count = min(count, float64(s.Members)*float64(n.perMember)/float64(s.Size))
	}
	if count > hypergraph.MaxCommittees || count*float64(s.Size) > hypergraph.MaxSeats {
		n.first.fail("take a smaller sample with per_member", "it is too large: there may be %d committees, with %d seats in all", hypergraph.MaxCommittees, hypergraph.MaxSeats)
		return
	}
	committees := s.All()
	if n.perMember > 0 {
		committees = slices.Values(s.Draw(n.perMember))
	}
	for members := range committees {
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

// Partners returns a pool of these members, from which committees like the plan's own can be
// completed. The plan must generate its committees.
func (p *Plan) Partners(members []hypergraph.MemberID, draw uint64) *sample.Pool {
	return p.space.Pool(members, draw)
}
