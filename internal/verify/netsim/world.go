// Package netsim runs whole members of package wire, as they ship, over a seeded
// network that misbehaves, and holds them to every guarantee of docs/protocol.md.
//
// [Run] measures one graph under a given load. [Soak] looks for violations in many
// short schedules of faults.
//
//	world.go     hosts, and the loop that gives them ticks and frames
//	network.go   frames in flight, and the calendar of all that is due
//	program.go   what a member's program asks of it, steadily or erratically
//	backlog.go   what it offers when each committee meets once
//	fault.go     crashes, freezes, starvation, partitions, corruption and changes of graph
//	monitor.go   safety, judged as it happens
//	liveness.go  progress, fairness and silence, demanded after healing
//	schedule.go  one random schedule; soak.go runs many
//	run.go       one measured run; recorder.go traces either kind
package netsim

import (
	"context"
	"math/rand/v2"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/algo/wire"
	"github.com/convene-go/convene/internal/show/trace"
	"github.com/convene-go/convene/internal/verify/sim"
)

type (
	member    = hypergraph.MemberID
	committee = hypergraph.CommitteeID
	rounds    = sim.Rounds
)

// Times before and after any that a run reaches.
const (
	never   rounds = -1 << 62
	endless rounds = 1 << 62
)

// stopTicks is how long a job takes to die. Here it always takes that long.
const stopTicks = 5

// host is a machine: a member, its clock and its program.
type host struct {
	*wire.Member
	id    member
	graph *hypergraph.Graph // as it knows it
	send  func(*wire.Frame)

	period, ticked rounds // between its ticks, and the latest
	dirty          bool   // it has had input since its last Flush

	down, clean bool   // it has stopped, and did so while idle and not holding
	crashed     rounds // when it last did
	frozen      bool
	overdue     uint64       // ticks, while it is frozen
	inbox       []wire.Frame // frames, while it is frozen
	ration      int          // if it is starved of processor time: the frames that it reads or sends in a tick
	budget      int          // what is left of that

	program
	witness
}

// has reports whether the member's graph has committee s.
func (h *host) has(s *wire.Committee) bool {
	c, known := h.Graph.FindCommittee(s.Name)
	return known && wire.KeyIn(h.Graph, c) == s.Key
}

// world is one run.
type world struct {
	*rand.Rand
	ctx    context.Context
	g      *hypergraph.Graph
	config wire.Config
	tick   rounds // of the slowest clock
	now    rounds
	hosts  []*host
	dirty  []*host

	network
	habits
	monitor
	recorder
}

// newWorld returns a world without faults, whose members have started cleanly and
// do not call yet.
func newWorld(ctx context.Context, g *hypergraph.Graph, config wire.Config, tick rounds, r *rand.Rand) *world {
	w := &world{Rand: r, ctx: ctx, g: g, config: config, tick: tick, hosts: make([]*host, g.NumMembers())}
	w.delay, w.cut = sim.Fixed(1), map[route]bool{}
	w.monitor = monitor{proposals: map[wire.Proposal]*proposal{}, corrupted: never, calm: endless}
	w.shown = map[member]trace.State{}
	for i := range w.hosts {
		h := &host{id: member(i), graph: g, period: tick, clean: true, crashed: never}
		h.send = func(f *wire.Frame) { w.transmit(h, f) }
		w.hosts[i] = h
		w.boot(h)
		w.post(event{at: 1 + w.upTo(tick-1), host: h, tick: true})
	}
	return w
}

func (w *world) stamp() wire.Stamp       { return wire.Stamp(max(w.Uint64(), 1)) }
func (w *world) upTo(most rounds) rounds { return rounds(w.Int64N(int64(most) + 1)) }
func (w *world) oneIn(n int) bool        { return w.IntN(n) == 0 }
func (w *world) lease() rounds           { return rounds(w.config.Lease) * w.tick }

// named returns the host of a member, which any graph of the run has from w.g.
func (w *world) named(name string) *host {
	id, _ := w.g.FindMember(name)
	return w.hosts[id]
}

// boot starts a host's member, with no memory but its fence.
func (w *world) boot(h *host) {
	h.Member = wire.New(h.graph, w.g.MemberName(h.id), w.config, w.stamp)
	h.Clock = h.fence
	if h.clean {
		h.SkipHold()
	}
	h.down, h.clean = false, false
	w.rest(h, 0)
	w.touch(h)
}

// drift gives every clock a rate of its own, as far apart as the hold allows.
func (w *world) drift() {
	for _, h := range w.hosts {
		h.period = w.tick - min(w.upTo(2)*(w.tick/5)/2, w.tick/5)
	}
}

// touch has h flushed in this round or, from outside one, the next.
func (w *world) touch(h *host) {
	if !h.dirty {
		h.dirty, w.dirty = true, append(w.dirty, h)
	}
}

// step is one round: all the inputs that are due, and then the members' answers.
func (w *world) step() {
	w.now++
	for _, e := range w.due() {
		switch h := e.host; {
		case e.frame != nil:
			w.deliver(h, e.frame)
			w.spare = append(w.spare, e.frame)
		case e.tick:
			w.post(event{at: w.now + h.period, host: h, tick: true})
			h.ticked = w.now
			if h.frozen {
				h.overdue++
			} else if !h.down {
				w.tickOnce(h)
			}
			w.feed(h)
		default:
			w.touch(h)
		}
	}
	for i := 0; i < len(w.dirty); i++ { //nolint:intrange // a flush may touch other hosts
		h := w.dirty[i]
		h.dirty = false
		if !h.down && !h.frozen {
			w.flush(h)
			if h.ration > 0 && h.budget < 0 {
				w.suspend(h)
			}
		}
	}
	w.dirty = w.dirty[:0]
}

func (w *world) tickOnce(h *host) {
	h.Tick()
	w.noteSuspicion(h)
	w.touch(h)
}

func (w *world) deliver(h *host, f *wire.Frame) {
	switch {
	case h.down:
	case h.frozen:
		h.inbox = append(h.inbox, *f)
	default:
		h.budget--
		h.Receive(f)
		w.touch(h)
	}
}

// flush drives the member as package cluster does.
func (w *world) flush(h *host) {
	for {
		if len(h.Events) == 0 {
			w.act(h)
		}
		events := h.Flush(h.send)
		for i := range events {
			w.witness(h, &events[i])
			w.react(h, &events[i])
		}
		w.follow(h)
		w.record(h, events)
		if len(events) == 0 {
			return
		}
	}
}

// pass lets time go by.
func (w *world) pass(time rounds) { w.until(time, func() bool { return false }) }

// until runs until done holds, which it asks once a tick, and reports whether that
// was within the limit. It gives up when the run is over.
func (w *world) until(limit rounds, done func() bool) bool {
	for end, ask := w.now+limit, w.now; w.now < end; w.step() {
		if w.now < ask {
			continue
		}
		ask += w.tick
		if w.over() {
			return false
		}
		if done() {
			return true
		}
	}
	return false
}

// over reports whether the run has been interrupted or, if it only looks for
// violations, has found one.
func (w *world) over() bool { return w.ctx.Err() != nil || w.tally == nil && w.violations != nil }

func (w *world) fault(what string, hosts ...*host) {
	w.counts.Faults++
	w.note(trace.Fault, what, hosts...)
}
