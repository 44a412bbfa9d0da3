// Package inspect counts what a graph holds, and says what looks wrong with it.
package inspect

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/hypergraph/format"
	"github.com/convene-go/convene/internal/schedule"
	"github.com/convene-go/convene/internal/text/phrase"
)

// Summary is the result of "convene inspect".
type Summary struct {
	Format     format.Format `json:"format"`
	Members    int           `json:"members"`    // in at least one committee; for a host list, the hosts
	Committees int           `json:"committees"` // repeats counted
	Distinct   int           `json:"distinct"`   // sets of members
	Components int           `json:"components"` // of the members that are in a committee

	LargestComponent int      `json:"largest_component"` // in members
	Size             Spread   `json:"size"`              // members in a committee
	Degree           Spread   `json:"degree"`            // committees of a member
	Busiest          string   `json:"busiest_member"`    // a member of the highest degree
	Notes            []string `json:"notes"`
	Warnings         []string `json:"warnings"`

	graph *hypergraph.Graph
	hosts []string
}

// Spread sums up some counts. All are 0 if there are none.
type Spread struct {
	Min  int     `json:"min"`
	Mean float64 `json:"mean"`
	Max  int     `json:"max"`
}

// add takes in the nth count.
func (s *Spread) add(count, n int) {
	if n == 1 {
		s.Min = count
	}
	s.Min, s.Max = min(s.Min, count), max(s.Max, count)
	s.Mean += (float64(count) - s.Mean) / float64(n)
}

func (s Spread) String() string {
	if s.Min == s.Max {
		return fmt.Sprint(s.Min)
	}
	return fmt.Sprintf("%d to %d, %.1f on average", s.Min, s.Max, s.Mean)
}

// Of counts what was read from a file.
func Of(file *format.Result) Summary {
	g := file.Graph
	s := Summary{
		Format: file.Format, Committees: g.NumCommittees(), graph: g, hosts: file.Hosts,
		Notes: append([]string{}, file.Notes...), Warnings: append([]string{}, file.Warnings...),
	}
	if file.Format == format.Hosts {
		s.Members = g.NumMembers()
		return s
	}
	s.countMembers(g)
	s.countCommittees(g)
	for _, part := range g.Components() {
		if len(g.CommitteesOf(part[0])) > 0 {
			s.Components, s.LargestComponent = s.Components+1, max(s.LargestComponent, len(part))
		}
	}
	return s
}

func (s *Summary) countMembers(g *hypergraph.Graph) {
	var idle []string
	for m := range hypergraph.MemberID(g.NumMembers()) {
		degree := len(g.CommitteesOf(m))
		if degree == 0 {
			idle = append(idle, g.MemberName(m))
			continue
		}
		s.Members++
		if degree > s.Degree.Max {
			s.Busiest = g.MemberName(m)
		}
		s.Degree.add(degree, s.Members)
	}
	if len(idle) > 0 {
		s.Warnings = append(s.Warnings, "in no committee, and so not counted: "+phrase.First(idle, shownNames))
	}
}

func (s *Summary) countCommittees(g *hypergraph.Graph) {
	if s.Committees == 0 {
		s.Warnings = append(s.Warnings, "there are no committees")
		return
	}
	for c := range hypergraph.CommitteeID(s.Committees) {
		s.Size.add(len(g.MembersOf(c)), int(c)+1)
	}
	s.Distinct = int(slices.Max(schedule.Rosters(g))) + 1
	if s.Degree.Max == s.Committees && s.Committees > 1 {
		s.Notes = append(s.Notes, fmt.Sprintf("%q is in every committee, so they can only meet one at a time", s.Busiest))
	}
}

const shownNames = 8

// WriteText writes the counts as a table, without the notes and warnings.
func (s Summary) WriteText(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "format\t%s\nmembers\t%d\n", s.Format, s.Members)
	if s.Format == format.Hosts {
		fmt.Fprintf(table, "hosts\t%s\n", phrase.First(s.hosts, shownNames))
		return table.Flush()
	}
	fmt.Fprintf(table, "committees\t%d\ndistinct\t%d\n", s.Committees, s.Distinct)
	if s.Committees == 0 {
		return table.Flush()
	}
	fmt.Fprintf(table, "components\t%d", s.Components)
	if s.Components > 1 {
		fmt.Fprintf(table, ", the largest of size %d", s.LargestComponent)
	}
	fmt.Fprintf(table, "\nmembers per committee\t%v\ncommittees per member\t%v\n", s.Size, s.Degree)
	if s.Degree.Min < s.Degree.Max {
		fmt.Fprintf(table, "busiest member\t%s\n", s.Busiest)
	}
	first := s.graph.Committee(0)
	fmt.Fprint(table, "first committee\t")
	if first.Name != strings.Join(first.Members, "+") {
		fmt.Fprint(table, first.Name, " = ")
	}
	fmt.Fprintln(table, phrase.First(first.Members, shownNames))
	for _, key := range slices.Sorted(maps.Keys(first.Attrs)) {
		fmt.Fprintf(table, "  %s\t%.80q\n", key, first.Attrs[key])
	}
	return table.Flush()
}
