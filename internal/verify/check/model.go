package check

import (
	"iter"
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/algo/cc"
	"github.com/convene-go/convene/internal/algo/token"
	"github.com/convene-go/convene/internal/verify/spec"
)

// model is a committee algorithm on a graph, as a system for package search.
type model struct {
	Options
	graph      *hypergraph.Graph
	members    []member
	committees []committee
	parts      []part // only without RealToken

	// judged is the bits on which safety and Correct depend.
	judged packed
	// Marks of a step.
	violates map[spec.Property]marks
	unsafe   marks // all of those
	unasked  marks // somebody leaves a meeting without RequestOut
	busy     marks // somebody moves
	called   marks // somebody begins a call
	// Marks of a state.
	incorrect, erratic marks
}

// member locates one member's variables in a packed state, and names its marks.
type member struct {
	status          variable[cc.Status]
	shows, locked   variable[bool]
	pointer, cursor variable[cc.Committee]
	offers          variable[*cc.Offer]
	urgency         variable[int]
	mask            packed // of all the above

	// attends says that the member is in a meeting that convened after the last fault. The
	// algorithm cannot read this flag.
	attends    variable[bool]
	passedOver variable[bool]
	token      tokenVariables
	part       int

	// Weak fairness: each marks the steps that take the action, or in which it is disabled.
	runs      marks // a committee action that needs no input
	runsToken marks // an action of the token module
	ends      marks // finish the essential discussion, and leave
	returns   marks // call again, or with the extensions call or lapse
	withdraws marks
	notices   marks // become passed over

	receives                 marks // the token arrives here; only without RealToken
	blocked, active, resting marks // idle and not Heard; not idle; not calling
}

type committee struct {
	meetMask, meetBits packed // it meets where state&meetMask == meetBits
	attendance         packed

	convenes   marks
	incomplete marks // a member is not calling for it
	unsteady   marks // a member does not offer it
}

// part is the token of one connected part, as far as Property 1 describes it. A
// released token travels for a while and arrives at any member, and if that
// happens again and again it arrives at each.
type part struct {
	members    []cc.Member
	holder     variable[cc.Member]
	travelling marks
}

// The values of part.holder that are not members.
const (
	travelling cc.Member = -1
	erratic    cc.Member = -2 // the module has not stabilized: each Token(p) is anything at any time
)

var safety = []spec.Property{spec.Exclusion, spec.Synchronization, spec.EssentialDiscussion, spec.VoluntaryDiscussion, spec.Closure}

// maxOffered bounds a member's committees under the extensions, where every subset
// of them is an offer.
const maxOffered = 4

// newModel returns nil if a state or its marks would not fit into 64 bits.
func newModel(g *hypergraph.Graph, o Options) *model {
	var l layout
	m := &model{Options: o, graph: g, violates: map[spec.Property]marks{}}
	for _, property := range safety {
		m.violates[property] = l.mark(true)
		m.unsafe |= m.violates[property]
	}
	m.unasked, m.incorrect = l.mark(true), l.mark(true)
	m.busy, m.called, m.erratic = l.mark(o.RealToken), l.mark(o.RealToken), l.mark(!o.RealToken && o.Start == Any)
	for p := range cc.Member(g.NumMembers()) {
		if !l.fits() || o.Extensions && len(g.CommitteesOf(p)) > maxOffered {
			return nil
		}
		m.members = append(m.members, m.newMember(&l, p))
	}
	for c := range cc.Committee(g.NumCommittees()) {
		if !l.fits() {
			return nil
		}
		m.committees = append(m.committees, m.newCommittee(&l, c))
	}
	if !o.RealToken {
		m.addParts(&l)
	}
	if !l.fits() {
		return nil
	}
	return m
}

func (m *model) newMember(l *layout, p cc.Member) member {
	own := m.graph.CommitteesOf(p)
	pointers := append([]cc.Committee{cc.Nil}, own...)
	cursors, offers, urgencies := pointers[:1], []*cc.Offer{cc.Everything}, []int{0}
	if m.Extensions {
		cursors, offers = pointers, allOffers(own)
		if !m.sameUrgency {
			urgencies = []int{0, 1}
		}
	} else if m.Algorithm == cc.CC3 && len(own) > 0 {
		cursors = own
	}
	v := member{
		status: newVariable(l, cc.Idle, cc.Looking, cc.Waiting, cc.Done),
		shows:  newFlag(l, true), locked: newFlag(l, m.Algorithm != cc.CC1),
		pointer: newVariable(l, pointers...), cursor: newVariable(l, cursors...),
		offers: newVariable(l, offers...), urgency: newVariable(l, urgencies...),
		attends: newFlag(l, true), passedOver: newFlag(l, m.RealToken),

		runs: l.mark(true), ends: l.mark(true), returns: l.mark(m.idles()),
		runsToken: l.mark(m.RealToken), notices: l.mark(m.RealToken && m.wakeUp == nil), receives: l.mark(!m.RealToken),
		withdraws: l.mark(m.Extensions), blocked: l.mark(m.Extensions), active: l.mark(m.Extensions), resting: l.mark(m.Extensions),
	}
	v.mask = v.status.mask | v.shows.mask | v.locked.mask | v.pointer.mask | v.cursor.mask | v.offers.mask | v.urgency.mask
	m.judged |= v.status.mask | v.pointer.mask | v.offers.mask | v.attends.mask
	if m.RealToken {
		v.token = newTokenVariables(l, m.graph, p, m.Start == Any && !m.soundTree)
	}
	return v
}

// idles reports whether members are ever idle, which the paper's CC2 and CC3 are not.
func (m *model) idles() bool { return m.Extensions || m.Algorithm == cc.CC1 }

// allOffers returns an offer for every subset of own, the empty one first. The
// order within an offer makes no difference, since every choice is explored.
func allOffers(own []cc.Committee) []*cc.Offer {
	offers := []*cc.Offer{nil, cc.Everything}
	for subset := 1; subset < 1<<len(own)-1; subset++ {
		var listed []cc.Committee
		for i, c := range own {
			if subset>>i&1 != 0 {
				listed = append(listed, c)
			}
		}
		offers = append(offers, cc.NewOffer(listed))
	}
	return offers
}

func (m *model) newCommittee(l *layout, c cc.Committee) committee {
	k := committee{convenes: l.mark(true), incomplete: l.mark(true), unsteady: l.mark(m.Extensions)}
	for _, p := range m.graph.MembersOf(c) {
		v := &m.members[p]
		seated := v.status.is(cc.Waiting) & v.status.is(cc.Done) // the bit that only these two have
		k.meetMask |= seated | v.pointer.mask
		k.meetBits |= seated | v.pointer.is(c)
		k.attendance |= v.attends.mask
	}
	return k
}

func (k *committee) meets(state packed) bool { return state&k.meetMask == k.meetBits }

func (m *model) addParts(l *layout) {
	for i, members := range m.graph.Components() {
		holders := append([]cc.Member{travelling}, members...)
		if m.Start == Any {
			holders = append(holders, erratic)
		}
		m.parts = append(m.parts, part{members, newVariable(l, holders...), l.mark(true)})
		for _, p := range members {
			m.members[p].part = i
		}
	}
}

func (v *member) get(state packed) cc.State {
	return cc.State{
		S: v.status.get(state), T: v.shows.get(state), L: v.locked.get(state), P: v.pointer.get(state), C: v.cursor.get(state),
		Offers: v.offers.get(state), Urgency: v.urgency.get(state),
	}
}

// is returns the bits for s. Only a looking member's urgency is ever compared, so
// any other's is dropped.
func (v *member) is(s cc.State) packed {
	state := v.status.is(s.S) | v.shows.is(s.T) | v.locked.is(s.L) | v.pointer.is(s.P) | v.cursor.is(s.C) | v.offers.is(s.Offers)
	if s.S == cc.Looking {
		state |= v.urgency.is(s.Urgency)
	}
	return state
}

// Starts yields the clean start, or every value of every variable.
func (m *model) Starts() iter.Seq[packed] {
	if m.Start == Clean {
		return slices.Values([]packed{m.cleanStart()})
	}
	var lists [][]packed
	for i := range m.parts {
		lists = append(lists, m.parts[i].holder.each())
	}
	for i := range m.members {
		v := &m.members[i]
		statuses := v.status.each(cc.Looking, cc.Idle)
		if m.idles() {
			statuses = v.status.each(cc.Looking)
		}
		statuses = slices.AppendSeq(statuses, product([]packed{v.status.is(cc.Looking)}, v.urgency.each()))
		lists = append(lists, statuses, v.shows.each(), v.locked.each(), v.pointer.each(), v.cursor.each(), v.offers.each(), v.passedOver.each())
		if m.RealToken {
			lists = append(lists, v.token.each())
		}
	}
	return product(lists...)
}

func (m *model) cleanStart() (state packed) {
	module := token.New(m.graph)
	for p, s := range cc.New(m.graph, m.Algorithm).State {
		if !m.Extensions {
			s.Offers = cc.Everything
		}
		if !m.idles() {
			s.S = cc.Looking
		}
		state |= m.members[p].is(s)
		if m.RealToken {
			state |= m.members[p].token.is(module.State[p])
		}
	}
	return state
}
