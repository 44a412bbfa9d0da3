package plan

import (
	"errors"
	"math"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/hypergraph/format"
	"github.com/convene-go/convene/internal/text/lookalike"
)

const committeesRemedy = "under committees, write one of 'combinations: 2', 'permutations: 2', 'list: [[a, b], [b, c]]' or 'file: NAME'"

// noPriority marks a committee without a priority of its own. readPriorities replaces it.
const noPriority = math.MinInt32

func (p *Plan) readGraph(members, committees value) {
	get := committees.fields(committeesKeys, committeesRemedy)
	var kind string
	for _, key := range []string{"combinations", "permutations", "list", "file"} {
		if get(key).given() && kind != "" {
			get(key).fail("keep one of them", "the plan also has %s", kind)
		} else if get(key).given() {
			kind = key
		}
	}
	if kind == "" {
		committees.fail(committeesRemedy, "there are none")
	}
	for _, key := range []string{"format", "header", "assignment"} {
		if get(key).given() && kind != "file" {
			get(key).fail("remove it", "it applies only to a file")
		}
	}
	p.source.externalGraph = p.Graph != nil || kind == "file" || members.is(yaml.MappingNode)
	p.source.arranged = kind == "combinations" || kind == "permutations"
	if p.Graph != nil { // a stored graph lacks only the priorities of a list's entries
		p.readList(get("list"))
		return
	}
	names, source := readMembers(members), get(kind)
	switch kind {
	case "combinations":
		p.Graph = arrange(source, members, names, hypergraph.Combinations)
	case "permutations":
		p.Graph = arrange(source, members, names, hypergraph.Permutations)
	case "list":
		p.Graph = p.readList(source)
	case "file":
		p.Graph = readCommitteeFile(get)
	}
	if members.given() && (kind == "list" || kind == "file") {
		p.matchMembers(members, names)
	}
	if source.given() && kind != "file" && !members.is(yaml.MappingNode) { // package format has already checked names from a file
		if warning := lookalike.Warning(p.Graph); warning != "" {
			committees.warn("%s", warning)
		}
	}
}

func arrange(v, from value, members []string, every func([]string, int) (*hypergraph.Graph, error)) *hypergraph.Graph {
	if members == nil {
		v.fail("add a line such as 'members: node[01-16]', or run it with --members", "the plan has no members to choose from")
	}
	switch alone := len(members) == 1 && v.is(yaml.ScalarNode) && v.node.Value != "1"; {
	case alone && from.isFlag():
		from.fail("name more, separated by commas", "the only member is %q", clip(members[0]))
	case alone:
		v.fail("name more members or, if that is a file of them, write 'members: {file: NAME}'", "the plan's only member is %q", clip(members[0]))
	}
	size := v.number(0, 1, len(members))
	for _, name := range members {
		v.admit(name)
	}
	if !v.given() {
		return nil
	}
	g, err := every(members, size)
	if errors.Is(err, hypergraph.ErrTooLarge) {
		v.check(err, "use fewer members or smaller committees")
	}
	v.check(err, "")
	return g
}

// readList also sets p.priorities to those of the entries.
func (p *Plan) readList(v value) *hypergraph.Graph {
	if !v.expect(yaml.SequenceNode, "write a list of committees, such as [[a, b], [b, c]]") {
		return nil
	}
	if len(v.node.Content) == 0 {
		v.fail("add a committee, such as [a, b]", "there are no committees")
	}
	var b hypergraph.Builder
	named := map[string]int{}
	for i, item := range v.items() {
		committee, priority := readEntry(item)
		if len(committee.Members) == 0 {
			item.fail("name its members, or remove it", "committee %d is empty", i+1)
		}
		if first, twice := named[committee.Name]; twice && committee.Name != "" {
			item.fail("rename one of them", "the committee on line %d is also named %q", first, clip(committee.Name))
		}
		sorted := slices.Sorted(slices.Values(committee.Members))
		for j := 1; j < len(sorted); j++ {
			if sorted[j] == sorted[j-1] {
				item.fail("name each member once", "committee %d has %q twice", i+1, clip(sorted[j]))
			}
		}
		if v.err != nil {
			return nil
		}
		item.check(b.Add(committee), "")
		named[committee.Name], p.priorities = item.at, append(p.priorities, priority)
	}
	return b.Graph()
}

func readEntry(v value) (c hypergraph.Committee, priority int32) {
	if !v.is(yaml.MappingNode) {
		if v.given() && !isNull(v.node) {
			c.Members = v.names()
		}
		return c, noPriority
	}
	get := v.fields(entryKeys, "")
	c = hypergraph.Committee{Name: get("name").word(), Members: get("members").names(), Attrs: map[string]string{}}
	owners := map[string]string{}
	for _, e := range get("attributes").entries("write names and values, such as {rack: r12}") {
		name := variable(e.name)
		if other, taken := owners[name]; taken {
			e.fail("rename one of them", "%q also becomes %s", clip(other), clip(name))
		}
		owners[name], c.Attrs[e.name] = e.name, e.scalar("write one text or number")
	}
	return c, int32(get("priority").number(noPriority, -maxNumber, maxNumber))
}

func readCommitteeFile(get func(string) value) *hypergraph.Graph {
	file := get("file")
	result := file.readFile(format.Options{
		Format: choice(get("format"), "", format.List, format.CSV, format.HMETIS, format.HIF,
			format.Describering, format.Ceph, format.Kafka),
		Header:     readHeader(get("header")),
		Assignment: choice(get("assignment"), "", format.Current, format.Proposed),
	})
	if result == nil {
		return nil
	}
	if result.Format == format.Hosts {
		file.fail("name it as members: {file: NAME}, with committees: {combinations: 2}", "it lists hosts, not committees")
	} else if result.Graph.NumCommittees() == 0 {
		file.fail("see what 'convene inspect' finds in it", "it has no committees")
	}
	for _, name := range result.Graph.Members() {
		file.admit(name)
	}
	return result.Graph
}

// readHeader also takes true and false, which a YAML formatter may make of yes and no.
func readHeader(v value) format.Header {
	switch header := choice(v, "", format.WithHeader, format.WithoutHeader, "true", "false"); header {
	case "true":
		return format.WithHeader
	case "false":
		return format.WithoutHeader
	default:
		return header
	}
}

// matchMembers refuses a committee with a member that the members key does not
// list, and adds to the graph the listed members that are in no committee.
func (p *Plan) matchMembers(v value, members []string) {
	listed := make([]bool, p.Graph.NumMembers())
	var idle []string
	for _, name := range members {
		if m, ok := p.Graph.FindMember(name); ok {
			listed[m] = true
		} else {
			idle = append(idle, name)
		}
	}
	if i := slices.Index(listed, false); i >= 0 {
		name := p.Graph.MemberName(hypergraph.MemberID(i))
		v.fail(suggest(name, members, "add it, or remove members, which is optional here"), "the committees name %q, which is not here", clip(name))
		return
	}
	if idle == nil {
		return
	}
	v.warn("in no committee: %s", sample(idle))
	var b hypergraph.Builder
	for _, name := range members {
		v.admit(name)
		v.check(b.AddMember(name), "")
	}
	for c := range hypergraph.CommitteeID(p.Graph.NumCommittees()) {
		v.check(b.Add(p.Graph.Committee(c)), "")
	}
	p.Graph = b.Graph()
}

// readPriorities gives each committee the priority set for its name, or else the
// one in its list entry, or else the highest of its members'.
func (p *Plan) readPriorities(v value) {
	entries := v.entries("write names of committees or members with numbers, such as {node07: 10}")
	if entries == nil && p.priorities == nil {
		return
	}
	if p.priorities == nil {
		p.priorities = slices.Repeat([]int32{noPriority}, p.Graph.NumCommittees())
	}
	ofMember := slices.Repeat([]int32{noPriority}, p.Graph.NumMembers())
	for _, e := range entries {
		priority := int32(e.number(0, -maxNumber, maxNumber))
		if c, ok := p.Graph.FindCommittee(e.name); ok {
			p.priorities[c] = priority
		}
		if m, ok := p.Graph.FindMember(e.name); ok {
			ofMember[m] = priority
		} else if _, ok := p.Graph.FindCommittee(e.name); !ok && v.err == nil {
			example := "write a member's name, or a committee's such as " + printable(p.Graph.CommitteeName(0))
			e.fail(suggest(e.name, p.Graph.Members(), example), "no committee or member has that name")
		}
	}
	for c, priority := range p.priorities {
		if priority == noPriority {
			for _, m := range p.Graph.MembersOf(hypergraph.CommitteeID(c)) {
				priority = max(priority, ofMember[m])
			}
		}
		if priority == noPriority {
			priority = 0
		}
		p.priorities[c] = priority
	}
}
