package agentsim

import (
	"slices"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/algo/wire"
	"github.com/convene-go/convene/internal/node"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/runner"
	"github.com/convene-go/convene/internal/schedule"
)

// stage is how far a member has come with a call.
type stage uint8

const (
	resting  stage = iota
	calling        // or withdrawing its call
	agreeing       // the first exchange: does everybody still want the attempt?
	storing        // it waits for its journal
	starting       // the second: has everybody recorded it?
	working
	telling // the third: how did everybody's job end?
	leaving
)

// member is a member's machine, and its loop.
type member struct {
	*wire.Member
	p        *process
	inbox    []*wire.Frame
	transmit func(*wire.Frame)
	tick     time.Duration
	nextTick time.Duration
	dirty    bool

	backlog *schedule.Backlog
	breadth schedule.Breadth
	offered []hypergraph.CommitteeID // nil once a reload has renumbered them
	widenAt time.Duration
	stage   stage

	committee *wire.Committee
	met       time.Duration // in true time
	key       result.Key
	consent   runner.Message
	record    result.Record
	job       *job
	over      bool // the meeting has ended, or broken
}

// job is one member's command. Its times are true ones.
type job struct {
	key     result.Key
	members []string
	ends    time.Duration
	outcome result.Outcome
	// What it would come to, if its agent were not frozen.
	thawed *job
}

func newMember(p *process, name string) *member {
	in := p.plan()
	config, tick := wire.Timers(wire.Policy(in.Policy), in.Cluster.Lease, in.StopWithin)
	m := &member{p: p, tick: tick, nextTick: p.host.elapsed + tick}
	m.Member = wire.New(in.Graph, name, config, func() wire.Stamp { return wire.Stamp(max(p.Uint64(), 1)) })
	m.Clock = p.core.Fence()
	if p.host.elapsed >= p.heldUntil {
		m.SkipHold()
	}
	m.transmit = func(f *wire.Frame) {
		p.counts.Frames++
		p.send(p.host, delivery{wire: new(*f)}, func(to *process) bool { return to.member(f.To) != nil })
	}
	m.replan()
	m.breadth = m.backlog.Narrowest(true, 0)
	return m
}

func (m *member) reload() {
	m.Reload(m.p.plan().Graph)
	m.replan()
}

func (m *member) replan() {
	m.backlog, m.offered = m.p.timetable.Backlog(m.Name), nil
	m.dirty = true
	if id, ok := m.p.plan().Graph.FindMember(m.Name); ok {
		m.learn(m.p.plan().Graph.CommitteesOf(id))
	}
}

func (m *member) learn(changed []hypergraph.CommitteeID) {
	m.backlog.Apply(node.Tasks(m.p.core.Ledger, changed)...)
	m.dirty = true
}

// run is one step. As in package cluster, overdue ticks come before any frame.
func (m *member) run() {
	if behind := m.p.host.elapsed - m.nextTick; behind >= 0 {
		ticks := uint64(behind/m.tick) + 1
		m.nextTick += time.Duration(ticks) * m.tick
		if ticks > wire.Lease {
			m.Sleep(ticks - wire.Lease)
		}
		for range min(ticks, wire.Lease) {
			m.Tick()
		}
		m.dirty = true
	}
	for _, f := range ration(m.p, &m.inbox) {
		m.Receive(f)
		m.dirty = true
	}
	if m.stage == working && m.p.now >= m.job.ends {
		m.end(m.job.outcome)
	}
	if m.dirty {
		m.flush()
	}
}

func (m *member) flush() {
	for m.dirty = false; ; {
		if len(m.Events) == 0 {
			m.act()
		}
		events := m.Flush(m.transmit)
		if len(events) == 0 {
			return
		}
		for i := range events {
			m.react(&events[i])
		}
	}
}

// act makes, changes and withdraws calls, and leaves meetings.
func (m *member) act() {
	p := m.p
	if m.stage == leaving {
		m.Finish()
		if !m.over {
			return
		}
		m.Leave()
		m.stage, m.breadth = resting, m.backlog.Narrowest(true, 0)
	}
	switch {
	case m.stage == resting && !p.draining && m.backlog.Len() > 0:
		offer := m.backlog.Offer(m.breadth)
		for _, committee := range m.Use(offer.Committees) {
			p.wants(m, committee)
		}
		m.stage, m.offered, m.widenAt = calling, offer.Committees, p.host.elapsed+m.breadth.Patience
		m.Call(offer.Committees, offer.Urgency, "")
	case m.stage == calling:
		if p.host.elapsed >= m.widenAt {
			if m.HoldLeft() == 0 {
				m.breadth = m.breadth.Wider()
			}
			m.widenAt = p.host.elapsed + m.breadth.Patience
		}
		if p.draining || m.offered == nil || !slices.Equal(m.backlog.Offer(m.breadth).Committees, m.offered) {
			m.Cancel()
		}
	}
}

func (m *member) say(next stage, message runner.Message) {
	data, err := runner.Codec{}.Marshal(message)
	must(err)
	m.stage, m.dirty = next, true
	m.Exchange(string(data))
}

func (m *member) react(e *wire.Event) {
	switch e.Kind {
	case wire.Cancelled, wire.InDoubt:
		m.stage = resting
	case wire.Met:
		m.convened(e)
	case wire.Complete:
		m.over = true
	case wire.Broken, wire.Unanswered:
		m.over = m.over || e.Kind == wire.Broken
		m.abandon()
	case wire.Exchanged:
		messages := make([]runner.Message, len(e.Values))
		for i, value := range e.Values {
			var err error
			messages[i], err = runner.Codec{}.Unmarshal([]byte(value))
			must(err)
		}
		m.exchanged(messages)
	}
}

func (m *member) convened(e *wire.Event) {
	p, g := m.p, m.p.plan().Graph
	p.tellMembers()
	m.committee, m.met, m.over, m.consent = m.Committee(e.At.Key), p.now, false, runner.Message{}
	c, known := g.FindCommittee(m.committee.Name)
	if t := m.backlog.Task(c); known && t.Ready && !p.draining {
		m.key = result.Key{Committee: p.core.Ledger.Plan().Identity(c), Meeting: uint64(e.At.ID), Fence: e.Fence, Member: m.Name}
		m.consent = runner.Consent(m.key.Committee, p.core.Ledger.Calendar().Period, t)
		p.wants(m, m.committee)
	}
	m.say(agreeing, m.consent)
}

func (m *member) exchanged(messages []runner.Message) {
	p := m.p
	switch m.stage {
	case agreeing:
		number, _ := runner.Agree(m.consent, messages)
		if number == 0 {
			m.stage = leaving
			return
		}
		m.record = p.input().Begin(m.key, number, m.committee.Members)
		p.begins(m)
		m.store(func() { m.say(starting, runner.Message{}) }, func() { m.end(result.Interrupted) })
	case starting:
		m.stage, m.job = working, &job{key: m.key, members: m.committee.Members, ends: p.now + step + p.upTo(pick(p.world, lease/10, lease/10, lease)), outcome: result.Succeeded}
		if p.chance(p.failures) {
			m.job.outcome = result.Failed
		}
		p.runs(m)
	case telling:
		var worst result.Outcome
		for _, said := range messages {
			worst = result.Worst(worst, said.Outcome)
		}
		m.conclude(worst)
	}
}

// store goes on once the journal has the member's last input: with sound if the meeting has
// not broken by then.
func (m *member) store(sound, broken func()) {
	m.stage = storing
	m.p.whenStored(func() {
		m.dirty = true
		if m.over {
			broken()
		} else {
			sound()
		}
	})
}

func (m *member) end(outcome result.Outcome) {
	m.job = nil
	m.p.input().End(&m.record, result.Result{Outcome: outcome})
	record := m.record
	m.p.whenStored(func() { m.p.recorded(m, record) })
	m.store(func() { m.say(telling, runner.Message{Outcome: outcome}) }, func() { m.conclude(result.Interrupted) })
}

func (m *member) conclude(verdict result.Outcome) {
	done := func() {
		m.p.concluded(m, verdict)
		m.stage, m.dirty = leaving, true
	}
	if m.p.input().Conclude(&m.record, verdict) {
		m.store(done, done)
	} else {
		done()
	}
}

// abandon ends the member's part when its partners cannot be told any more.
func (m *member) abandon() {
	switch m.stage {
	case agreeing:
		m.stage = leaving
	case starting:
		m.over = true
		m.end(result.Interrupted)
	case working:
		m.stopJob(0)
	case telling:
		m.conclude(result.Interrupted)
	}
}

// stopJob is the supervisor's work, begun after a delay. A job takes all the time that it may to die.
func (m *member) stopJob(after time.Duration) {
	j, p := m.job, m.p
	if j == nil || j.ends <= p.now+after || j.outcome == result.Interrupted && j.ends <= p.now+after+p.plan().StopWithin {
		return
	}
	j.ends, j.outcome = p.now+after+p.plan().StopWithin, result.Interrupted
}

// freeze leaves the job to its supervisor, which stops it when the lease has run out.
func (m *member) freeze() {
	if j := m.job; j != nil {
		left := time.Duration(m.LeaseLeft()) * m.tick * step / m.p.host.rate
		j.thawed = &job{ends: j.ends, outcome: j.outcome}
		m.stopJob(left)
	}
}

func (m *member) thaw() {
	if j := m.job; j != nil && m.p.now < j.ends-m.p.plan().StopWithin {
		j.ends, j.outcome = j.thawed.ends, j.thawed.outcome
	}
}
