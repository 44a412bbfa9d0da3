package node_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/gossip"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/node"
	"github.com/convene-go/convene/internal/result"
)

// cores is a fleet without drivers: each has a wall clock of its own, and the same calls
// give the same frames.
type cores struct {
	testing.TB
	elapsed time.Duration
	all     []*core
	flying  []flight // soonest first
	sent    []*gossip.Frame
	fence   uint64
	random  *rand.Rand

	maxDelay time.Duration
	rewrite  func(*gossip.Frame) // each frame that is sent; may be nil
	check    func()              // is called after each input; may be nil
}

type core struct {
	*node.Core
	ahead    time.Duration // its wall clock
	nextTick time.Duration
	records  map[result.Key]*result.Record
	cut      bool
	stopped  bool
	yielded  bool // it has been told to end
}

type flight struct {
	at time.Duration
	gossip.Packet
}

func newCores(t testing.TB, seed uint64) *cores {
	return &cores{TB: t, random: rand.New(rand.NewPCG(seed, 1))}
}

func (f *cores) clock(c *core) time.Time {
	return time.Date(2026, 3, 4, 5, 30, 0, 0, time.UTC).Add(f.elapsed + c.ahead)
}

// start starts an agent on an empty journal.
func (f *cores) start(text, member string, ahead time.Duration) *core {
	f.Helper()
	c := &core{ahead: ahead, nextTick: f.elapsed, records: map[result.Key]*result.Record{}}
	var err error
	c.Core, err = node.Resume(node.Start{Members: []string{member}, Boot: f.random.Uint64() | 1, Host: fmt.Sprint("host", len(f.all))}, node.Past{
		Ledger:  ledger.New(parse(f, text), f.clock(c)),
		Records: func([]result.Key) ([]*result.Record, error) { return nil, nil },
	})
	must(f, err)
	f.all = append(f.all, c)
	return c
}

func (c *core) boot() uint64 { return c.Gossip.Config().Boot }

// input changes a core, and does the work that follows.
func (f *cores) input(c *core, change func()) {
	c.Ledger.Advance(f.clock(c))
	change()
	out := c.Flush()
	c.yielded = c.yielded || out.Duplicate != nil
	if out.Batch != nil {
		for _, r := range out.Batch.Records {
			c.records[r.Key] = r
		}
	}
	for _, p := range out.Packets {
		if !c.cut {
			f.send(p)
		}
	}
	if f.check != nil {
		f.check()
	}
	for _, fetch := range out.Fetches {
		var records []*result.Record
		for _, k := range fetch.Keys {
			records = append(records, c.records[k])
		}
		f.input(c, func() { c.Gossip.Fetched(fetch, records) })
	}
}

func (f *cores) send(p gossip.Packet) {
	frame := gossip.UnpackFrame(p.Data)
	if f.rewrite != nil {
		f.rewrite(frame)
		p.Data = gossip.Pack(frame)
	}
	f.sent = append(f.sent, frame)
	f.flying = append(f.flying, flight{f.elapsed + time.Duration(f.random.Int64N(int64(f.maxDelay)+1)), p})
	slices.SortStableFunc(f.flying, func(a, b flight) int { return cmp.Compare(a.at, b.at) })
}

func (f *cores) pass(d time.Duration) {
	for end := f.elapsed + d; ; {
		f.all = slices.DeleteFunc(f.all, func(c *core) bool { return c.stopped })
		next := slices.MinFunc(f.all, func(a, b *core) int { return cmp.Compare(a.nextTick, b.nextTick) })
		switch {
		case len(f.flying) > 0 && f.flying[0].at <= min(end, next.nextTick):
			f.deliver()
		case next.nextTick <= end:
			f.elapsed, next.nextTick = next.nextTick, next.nextTick+next.Gossip.TickLength()
			f.input(next, next.Gossip.Tick)
		default:
			f.elapsed = end
			return
		}
	}
}

func (f *cores) deliver() {
	p := f.flying[0]
	f.elapsed, f.flying = p.at, f.flying[1:]
	for _, c := range f.all {
		if !c.cut && slices.Contains(c.Gossip.Addresses(), p.Address) {
			f.input(c, func() { c.Gossip.Receive(gossip.UnpackFrame(p.Data)) })
		}
	}
}

func (f *cores) reload(c *core, text string) {
	f.input(c, func() { c.SetPlan(parse(f, text), c.Members()) })
}

func (f *cores) committee(c *core, name string) hypergraph.CommitteeID {
	id, ok := c.Ledger.Plan().Graph.FindCommittee(name)
	if !ok {
		f.Fatalf("no committee %s", name)
	}
	return id
}

// succeed holds a whole attempt.
func (f *cores) succeed(committee string, members ...*core) {
	f.fence++
	for _, c := range members {
		f.input(c, func() {
			r := c.Begin(result.Key{Committee: c.Ledger.Plan().Identity(f.committee(c, committee)), Meeting: f.fence, Fence: f.fence, Member: c.Members()[0]}, 1, strings.Split(committee, "+"))
			c.End(&r, resultOf(result.Succeeded))
			c.Conclude(&r, result.Succeeded)
		})
	}
}

// expect is like [rig.expect].
func (f *cores) expect(committee, want string, members ...*core) {
	f.Helper()
	for _, c := range members {
		if got := inWords(c.Ledger.Status(f.committee(c, committee))); got != want {
			f.Fatalf("at %v, %s sees %s as %q, want %q", f.elapsed, c.Members(), committee, got, want)
		}
	}
}

// seeds runs a test on several fleets whose frames take different times.
func seeds(t *testing.T, name string, n uint64, maxDelay time.Duration, test func(*cores)) {
	for seed := range n {
		t.Run(fmt.Sprint(name, "/seed=", seed), func(t *testing.T) {
			f := newCores(t, seed)
			f.maxDelay = maxDelay
			test(f)
		})
	}
}
