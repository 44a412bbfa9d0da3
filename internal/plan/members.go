package plan

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/convene-go/convene/hypergraph/format"
	"github.com/convene-go/convene/internal/text/hostrange"
)

// Limits on what all the host ranges of a plan expand to.
const (
	maxRangeNames = 250_000
	maxRangeBytes = 16 << 20
)

// readMembersFeed returns an absent feed if the members are typed.
func readMembersFeed(v value) feed {
	if !v.is(yaml.MappingNode) {
		v.node = nil
	}
	get := v.fields(membersKeys, "write members: {file: hosts.txt}")
	f := readFeed(get)
	f.header = readHeader(get("header"))
	return f
}

// readMembers returns the names in the order given, each once.
func readMembers(v value, from feed) (members []string) {
	var names []string
	if v.is(yaml.MappingNode) {
		names = from.listed()
	} else {
		names = v.names()
	}
	seen := make(map[string]bool, len(names))
	var repeated []string
	for _, name := range names {
		if seen[name] {
			repeated = append(repeated, name)
		} else {
			seen[name], members = true, append(members, name)
		}
	}
	if repeated != nil {
		v.warn("named more than once, and counted once: %s", someOf(repeated))
	}
	if v.given() && members == nil {
		remedy := "write a range such as node[01-16], a list, or {file: hosts.txt}"
		if v.isFlag() {
			remedy = "give names and ranges, such as login,node[01-16]"
		}
		v.fail(remedy, "there are none")
	}
	return members
}

// listed returns the members that the feed gives, or that its command printed when the plan last ran.
func (f feed) listed() []string {
	if f.command != nil && f.origin.Listed != nil {
		return f.origin.Listed
	}
	result := f.graph("members", maxMembersOutput, format.Options{Format: format.Hosts, Header: f.header})
	if result == nil {
		return nil
	}
	for _, remark := range append(result.Notes, result.Warnings...) {
		f.warn("%s: %s", f.label(), flagsToKeys(remark))
	}
	if f.command != nil {
		f.origin.Listed = result.Hosts
	}
	return result.Hosts
}

// names reads a list of names and ranges, or one text in which commas or spaces
// separate them.
func (v value) names() (names []string) {
	const remedy = "write names and ranges, as in [login, node[01-16]]"
	isList, items := v.is(yaml.SequenceNode), v.items()
	for _, item := range items {
		text := item.scalar(remedy)
		if isList && strings.TrimSpace(text) == "" {
			item.fail("fill it in or remove it", "a member's name is empty")
		}
		if isList && len(items) == 1 && v.node.Style == yaml.FlowStyle && item.node.Style == 0 && strings.Contains(text, " ") {
			item.warn("%q is one member; separate several with commas, or put one in quotes", clip(text))
		}
		for _, name := range item.expand(text, !isList) {
			item.admit(name)
			names = append(names, name)
		}
	}
	return names
}

// admit refuses a name with a comma, which would read as two in CONVENE_MEMBERS.
func (v value) admit(member string) {
	if strings.Contains(member, ",") {
		v.fail("rename it, since commas separate the names in CONVENE_MEMBERS", "member %q has a comma in its name", clip(member))
	}
}

// expand returns the names that text stands for: one pattern, or several if split
// is set. It checks the limits first, so that a huge range allocates nothing.
func (v value) expand(text string, split bool) (names []string) {
	texts := []string{text}
	if split {
		texts = hostrange.Split(text)
	}
	for _, text := range texts {
		pattern, err := hostrange.Parse(text)
		v.check(err, "")
		if pattern.IsRange() || split {
			v.expanded.values += pattern.Len()
			v.expanded.bytes += pattern.Size()
		}
		if v.expanded.values > maxRangeNames || v.expanded.bytes > maxRangeBytes {
			v.fail("narrow the ranges, or "+moveToFile, "with %q, the plan's ranges stand for more than %d names or %d MiB",
				clip(text), maxRangeNames, maxRangeBytes>>20)
		}
		if v.err != nil {
			return nil
		}
		names = pattern.Append(names)
	}
	return names
}

// formatFlag finds the flags that package format's messages name, which in a plan are keys.
var formatFlag = regexp.MustCompile(`--(format|header|assignment)( (yes|no|current|proposed|list|csv|hosts|hgr|hif|describering|ceph|kafka|elasticsearch)\b)?`)

func flagsToKeys(message string) string {
	return formatFlag.ReplaceAllStringFunc(message, func(flag string) string {
		return strings.Replace(flag[len("--"):], " ", ": ", 1)
	})
}
