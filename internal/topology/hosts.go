package topology

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/text/phrase"
)

// File is a text that may be a tool's list of hosts.
type File struct {
	Text string // as [terminal.Tidy] leaves it
	Path string // empty for a stream or a command's output
	// OfHosts says that the user asked for hosts. Without it the text may as well be a list of
	// committees, and a signature counts only if no such list would have it.
	OfHosts bool
	// Header and NoHeader are what the user said of the first row, where no tool's grammar decides.
	Header, NoHeader bool
}

// head is the whole lines in which a signature must be.
func (f File) head() string {
	const most = 256 << 10
	if len(f.Text) <= most {
		return f.Text
	}
	if end := strings.LastIndexByte(f.Text[:most], '\n'); end > 0 {
		return f.Text[:end]
	}
	return f.Text[:most]
}

// Listing is what a tool says of hosts.
type Listing struct {
	Hosts           []string // at least one, in the tool's order; [Hosts] leaves each once
	Notes, Warnings []string // one that is about a line begins with "line N: "
}

// tools each return nothing for a file without their signature.
var tools = []func(File) (*Listing, error){
	treeHosts,
	switchHosts,
	etcHosts,
	ansibleHosts, // before slurm.conf, since an inventory may have a variable nodename
	sinfoHosts,
	lsfHosts,
	jobHosts, // before slurm.conf, since an environment may have NODENAME
	scontrolHosts,
	slurmConfHosts,
	plainHosts,
}

// Hosts returns the hosts in a text. Unless they were asked for, it returns nothing for one without
// a tool's signature. A fault in one line is a [*LineError].
func Hosts(f File) (*Listing, error) {
	for _, read := range tools {
		listing, err := read(f)
		if err != nil {
			return nil, err
		} else if listing != nil {
			return listing.settled()
		}
	}
	return nil, nil
}

// settled leaves each host once: MPI lists one for each process.
func (l *Listing) settled() (*Listing, error) {
	all, seen := l.Hosts, map[string]bool{}
	l.Hosts = nil
	for _, name := range all {
		if err := checkHost(name); err != nil {
			return nil, err
		} else if !seen[name] {
			seen[name], l.Hosts = true, append(l.Hosts, strings.Clone(name)) // a slice would keep the whole text alive
		}
	}
	return l, nil
}

func treeHosts(f File) (*Listing, error) {
	head := f.head()
	if !f.OfHosts || !treeMark.MatchString(head) && (!strings.Contains(head, `"type_id"`) || !jsonStart.MatchString(head)) {
		return nil, nil
	}
	sets, err := Read(f.Text, Host)
	if err != nil {
		return nil, err
	}
	listing := new(Listing)
	for _, set := range sets {
		listing.Hosts = append(listing.Hosts, set.Name)
	}
	return listing, nil
}

func groupsNote(names []string) string {
	return fmt.Sprintf("it has %s: %s; a plan can name it under groups", phrase.Count(len(names), "group"), phrase.Names(names))
}

func switchHosts(f File) (*Listing, error) {
	if !switchMark.MatchString(f.head()) {
		return nil, nil
	}
	c := &collector{members: map[string][]string{}}
	if err := c.readSwitches(f); err != nil {
		return nil, err
	}
	groups := slices.SortedFunc(maps.Keys(c.members), hypergraph.CompareNames)
	listing := &Listing{Notes: []string{groupsNote(groups)}}
	for _, group := range groups {
		slices.SortFunc(c.members[group], hypergraph.CompareNames)
		listing.Hosts = append(listing.Hosts, c.members[group]...)
	}
	return listing, nil
}
