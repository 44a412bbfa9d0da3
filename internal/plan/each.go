package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/convene-go/convene/hypergraph"
)

// Limits on the map of a plan that rolls, since a committee's pairs grow with the square of its size.
const (
	maxPairs      = 2_000_000   // distinct ones
	maxPairVisits = 500_000_000 // the squares of the committees' sizes, added up
)

func readEach(get func(string) value) Each {
	each := choice(get("each"), EachCommittee, EachCommittee, EachMember, EachHost)
	for _, key := range []string{"roles", "matrix", "run_on"} {
		if each != EachCommittee && get(key).given() {
			get(key).fail("remove one of the two", "it does not go with 'each: %s', which runs one command once for each %[1]s", each)
		}
	}
	return each
}

// Holds returns the members of the map for which a member of Graph stands, in the order of their
// names: those of the host with [EachHost], and else itself. The caller must not change the slice.
func (p *Plan) Holds(member string) []string {
	if held, ok := p.holds[member]; ok {
		return held
	}
	return []string{member}
}

// Holder returns the member of Graph that stands for a member of the map: its host with
// [EachHost], and else itself. A member of Graph stands for itself too.
func (p *Plan) Holder(name string) (member string, ok bool) {
	if host, ok := p.holder[name]; ok {
		return host, true
	}
	if _, ok := p.Graph.FindMember(name); ok {
		return name, true
	}
	return "", false
}

// roll replaces the map in Graph with a committee for each member or host.
func (p *Plan) roll(v value) {
	chart := p.Graph
	if slices.ContainsFunc(p.priorities, func(priority int32) bool { return priority != noPriority }) {
		v.warn("the priorities of the list's entries do not count; give them to each %s under priority", p.Each)
	}
	p.source.graph, p.source.arranged, p.priorities = chart, false, nil
	p.space.Size, p.space.Ordered = 0, false
	names := slices.AppendSeq(chart.Members(), maps.Keys(p.hostOf))
	if p.Each == EachHost {
		names = p.gatherByHost(v, names)
	}
	names = p.retainMembers(names, v.origin.retain)
	var b hypergraph.Builder
	for _, name := range sortedNames(names) {
		v.admit(name)
		v.check(b.Add(hypergraph.Committee{Members: []string{name}}), "")
	}
	if !v.given() {
		return
	}
	p.Graph = b.Graph()
	p.findNeighbours(v, chart)
	if v.given() {
		p.retainEdges(v.origin.retain)
	}
}

func sortedNames(names []string) []string {
	return slices.Compact(slices.SortedFunc(slices.Values(names), hypergraph.CompareNames))
}

// gatherByHost makes the members' hosts the plan's members, and returns them.
func (p *Plan) gatherByHost(v value, members []string) (hosts []string) {
	p.holds, p.holder = map[string][]string{}, map[string]string{}
	for _, member := range sortedNames(members) {
		host := p.HostOf(member)
		v.admit(member)
		p.holder[member], p.holds[host] = host, append(p.holds[host], member)
	}
	hosts = slices.SortedFunc(maps.Keys(p.holds), hypergraph.CompareNames)
	placed := p.Hosts != nil
	if !placed && plainNumber.MatchString(hosts[0]) {
		v.warn("the plan has neither hosts nor hosts_from, so each member, such as %q, counts as a host of its own", clip(hosts[0]))
	}
	p.Hosts, p.hostOf = nil, nil
	for _, host := range hosts {
		if placed {
			p.place(host, host)
		}
		if size := len(strings.Join(p.holds[host], ",")); size >= maxNames {
			v.fail("use shorter names", "the names of the members of %q take %d bytes, and CONVENE_MEMBERS can hold %d", clip(host), size, maxNames)
		}
	}
	return hosts
}

// findNeighbours joins the members of Graph that share a committee of the map.
func (p *Plan) findNeighbours(v value, chart *hypergraph.Graph) {
	const remedy = "if all of them exclude each other, write 'committees: {combinations: 1}' and 'limits: {total: 1}'"
	var visits int64
	for c := range hypergraph.CommitteeID(chart.NumCommittees()) {
		size := int64(len(chart.MembersOf(c)))
		visits += size * size
	}
	if visits > maxPairVisits {
		v.fail(remedy, "the committees are too large: the squares of their sizes add up to more than %d", maxPairVisits)
		return
	}
	holderOf := make([]hypergraph.MemberID, chart.NumMembers())
	held := make([][]hypergraph.MemberID, p.Graph.NumMembers())
	for i, name := range chart.Members() {
		holder, _ := p.Holder(name)
		m, _ := p.Graph.FindMember(holder)
		holderOf[i], held[m] = m, append(held[m], hypergraph.MemberID(i))
	}
	p.neighbours = make([][]hypergraph.MemberID, len(held))
	seenBy := slices.Repeat([]hypergraph.MemberID{-1}, len(held))
	var idle []string
	ends := 0
	for m := range hypergraph.MemberID(len(held)) {
		seenBy[m] = m
		seats := 0
		for _, own := range held[m] {
			seats += len(chart.CommitteesOf(own))
			for _, c := range chart.CommitteesOf(own) {
				for _, other := range chart.MembersOf(c) {
					if n := holderOf[other]; seenBy[n] != m {
						seenBy[n], p.neighbours[m] = m, append(p.neighbours[m], n)
					}
				}
			}
		}
		if seats == 0 {
			idle = append(idle, p.Graph.MemberName(m))
		}
		slices.Sort(p.neighbours[m])
		if ends += len(p.neighbours[m]); ends > 2*maxPairs {
			v.fail(remedy, "more than %d pairs of %ss share a committee", maxPairs, p.Each)
			return
		}
	}
	if idle != nil {
		v.warn("in no committee, and so free to run beside any other %s: %s", p.Each, someOf(idle))
	}
	if p.Each == EachHost {
		p.warnOfSharedHosts(v, chart, holderOf)
	}
}

func (p *Plan) warnOfSharedHosts(v value, chart *hypergraph.Graph, holderOf []hypergraph.MemberID) {
	lastIn := slices.Repeat([]hypergraph.CommitteeID{-1}, p.Graph.NumMembers())
	var crowded []string
	var example string
	for c := range hypergraph.CommitteeID(chart.NumCommittees()) {
		for _, m := range chart.MembersOf(c) {
			host := holderOf[m]
			if lastIn[host] == c {
				if crowded = append(crowded, chart.CommitteeName(c)); example == "" {
					example = p.Graph.MemberName(host)
				}
				break
			}
			lastIn[host] = c
		}
	}
	if crowded != nil {
		v.warn("one host, such as %q, has several members of %s; its job takes them all at once", clip(example), someOf(crowded))
	}
}
