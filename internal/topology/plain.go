package topology

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/convene-go/convene/internal/text/hostrange"
)

const plainRemedy = "write lines such as 'store1: 0 1 2' or 'rack1: node[01-16]'"

var (
	punctuation = strings.NewReplacer(`"`, "", "'", "", ";", ",", "|", ",")
	// bracketed matches a YAML list, and not the brackets of a range.
	bracketed = regexp.MustCompile(`^\[(.*[^\d,/ -].*|)\]$`)
	// Headings of the first column, and of the others.
	setHeading    = regexp.MustCompile(`(?i)^(host|hostname|server|group|rack|switch|zone|name)s?$`)
	memberHeading = regexp.MustCompile(`(?i)^(member|osd|broker|disk|node|host|hostname|id)s?(_?ids?)?$`)
)

// readPlain takes all lines to be of one form, so that a title or a message among them is noticed.
func (c *collector) readPlain(text string) error {
	number, first, firstHasColon := 0, 0, false
	for line := range strings.SplitSeq(text, "\n") {
		number++
		if isFiller(line) { // a prompt may end in "#"
			continue
		}
		if line, _, _ = strings.Cut(line, "#"); isFiller(line) || strings.HasPrefix(line, "sep=") {
			continue
		}
		name, members, hasColon, err := splitPlain(line)
		if err != nil {
			return onLine(number, err)
		}
		if !hasColon && isHeading(name) && isHeading(members[0]) {
			if err := checkHeader(name, members, first); err != nil {
				return onLine(number, err)
			}
			continue
		}
		if first > 0 && strings.EqualFold(name, "total") {
			return onLine(number, errors.New("this is a total, and no host or group; remove it, or put # before it"))
		}
		if first == 0 {
			first, firstHasColon = number, hasColon
		}
		if hasColon != firstHasColon {
			return onLine(number, fmt.Errorf("only one of this line and line %d has a colon after its first word; write them alike, and put # before a remark", first))
		}
		if err := c.add(name, members...); err != nil {
			return onLine(number, err)
		}
	}
	return nil
}

// checkHeader is told the first line above that was read as data, or 0.
func checkHeader(name string, others []string, first int) error {
	if first > 0 {
		return fmt.Errorf("this is a header, but line %d above it is no comment; put # before a title", first)
	}
	if !setHeading.MatchString(name) {
		return fmt.Errorf("the header has %q before %q; put the host or group first, and then its members", name, others[0])
	}
	if i := slices.IndexFunc(others, func(word string) bool { return !memberHeading.MatchString(word) }); i >= 0 {
		return fmt.Errorf("the column %.64q would be read as members; keep only the host or group, and its members", others[i])
	}
	return nil
}

func isHeading(word string) bool {
	return setHeading.MatchString(word) || memberHeading.MatchString(word)
}

// splitPlain returns at least one member if the line has no colon.
func splitPlain(line string) (name string, members []string, hasColon bool, err error) {
	line = strings.Trim(punctuation.Replace(line), ", \t")
	if strings.HasPrefix(line, "- topology:") {
		return "", nil, false, errors.New("topology.yaml is not read; " + slurmRemedy)
	}
	name, rest := line, ""
	if i := strings.IndexAny(line, ", \t"); i >= 0 {
		name, rest = line[:i], line[i:]
	}
	if bare := strings.TrimSuffix(name, ":"); hostrange.IsAddress(bare) {
		name, rest = bare, line[len(bare):]
	} else if i := strings.IndexByte(name, ':'); i >= 0 && !hostrange.IsAddress(name) {
		name, rest = line[:i], line[i:]
	}
	if rest = strings.TrimSpace(rest); !strings.HasPrefix(rest, "::") { // which begins an address
		rest, hasColon = strings.CutPrefix(rest, ":")
		rest = strings.TrimSpace(rest)
	}
	if list := bracketed.FindStringSubmatch(rest); list != nil {
		rest = list[1]
	}
	members = hostrange.Split(rest)
	isProse := func(word string) bool {
		return word == "-" || strings.Contains(word, "=") || strings.HasSuffix(word, ":") && !hostrange.IsAddress(word)
	}
	switch {
	case name == "" || isProse(name) || strings.ContainsAny(name, "[]") || slices.ContainsFunc(members, isProse):
		err = fmt.Errorf("%.64q is not one name and its members; %s, and put # before a remark", line, plainRemedy)
	case len(members) == 0 && !hasColon:
		err = fmt.Errorf("%.64q has no members; %s", name, plainRemedy)
	}
	return name, members, hasColon, err
}
