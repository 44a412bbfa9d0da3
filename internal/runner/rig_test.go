package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/convene-go/convene"
	"github.com/convene-go/convene/cluster"
	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/job"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/node"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/verify/spec"
)

// rig runs a plan on a fake clock: real loops, Hall or protocol, and journal, but
// stand-ins for the processes. Use it inside a synctest bubble.
type rig struct {
	t         testing.TB
	plan      *plan.Plan
	state     string
	wire      bool   // meet through package cluster, not in a Hall
	wiredJobs bool   // so do admitted jobs, as between agents
	guest     string // a member with a Runner of its own, as on another host
	script    func(env environment) act
	gate      func(env environment) act
	limit     time.Duration // for finish, if its guess is too short

	gatesAsked atomic.Int64

	node                *node.Node
	runner, guestRunner *Runner
	hall                *convene.Hall[Message]
	base                uint64
	transport           cluster.Transport
	began               time.Time
	working             context.Context
	drain               context.CancelFunc
	loops               sync.WaitGroup

	roster    sync.Mutex // guards these and the plan against a reload
	members   map[string]*Member
	endpoints map[string]Endpoint

	mu     sync.Mutex
	jobs   []*fakeJob
	events []Event
}

// environment is a job's CONVENE_* variables, without that prefix.
type environment map[string]string

// act is how a stand-in behaves.
type act struct {
	lasts      time.Duration
	exit       int
	readyAfter time.Duration
	dies       time.Duration // from being stopped to being gone
	warnings   []string
	output     string
	numbers    map[string]float64
}

const forever = 1000 * time.Hour

func lasting(d time.Duration) func(environment) act {
	return func(environment) act { return act{lasts: d} }
}

func newRig(t testing.TB, text string, script func(environment) act) *rig {
	t.Helper()
	r := &rig{t: t, state: t.TempDir(), script: script}
	r.plan = r.planOf(text)
	r.wire = r.plan.Policy == convene.LocalFair
	return r
}

func (r *rig) planOf(text string) *plan.Plan {
	r.t.Helper()
	p, err := plan.Parse(filepath.Join(r.state, "plan.yaml"), []byte(text))
	if err != nil {
		r.t.Fatal(err)
	}
	return p
}

func (r *rig) start() *rig {
	r.t.Helper()
	var err error
	r.node, err = node.Open(node.Config{Plan: r.plan, StateDir: r.state})
	if err != nil {
		r.t.Fatal(err)
	}
	config := Config{
		Node: r.node, Start: r.startJob, MaxProcesses: r.plan.MaxProcesses, LogDir: r.state, Log: slog.New(slog.DiscardHandler),
		Observe: func(e Event) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.events = append(r.events, e)
		},
		Serves:   func(member string) bool { return member != r.guest },
		Delegate: new(Annex).Delegate,
	}
	if r.wiredJobs {
		config.Delegate = func(g *hypergraph.Graph, name string) (Endpoint, error) {
			member, err := cluster.Join(g, name, r.transport, Codec{}, cluster.WithCleanStart())
			return Endpoint{Member: member, Wire: true, Status: member.Status}, err
		}
	}
	r.runner = New(config)
	config.Serves = func(member string) bool { return member == r.guest }
	r.guestRunner = New(config)
	r.jobs, r.events, r.members, r.endpoints = nil, nil, map[string]*Member{}, map[string]Endpoint{}
	r.base = r.fence()
	if r.transport = cluster.NewMemory(); !r.wire {
		hall, err := convene.New[Message](r.plan.Parties(), convene.WithPolicy(r.plan.Policy))
		if err != nil {
			r.t.Fatal(err)
		}
		r.t.Cleanup(func() { hall.Close() })
		r.hall = hall
	}
	r.working, r.drain = context.WithCancel(context.Background())
	r.began = time.Now()
	r.roster.Lock()
	defer r.roster.Unlock()
	r.joinAll()
	return r
}

// joinAll starts the loops of the plan's members that have none.
func (r *rig) joinAll() {
	var joined []*Member
	for _, name := range r.plan.Parties().Members() {
		if r.members[name] != nil {
			continue
		}
		endpoint, err := r.join(name)
		if err != nil {
			r.t.Error(err)
			continue
		}
		runner := r.runner
		if name == r.guest {
			runner = r.guestRunner
		}
		r.members[name], r.endpoints[name] = runner.Member(endpoint), endpoint
		joined = append(joined, r.members[name])
	}
	for _, m := range joined {
		r.loops.Go(func() { r.serve(m) })
	}
}

func (r *rig) join(name string) (Endpoint, error) {
	if r.wire {
		member, err := cluster.Join(r.plan.Parties(), name, r.transport, Codec{}, cluster.WithPolicy(r.plan.Policy), cluster.WithFence(r.fence()), cluster.WithCleanStart())
		return Endpoint{Member: member, Wire: true, Status: member.Status}, err
	}
	member, err := r.hall.Member(name)
	return Endpoint{Member: member, Base: r.base, Status: func() cluster.Status {
		status, _ := r.hall.Status(name)
		return cluster.Status{Status: status}
	}}, err
}

// serve runs a member's loop, and forgets the member if a reload has taken it away.
func (r *rig) serve(m *Member) {
	if err := m.Serve(r.working); err != nil && !errors.Is(err, convene.ErrClosed) {
		r.t.Error(err)
	}
	r.roster.Lock()
	_, stays := r.plan.Parties().FindMember(m.name)
	if !stays {
		delete(r.members, m.name)
		delete(r.endpoints, m.name)
	}
	r.roster.Unlock()
	if !stays && r.wire {
		m.endpoint.Close()
	}
}

// reload takes a new plan in an agent's order: the graph, the node, and then new members.
func (r *rig) reload(text string) {
	r.t.Helper()
	r.adopt(r.planOf(text))
}

func (r *rig) adopt(p *plan.Plan) {
	r.t.Helper()
	r.roster.Lock()
	defer r.roster.Unlock()
	if r.wire {
		for _, endpoint := range r.endpoints {
			_ = endpoint.Member.(*cluster.Member[Message]).Reload(p.Parties()) // it fails for a member that the graph lacks
		}
	} else if err := r.hall.Reload(p.Parties()); err != nil {
		r.t.Fatal(err)
	}
	r.plan = p
	if err := r.node.SetPlan(p, nil); err != nil {
		r.t.Fatal(err)
	}
	r.joinAll()
}

// frames counts those that the members have sent.
func (r *rig) frames() (sent uint64) {
	for _, endpoint := range r.endpoints {
		sent += endpoint.Status().Sent
	}
	return sent
}

func (r *rig) fence() (fence uint64) {
	r.node.Inspect(func(c *node.Core) { fence = c.Fence() })
	return fence
}

// finish waits for every committee to be settled, and then stops.
func (r *rig) finish() ledger.Tally {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), cmp.Or(r.limit, time.Minute+time.Duration(r.plan.Graph.NumCommittees())*5*time.Second))
	defer cancel()
	if err := r.node.Wait(ctx); err != nil {
		r.t.Errorf("the plan did not finish: %v; %+v", err, r.node.Tally())
		r.runner.Kill()
	}
	return r.stop()
}

// stop drains, and checks that no two jobs with a common member overlapped.
func (r *rig) stop() ledger.Tally {
	r.t.Helper()
	r.drain()
	r.loops.Wait()
	for _, endpoint := range r.endpoints {
		endpoint.Close()
	}
	tally := r.node.Tally()
	if err := r.node.Close(true); err != nil {
		r.t.Error(err)
	}
	spans := make([]spec.Span, len(r.jobs))
	for i, j := range r.jobs {
		o := j.Wait()
		spans[i] = spec.Span{Meeting: j.env["MEETING"], Members: strings.Split(j.env["MEMBERS"], ","), Start: o.Start.UnixNano(), End: o.End.UnixNano()}
	}
	if err := spec.CheckSpans(spans); err != nil && r.plan.Limits.Member <= 1 {
		r.t.Error(err)
	}
	return tally
}

// span returns when a job started and ended, since the rig's start.
func (r *rig) span(j *fakeJob) (start, end time.Duration) {
	o := j.Wait()
	return o.Start.Sub(r.began), o.End.Sub(r.began)
}

// jobsWith returns the jobs that have a value in a variable, in the order of their start.
func (r *rig) jobsWith(variable, value string) (jobs []*fakeJob) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, j := range r.jobs {
		if j.env[variable] == value {
			jobs = append(jobs, j)
		}
	}
	return jobs
}

// endings describes each attempt that ended.
func (r *rig) endings() (lines []string) {
	for _, e := range r.events {
		if e.Outcome != "" {
			lines = append(lines, strings.Join(strings.Fields(fmt.Sprint(e.Committee, " #", e.Attempt, " ", e.Outcome, " ", e.Member, " ", e.Cause)), " "))
		}
	}
	return lines
}

type fakeJob struct {
	env  environment
	act  act
	done chan struct{}

	mu      sync.Mutex
	timer   *time.Timer
	lease   *time.Timer // nil without a deadline
	ending  bool
	outcome job.Outcome
}

func (r *rig) startJob(s job.Spec) Job {
	if s.Gate {
		r.gatesAsked.Add(1)
		return startFake(s, r.gate)
	}
	j := startFake(s, r.script)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.jobs = append(r.jobs, j)
	return j
}

func startFake(s job.Spec, script func(environment) act) *fakeJob {
	j := &fakeJob{env: environment{}, done: make(chan struct{}), outcome: job.Outcome{Start: time.Now()}}
	for _, variable := range s.Env {
		name, value, _ := strings.Cut(strings.TrimPrefix(variable, "CONVENE_"), "=")
		j.env[name] = value
	}
	j.act = script(j.env)
	j.outcome.Warnings, j.outcome.Tail, j.outcome.Numbers = j.act.warnings, j.act.output, j.act.numbers
	lasts, cause := j.act.lasts, job.NotStopped
	if s.Timeout > 0 && s.Timeout < lasts {
		lasts, cause = s.Timeout, job.TimedOut
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.timer = time.AfterFunc(lasts, func() { j.end(cause) })
	if s.Deadline != 0 {
		j.lease = time.AfterFunc(until(s.Deadline), func() { j.end(job.Lapsed) })
	}
	return j
}

// until takes a deadline that has just been made from the real clock to the fake one.
func until(deadline job.Instant) time.Duration { return time.Duration(deadline - job.Now()) }

// end keeps the first cause, as the supervisor does.
func (j *fakeJob) end(cause job.Cause) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.ending {
		return
	}
	j.ending = true
	j.timer.Stop()
	gone := func() {
		j.outcome.End, j.outcome.Stopped, j.outcome.Exit = time.Now(), cause, j.act.exit
		close(j.done)
	}
	if cause == job.NotStopped || j.act.dies == 0 {
		gone()
	} else {
		time.AfterFunc(j.act.dies, gone)
	}
}

func (j *fakeJob) Renew(deadline job.Instant) { j.lease.Reset(until(deadline)) }

func (j *fakeJob) Ready(ctx context.Context, _ job.Command) error {
	select {
	case <-time.After(j.act.readyAfter):
		return nil
	case <-j.done:
		return job.ErrEnded
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (j *fakeJob) Stop(string)           { j.end(job.Requested) }
func (j *fakeJob) Dismiss()              { j.end(job.Dismissed) }
func (j *fakeJob) Yield()                { j.Dismiss() }
func (j *fakeJob) Held() <-chan struct{} { return nil }
func (j *fakeJob) Done() <-chan struct{} { return j.done }
func (j *fakeJob) Wait() job.Outcome     { <-j.done; return j.outcome }
