package agentsim

import (
	"slices"
	"time"

	"github.com/convene-go/convene/internal/gossip"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/node"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/schedule"
)

// process is one life of an agent. Its times are on its host's monotonic clock.
type process struct {
	*world
	host      *host
	core      *node.Core
	timetable *schedule.Timetable
	addresses []string
	parties   []*party
	machines  []*machine               // of the parties and their delegates
	held      map[string]time.Duration // until when, for the parties that have departed
	replanned time.Duration            // in true time
	born      time.Duration            // in true time
	lived     time.Duration            // while not frozen

	joinAt, heldUntil time.Duration
	nextTick          time.Duration
	inbox             []delivery
	frozen            bool
	starved           bool // it is frozen but for a step now and then, in which it reads few frames

	dirty   bool         // the core has had input since the last flush
	writing *node.Output // whose batch is on its way to the disk
	written time.Duration
	then    []func() // for when the next flush has completed
	soon    []func() // for when the present one has

	following
	notifier

	draining  bool
	restarts  bool          // it is draining because it was told to, or for a duplicate
	tellUntil time.Duration // once its parties have departed: the latest time to deliver notices
	closeAt   time.Duration // once its notices are out: the latest time to hand over
	closing   bool
}

// start starts an agent on a host that has none.
func (w *world) start(h *host, fresh bool) {
	in := w.firstPlan(h, fresh)
	members := h.share(in)
	past := node.Past{Ledger: ledger.New(in, h.wall()), Records: h.disk.read, Own: h.disk.Contents, Others: []result.Contents{{Notes: h.orders}}}
	for _, r := range h.disk.records {
		if !fresh {
			past.Ledger.Load(r)
		}
	}
	core, err := node.Resume(node.Start{Members: members, Fresh: fresh, Boot: w.Uint64() | 1, Host: h.name}, past)
	must(err)
	if h.keeper && in.Cluster.Given() {
		core.KeepAll()
	}
	p := &process{
		world: w, host: h, core: core, timetable: in.Timetable(), addresses: core.Gossip.Addresses(), born: w.now,
		joinAt: h.elapsed + node.JoinDelay(in, core.Hold()), heldUntil: h.elapsed + core.Hold(), nextTick: h.elapsed,
		held: map[string]time.Duration{}, replanned: w.now, following: following{refreshed: h.elapsed},
	}
	h.process, h.down = p, false
	w.note("%s starts for %v with %s; fresh: %v", h.name, members, w.title(in), fresh)
	w.started(p, fresh)
	p.flush()
	p.finishWrite()
	p.nudgeNotifier()
}

func (p *process) plan() *plan.Plan { return p.core.Ledger.Plan() }

// input returns the core, with the time set, for one input.
func (p *process) input() *node.Core {
	p.core.Ledger.Advance(p.host.wall())
	p.dirty = true
	return p.core
}

// whenStored calls do once the inputs so far are on disk, unless the process dies first.
func (p *process) whenStored(do func()) { p.then, p.dirty = append(p.then, do), true }

func (p *process) take(d delivery) {
	if d.gossip != nil {
		p.inbox = append(p.inbox, d)
	} else if m := p.machine(d.wire.To); m != nil {
		m.inbox = append(m.inbox, d.wire)
	}
}

func (p *process) machine(name string) *machine {
	if i := slices.IndexFunc(p.machines, func(m *machine) bool { return m.Name == name }); i >= 0 {
		return p.machines[i]
	}
	return nil
}

// run is one step of all its goroutines.
func (p *process) run() {
	h := p.host
	p.lived += h.rate
	if p.writing != nil && h.elapsed >= p.written {
		p.finishWrite()
		if h.process != p {
			return
		}
	}
	if p.joinAt >= 0 && h.elapsed >= p.joinAt {
		p.joinAt = -1
		p.join()
	}
	p.followMap()
	p.notify()
	p.tellParties()
	for _, m := range p.machines {
		m.run()
	}
	p.machines = slices.DeleteFunc(p.machines, func(m *machine) bool { return m.stopped })
	if p.draining && !p.closing {
		p.close()
	}
	tick := h.elapsed >= p.nextTick
	if p.writing != nil || !tick && !p.dirty && len(p.inbox) == 0 {
		return
	}
	read := ration(p, &p.inbox)
	if !p.closing {
		c := p.input()
		for _, d := range read {
			c.Gossip.Receive(d.gossip)
		}
		if tick {
			c.Gossip.Tick()
			p.nextTick = h.elapsed + c.Gossip.TickLength() - h.rate/2
		}
	}
	p.flush()
	if p.writing.Batch == nil {
		p.finishWrite()
	}
}

// ration takes from an inbox the frames that there is time to read.
func ration[T any](p *process, inbox *[]T) (read []T) {
	n := len(*inbox)
	if p.starved {
		n = min(n, 3)
	}
	read, *inbox = (*inbox)[:n], (*inbox)[n:]
	return read
}

func (p *process) flush() {
	p.flushes(p)
	p.writing, p.dirty, p.soon, p.then = new(p.core.Flush()), false, p.then, nil
	if p.writing.Batch != nil {
		p.written = p.host.elapsed + step
		if !p.calm && p.oneIn(10) {
			p.written += p.upTo(lease / 6)
		}
	}
}

// finishWrite does what package node's driver does once a batch is on disk.
func (p *process) finishWrite() {
	out := p.writing
	p.writing = nil
	p.sync(out.Batch)
	for _, packet := range out.Packets {
		p.counts.Frames++
		p.send(p.host, delivery{gossip: gossip.UnpackFrame(packet.Data)}, func(to *process) bool { return slices.Contains(to.addresses, packet.Address) })
	}
	if out.Batch != nil && slices.ContainsFunc(out.Batch.Notes, func(n result.Note) bool { return n.Topic == result.Untold && n.On }) {
		p.nudgeNotifier()
	}
	p.asked = p.asked || slices.ContainsFunc(out.Events, func(e gossip.Event) bool { return e.Kind == gossip.PlansDiffer })
	if out.Outgrown {
		p.takeRetests()
	}
	for _, fetch := range out.Fetches {
		records, _ := p.host.disk.read(fetch.Keys)
		p.input().Gossip.Fetched(fetch, records)
	}
	for _, do := range p.soon {
		do()
	}
	switch {
	case p.draining:
	case out.Duplicate != nil:
		p.note("%s yields to a duplicate", p.host.name)
		p.yields(p)
		p.draining, p.restarts = true, true
	case !p.core.MayLeave(*out):
	case p.refresh > 0 && p.refreshMap(): // which may have brought more work
	default:
		p.note("%s is free to leave", p.host.name)
		p.leaves(p)
		p.draining = true
	}
}

func (p *process) sync(b *result.Batch) {
	if b != nil {
		p.stores(p.host, b)
		p.host.disk.write(b)
	}
}

// close ends a process that is draining, once its parties have departed, its notices are out and it
// has handed over.
func (p *process) close() {
	h := p.host
	if len(p.parties) > 0 {
		return
	}
	if p.tellUntil == 0 {
		p.tellUntil = h.elapsed + 5*time.Second
		p.input().NoticeEnd()
		p.nudgeNotifier()
	}
	if p.delivering || p.noticed && h.elapsed < p.tellUntil && len(p.core.Untold()) > 0 {
		return
	}
	if p.closeAt == 0 {
		p.closeAt = h.elapsed + time.Second
	}
	if p.core.Gossip.Owes() && h.elapsed < p.closeAt {
		return
	}
	clean := h.elapsed >= p.heldUntil
	for _, until := range p.held {
		clean = clean && h.elapsed >= until
	}
	p.input().Close(clean)
	p.closing = true
	p.whenStored(func() {
		p.note("%s has exited; clean: %v", h.name, clean)
		h.process, h.down = nil, p.restarts
	})
}

// crash kills the process. The write under way has either reached the disk or is lost.
func (p *process) crash() {
	if p.writing != nil && p.oneIn(2) {
		p.sync(p.writing.Batch)
	} else if p.writing != nil && p.writing.Batch != nil {
		p.counts.LostWrites++
	}
	for _, m := range p.machines {
		m.stopJob(0)
	}
	p.host.process, p.host.down = nil, true
}

func (p *process) freeze() {
	p.frozen = true
	for _, m := range p.machines {
		m.freeze()
	}
}

func (p *process) thaw() {
	p.frozen = false
	for _, m := range p.machines {
		m.thaw()
	}
}

// join starts the loops of the local parties that have none.
func (p *process) join() {
	if p.joinAt >= 0 || p.draining {
		return
	}
	p.doubled = p.doubled || p.host.copyOf != nil
	for _, name := range node.Parties(p.plan(), func(member string) bool { return slices.Contains(p.core.Members(), member) }) {
		if !slices.ContainsFunc(p.parties, func(m *party) bool { return m.Name == name }) {
			p.parties = append(p.parties, newParty(p, name, p.host.elapsed < max(p.heldUntil, p.held[name])))
		}
	}
}

func (p *process) departed(m *party) {
	p.held[m.Name], p.parties = m.heldUntil, slices.DeleteFunc(p.parties, func(other *party) bool { return other == m })
	p.join()
}

// tellParties does what the node's watchers do.
func (p *process) tellParties() {
	committees, parties := p.core.TakeChanged()
	if len(committees)+len(parties) == 0 {
		return
	}
	g := p.plan().Parties()
	for _, m := range p.parties {
		if slices.Contains(parties, m.Name) {
			m.signal()
		}
		id, planned := g.FindMember(m.Name)
		for _, c := range committees {
			if planned && slices.Contains(g.MembersOf(c), id) {
				m.changed = append(m.changed, c)
				m.signal()
			}
		}
	}
}
