package netsim

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/algo/wire"
	"github.com/convene-go/convene/internal/show/trace"
	"github.com/convene-go/convene/internal/verify/sim"
)

// A schedule's tick is short, so that a delay may span several. Most schedules have a
// short lease too, which brings four times the suspicions for the same work.
const (
	scheduleTick = 10
	shortLease   = 15
)

// newSchedule returns a world whose network, clocks and programs follow from the
// seed, and so does its graph if g is nil.
func newSchedule(ctx context.Context, g *hypergraph.Graph, policy wire.Policy, seed uint64) *world {
	r := rand.New(rand.NewPCG(seed, 0x636f6e76656e65))
	if g == nil {
		g = randomGraph(r)
	}
	config := wire.NewConfig(policy, stopTicks)
	if r.IntN(16) > 0 {
		config = config.WithLease(shortLease, stopTicks)
	}
	if r.IntN(8) == 0 {
		config.MaxDepth = 2 // several trees, as in a large fleet
	}
	if r.IntN(3) == 0 {
		config.Wide = 2 // so that small committees have a hub
	}
	w := newWorld(ctx, g, config, scheduleTick, r)
	w.drift()
	w.delay = sim.Uniform(1, []rounds{2, w.tick, w.lease() / 8}[w.IntN(3)])
	w.loss, w.duplication, w.straggling = w.share(0.25), w.share(0.3), w.share(0.1)
	w.talkative, w.think = true, func() rounds { return w.upTo(3 * w.tick) }
	long := 2 + w.IntN(4)
	w.work = func(string) rounds {
		if w.oneIn(long) {
			return w.upTo(10 * w.lease())
		}
		return w.upTo(4 * w.tick)
	}
	most := steady + manner(w.IntN(3))
	for _, h := range w.hosts {
		w.behave(h, max(steady, most-manner(w.IntN(2))))
	}
	return w
}

// share is zero in a third of the draws.
func (w *world) share(most float64) float64 { return max(1.5*w.Float64()-0.5, 0) * most }

// endure runs the schedule: faults, then healing, then the demands of liveness.
func (w *world) endure() {
	graphs := []*hypergraph.Graph{w.g}
	if w.oneIn(3) {
		graphs = append(graphs, variant(w.g, w.Rand))
	}
	corruptible := w.oneIn(2)
	for range 2 + w.IntN(7) {
		w.pass(w.upTo([]rounds{w.tick, w.lease() / 2, w.lease(), 3 * w.lease()}[w.IntN(4)]))
		switch {
		case corruptible && w.oneIn(3):
			all := w.oneIn(2)
			w.corrupt(slices.DeleteFunc(slices.Clone(w.hosts), func(*host) bool { return !all && w.oneIn(2) }))
		case len(graphs) > 1 && w.oneIn(3):
			for range 1 + w.IntN(len(w.hosts)) {
				w.reload(w.anyHost(), graphs[min(w.IntN(4), 1)])
			}
		default:
			w.strike()
		}
	}
	w.pass(w.upTo(4 * w.lease()))
	w.heal(graphs[w.IntN(len(graphs))])
	w.demandFairness(2)
	if w.over() {
		return
	}
	if w.config.Policy == wire.Concurrent {
		w.demandConcurrency()
	}
	w.delay, w.duplication, w.straggling = sim.Fixed(1), 0, 0
	w.demandSilence()
}

// heal ends the faults. One member may stay dead, members may go on disagreeing about
// the graph, and some programs stay erratic: none of that may harm the others.
func (w *world) heal(g *hypergraph.Graph) {
	w.note(trace.Remark, "the faults end")
	w.reconnect()
	w.loss, w.straggling, w.calm = 0, 0, w.now+4*w.lease()
	w.work = func(string) rounds { return w.upTo(2 * w.tick) }
	dead, agree := w.anyHost(), !w.oneIn(3)
	for _, h := range w.hosts {
		if h != dead || !h.down {
			w.revive(h)
		}
		if agree {
			w.reload(h, g)
		}
		switch {
		case h.manner >= erratic && w.oneIn(3):
			h.manner = erratic
		case h.manner >= erratic || h.Ranked && len(h.Offered) < len(h.Own()):
			w.behave(h, steady) // its open call offers too little, by choice or after a reload
		}
		if h.stage == working {
			w.wakeAt(h, min(h.wake, w.now+w.upTo(w.lease())))
		}
	}
}

// randomGraph may be disconnected, and have committees of one or with the same members.
func randomGraph(r *rand.Rand) *hypergraph.Graph {
	names := make([]string, 2+r.IntN(5))
	for i := range names {
		names[i] = strconv.Itoa(i + 1)
	}
	committees := make([]hypergraph.Committee, 1+r.IntN(6))
	for i := range committees {
		committees[i].Members = randomMembers(names, r)
	}
	return build(committees)
}

func randomMembers(names []string, r *rand.Rand) (members []string) {
	size := []int{1, 2, 2, 2, 3, 3, 3, 4}[r.IntN(8)]
	for _, i := range r.Perm(len(names))[:min(size, len(names))] {
		members = append(members, names[i])
	}
	return members
}

// variant returns g with a committee dropped, one added, and one's members changed.
func variant(g *hypergraph.Graph, r *rand.Rand) *hypergraph.Graph {
	var committees []hypergraph.Committee
	dropped := committee(r.IntN(g.NumCommittees()))
	for c := range committee(g.NumCommittees()) {
		if c != dropped {
			committees = append(committees, g.Committee(c))
		}
	}
	committees = append(committees, hypergraph.Committee{Members: randomMembers(g.Members(), r)})
	committees[r.IntN(len(committees))].Members = randomMembers(g.Members(), r)
	return build(committees)
}

func build(committees []hypergraph.Committee) *hypergraph.Graph {
	var b hypergraph.Builder
	for _, c := range committees {
		if err := b.Add(c); err != nil {
			panic(err) // the members are distinct, and come from a valid graph
		}
	}
	return b.Graph()
}
