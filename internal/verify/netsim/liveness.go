package netsim

import (
	"slices"

	"github.com/convene-go/convene/internal/algo/wire"
	"github.com/convene-go/convene/internal/verify/spec"
)

// Silence says that when calls stop, so do all frames but refreshes and probes.
const Silence spec.Property = "silence"

// patience is how long a finite run waits for what must happen in the end. It grows
// with the graph, since a token serves one committee at a time.
func (w *world) patience() rounds {
	return rounds(40+4*w.g.NumCommittees()) * rounds(w.config.Hold) * w.tick
}

// owed returns the committees whose members all run, agree on them, and pass.
func (w *world) owed(pass func(*host) bool) (committees []*wire.Committee) {
	for _, h := range w.hosts {
		for _, c := range h.Own() {
			spelt := h.Graph.Committee(c)
			s := &wire.Committee{Key: wire.KeyIn(h.Graph, c), Name: spelt.Name, Members: spelt.Members}
			if s.Members[0] == h.Name && !slices.ContainsFunc(s.Members, func(name string) bool {
				q := w.named(name)
				return q.down || !q.has(s) || !pass(q)
			}) {
				committees = append(committees, s)
			}
		}
	}
	return committees
}

// demandFairness waits until every steady committee has had, a few times over, what
// the policy promises it.
func (w *world) demandFairness(times int) {
	w.served = map[wire.Key]int{}
	for _, h := range w.hosts {
		h.meetings = 0
	}
	fed := func(name string) bool { return w.named(name).meetings >= times }
	property, served := spec.CommitteeFairness, func(s *wire.Committee) bool { return w.served[s.Key] >= times }
	switch w.config.Policy {
	case wire.Concurrent:
		property, served = spec.Progress, func(s *wire.Committee) bool { return slices.ContainsFunc(s.Members, fed) }
	case wire.MemberFair:
		property, served = spec.MemberFairness, func(s *wire.Committee) bool {
			return !slices.ContainsFunc(s.Members, func(name string) bool { return !fed(name) })
		}
	}
	waiting := w.owed(func(h *host) bool { return h.manner == steady })
	if !w.until(w.patience(), func() bool {
		waiting = slices.DeleteFunc(waiting, served)
		return len(waiting) == 0
	}) && !w.over() {
		if !slices.ContainsFunc(waiting[0].Members, func(name string) bool { return w.named(name).meetings > 0 }) {
			property = spec.Progress
		}
		w.violated(property, "%s is not served, though its members keep calling", waiting[0].Name)
	}
}

// demandConcurrency lets no meeting end. No committee may then have all its members calling.
func (w *world) demandConcurrency() {
	w.stuck = true
	for _, h := range w.hosts {
		w.behave(h, steady)
	}
	var free []*wire.Committee
	if !w.until(w.patience(), func() bool {
		// A program that rests may have a member in a meeting that corruption made it join.
		free = w.owed(func(h *host) bool { return h.stage <= calling && h.Phase != wire.Working && h.Phase != wire.Done })
		return len(free) == 0
	}) && !w.over() {
		w.violated(spec.MaximalConcurrency, "all of %s wait, and it does not convene while the other meetings last", free[0].Name)
	}
	w.stuck = false
}

// demandSilence stops all calls. Then a whole lease must come in which everybody is
// idle and no route carries more than a refresh and the answer to one.
func (w *world) demandSilence() {
	for _, h := range w.hosts {
		w.behave(h, quiet)
	}
	busy := func(h *host) bool { return !h.down && (h.Phase != wire.Idle || h.stage != resting) }
	if !w.until(w.patience(), func() bool { return !slices.ContainsFunc(w.hosts, busy) }) && !w.over() {
		w.violated(spec.Progress, "a call or meeting of %s never ends", w.hosts[slices.IndexFunc(w.hosts, busy)].Name)
	}

	const allowed = 2
	sent, since, loudest := map[route]int{}, w.now, route{}
	w.tap = func(way route, _ *wire.Frame) {
		sent[way]++
		if sent[way] > allowed {
			clear(sent)
			since, loudest = w.now, way
		}
	}
	if !w.until(w.patience(), func() bool { return w.now-since > w.lease() }) && !w.over() {
		w.violated(Silence, "%s keeps sending to %s, though nobody calls", w.hosts[loudest.from].Name, w.hosts[loudest.to].Name)
	}
	w.tap = nil
}
