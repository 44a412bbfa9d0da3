// Package sim runs the committee algorithms and their token module under a seeded
// daemon, with members that think and meet for random times, and measures the result.
//
// It executes the plain actions of packages cc and token and is judged by package
// spec. Only the guards that a move can have changed are evaluated again, and time
// in which nothing is enabled is skipped, so that the cost of an action depends on
// the neighbourhood and not on the size of the graph or the length of a meeting.
//
//	sim.go       options, and the clock's loop
//	daemon.go    rounds, and who moves in each step
//	step.go      running moves, and keeping the enabled set up to date
//	members.go   the inputs: calls, meetings and their timers
//	backlog.go   what members offer when each committee meets once
//	fault.go     corruption, and the recovery from it
//	tally.go     the measurements
package sim

import (
	"context"
	"errors"
	"math/rand/v2"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/algo/cc"
	"github.com/convene-go/convene/internal/algo/token"
	"github.com/convene-go/convene/internal/show/trace"
	"github.com/convene-go/convene/internal/verify/observe"
	"github.com/convene-go/convene/internal/verify/spec"
)

// Options says what to simulate.
type Options struct {
	Algorithm cc.Algorithm
	Daemon    Daemon
	Seed      uint64
	// Think is the time from leaving a meeting to the next call, and Meet the time
	// that a meeting's work takes.
	Think, Meet Distribution
	// For is the length of the run. Zero means [DefaultLength] after the last fault
	// or, with Once, no limit.
	For Rounds
	// Once has each committee meet once, in the order that a plan's run prefers.
	Once bool
	// Circulate has every member ask for the token at all times, as in the paper.
	// Otherwise a member asks only after it has been passed over.
	Circulate bool
	Faults    []Fault
	// Trace, if set, is given every step until it returns false. It must not keep one.
	Trace func(trace.Step) bool
}

// DefaultLength is long enough for up to 1,000 meetings of each member, and as few
// as 8 on a graph so large that more would take minutes.
func DefaultLength(g *hypergraph.Graph, think, meet Distribution) Rounds {
	const (
		agreement = 8          // rounds from one meeting to the next, roughly
		budget    = 30_000_000 // states read
	)
	var reads int64 // by all guards, when each member has moved once
	for p := range member(g.NumMembers()) {
		near := int64(0)
		for _, c := range g.CommitteesOf(p) {
			near += int64(len(g.MembersOf(c)))
		}
		reads += near * (near + 16)
	}
	cycles := min(max(budget/max(reads, 1), 8), 1000)
	return min(Rounds(cycles)*(think.Mean()+meet.Mean()+agreement), MaxTime)
}

type (
	member    = hypergraph.MemberID
	committee = hypergraph.CommitteeID
)

// simulation is one run.
type simulation struct {
	Options
	g   *hypergraph.Graph // with Once, the backlog's rosters
	sys *cc.System
	tc  *token.Module
	// Tests put a broken algorithm in next, and their own checks in beforeStep.
	next       func(*cc.System, member, *cc.Input) cc.Action
	beforeStep func()
	// Separate sources give a seed the same faults and backlog under any policy.
	choices, times, faults *rand.Rand

	now     Rounds
	nodes   []node
	pauses  []Rounds // per member, how long it will think after its meeting
	timers  timers
	backlog *backlog // nil unless Once
	scheduler
	recovery

	monitor        *spec.Monitor
	seen           []int // per committee, the monitor's meetings that have been begun here
	tally          *Tally
	steps, actions int64
	nextAudit      int64 // in actions
	recorder

	// Scratch space of a step.
	in      cc.Input
	stale   []member
	moves   []observe.Move
	results []result
	passes  []member // who run a token action
	options []committee
}

// Run simulates until the time is up or, with Once, the work is done. If the context
// ends first, it reports what it has seen. Policy and Replay are left to the caller.
func Run(ctx context.Context, g *hypergraph.Graph, o Options) (*Report, error) {
	s, err := newSimulation(g, o)
	if err != nil {
		return nil, err
	}
	return s.run(ctx), nil
}

func newSimulation(g *hypergraph.Graph, o Options) (*simulation, error) {
	lastFault, err := o.SortFaults()
	switch {
	case g.NumCommittees() == 0:
		return nil, errors.New("there is no committee to simulate")
	case err != nil:
		return nil, err
	case o.For == 0 && o.Once:
		o.For = endless
	case o.For == 0:
		o.For = lastFault + DefaultLength(g, o.Think, o.Meet)
	}
	source := func(stream uint64) *rand.Rand { return rand.New(rand.NewPCG(o.Seed, stream)) }
	times := source(2)
	var work *backlog
	if o.Once {
		work, err = newBacklog(NewWorkload(g, o.Meet, times))
		if err != nil {
			return nil, err
		}
		g = work.rosters
	}
	s := &simulation{
		Options: o, g: g, backlog: work, sys: cc.New(g, o.Algorithm), tc: token.New(g), next: (*cc.System).Next,
		choices: source(1), times: times, faults: source(3),
		nodes: make([]node, g.NumMembers()), pauses: make([]Rounds, g.NumMembers()),
		monitor: spec.New(g), seen: make([]int, g.NumCommittees()), tally: NewTally(g),
		scheduler: newScheduler(g.NumMembers(), o.Daemon, regionBits), recovery: recovery{struck: never},
		timers: timers{due: map[Rounds]*[]member{}}, recorder: recorder{aims: map[member]committee{}},
	}
	if o.Daemon == Adversarial {
		s.chooseVictims()
	}
	for p := range member(len(s.nodes)) {
		s.nodes[p].due = never
		if len(g.CommitteesOf(p)) > 0 {
			s.think(p, o.Think.Draw(s.times))
		}
	}
	return s, nil
}

// endless is later than any time that a run reaches.
const endless Rounds = 1 << 62

func (s *simulation) run(ctx context.Context) *Report {
	for s.now < s.For && ctx.Err() == nil {
		s.strike()
		s.expire()
		s.refresh()
		if s.finished() {
			break
		}
		if s.enabled > 0 {
			s.round(ctx)
			s.now++
		} else if !s.skip() {
			break
		}
	}
	s.closeRecovery()
	r := s.tally.Report(s.now, !s.Once)
	r.Daemon, r.Seed, r.Think, r.Meet = s.Daemon.String(), s.Seed, s.Think, s.Meet
	r.Steps, r.Actions, r.Recoveries = s.steps, s.actions, s.recoveries
	r.Interrupted = ctx.Err() != nil && s.now < s.For && !s.finished()
	if s.Once {
		r.Once, r.Committees = s.backlog.Report(s.now), s.backlog.Graph.NumCommittees()
	}
	return r
}

func (s *simulation) finished() bool { return s.Once && s.backlog.Unfinished == 0 }

// skip moves the clock over the rounds in which nothing is enabled, and reports
// whether anything will happen again.
func (s *simulation) skip() bool {
	next := s.timers.next()
	s.audit(next == endless)
	s.flush()
	if len(s.Faults) > 0 {
		next = min(next, s.Faults[0].At)
	}
	if next == endless {
		return false
	}
	s.now = min(next, s.For)
	return true
}

// audit judges liveness when nothing is enabled, the one time at which a finite run
// can. A committee that waits then would wait for ever if the system is stuck, or
// else if no meeting ended. Audits are spaced to cost a constant per action.
func (s *simulation) audit(stuck bool) {
	if !stuck && (s.Algorithm != cc.CC1 || s.actions < s.nextAudit) {
		return
	}
	s.nextAudit = s.actions + int64(s.g.NumCommittees())
	property := spec.MaximalConcurrency
	if stuck {
		property = spec.Progress
	}
	for c := range committee(s.g.NumCommittees()) {
		if s.monitor.Waits(c) {
			s.violated(&spec.Violation{Property: property, Detail: "nobody can move, though all of " + s.g.CommitteeName(c) + " are calling"})
			return
		}
	}
	if stuck {
		s.violated(&spec.Violation{Property: property, Detail: "nobody can move, though members have calls to make"})
	}
}

func (s *simulation) violated(err error) {
	s.tally.Violated(err, s.now)
	s.note(trace.Violation, err.Error())
}
