package check

import (
	"fmt"
	"iter"
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/algo/token"
	"github.com/convene-go/convene/internal/show/trace"
	"github.com/convene-go/convene/internal/verify/check/search"
	"github.com/convene-go/convene/internal/verify/spec"
)

// Property 1, in three parts. The first two hold even if nobody ever releases the
// token, as the property's third clause demands.
const (
	StableTree  spec.Property = "stable_tree"  // every connected part ends up under its least member
	SingleToken spec.Property = "single_token" // then it has at most one token, which stays until it is released
	Circulation spec.Property = "circulation"  // if holders release, a member that keeps asking gets it
)

// tokenVariables locates one member's token.State in a packed state.
type tokenVariables struct {
	root, parent, slot variable[token.Member]
	dist               variable[uint32]
	want               variable[bool]
	mask               packed
}

// newTokenVariables spends bits on Root, Parent and Dist only if wrongTree is set.
// Root is then any member or an identifier below them all, and Dist is below the
// number of members, since neighbours treat all greater distances like the last.
func newTokenVariables(l *layout, g *hypergraph.Graph, p token.Member, wrongTree bool) tokenVariables {
	near := slices.Compact(slices.Sorted(token.Neighbours(g, p)))
	right := token.New(g).State[p]
	roots, parents, dists := []token.Member{right.Root}, []token.Member{right.Parent}, []uint32{right.Dist}
	if wrongTree {
		roots, parents, dists = []token.Member{-1}, append([]token.Member{token.Nobody}, near...), nil
		for i := range g.NumMembers() {
			roots, dists = append(roots, token.Member(i)), append(dists, uint32(i))
		}
	}
	v := tokenVariables{
		root: newVariable(l, roots...), parent: newVariable(l, parents...), dist: newVariable(l, dists...),
		slot: newVariable(l, append([]token.Member{token.Away, token.Onward, token.Back, p}, near...)...),
		want: newFlag(l, true),
	}
	v.mask = v.root.mask | v.parent.mask | v.dist.mask | v.slot.mask | v.want.mask
	return v
}

func (v *tokenVariables) get(state packed) token.State {
	return token.State{Root: v.root.get(state), Dist: v.dist.get(state), Parent: v.parent.get(state), Slot: v.slot.get(state), Want: v.want.get(state)}
}

func (v *tokenVariables) is(s token.State) packed {
	return v.root.is(s.Root) | v.dist.is(s.Dist) | v.parent.is(s.Parent) | v.slot.is(s.Slot) | v.want.is(s.Want)
}

func (v *tokenVariables) change(state packed, s token.State) packed { return state&v.mask ^ v.is(s) }

func (v *tokenVariables) each() []packed {
	return slices.Collect(product(v.root.each(), v.dist.each(), v.parent.each(), v.slot.each(), v.want.each()))
}

// tokenModel is the token module alone. Members ask for the token, stop asking
// and release it as they please.
type tokenModel struct {
	Options
	graph   *hypergraph.Graph
	members []tokenMember
	parts   [][]token.Member
	right   []token.State

	wrongTree, surplus marks // of a state; surplus also of a step that takes a token away
	busy, asked        marks // somebody moves; and does so only because it asks for the token
}

type tokenMember struct {
	tokenVariables
	// Weak fairness: the member moves or is disabled under any input (runs), while
	// it asks for the token (runsAsking), and while it does not (runsQuiet).
	runs, runsAsking, runsQuiet marks
	releases                    marks // it releases the token, or does not hold it
	holds                       marks
	relents                     marks // it makes a move that shows it has stopped asking
}

func newTokenModel(g *hypergraph.Graph, o Options) *tokenModel {
	var l layout
	m := &tokenModel{Options: o, graph: g, parts: g.Components(), right: token.New(g).State}
	m.wrongTree, m.surplus, m.busy, m.asked = l.mark(true), l.mark(true), l.mark(true), l.mark(true)
	for p := range token.Member(g.NumMembers()) {
		m.members = append(m.members, tokenMember{
			newTokenVariables(&l, g, p, o.Start == Any && !o.soundTree),
			l.mark(true), l.mark(true), l.mark(true), l.mark(true), l.mark(true), l.mark(true),
		})
		if !l.fits() {
			return nil
		}
	}
	return m
}

func (m *tokenModel) Starts() iter.Seq[packed] {
	var lists [][]packed
	for p, v := range m.members {
		lists = append(lists, []packed{v.is(m.right[p])})
		if m.Start == Any {
			lists[p] = v.each()
		}
	}
	return product(lists...)
}

func (m *tokenModel) Expectations() []Expectation {
	var runs, quiet, releases marks
	for _, v := range m.members {
		runs, quiet, releases = runs|v.runs, quiet|v.runsQuiet, releases|v.releases
	}
	expectation := func(property spec.Property, avoid, need marks, text string) Expectation {
		return Expectation{Property: property, Promised: true, Refutations: []Refutation{{Cycle: search.Cycle{Avoid: avoid, Need: runs | need}, Text: text}}}
	}
	single := expectation(SingleToken, 0, m.surplus, "again and again there are two tokens, or a holder loses its own")
	if m.Start == Clean {
		single.Never = m.surplus
	}
	circulation := Expectation{Property: Circulation, Promised: true}
	for p, v := range m.members {
		circulation.Refutations = append(circulation.Refutations, Refutation{
			Cycle: search.Cycle{Avoid: v.holds | v.relents, Need: runs | releases | v.runsAsking},
			Text:  fmt.Sprintf("%s keeps asking, and never gets the token", m.graph.MemberName(token.Member(p))),
		})
	}
	return []Expectation{
		expectation(StableTree, 0, m.wrongTree, "the tree is wrong again and again"), single, circulation,
		expectation(Silence, m.asked, quiet|m.busy, "some member keeps moving, though nobody asks any more"),
	}
}

type tokenStepper struct {
	*tokenModel
	daemon
	module *token.Module
	next   func(*token.Module, token.Member, bool) (token.Action, token.State)
}

func (m *tokenModel) NewStepper() search.Stepper[packed] { return m.newStepper() }

func (m *tokenModel) newStepper() *tokenStepper {
	s := &tokenStepper{tokenModel: m, module: token.New(m.graph), next: (*token.Module).Next}
	if m.tokenMutation != nil {
		s.next = m.tokenMutation
	}
	return s
}

func (s *tokenStepper) Steps(from packed, _, avoid marks, steps []search.Step[packed]) []search.Step[packed] {
	for p := range s.members {
		s.module.State[p] = s.members[p].get(from)
	}
	var facts marks
	s.reset(len(s.members))
	for _, part := range s.parts {
		tokens := 0
		for _, p := range part {
			now, right := s.module.State[p], s.right[p]
			if now.Root != right.Root || now.Dist != right.Dist || now.Parent != right.Parent {
				facts |= s.wrongTree
			}
			facts |= s.memberMoves(from, p)
			if s.module.Token(p) {
				tokens++
			}
		}
		if tokens > 1 {
			facts |= s.surplus
		}
	}
	if facts&avoid != 0 {
		return steps
	}
	return s.steps(from, facts, avoid, steps)
}

// memberMoves adds p's moves, and returns the marks that hold even if p does not move.
func (s *tokenStepper) memberMoves(state packed, p token.Member) (facts marks) {
	v, holds := &s.members[p], s.module.Token(p)
	offer := func(action token.Action, next token.State, own, only marks) {
		if action == token.None {
			facts |= v.runs | own
			return
		}
		if holds && next.Slot != p {
			only |= s.surplus
		}
		s.add(move{member: p, action: action.String(), change: v.change(state, next), marks: v.runs | own | only | s.busy})
	}
	quietly, ifQuiet := s.next(s.module, p, false)
	if asking, ifAsking := s.next(s.module, p, true); ifAsking == ifQuiet {
		offer(asking, ifAsking, v.runsAsking|v.runsQuiet, 0)
	} else {
		offer(quietly, ifQuiet, v.runsQuiet, v.relents)
		offer(asking, ifAsking, v.runsAsking, s.asked)
	}
	if !holds {
		return facts | v.releases
	}
	s.add(move{member: p, action: "ReleaseToken", change: v.change(state, s.module.State[p].Released()), marks: v.releases | s.busy})
	return facts | v.holds
}

func (m *tokenModel) Graph() *hypergraph.Graph { return m.graph }

func (m *tokenModel) States(state packed) (states []trace.State) {
	for p := range token.Member(len(m.members)) {
		s := m.members[p].get(state)
		states = append(states, trace.State{
			Member: p, Status: trace.Idle, Pointer: trace.Nowhere, Token: s.Slot == p, Detail: describeToken(m.graph, s, true),
		})
	}
	return states
}

func (m *tokenModel) Tell(l search.Link[packed]) (step trace.Step) {
	s := m.newStepper()
	s.Steps(l.From, search.All, 0, nil)
	for _, move := range s.picks(l.Index) {
		step.Moves = append(step.Moves, trace.Move{Member: move.member, Action: move.action})
	}
	if l.Marks&m.surplus != 0 && m.Start == Clean {
		step.Notes = []trace.Note{{Kind: trace.Violation, Text: string(SingleToken) + ": there are two tokens, or a holder loses its own"}}
	}
	return step
}

func describeToken(g *hypergraph.Graph, s token.State, tree bool) string {
	name := func(p token.Member, others ...string) string {
		if p < 0 {
			return others[-p-1]
		}
		return g.MemberName(p)
	}
	text := "slot " + name(s.Slot, "away", "onward", "back")
	if s.Want {
		text += ", want"
	}
	if tree {
		text += fmt.Sprintf(", root %s at %d via %s", name(s.Root, "(nobody's)"), s.Dist, name(s.Parent, "nobody"))
	}
	return text
}
