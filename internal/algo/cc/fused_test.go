package cc

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/algo/token"
	"github.com/convene-go/convene/internal/verify/spec"
)

const mostMembers = 6

var differentialRuns = flag.Int("runs", 150, "random graphs for the differential tests")

// snapshot is all that the plain actions read and write.
type snapshot struct {
	cc [mostMembers]State
	tc [mostMembers]token.State
}

// host drives an engine as several goroutines would, in a random interleaving.
type host struct {
	*Engine
	t       *testing.T
	seed    uint64
	r       *rand.Rand
	monitor *spec.Monitor
	agendas [3]Agenda
	offers  [][]*Offer // per member
	talking []int      // per committee
	in      []Committee
	audit   bool // search for each move's plain actions
	tokens  int  // moves after which somebody held the token
}

// randomGraph has committees of one, repeated rosters and several parts.
func randomGraph(t *testing.T, r *rand.Rand) *hypergraph.Graph {
	n := 2 + r.IntN(mostMembers-1)
	lists := make([][]string, 1+r.IntN(7))
	for i := range lists {
		for range 2 + r.IntN(2) {
			lists[i] = append(lists[i], fmt.Sprint(r.IntN(n)))
		}
	}
	g, err := hypergraph.FromLists(lists)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func newHost(t *testing.T, seed uint64) *host {
	r := rand.New(rand.NewPCG(seed, 0))
	g := randomGraph(t, r)
	h := &host{
		Engine: NewEngine(g, CC1+Algorithm(seed%3)), t: t, seed: seed, r: r, monitor: spec.New(g),
		talking: make([]int, g.NumCommittees()), in: slices.Repeat([]Committee{Nil}, g.NumMembers()),
	}
	for p := range Member(g.NumMembers()) {
		own := slices.Clone(g.CommitteesOf(p))
		r.Shuffle(len(own), func(i, j int) { own[i], own[j] = own[j], own[i] })
		h.offers = append(h.offers, []*Offer{Everything, Everything, Everything, NewOffer(own), NewOffer(own[:1+r.IntN(len(own))])})
	}
	return h
}

func (h *host) must(err error) {
	if err != nil {
		h.t.Fatalf("seed %d, %v: %v", h.seed, h.Algorithm, err)
	}
}

func (h *host) save() (s snapshot) {
	copy(s.cc[:], h.State)
	copy(s.tc[:], h.TC.State)
	return s
}

func (h *host) load(s snapshot) {
	copy(h.State, s.cc[:])
	copy(h.TC.State, s.tc[:])
}

func (h *host) convened(c Committee) {
	if c == Nil {
		return
	}
	h.must(h.monitor.Convene(c, 0))
	h.talking[c] = len(h.Graph.MembersOf(c))
	for _, q := range h.Graph.MembersOf(c) {
		h.in[q] = c
	}
}

// move makes one random move.
func (h *host) move() {
	a := &h.agendas[h.r.IntN(len(h.agendas))]
	p, pending := a.Next()
	if !pending {
		p = Member(h.r.IntN(len(h.State)))
	}
	before, in, c := h.save(), h.Input(p), h.in[p]
	in.Discussed, in.RequestOut, in.Withdraw = false, false, false
	switch rare := h.r.IntN(12) == 0; {
	case pending:
		h.convened(h.Attend(a))
	case c != Nil && h.State[p].S == Waiting:
		in.Discussed = true
		h.monitor.Done(p)
		h.talking[c]--
		if h.Finish(p, a) != (h.talking[c] == 0) {
			h.must(fmt.Errorf("Finish is wrong with %d still talking", h.talking[c]))
		}
	case c != Nil && h.talking[c] == 0:
		in.RequestOut, h.in[p] = true, Nil
		h.Leave(p, a)
		h.monitor.AskOut(p)
		h.must(h.monitor.Leave(p))
	case c != Nil && rare:
		h.Retire(p, a)
	case c != Nil, in.RequestIn && !rare:
	case in.RequestIn:
		in.RequestIn, in.Withdraw = false, true
		h.Cancel(p, a)
		h.must(h.monitor.Withdraw(p))
	case rare:
		h.Retire(p, a)
	default:
		in.RequestIn, in.Lapse, in.Urgency = true, false, h.r.IntN(2)
		in.Offers = h.offers[p][h.r.IntN(len(h.offers[p]))]
		h.monitor.Call(p, in.Offers)
		h.convened(h.Call(p, in.Offers, in.Urgency, a))
		in.PassedOver = h.passedOver(p)
	}
	if a.Fault {
		h.must(fmt.Errorf("a move at %d saw a fault that there was not", p))
	}
	if h.TC.Token(p) {
		h.tokens++
	}
	if after := h.save(); h.audit && !h.reaches(before, after, p, in) {
		h.must(fmt.Errorf("no plain actions make this move at %d with %+v:\n%+v\n%+v", p, in, before, after))
	}
}

// reaches searches for plain actions, each with its preferred choice, that lead
// from one snapshot to the other. Only the mover has requests.
func (h *host) reaches(from, to snapshot, mover Member, moverIn Input) bool {
	defer h.load(to)
	seen := map[snapshot]bool{from: true}
	for stack := []snapshot{from}; len(stack) > 0; {
		s := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if s == to {
			return true
		}
		visit := func() {
			if next := h.save(); !seen[next] {
				seen[next], stack = true, append(stack, next)
			}
		}
		for p := range Member(len(h.State)) {
			var in Input
			if p == mover {
				in = moverIn
				h.load(s)
				if action, next := h.TC.Next(p, h.Wants(p, in.PassedOver)); action != token.None {
					h.TC.State[p] = next
					visit()
				}
			} else if from.cc[p] == to.cc[p] {
				continue
			}
			h.load(s)
			in.Token = h.TC.Token(p)
			if action := h.Next(p, &in); action != None {
				h.step(p, &in, action)
				visit()
			}
		}
	}
	return false
}

// checkSilent demands that the agendas have missed nobody.
func (h *host) checkSilent() {
	if h.agendas != [3]Agenda{} {
		return
	}
	for p := range Member(len(h.State)) {
		in := h.Input(p)
		action := h.Next(p, &in)
		if tc, _ := h.TC.Next(p, h.Wants(p, in.PassedOver)); action != None || tc != token.None {
			h.must(fmt.Errorf("nobody will run %v or %v at %d in %+v", action, tc, p, h.save()))
		}
	}
}

// checkOneToken demands at most one token, and one root, in each connected part.
func (h *host) checkOneToken() {
	for _, part := range h.Graph.Components() {
		holders := 0
		for _, p := range part {
			if h.TC.Token(p) {
				holders++
			}
			if h.TC.State[p].Root != part[0] || holders > 1 {
				h.must(fmt.Errorf("the token module has not stabilized: %+v", h.TC.State))
			}
		}
	}
}

func TestEveryMoveIsASequenceOfActions(t *testing.T) {
	tokens := map[Algorithm]int{}
	for seed := range uint64(*differentialRuns) {
		h := newHost(t, seed)
		h.audit = true
		for range 400 {
			h.move()
			h.checkSilent()
		}
		tokens[h.Algorithm] += h.tokens
	}
	if tokens[CC1] != 0 || tokens[CC2] == 0 || tokens[CC3] == 0 {
		t.Errorf("moves with the token: %v; want none under CC1 and some under the others", tokens)
	}
}

func (h *host) corrupt() {
	for p := range Member(len(h.State)) {
		h.State[p], h.TC.State[p] = h.Arbitrary(p, h.r), h.TC.Arbitrary(p, h.r)
		h.Nodes[p].Passed = h.r.Uint32() >> h.r.IntN(33)
		if h.in[p] != Nil {
			h.in[p] = Nil
			h.monitor.Forget(p)
		}
	}
	for c := range h.Scans {
		h.Scans[c] = Scan{h.r.Uint32() >> h.r.IntN(33), h.r.Uint32() >> h.r.IntN(33)}
	}
}

func TestSettleRestoresWhatTheMovesRelyOn(t *testing.T) {
	for seed := range uint64(4 * *differentialRuns) {
		h := newHost(t, seed)
		for range 20 {
			h.move()
		}
		h.corrupt()
		for _, c := range h.Settle() {
			h.convened(c)
		}
		h.checkOneToken()
		h.audit = true
		for range 40 {
			h.checkSilent()
			h.move()
		}
	}
}
