package plan

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/topology"
)

const maxGroupKinds = 16

// grouping is a kind of group whose sets are not read yet.
type grouping struct {
	GroupKind
	at, sets value
	from     feed
}

func readGroupings(v value) (kinds []grouping) {
	const remedy = "write a kind of group with its sets and a limit, as in 'groups: {rack: {sets: {r1: \"n[1-8]\"}, limit: 2}}'"
	const misplaced = "members that work together go under committees, as in 'committees: {list: [[a, b], [b, c]]}'; groups are for limits, such as one for each rack"
	if v.is(yaml.SequenceNode) {
		v.fail(misplaced, "found a list")
	}
	for _, e := range v.entries(remedy) {
		if slices.Contains(committeesKeys, e.name) && !slices.Contains(feedKeys, e.name) && !e.is(yaml.MappingNode) {
			e.fail(misplaced, "it is no kind of group")
		}
		if !plainHost.MatchString(e.name) || len(e.name) > 64 {
			e.fail("name the kind with one short word, such as rack", "%q is not allowed", clip(e.name))
		}
		get := e.fields(groupKeys, remedy)
		g := grouping{at: e.value, sets: get("sets"), from: readFeed(get), GroupKind: GroupKind{
			Name:        e.name,
			Limit:       get("limit").number(0, 1, maxNumber),
			LimitAcross: get("limit_across").number(0, 1, maxNumber),
		}}
		if g.sets.given() == g.from.given() {
			e.fail("give one of sets, file and command", "it must say once which groups there are")
		}
		kinds = append(kinds, g)
	}
	if len(kinds) > maxGroupKinds {
		v.fail("the groups of one kind go under its sets", "there are more than %d kinds", maxGroupKinds)
	}
	slices.SortFunc(kinds, func(a, b grouping) int { return hypergraph.CompareNames(a.Name, b.Name) })
	return kinds
}

// readGroups needs the final members and hosts.
func (p *Plan) readGroups(kinds []grouping) {
	if kinds == nil {
		return
	}
	hosts := map[string][]string{}
	for host, members := range p.Hosts {
		hosts[host] = append(hosts[host], members...)
		if bare := login.ReplaceAllString(host, ""); bare != host {
			hosts[bare] = append(hosts[bare], members...)
		}
	}
	for _, g := range kinds {
		if !g.at.given() {
			return
		}
		var unknown []string
		for _, set := range p.setsOf(g) {
			group := Group{Name: set.Name}
			for _, name := range set.Members {
				before := len(group.Members)
				if group.Members = p.appendNamed(group.Members, name, hosts[name]); len(group.Members) == before {
					unknown = append(unknown, name)
				}
			}
			slices.Sort(group.Members)
			if group.Members = slices.Compact(group.Members); len(group.Members) > 0 {
				g.Sets = append(g.Sets, group)
			}
		}
		slices.SortFunc(g.Sets, func(a, b Group) int { return hypergraph.CompareNames(a.Name, b.Name) })
		p.checkGroups(g, unknown)
		p.Groups = append(p.Groups, g.GroupKind)
	}
}

func (p *Plan) setsOf(g grouping) (sets []topology.Set) {
	if g.from.given() {
		return g.from.sets(g.at.key, "groups", g.Name)
	}
	for _, e := range g.sets.entries(`write each group with its members or hosts, such as {r1: "n[01-16]"}`) {
		if e.name == "" || printable(e.name) != e.name {
			e.fail("give the group a short, printable name", "%q is not allowed", clip(e.name))
		}
		sets = append(sets, topology.Set{Name: e.name, Members: p.served(e.value)})
	}
	return sets
}

// appendNamed appends the members that a name stands for: those that it serves, if it is a host,
// or else itself.
func (p *Plan) appendNamed(members []hypergraph.MemberID, name string, served []string) []hypergraph.MemberID {
	if holder, ok := p.Holder(name); ok && (served == nil || p.HostOf(name) == name) {
		m, _ := p.Graph.FindMember(holder)
		members = append(members, m)
	}
	for _, member := range served {
		m, _ := p.Graph.FindMember(member)
		members = append(members, m)
	}
	return members
}

func (p *Plan) checkGroups(g grouping, unknown []string) {
	if g.Sets == nil {
		remedy := fmt.Sprintf("name members as the committees do, such as %q, or their hosts", clip(p.Graph.MemberName(0)))
		if unknown != nil {
			remedy += "; it has " + someOf(unknown)
		}
		g.at.fail(remedy, "no group has a member of the plan")
		return
	}
	if unknown != nil && g.sets.given() {
		g.sets.warn("ignoring %s: not among the plan's members and hosts", someOf(unknown))
	}
	if g.Limit == 0 && g.LimitAcross == 0 {
		return
	}
	left := p.Graph.Members()
	for _, group := range g.Sets {
		for _, m := range group.Members {
			left[m] = ""
		}
	}
	if left = slices.DeleteFunc(left, func(name string) bool { return name == "" }); len(left) > 0 {
		g.at.warn("in no group, and so under no limit of this kind: %s", someOf(left))
	}
}
