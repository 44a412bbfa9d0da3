// Package topology reads what the tools of a cluster say of its hosts. [Hosts] lists them, from
// Slurm, LSF, Ansible, Ceph or /etc/hosts. [Read] says which members are on which host, or in which group.
package topology

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/text/hostrange"
	"github.com/convene-go/convene/internal/text/terminal"
)

// Host is the kind of set whose names are hosts.
const Host = "host"

// Set is a host or a group, with the names of what is in it.
type Set struct {
	Name    string   `cbor:"1,keyasint"`
	Members []string `cbor:"2,keyasint"`
}

// Read returns the sets of a kind, such as [Host] or "rack", which picks the buckets of a Ceph tree.
// There is at least one and none is empty. They and their members are sorted, each once, so the
// order of the text does not show. An error has the line, the cause and a remedy.
func Read(text, kind string) ([]Set, error) {
	text = terminal.Tidy(text)
	c := &collector{members: map[string][]string{}}
	var err error
	switch start := jsonStart.FindStringIndex(text); {
	case isAnsibleInventory(File{Text: text}):
		err = c.readAnsible(text, kind)
	case start != nil:
		err = c.readTreeJSON(text, start[0], kind)
	case treeMark.MatchString(text):
		err = c.readTreeText(text, kind)
	case switchMark.MatchString(text), includeMark.MatchString(text):
		err = c.readSlurm(text, kind)
	default:
		err = c.readPlain(text)
	}
	if err != nil {
		return nil, err
	}
	if len(c.members) == 0 {
		return nil, errors.New("it names no members; " + plainRemedy)
	}
	var sets []Set
	for _, name := range slices.SortedFunc(maps.Keys(c.members), hypergraph.CompareNames) {
		slices.SortFunc(c.members[name], hypergraph.CompareNames)
		sets = append(sets, Set{strings.Clone(name), slices.Compact(c.members[name])})
	}
	return sets, nil
}

// collector gathers the sets, within the limits of one host range.
type collector struct {
	members      map[string][]string
	names, bytes int
}

func (c *collector) charge(names, bytes int) error {
	if c.names, c.bytes = c.names+names, c.bytes+bytes; c.names > hostrange.MaxNames || c.bytes > hostrange.MaxBytes {
		return fmt.Errorf("%w: it stands for more than %d names or %d MiB; keep the part that the plan needs",
			hypergraph.ErrTooLarge, hostrange.MaxNames, hostrange.MaxBytes>>20)
	}
	return nil
}

// add puts names and ranges into a set.
func (c *collector) add(set string, patterns ...string) error {
	if err := checkName(set); err != nil {
		return err
	}
	for _, text := range patterns {
		pattern, err := hostrange.Parse(text)
		if err != nil {
			return err
		}
		if err := c.charge(pattern.Len(), pattern.Size()); err != nil {
			return err
		}
		for _, name := range pattern.Append(nil) {
			if err := checkName(name); err != nil {
				return err
			}
			c.members[set] = append(c.members[set], strings.Clone(name)) // a slice would keep the whole text alive
		}
	}
	return nil
}

func checkName(name string) error {
	if name == "" || len(name) > hypergraph.MaxNameLength || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("%.64q is not a name; write 1 to %d bytes of printable text", name, hypergraph.MaxNameLength)
	}
	return nil
}

// isFiller reports whether a line without its comment says nothing.
func isFiller(line string) bool {
	line = strings.TrimSpace(line)
	return strings.Trim(line, "-=+|,; \t") == "" || strings.HasPrefix(line, "```") || terminal.IsShell(line)
}

// LineError is a fault in one line of the text.
type LineError struct {
	Line int // from 1
	Err  error
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }

func (e *LineError) Unwrap() error { return e.Err }

func onLine(line int, err error) error { return &LineError{line, err} }
