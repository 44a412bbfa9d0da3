package netsim

import (
	"fmt"
	"slices"

	"github.com/convene-go/convene/internal/algo/wire"
	"github.com/convene-go/convene/internal/show/trace"
	"github.com/convene-go/convene/internal/verify/netspec"
	"github.com/convene-go/convene/internal/verify/sim"
	"github.com/convene-go/convene/internal/verify/spec"
)

// monitor judges safety, and counts.
type monitor struct {
	attempts  map[wire.Attempt]*attempt // that somebody is still in
	corrupted rounds                    // the latest corruption; only later calls are promised anything
	calm      rounds                    // from when nobody has reason to suspect a member that runs

	violations []sim.Violation
	counts     sim.Traffic
	served     map[wire.Key]int // meetings, if wanted
	tally      *sim.Tally       // nil unless the run is measured
	gaps       gaps
}

// attempt is all that is known of one try at convening a committee.
type attempt struct {
	id      wire.Attempt
	seat    *wire.Seat // any member's
	parts   []netspec.Part
	present int // members that are still in it
	length  rounds
	excused bool
	blamed  []spec.Property
}

// job is one member's work in a meeting. It occupies the whole committee.
type job struct {
	attempt        *attempt
	covered        bool // by the guarantees
	ends, watchdog rounds
}

// witness is what the monitor keeps for one host.
type witness struct {
	attempt *attempt
	place   int
	bound   uint64 // when it joined, by its own clock
	fence   uint64 // of its last meeting; it outlives a crash, as in an agent's journal
	job     *job
	users   []*job // that occupy this member, wherever they run
}

func (h *host) part() *netspec.Part {
	if h.attempt == nil {
		return nil
	}
	return &h.attempt.parts[h.place]
}

func (w *world) violated(property spec.Property, format string, args ...any) {
	if w.ctx.Err() != nil { // a wait that was cut short proves nothing
		return
	}
	v := sim.Violation{Round: w.now, Property: property, Detail: fmt.Sprintf(format, args...)}
	if w.note(trace.Violation, string(property)+": "+v.Detail); w.tally != nil {
		w.tally.Violated(&spec.Violation{Property: property, Detail: v.Detail}, w.now)
	} else {
		w.violations = append(w.violations, v)
	}
}

// follow compares the attempt that h is in with the one that it was in. It sees
// every promise, since a frame that makes one leaves only in the Flush before it.
func (w *world) follow(h *host) {
	if a := h.attempt; a != nil && a.id != h.At {
		w.release(h)
	}
	if h.attempt == nil && h.Phase == wire.Bound {
		w.seat(h, h.At)
	}
}

func (w *world) seat(h *host, id wire.Attempt) {
	seat, a := h.Seat(id.Key), w.attempts[id]
	if a == nil {
		a = &attempt{id: id, seat: seat, parts: make([]netspec.Part, len(seat.Members)), length: never}
		w.attempts[id] = a
	}
	a.present++
	h.attempt, h.place, h.bound = a, seat.Place, h.Now
	fresh := h.stage == calling && h.called > w.corrupted
	*h.part() = netspec.Promise(h.Value, h.fence, fresh)
	if i, current := h.FindSeat(seat.Name); fresh && (!current || h.Seats[i].Key != id.Key || h.offers != nil && !slices.Contains(h.offers, id.Key)) {
		w.violated(spec.Synchronization, "%s promises itself to %s, which its call does not offer", h.Name, seat.Name)
	}
}

// release records that h has left its attempt without having been told of an end.
func (w *world) release(h *host) {
	h.part().Released = true
	w.judge(h.attempt)
	w.unseat(h)
}

func (w *world) unseat(h *host) {
	if a := h.attempt; a != nil {
		if a.present--; a.present == 0 {
			delete(w.attempts, a.id)
		}
		h.attempt = nil
	}
}

func (w *world) witness(h *host, e *wire.Event) {
	if e.Kind == wire.Met && (h.attempt == nil || h.attempt.id != e.At) { // a committee of one, or junk
		if h.attempt != nil {
			w.release(h)
		}
		w.seat(h, e.At)
	}
	if e.Kind == wire.Broken {
		w.stopJob(h, stopTicks*w.tick)
	}
	a := h.attempt
	if a == nil || a.id != e.At {
		return
	}
	over := h.part().Hear(e)
	switch e.Kind {
	case wire.Met:
		w.convene(h, e)
	case wire.InDoubt, wire.Broken:
		w.counts.Lost++
		a.excused = a.excused || slices.ContainsFunc(a.seat.Members, func(name string) bool {
			return w.named(name).down || w.named(name).crashed >= h.called
		})
	case wire.Exchanged:
		w.counts.Exchanges++
	case wire.Elected:
		w.counts.Ballots++
	}
	if w.judge(a); over {
		w.unseat(h)
	}
}

func (w *world) judge(a *attempt) {
	for _, v := range netspec.Judge(a.parts, a.excused) {
		if !slices.Contains(a.blamed, v.Property) {
			a.blamed = append(a.blamed, v.Property)
			w.violated(v.Property, "in %s, %s", a.seat.Name, v.Detail)
		}
	}
}

// noteSuspicion excuses the loss of h's attempt if h has reason to suspect a partner:
// a whole lease has passed in the attempt, and the network is not calm.
func (w *world) noteSuspicion(h *host) {
	a := h.attempt
	if a == nil || w.now >= w.calm || h.Now-h.bound < w.config.Lease {
		return
	}
	for _, q := range h.Seat(a.id.Key).Others {
		a.excused = a.excused || h.Peers[q].Suspected
	}
}

// convene starts h's job, and looks for any other that occupies one of its members.
func (w *world) convene(h *host, e *wire.Event) {
	a := h.attempt
	if h.stage != calling {
		return // no program asked for it
	}
	h.job = &job{attempt: a, covered: h.part().Fresh, ends: endless}
	if e.At.Chair == h.Name {
		w.count(a)
	}
	if !h.job.covered {
		return
	}
	h.fence = e.Fence
	for _, name := range a.seat.Members {
		used := w.named(name)
		used.users = slices.DeleteFunc(used.users, func(j *job) bool { return j.ends <= w.now })
		if i := slices.IndexFunc(used.users, func(j *job) bool { return j.attempt != a }); i >= 0 {
			w.violated(spec.Exclusion, "%s starts a job of %s while one of %s still occupies %s", h.Name, a.seat.Name, used.users[i].attempt.seat.Name, name)
		}
		used.users = append(used.users, h.job)
	}
}

func (w *world) count(a *attempt) {
	if w.counts.Meetings++; w.served != nil {
		w.served[a.id.Key]++
	}
	if w.tally != nil {
		c, _ := w.g.FindCommittee(a.seat.Name)
		w.tally.Convene(c, w.now)
		w.gaps.met(c, w.now)
	}
}

func (w *world) stopJob(h *host, within rounds) {
	j := h.job
	if j == nil {
		return
	}
	if j.ends, h.job = min(j.ends, w.now+within), nil; w.tally != nil && j.attempt.id.Chair == h.Name {
		c, _ := w.g.FindCommittee(j.attempt.seat.Name)
		w.tally.End(c, w.now)
	}
}

// forget gives up on all that began before a corruption.
func (w *world) forget() {
	w.corrupted = w.now
	clear(w.attempts)
	for _, h := range w.hosts {
		h.attempt, h.fence, h.users = nil, 0, nil
	}
}
