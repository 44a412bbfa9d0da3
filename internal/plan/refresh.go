package plan

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/convene-go/convene/hypergraph"
)

// Refreshed returns the plan with the same text and flags, for which every file and command that
// gives members, committees, hosts or groups was read again. It retains nothing. It fails if one of
// them does or they take over 45 s together, and returns the context's error soon after that ends.
// Whatever a command leaves running in its process group is killed.
func (p *Plan) Refreshed(ctx context.Context) (*Plan, error) {
	limited, cancel := within(ctx, rereadWithin)
	defer cancel()
	run := func(c Command, dir string, most int) ([]byte, error) { return c.output(limited, dir, most, true) }
	type outcome struct {
		plan *Plan
		err  error
	}
	done := make(chan outcome, 1)
	go func() { // nothing can interrupt the reading of a file whose server is away
		q, err := parse(p.Path, p.source.text, nil, origin{inputs: inputs{Flags: p.source.inputs.Flags}, run: run}, nil)
		done <- outcome{q, err}
	}()
	var o outcome
	select {
	case o = <-done:
	case <-limited.Done():
		select { // a command dies at once, and its error says which it was
		case o = <-done:
		case <-time.After(250 * time.Millisecond):
			o.err = &Error{File: p.Path, Cause: "reading its files and commands again took more than " + formatDuration(rereadWithin)}
		}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return o.plan, o.err
}

// SameMap reports whether two plans have the same members, committees, neighbours, hosts and
// groups, in whatever order their files and commands gave them.
func (p *Plan) SameMap(q *Plan) bool {
	if p == q {
		return true
	}
	sameKind := func(a, b GroupKind) bool {
		return a.Name == b.Name && slices.EqualFunc(a.Sets, b.Sets, func(a, b Group) bool {
			return a.Name == b.Name && slices.Equal(a.Members, b.Members)
		})
	}
	return slices.Equal(p.Graph.Members(), q.Graph.Members()) && // so their numbers agree too
		slices.EqualFunc(p.neighbours, q.neighbours, slices.Equal) &&
		maps.Equal(p.hostOf, q.hostOf) && maps.Equal(p.holder, q.holder) &&
		slices.EqualFunc(p.Groups, q.Groups, sameKind) && p.sameCommittees(q)
}

func (p *Plan) sameCommittees(q *Plan) bool {
	if p.Graph.NumCommittees() != q.Graph.NumCommittees() {
		return false
	}
	if p.Layout() == q.Layout() && !q.source.inputs.Ceph {
		return true
	}
	for c := range hypergraph.CommitteeID(q.Graph.NumCommittees()) {
		same, ok := p.Identified(q.Identity(c))
		if !ok || q.source.inputs.Ceph && p.Graph.Committee(same).Attrs[primaryKey] != q.Graph.Committee(c).Attrs[primaryKey] {
			return false
		}
	}
	return true
}

// inOrder returns g with its committees sorted, so that neither their numbers nor the "#2" of a
// repeated name depend on the order in which a command printed them.
func inOrder(g *hypergraph.Graph) (*hypergraph.Graph, error) {
	names, order := make([]string, g.NumCommittees()), make([]hypergraph.CommitteeID, g.NumCommittees())
	for c := range hypergraph.CommitteeID(len(order)) {
		names[c], order[c] = g.CommitteeName(c), c
		if i := strings.LastIndexByte(names[c], '#'); i > 0 && plainNumber.MatchString(names[c][i+1:]) {
			if _, repeats := g.FindCommittee(names[c][:i]); repeats {
				names[c] = names[c][:i]
			}
		}
	}
	spelt := func(c hypergraph.CommitteeID) string {
		committee := g.Committee(c)
		committee.Name = ""
		return string(fields{}.withCommittee(&committee))
	}
	slices.SortFunc(order, func(a, b hypergraph.CommitteeID) int {
		if by := hypergraph.CompareNames(names[a], names[b]); by != 0 {
			return by
		}
		return cmp.Compare(spelt(a), spelt(b))
	})
	var b hypergraph.Builder
	for _, name := range g.Members() {
		if err := b.AddMember(name); err != nil {
			return nil, err
		}
	}
	for _, c := range order {
		committee := g.Committee(c)
		committee.Name = names[c]
		if err := b.Add(committee); err != nil {
			return nil, err
		}
	}
	return b.Graph(), nil
}
