package netsim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/convene-go/convene"
	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/algo/wire"
	"github.com/convene-go/convene/internal/verify/sim"
	"github.com/convene-go/convene/internal/verify/spec"
)

// Options says what to measure.
type Options struct {
	// Options has the load. Its Algorithm, Daemon and Circulate mean nothing here.
	sim.Options
	Policy convene.Policy
	// Delay is a frame's time on the way, and never less than a round.
	Delay sim.Distribution
	// Loss and Duplication are shares of all frames, from 0 to less than 1.
	Loss, Duplication float64
	// Lease is the silence after which a partner is suspected. Zero means [DefaultLease].
	Lease sim.Rounds
	// Chaos, unless zero, is the mean time between faults: crashes, freezes, partitions
	// and their ends. Clocks then drift, too.
	Chaos sim.Rounds
	// Breadth, with Once, is how many committees a call offers, one for each roster;
	// zero means all. It doubles whenever a call has stalled for a lease.
	Breadth int
}

// DefaultLease is that of package cluster.
const DefaultLease sim.Rounds = 6000

// MaxLinks bounds the pairs of members that share a committee, counted both ways and
// once for each committee. Each takes about a kilobyte.
const MaxLinks = 1_000_000

// Fits returns why g cannot be simulated, if it cannot.
func Fits(g *hypergraph.Graph) error {
	switch links := links(g); {
	case g.NumCommittees() == 0:
		return errors.New("there is no committee to simulate")
	case links > MaxLinks:
		return fmt.Errorf("the graph has %d links between members, and a simulated network takes %d: try a part of it", links, MaxLinks)
	}
	return nil
}

func links(g *hypergraph.Graph) (n int64) {
	for c := range committee(g.NumCommittees()) {
		size := int64(len(g.MembersOf(c)))
		n += size * max(size-1, 1)
	}
	return n
}

// DefaultLength is long enough for up to 200 meetings of each member, and as few as 4
// if more would take minutes. Every tick costs, also in a long meeting.
func (o *Options) DefaultLength(g *hypergraph.Graph) sim.Rounds {
	const (
		delaysPerMeeting  = 8
		flushesPerMeeting = 20
		budget            = 20_000_000 // visits to a link
	)
	cycle := o.Think.Mean() + o.Meet.Mean() + delaysPerMeeting*max(o.Delay.Mean(), 1)
	cycles := budget / (rounds(links(g)) * (flushesPerMeeting + cycle/o.tick()))
	return min(min(max(cycles, 4), 200)*cycle+20*o.Chaos, sim.MaxTime)
}

func (o *Options) tick() rounds { return cmp.Or(o.Lease, DefaultLease) / wire.Lease }

func (o *Options) validate(g *hypergraph.Graph) error {
	lastFault, late := o.SortFaults()
	switch err := Fits(g); {
	case err != nil:
		return err
	case o.tick() == 0:
		return fmt.Errorf("the lease must be at least %dms", wire.Lease)
	case o.Breadth < 0 || o.Breadth > wire.MaxOffers:
		return fmt.Errorf("an offer must have from 1 to %d committees, or 0 for all", wire.MaxOffers)
	case late != nil:
		return late
	case o.For == 0 && !o.Once:
		o.For = lastFault + o.DefaultLength(g)
		if len(o.Faults) > 0 {
			o.For += 4 * wire.Lease * o.tick() // corrupt members may hold
		}
	}
	return nil
}

// Run simulates until the time is up or, with Once, the work is done. If the context
// ends first, it reports what it has seen. Replay is left to the caller.
func Run(ctx context.Context, g *hypergraph.Graph, o Options) (*sim.Report, error) {
	if err := o.validate(g); err != nil {
		return nil, err
	}
	w := newWorld(ctx, g, wire.NewConfig(machinePolicy(o.Policy), stopTicks), o.tick(), rand.New(rand.NewPCG(o.Seed, 1)))
	w.delay, w.loss, w.duplication, w.trace = o.Delay, o.Loss, o.Duplication, o.Trace
	w.tally = sim.NewTally(g)
	times := rand.New(rand.NewPCG(o.Seed, 2))
	w.think = func() rounds { return o.Think.Draw(times) }
	w.work = func(string) rounds { return o.Meet.Draw(times) }
	if o.Once {
		w.backlog = newBacklog(sim.NewWorkload(g, o.Meet, times), o.Breadth, w.lease())
		w.work = w.backlog.work
	}
	for _, h := range w.hosts {
		if len(h.Own()) > 0 {
			h.manner = steady
			w.rest(h, w.think())
		}
	}
	w.measure(&o)

	r := w.tally.Report(w.now, !o.Once)
	r.Policy, r.Daemon, r.Seed, r.Think, r.Meet = o.Policy.String(), "network", o.Seed, o.Think, o.Meet
	r.Interrupted = ctx.Err() != nil && w.now != o.For && !w.finished()
	r.Network = &sim.Network{Traffic: w.counts, Delay: o.Delay}
	if o.Once {
		r.Once = w.backlog.Report(w.backlog.ended)
	} else {
		r.Network.WorstGap = w.tally.WorstGap(w.now)
	}
	return r, nil
}

func (w *world) finished() bool { return w.backlog != nil && w.backlog.Unfinished == 0 }

// measure runs to the end, injecting the faults as they fall due.
func (w *world) measure(o *Options) {
	end, chaos := cmp.Or(o.For, endless), endless
	// The random source is reseeded at each fault, so that a seed has the same ones under any policy.
	reseed := func() { w.Rand = rand.New(rand.NewPCG(o.Seed, 3+uint64(w.now))) }
	nextChaos := func() { chaos = w.now + 1 + w.upTo(2*o.Chaos) }
	if o.Chaos > 0 {
		w.drift()
		nextChaos()
	}
	// Without an end, a run that has stopped getting anywhere must say so.
	progress, left := w.now, -1
	stalled := func() bool {
		if w.backlog == nil || o.For > 0 {
			return false
		}
		if left != w.backlog.Unfinished {
			progress, left = w.now, w.backlog.Unfinished
		}
		return w.now-progress > w.backlog.longest+100*w.lease()
	}
	for w.now < end && !w.finished() && !stalled() && !w.over() {
		next := min(end, chaos)
		if len(o.Faults) > 0 {
			next = min(next, o.Faults[0].At)
		}
		w.until(next-w.now, func() bool { return w.finished() || stalled() })
		for ; len(o.Faults) > 0 && o.Faults[0].At == w.now; o.Faults = o.Faults[1:] {
			reseed()
			hit := slices.Clone(w.hosts)
			w.Shuffle(len(hit), func(i, j int) { hit[i], hit[j] = hit[j], hit[i] })
			w.corrupt(hit[:max(int(math.Round(o.Faults[0].Share*float64(len(hit)))), 1)])
		}
		if w.now == chaos {
			reseed()
			nextChaos()
			w.strike()
		}
	}
	// A stall is a violation only on a network that is sure to let meetings through.
	if stalled() && o.Chaos == 0 && w.counts.Lost == 0 && o.Loss == 0 && 8*o.Delay.Mean() < w.lease() {
		w.violated(spec.Progress, "no meeting completes any more, though work is left")
	}
}
