package netcheck

import (
	"hash/maphash"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/algo/wire"
	"github.com/convene-go/convene/internal/show/trace"
	"github.com/convene-go/convene/internal/verify/check"
	"github.com/convene-go/convene/internal/verify/check/search"
	"github.com/convene-go/convene/internal/verify/netspec"
	"github.com/convene-go/convene/internal/verify/observe"
	"github.com/convene-go/convene/internal/verify/spec"
)

type nodes = [MaxMembers]*node

// state has one node for each member.
type state nodes

var hashSeed = maphash.MakeSeed() // it places states in a table, and has no bearing on their order

func (s state) Hash() uint64 { return maphash.Comparable(hashSeed, s) }

// model is a [check.Model]. A member's steps from one view are computed once, under
// the lock; most of the search only looks them up.
type model struct {
	Options
	graph   *hypergraph.Graph
	stopped func() error
	own     [][]*wire.Committee // per member
	offers  [][]wire.Keys       // per member and peer, when it calls
	peers   [][]peer
	members map[wire.Key][]hypergraph.MemberID
	events  atomic.Uint32 // a bit for each kind that some step reports

	mu      sync.Mutex
	memory  memory
	nodes   table[node]
	pasts   table[past]
	pieces  table[piece]
	links   table[link]
	text    map[*piece]string
	answers map[view]*node
	moves   map[view][]move

	// Scratch space, also under the lock.
	cores   []wire.Core
	next    wire.Stamp // that a core will draw
	scratch node
	part    netspec.Part
}

// peer is a member's neighbour, and the member's index among that one's peers.
type peer struct{ member, back int }

func newModel(g *hypergraph.Graph, o Options) *model {
	m := &model{
		Options: o, graph: g, members: map[wire.Key][]hypergraph.MemberID{},
		nodes: table[node]{}, pasts: table[past]{}, pieces: table[piece]{}, links: table[link]{},
		text: map[*piece]string{}, answers: map[view]*node{}, moves: map[view][]move{},
	}
	wide := MaxMembers
	if o.Wide {
		wide = 2
	}
	for _, name := range g.Members() {
		c := wire.NewCore(wire.NewNeighbourhood(g, name, wide), func() wire.Stamp { return m.next })
		own := c.UseAll()
		c.Open(own, 0, "")
		var offers []wire.Keys
		for _, p := range c.Peers {
			offers = append(offers, p.Offers)
		}
		m.cores, m.own, m.offers = append(m.cores, c), append(m.own, own), append(m.offers, offers)
	}
	for i, c := range m.cores {
		var peers []peer
		for _, p := range c.Peers {
			q, _ := g.FindMember(p.Name)
			back := slices.Index(m.cores[q].Peers, m.cores[q].Peer(c.Name))
			peers = append(peers, peer{int(q), back})
		}
		m.peers = append(m.peers, peers)
		for _, committee := range m.own[i] {
			id, _ := g.FindCommittee(committee.Name)
			m.members[committee.Key] = g.MembersOf(id)
		}
	}
	return m
}

// load returns a core in the node's state, valid until the next load.
func (m *model) load(n *node) *wire.Core {
	c := &m.cores[n.member]
	n.load(c, m.own[n.member], m.offers[n.member])
	return c
}

func (m *model) Graph() *hypergraph.Graph { return m.graph }

func mark(property spec.Property) search.Marks {
	return 1 << slices.Index(netspec.Properties, property)
}

// Expectations lists the properties to decide, without those that no step could violate.
func (m *model) Expectations() (claims []check.Expectation) {
	for _, property := range netspec.Properties {
		if (property != netspec.Exchange || m.Exchange) && (property != netspec.Election || m.Elect) {
			claims = append(claims, check.Expectation{Property: property, Promised: true, Never: mark(property)})
		}
	}
	return claims
}

// history is all that a state's verdict depends on.
type history struct {
	pasts  [MaxMembers]*past
	faulty [MaxMembers]bool
}

func historyOf(s state) (h history) {
	for p, n := range s {
		if n != nil {
			h.pasts[p], h.faulty[p] = n.past, n.spent.faults > 0
		}
	}
	return h
}

// judge excuses the loss of a proposal if one of its members has had a fault.
func (m *model) judge(h history) (violations []spec.Violation) {
	var proposals []wire.Proposal
	for _, p := range h.pasts {
		for ; p != nil; p = p.rest {
			if !slices.Contains(proposals, p.at) {
				proposals = append(proposals, p.at)
			}
		}
	}
	for _, at := range proposals {
		parts, excused := make([]netspec.Part, 0, MaxMembers), false
		for _, p := range m.members[at.Key] {
			parts, excused = append(parts, h.pasts[p].in(at)), excused || h.faulty[p]
		}
		violations = append(violations, netspec.Judge(parts, excused)...)
	}
	return violations
}

// stepper is one goroutine's copy of the model's tables, which spares it the lock.
type stepper struct {
	*model
	answers  map[view]*node
	moves    map[view][]move
	verdicts map[history]search.Marks
}

func (m *model) NewStepper() search.Stepper[state] { return m.newStepper() }

func (m *model) newStepper() *stepper {
	return &stepper{m, map[view]*node{}, map[view][]move{}, map[history]search.Marks{}}
}

// lookUp finds a key in a stepper's own table or else the shared one, or computes it.
func lookUp[K comparable, V any](m *model, own, shared map[K]V, key K, compute func(K) V) V {
	value, known := own[key]
	if known {
		return value
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	value, known = shared[key]
	if !known {
		value = compute(key)
		shared[key] = value
	}
	own[key] = value
	m.memory.take(2 * (unsafe.Sizeof(key) + unsafe.Sizeof(value)))
	return value
}

func (m *model) viewOf(s *nodes, p int) view {
	v := view{node: s[p]}
	for q, peer := range m.peers[p] {
		v.heard[q] = s[peer.member].said[peer.back]
	}
	return v
}

// settle has the members answer each other until nobody has anything new to say.
func (s *stepper) settle(next nodes) state {
	for p, unchanged := 0, 0; unchanged < len(s.peers); p = (p + 1) % len(s.peers) {
		n := lookUp(s.model, s.answers, s.model.answers, s.viewOf(&next, p), s.answer)
		unchanged++
		if n != next[p] {
			next[p], unchanged = n, 1
		}
	}
	return next
}

// each visits the moves from a state that stay within the bounds.
func (s *stepper) each(from state, visit func(move, state)) {
	for p := range s.peers {
		for _, mv := range lookUp(s.model, s.moves, s.model.moves, s.viewOf((*nodes)(&from), p), s.movesFrom) {
			next := from
			next[p] = mv.to
			if s.within(&next) {
				visit(mv, s.settle(next))
			}
		}
	}
}

func (m *model) within(s *state) bool {
	left := m.Bounds
	for _, n := range s[:len(m.peers)] {
		left.Calls, left.Proposals = left.Calls-int(n.spent.calls), left.Proposals-int(n.spent.proposals)
		left.Cancels, left.Faults = left.Cancels-int(n.spent.cancels), left.Faults-int(n.spent.faults)
	}
	return min(left.Calls, left.Proposals, left.Cancels, left.Faults) >= 0
}

// Steps marks a step with the violations in the state that it leads to.
func (s *stepper) Steps(from state, _, _ search.Marks, steps []search.Step[state]) []search.Step[state] {
	s.each(from, func(mv move, to state) {
		if told := uint32(mv.told); told&^s.events.Load() != 0 {
			s.events.Or(told)
		}
		steps = append(steps, search.Step[state]{To: to, Marks: s.verdict(historyOf(to))})
	})
	return steps
}

func (s *stepper) verdict(h history) search.Marks {
	const keep = 1 << 16 // verdicts; the states of one depth share few histories
	marks, known := s.verdicts[h]
	if !known {
		for _, v := range s.judge(h) {
			marks |= mark(v.Property)
		}
		if len(s.verdicts) == keep {
			clear(s.verdicts)
		}
		s.verdicts[h] = marks
	}
	return marks
}

func kinds(bits uint32) (names []string) {
	for kind := wire.Met; kind <= wire.Elected; kind++ {
		if bits&(1<<kind) != 0 {
			names = append(names, kind.String())
		}
	}
	return names
}

func (m *model) States(s state) (states []trace.State) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for p := range m.peers {
		states = append(states, observe.Core(m.graph, hypergraph.MemberID(p), m.load(s[p])))
	}
	return states
}

func (m *model) Tell(link search.Link[state]) (step trace.Step) {
	index := 0
	m.newStepper().each(link.From, func(mv move, _ state) {
		index++
		if index-1 != link.Index {
			return
		}
		action := mv.action
		if mv.told != 0 {
			action += ": " + strings.Join(kinds(uint32(mv.told)), ", ")
		}
		step.Moves = []trace.Move{{Member: hypergraph.MemberID(mv.to.member), Action: action}}
	})
	for _, v := range m.judge(historyOf(link.To)) {
		step.Notes = append(step.Notes, trace.Note{Kind: trace.Violation, Text: string(v.Property) + ": " + v.Detail})
	}
	return step
}
