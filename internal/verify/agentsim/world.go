// Package agentsim runs whole agents under faults: ledger, gossip and wire as they ship, with
// the runner's order of offers and its agreement on attempts. Disks, clocks, the network and
// the jobs are simulated, and all chance comes from one seed, so a schedule replays exactly.
//
//	world.go     the fleet, time and the network
//	plans.go     the plans that a seed draws
//	disk.go      a journal in memory
//	process.go   an agent: what package node's driver and package agent do, with replan.go and notifier.go
//	machine.go   a party on the wire: what package cluster does
//	party.go     a party's loop: what package runner does, with sitting.go and job.go
//	fault.go     what goes wrong, and what the operator does
//	schedule.go  one schedule: faults, healing, the ending, and a rerun
//	story.go     what a replay prints
//	judge.go     the promises, judged by what really happened, with agreement.go, ending.go,
//	             limits.go, neighbours.go, stops.go, notices.go and followup.go
package agentsim

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/convene-go/convene/internal/algo/wire"
	"github.com/convene-go/convene/internal/gossip"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

const (
	step  = 50 * time.Millisecond // the least time that anything takes
	lease = 6 * time.Second
	// A straggling frame takes up to this long.
	maxDelay = lease
)

// origin is the true time at which every schedule begins.
var origin = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

// host is a machine.
type host struct {
	name    string
	members []string // that it serves, if its plan has them; every plan has the first
	keeper  bool
	draft   // its plan file, its flags and the map that it would read
	disk    *disk
	orders  []result.Note // left while its agent was down
	process *process      // nil while none runs
	down    bool          // it has crashed or been stopped, and will be started again
	copyOf  *host         // for a duplicate

	rate    time.Duration // by which its clocks advance in a step
	elapsed time.Duration // its monotonic clock
	offset  time.Duration // of its wall clock from that
	trouble time.Duration // the time for which others could not count on it
	unheard time.Duration // when it was last frozen, cut off or on a bad network

	lastStart time.Duration // of its agent
}

func (h *host) wall() time.Time { return origin.Add(h.elapsed + h.offset) }

// share returns the members that it serves under a plan.
func (h *host) share(p *plan.Plan) []string {
	return slices.DeleteFunc(slices.Sorted(slices.Values(h.members)), func(name string) bool {
		_, ok := p.Graph.FindMember(name)
		return !ok
	})
}

// world is one schedule.
type world struct {
	*rand.Rand
	now   time.Duration
	hosts []*host   // duplicates last
	log   io.Writer // may be nil

	failures float64 // the share of jobs that fail
	refusals float64 // the share of gates that say no
	longJobs bool    // until the healing, so that they see plans come and go
	library
	network
	judge
}

// network holds what is in flight, and says how it misbehaves.
type network struct {
	loss, straggling float64 // shares of frames; as many are repeated as are lost
	cut              map[[2]*host]bool
	inFlight         [2 * maxDelay / step][]delivery // by step, in a ring
}

type delivery struct {
	to     *process
	gossip *gossip.Frame
	wire   *wire.Frame
}

func newWorld(seed uint64, log io.Writer) *world {
	w := &world{Rand: rand.New(rand.NewPCG(seed, 0)), log: log, library: library{kind: KindOf(seed), focus: focusOf(seed)}, judge: newJudge()}
	w.cut, w.failures = map[[2]*host]bool{}, pick(w, 0, 0, 0.3)
	hosts := 2 + w.IntN(3)
	keepers := min(w.IntN(3), hosts)
	for i := range hosts {
		h := &host{name: fmt.Sprint("host", i+1), keeper: i < keepers, disk: new(disk), unheard: -time.Hour, rate: step + pick(w, 0, 0, step/10, step/5)}
		w.hosts = append(w.hosts, h)
	}
	members := []string{"a", "b", "c", "d", "e", "f"}[:hosts+w.IntN(3)]
	w.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] }) // so that a steward may vanish
	for i, name := range members {
		h := w.hosts[i%hosts]
		h.members = append(h.members, name)
	}
	w.drawPlans(keepers)
	for _, h := range w.hosts {
		h.draft = w.drafts[0]
	}
	return w
}

func must(err error) {
	if err != nil {
		panic(err) // the simulator's own mistake
	}
}

func pick[T any](w *world, choices ...T) T { return choices[w.IntN(len(choices))] }

func (w *world) oneIn(n int) bool          { return w.IntN(n) == 0 }
func (w *world) chance(share float64) bool { return share > 0 && w.Float64() < share }
func (w *world) upTo(most time.Duration) time.Duration {
	return time.Duration(w.Int64N(int64(most) + 1))
}

// send takes a frame to every process that listens.
func (w *world) send(from *host, d delivery, listens func(*process) bool) {
	for _, h := range w.hosts {
		d.to = h.process
		if d.to == nil || !listens(d.to) || len(w.cut) > 0 && w.cut[[2]*host{from, h}] {
			continue
		}
		for _, arrives := range [...]bool{!w.chance(w.loss), w.chance(w.loss)} {
			if !arrives {
				continue
			}
			delay := step
			if w.chance(w.straggling) {
				delay += w.upTo(maxDelay - step)
			}
			slot := &w.inFlight[int((w.now+delay)/step)%len(w.inFlight)]
			*slot = append(*slot, d)
		}
	}
}

// advance is one step.
func (w *world) advance() {
	w.now += step
	slot := &w.inFlight[int(w.now/step)%len(w.inFlight)]
	for _, d := range *slot {
		d.to.take(d)
	}
	*slot = (*slot)[:0]
	for _, h := range w.hosts {
		h.elapsed += h.rate
		if w.troubled(h) {
			h.trouble += step
		}
		if w.inaudible(h) {
			h.unheard = w.now
		}
		if p := h.process; p != nil && !p.frozen {
			p.run()
		} else if p != nil && p.starved && w.oneIn(8) {
			p.thaw()
			p.run()
			p.freeze()
		}
	}
}

// until runs until done holds or a promise is broken, and reports whether that was within the limit.
func (w *world) until(limit time.Duration, done func() bool) bool {
	for end := w.now + limit; w.violation == nil && !done(); w.advance() {
		if w.now >= end {
			return false
		}
	}
	return true
}

func (w *world) pass(d time.Duration) { w.until(d, func() bool { return false }) }
