package hypergraph

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The limits of a graph.
const (
	MaxMembers    = 2_000_000
	MaxCommittees = 4_000_000
	MaxSeats      = 32_000_000 // the sum of the committees' sizes
	MaxNameLength = 512        // bytes in a member's name
)

// ErrTooLarge is wrapped by the error for a graph that would pass a limit.
var ErrTooLarge = errors.New("too large")

// FromLists makes a graph with one committee for each list of members' names.
func FromLists(committees [][]string) (*Graph, error) {
	var b Builder
	for i, members := range committees {
		if err := b.Add(Committee{Members: members}); err != nil {
			return nil, fmt.Errorf("committee %d: %w", i+1, err)
		}
	}
	return b.Graph(), nil
}

// Builder collects a graph one committee at a time. The zero value is empty and
// ready. A call that fails leaves it as it was.
type Builder struct {
	names      []string // in order of first appearance; the ids below index this
	ids        map[string]MemberID
	lastIn     []int32 // per member: 1 + the last committee that it joined, to skip repeats
	committees table[MemberID]
	labels     table[string]
}

// AddMember adds a member that need not be in any committee. Adding one twice
// has no effect. A name is any non-blank UTF-8 text without control characters.
func (b *Builder) AddMember(name string) error {
	if err := b.admit([]string{name}); err != nil {
		return err
	}
	b.intern(name)
	return nil
}

// Add appends a committee, and adds those of its members that are new. A member
// named twice in it counts once. Add keeps no reference to c.
func (b *Builder) Add(c Committee) error {
	id := CommitteeID(max(len(b.committees.ends)-1, 0))
	if len(c.Members) == 0 {
		return errors.New("a committee needs at least one member")
	}
	if err := checkSize(0, int(id)+1, len(b.committees.cells)+len(c.Members)); err != nil {
		return err
	}
	if err := cmp.Or(checkText(c.Name), b.admit(c.Members)); err != nil {
		return err
	}
	for _, name := range c.Members {
		if m := b.intern(name); b.lastIn[m] != int32(id)+1 {
			b.lastIn[m] = int32(id) + 1
			b.committees.cells = append(b.committees.cells, m)
		}
	}
	if id == 0 {
		b.committees.ends = []int32{0}
	}
	b.committees.ends = append(b.committees.ends, int32(len(b.committees.cells)))
	if c.Name != "" || len(c.Attrs) > 0 {
		b.label(id, c)
	}
	return nil
}

func (b *Builder) label(id CommitteeID, c Committee) {
	t := &b.labels
	for len(t.ends) <= int(id) {
		t.ends = append(t.ends, int32(len(t.cells)))
	}
	t.cells = append(t.cells, c.Name)
	for key, value := range c.Attrs {
		t.cells = append(t.cells, key, value)
	}
	t.ends = append(t.ends, int32(len(t.cells)))
}

func (b *Builder) admit(names []string) error {
	members := len(b.names)
	for _, name := range names {
		if _, known := b.ids[name]; !known {
			if err := checkName(name); err != nil {
				return err
			}
			members++
		}
	}
	return checkSize(members, 0, 0)
}

func (b *Builder) intern(name string) MemberID {
	m, known := b.ids[name]
	if !known {
		if b.ids == nil {
			b.ids = map[string]MemberID{}
		}
		name = strings.Clone(name) // a slice of a file would keep all of it alive
		m = MemberID(len(b.names))
		b.ids[name] = m
		b.names, b.lastIn = append(b.names, name), append(b.lastIn, 0)
	}
	return m
}

func checkSize(members, committees, seats int) error {
	switch {
	case members > MaxMembers:
		return fmt.Errorf("%w: more than %d members", ErrTooLarge, MaxMembers)
	case committees > MaxCommittees:
		return fmt.Errorf("%w: more than %d committees", ErrTooLarge, MaxCommittees)
	case seats > MaxSeats:
		return fmt.Errorf("%w: the committees' sizes add up to more than %d", ErrTooLarge, MaxSeats)
	}
	return nil
}

// Graph returns what has been added so far.
func (b *Builder) Graph() *Graph {
	// The builder only ever appends to the labels, so the two can share them.
	g := &Graph{members: slices.Clone(b.names), labels: b.labels}
	slices.SortFunc(g.members, CompareNames)
	sorted := make([]MemberID, len(b.names))
	for m, name := range g.members {
		sorted[b.ids[name]] = MemberID(m)
	}

	g.committees = table[MemberID]{make([]int32, max(len(b.committees.ends), 1)), make([]MemberID, len(b.committees.cells))}
	g.seats = table[CommitteeID]{make([]int32, len(b.names)+1), make([]CommitteeID, len(b.committees.cells))}
	copy(g.committees.ends, b.committees.ends)
	for i, m := range b.committees.cells {
		g.committees.cells[i] = sorted[m]
		g.seats.ends[sorted[m]+1]++
	}
	for m := range b.names {
		g.seats.ends[m+1] += g.seats.ends[m]
	}
	next := slices.Clone(g.seats.ends)
	for c := range CommitteeID(g.NumCommittees()) {
		for _, m := range g.MembersOf(c) {
			g.seats.cells[next[m]] = c
			next[m]++
		}
	}
	return g
}
