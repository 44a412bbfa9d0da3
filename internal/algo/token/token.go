// Package token is the paper's module TC: one token per connected part of a
// graph, handed from neighbour to neighbour, and right again after any corruption.
//
// It is pure. A member reads its neighbours' states and writes only its own, in
// three layers:
//
//   - Elect builds a breadth-first tree under the least identifier.
//   - Signal tells the root whether anybody below wants the token.
//   - Receive, Forward and Clear walk the tree depth first, skipping subtrees that
//     do not want it. With no demand the token is parked at the root, and nothing
//     is enabled.
//
// The real token is the end of a chain of slots that starts at the root. A member
// whose parent does not point to it clears its own slot, so a surplus token
// vanishes even if its holder never releases: clause 3 of Property 1.
package token

import (
	"github.com/convene-go/convene/hypergraph"
)

// Member identifies a member.
type Member = hypergraph.MemberID

// Nobody is the Parent of a root.
const Nobody Member = -1

// The values of Slot that are not members.
const (
	Away   Member = -1 // the walk is not in this subtree; at the root, it is parked
	Onward Member = -2 // the member has had its turn, and no child has yet
	Back   Member = -3 // the whole subtree has had its turn
)

// State is one member's variables.
type State struct {
	Root   Member // the least identifier heard of; after a fault, perhaps no member's
	Dist   uint32 // hops to Root
	Parent Member
	Slot   Member // the member itself while it holds the token, or the child that the walk went to
	Want   bool   // this member or one below it wants the token
}

// Action names a guarded action.
type Action uint8

// The actions, highest priority first.
const (
	None Action = iota
	Elect
	Clear
	Receive
	Forward
	Signal
)

func (a Action) String() string {
	return [...]string{"None", "Elect", "Clear", "Receive", "Forward", "Signal"}[a]
}

// Module is a graph with a state for each member.
type Module struct {
	Graph *hypergraph.Graph
	State []State

	listed map[Member][]Member // see listNeighbours
}

// New returns a module that has already stabilized, with every token parked.
func New(g *hypergraph.Graph) *Module {
	t := &Module{Graph: g, State: make([]State, g.NumMembers()), listed: listNeighbours(g)}
	for p := range t.State {
		t.State[p] = State{Root: Member(p), Parent: Nobody, Slot: Away}
	}
	// In breadth-first order, one Elect per member builds the tree. The best parent
	// within committee c is nearest[c]: the least of its members nearest to the root.
	nearest := make([]Member, g.NumCommittees())
	for c := range nearest {
		nearest[c] = Nobody
	}
	for _, part := range g.Components() {
		for _, p := range part {
			for _, c := range g.CommitteesOf(p) {
				if q := nearest[c]; q != Nobody {
					t.State[p] = t.better(t.State[p], q)
				}
			}
			for _, c := range g.CommitteesOf(p) {
				if q := nearest[c]; q == Nobody || t.State[p].Dist == t.State[q].Dist && p < q {
					nearest[c] = p
				}
			}
		}
	}
	return t
}

// Token is the paper's Token(p).
func (t *Module) Token(p Member) bool { return t.State[p].Slot == p }

// Give takes the token to p, if it is parked at p's root.
func (t *Module) Give(p Member) {
	if t.State[t.State[p].Root].Slot != Away {
		return
	}
	for q, next := p, p; q != Nobody; q, next = t.State[q].Parent, q {
		t.State[q].Slot = next
	}
}

// Released returns s after the paper's ReleaseToken, which only a holder may run.
func (s State) Released() State {
	s.Slot = Onward
	return s
}

// Next returns p's enabled action of highest priority and p's state after it, or
// None. The input wants says whether p itself asks for the token; a member that
// keeps asking gets it.
//
// Signal goes along with any action of the walk, or a busy walk could starve it.
func (t *Module) Next(p Member, wants bool) (Action, State) {
	old := t.State[p]
	below := t.viewOf(p)
	s := below.tree
	s.Slot, s.Want = old.Slot, old.Want
	if !below.slotValid {
		s.Slot = Away
	}
	if s != old {
		return Elect, s
	}
	s.Want = wants || below.want
	action := t.walk(p, &s, wants, below.nextChild)
	if action == None && s != old {
		action = Signal
	}
	return action, s
}

func (t *Module) walk(p Member, s *State, wants bool, nextChild Member) Action {
	root := s.Parent == Nobody
	switch {
	case !root && t.State[s.Parent].Slot != p, root && s.Slot == Back:
		if s.Slot == Away {
			return None
		}
		s.Slot = Away
		return Clear
	case s.Slot == Away:
		if root && !s.Want {
			return None
		}
		s.Slot = Onward
		if wants {
			s.Slot = p
		}
		return Receive
	case s.Slot == p, s.Slot == Back:
		return None
	case s.Slot != Onward && t.State[s.Slot].Parent == p && t.State[s.Slot].Slot != Back:
		return None // the walk is below that child
	case nextChild == Nobody && root:
		s.Slot = Away
	case nextChild == Nobody:
		s.Slot = Back
	case t.State[nextChild].Slot != Away:
		return None // wait for the child to Clear, or its old Slot would pass for this turn's
	default:
		s.Slot = nextChild
	}
	return Forward
}

// view is what a member computes from its neighbours' states.
type view struct {
	tree      State  // the Root, Dist and Parent that it should have
	want      bool   // a child signals Want
	nextChild Member // the least such child after Slot
	slotValid bool
}

func (t *Module) viewOf(p Member) view {
	slot := t.State[p].Slot
	v := view{
		tree:      State{Root: p, Parent: Nobody},
		nextChild: Nobody,
		slotValid: slot == p || Back <= slot && slot <= Away,
	}
	for q := range t.neighbours(p) {
		v.tree = t.better(v.tree, q)
		v.slotValid = v.slotValid || q == slot
		if n := &t.State[q]; n.Parent == p && n.Want {
			v.want = true
			if q > slot && (v.nextChild == Nobody || q < v.nextChild) {
				v.nextChild = q
			}
		}
	}
	return v
}

// better returns s, or s attached to q if that is less in (Root, Dist, Parent).
// The bound on Dist flushes an identifier that belongs to nobody: its distance
// grows with every round.
func (t *Module) better(s State, q Member) State {
	n := &t.State[q]
	if n.Dist >= uint32(len(t.State)-1) {
		return s
	}
	if d := n.Dist + 1; n.Root < s.Root || n.Root == s.Root && (d < s.Dist || d == s.Dist && q < s.Parent) {
		s.Root, s.Dist, s.Parent = n.Root, d, q
	}
	return s
}
