package topology

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	ansibleSection = regexp.MustCompile(`^\[([^\s:\]]+)(?::(\w+))?\]\s*(?:#.*)?$`)
	ansibleChild   = regexp.MustCompile(`^([^\s:\]]+)\s*(?:#.*)?$`)
	// ansibleSectionMark is narrower than a section, to leave out ranges, addresses and lists.
	ansibleSectionMark = regexp.MustCompile(`^\[([\d.-]*[\pL_][\pL\w.-]*|\S+:(hosts|children|vars))\]\s*([#;].*)?$`)
	// ansibleSetting matches "key=value", "some key = value" and "key: value".
	ansibleSetting = regexp.MustCompile(`^([^\s#=]*=|[^#=]*\s=|[^\s#:]+:\s+[^\s#])`)
)

// ansibleHosts reads an INI inventory, or the output of "ansible all --list-hosts".
func ansibleHosts(f File) (*Listing, error) {
	if isAnsibleList(f) {
		return readAnsibleList(f.Text)
	}
	if !isAnsibleInventory(f) {
		return nil, nil
	}
	inventory, err := parseAnsible(f.Text, new(collector))
	if err != nil {
		return nil, err
	}
	listing := &Listing{Hosts: inventory.hosts}
	if inventory.elsewhere > 0 {
		listing.Notes = append(listing.Notes, fmt.Sprintf("line %d: Ansible is given an address or a port, here and perhaps below, "+
			"but convene will reach each host by its name; ~/.ssh/config can give both", inventory.elsewhere))
	}
	var names []string
	for _, g := range inventory.groups {
		if g.isSet() {
			names = append(names, g.name)
		}
	}
	if len(names) > 0 {
		listing.Notes = append(listing.Notes, groupsNote(names))
	}
	return listing, nil
}

// isAnsibleInventory is also true of other INI files, so that they are refused and not read as names.
func isAnsibleInventory(f File) bool {
	if head := f.head(); !strings.Contains(head, "[") && !strings.Contains(head, "ansible_") {
		return false
	}
	hasSection, belowBrackets := false, false
	for _, line := range dataLines(f.head()) {
		first, _, _ := strings.Cut(line, " ")
		switch {
		case line[0] == '[' && ansibleSectionMark.MatchString(line) && !json.Valid([]byte(line)):
			hasSection = true
		case line[0] == '[' && strings.Contains(first, ","): // lists such as [a, b], among which [c] is one too
			return false
		case hasSection, belowBrackets && isAnsibleSetting(line), isAnsibleHostLine(line):
			return true
		case line[0] == '{', line == "[", strings.HasSuffix(first, ":"): // JSON or YAML, whose values may be anything
			return false
		}
		belowBrackets = line[0] == '[' && strings.HasSuffix(line, "]")
	}
	return hasSection
}

// isAnsibleHostLine reports whether a host has one of Ansible's variables, or a range in its notation.
func isAnsibleHostLine(line string) bool {
	hasRange := strings.Contains(line, "[") && strings.Contains(line, ":") && !strings.Contains(line, ",") && !isAnsibleHeading(line)
	if !hasRange && !strings.Contains(line, "ansible_") {
		return false
	}
	words, _ := ansibleWords(line)
	if len(words) == 0 || strings.ContainsAny(words[0], ",;=") || strings.HasSuffix(words[0], ":") {
		return false
	}
	isBare := func(word string) bool { return !strings.Contains(word, "=") }
	return slices.ContainsFunc(words[1:], func(word string) bool { return strings.HasPrefix(word, "ansible_") && !isBare(word) }) ||
		hasRange && !slices.ContainsFunc(words[1:], isBare) && ansibleRange.MatchString(words[0])
}

// isAnsibleSetting leaves out "web1 ansible_port = 22", which is a host with a mistake.
func isAnsibleSetting(line string) bool {
	if !strings.ContainsAny(line, "=:") {
		return false
	}
	key := ansibleSetting.FindString(line)
	return key != "" && !strings.Contains(key, " ansible_")
}

// isAnsibleHeading reports whether Ansible takes a line for a section, even a malformed one.
func isAnsibleHeading(line string) bool {
	return line[0] == '[' && (strings.HasSuffix(line, "]") || ansibleSection.MatchString(line))
}

// ansibleInventory is an INI inventory.
type ansibleInventory struct {
	limits    *collector
	hosts     []string        // in the file's order, with repeats
	groups    []*ansibleGroup // in the order of their first mention
	byName    map[string]*ansibleGroup
	elsewhere int // the first line that gives an address or a port
}

func parseAnsible(text string, limits *collector) (*ansibleInventory, error) {
	v := &ansibleInventory{limits: limits, byName: map[string]*ansibleGroup{}}
	group, part := v.group("ungrouped", 0), ""
	var badSection error // waits for one line, since a setting there is the better explanation
	for number, line := range dataLines(text) {
		var err error
		switch {
		case part != "vars" && isAnsibleSetting(line):
			err = fmt.Errorf("%.64q is a setting and no host; in an Ansible inventory it belongs under [GROUP:vars], and from another file "+
				"print just the names, with a plan's 'command:' and a line of awk", line)
		case badSection != nil:
			return nil, badSection
		case isAnsibleHeading(line):
			m := ansibleSection.FindStringSubmatch(line)
			if m == nil || !slices.Contains([]string{"", "hosts", "children", "vars"}, m[2]) {
				part, badSection = "", onLine(number, fmt.Errorf("%.64q is not a section of an Ansible inventory; write [GROUP], [GROUP:children] or [GROUP:vars], without spaces", line))
				continue
			}
			group, part = v.group(m[1], number), m[2]
			group.declared = group.declared || part != "vars"
			err = cmp.Or(checkName(group.name), limits.charge(1, len(group.name)))
		case part == "vars":
			key, _, ok := strings.Cut(line, "=")
			if !ok {
				err = fmt.Errorf("%.64q is not KEY=VALUE, as the lines under [GROUP:vars] are; put a host under [GROUP], and # before a remark", line)
			}
			v.seeVariable(number, strings.TrimSpace(key), false)
		case part == "children":
			err = v.addChild(group, number, line)
		default:
			err = v.addHosts(group, number, line)
		}
		if err != nil {
			return nil, onLine(number, err)
		}
	}
	if badSection != nil {
		return nil, badSection
	}
	for _, g := range v.groups {
		if err := g.check(); err != nil {
			return nil, err
		}
	}
	if len(v.hosts) == 0 {
		return nil, errors.New("this Ansible inventory has no hosts; write them below a [GROUP], one on each line")
	}
	return v, nil
}

func (v *ansibleInventory) addHosts(g *ansibleGroup, number int, line string) error {
	words, closed := ansibleWords(line)
	if !closed {
		return fmt.Errorf("%.64q ends inside quotation marks or after a backslash; close them, and keep a host on one line", line)
	}
	pattern, hasPort := cutAnsiblePort(words[0])
	if hasPort {
		v.seeVariable(number, "ansible_port", false)
	}
	for _, word := range words[1:] {
		key, value, ok := strings.Cut(word, "=")
		if !ok {
			return fmt.Errorf("%.64q follows a host, but is not KEY=VALUE; an Ansible inventory has one host on a line, no spaces around =, and # before a remark", word)
		}
		v.seeVariable(number, key, value == pattern)
	}
	names, err := expandAnsible(pattern, v.limits)
	v.hosts, g.hosts = append(v.hosts, names...), append(g.hosts, names...)
	return err
}

func (v *ansibleInventory) seeVariable(number int, key string, isOwnName bool) {
	if v.elsewhere == 0 && !isOwnName && slices.Contains([]string{"ansible_host", "ansible_port", "ansible_ssh_host", "ansible_ssh_port"}, key) {
		v.elsewhere = number
	}
}
