package netsim

import (
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/algo/wire"
	"github.com/convene-go/convene/internal/show/trace"
)

func (w *world) anyHost() *host { return w.hosts[w.IntN(len(w.hosts))] }

// strike injects one fault of a host or of the network, or ends one.
func (w *world) strike() {
	h := w.anyHost()
	switch kind := w.IntN(11); {
	case h.down || h.frozen || h.ration > 0:
		w.revive(h)
	case kind == 0:
		w.crash(h)
	case kind <= 2:
		w.crash(h)
		w.revive(h)
	case kind == 3:
		w.freeze(h)
	case kind == 4:
		w.shutDown(h)
	case kind == 5:
		w.starve(h, 1+w.IntN(4))
	case kind <= 8:
		w.partition(h)
	default:
		w.reconnect()
	}
}

func (w *world) crash(h *host) {
	if !h.frozen { // a frozen member's job already has an end, set by its watchdog
		w.stopJob(h, stopTicks*w.tick)
	}
	w.drop(h)
	h.down, h.crashed, h.frozen, h.overdue, h.inbox, h.ration = true, w.now, false, 0, nil, 0
	w.fault("crashes", h)
	w.record(h, nil)
}

// shutDown stops a member, which can skip its next hold if it was idle and not holding.
func (w *world) shutDown(h *host) {
	w.flush(h)
	h.Cancel()
	if h.Phase == wire.Idle && h.HoldLeft() == 0 {
		h.Retire()
		h.Flush(h.send)
		w.follow(h)
		h.clean = true
	}
	w.crash(h)
}

// freeze stops a member's process. Its job goes on until the watchdog acts on the
// lease that it was last given.
func (w *world) freeze(h *host) {
	w.flush(h)
	w.suspend(h)
	w.fault("freezes", h)
}

func (w *world) suspend(h *host) {
	h.frozen = true
	if h.job != nil {
		h.job.watchdog = h.ticked + rounds(h.LeaseLeft())*h.period
		h.job.ends = h.job.watchdog + stopTicks*w.tick
	}
}

// starve leaves a host the processor time for a few frames in each tick. Whenever it has
// read and sent more, it stands still until that is paid for, and then reads all that has come.
func (w *world) starve(h *host, ration int) {
	h.ration, h.budget = ration, 0
	w.fault("is starved of processor time", h)
}

// feed gives a starved host its ration.
func (w *world) feed(h *host) {
	h.budget = min(h.budget, 0) + h.ration
	if h.ration > 0 && h.budget > 0 && h.frozen {
		w.resume(h)
	}
}

// revive restarts, feeds or thaws a member, if it needs that.
func (w *world) revive(h *host) {
	if h.ration > 0 {
		h.ration = 0
		w.note(trace.Remark, "has the processor again", h)
	}
	if h.down {
		w.boot(h)
		w.note(trace.Remark, "restarts", h)
	}
	if h.frozen {
		w.note(trace.Remark, "thaws", h)
		w.resume(h)
	}
}

func (w *world) resume(h *host) {
	h.frozen = false
	if h.job != nil && w.now < h.job.watchdog {
		h.job.ends = endless
	}
	ticks := min(h.overdue, w.config.Lease)
	if h.overdue > ticks {
		h.Sleep(h.overdue - ticks)
		w.noteSuspicion(h)
	}
	for range ticks {
		w.tickOnce(h)
	}
	w.flush(h)
	for i := range h.inbox {
		w.deliver(h, &h.inbox[i])
	}
	h.overdue, h.inbox = 0, nil
}

// partition cuts h off from all its peers or some, in one direction or both.
func (w *world) partition(h *host) {
	all, way := w.oneIn(2), w.IntN(4)
	for _, q := range w.neighbours(h) {
		if all || w.oneIn(2) {
			if way != 0 {
				w.sever(h, q)
			}
			if way != 1 {
				w.sever(q, h)
			}
		}
	}
	w.counts.Faults++
}

func (w *world) neighbours(h *host) (all []*host) {
	for _, c := range h.Own() {
		for _, name := range h.Graph.Committee(c).Members {
			if q := w.named(name); q != h && !slices.Contains(all, q) {
				all = append(all, q)
			}
		}
	}
	return all
}

func (w *world) sever(from, to *host) {
	w.cut[route{from.id, to.id}] = true
	w.note(trace.Fault, "the first cannot reach the second", from, to)
}

func (w *world) reconnect() {
	if len(w.cut) > 0 {
		clear(w.cut)
		w.note(trace.Remark, "all partitions end")
	}
}

// corrupt makes the variables of some hosts arbitrary, and puts junk on the way to them.
func (w *world) corrupt(hosts []*host) {
	for _, h := range hosts {
		if h.down {
			continue
		}
		w.stopJob(h, 0)
		junk := wire.Junk{R: w.Rand, M: h.Member}
		h.Events = nil
		junk.Corrupt()
		for _, p := range h.Peers {
			for range w.IntN(4) {
				f := junk.Frame(p)
				w.inject(h, &f, w.upTo([]rounds{w.tick, w.lease()}[w.IntN(2)]))
			}
		}
		// A driver undoes a phase that it did not ask for at once. A slow one is the harder test.
		h.blind, h.called = w.now+w.upTo(1)*w.upTo(4*w.tick), never
		w.rest(h, 0)
		w.touch(h)
	}
	w.forget()
	w.fault("corrupted, with junk on the way to them", hosts...)
}

// reload gives a host another graph, at once or for its next start.
func (w *world) reload(h *host, g *hypergraph.Graph) {
	if h.graph == g || h.frozen {
		return
	}
	h.graph = g
	if !h.down {
		w.flush(h)
		h.Reload(g)
		w.touch(h)
	}
	w.fault("gets another graph", h)
}
