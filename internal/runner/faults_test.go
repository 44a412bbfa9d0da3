package runner

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"hash/fnv"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/convene-go/convene/cluster"
	"github.com/convene-go/convene/internal/gossip"
	"github.com/convene-go/convene/internal/job"
	"github.com/convene-go/convene/internal/journal"
	"github.com/convene-go/convene/internal/node"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/testkit/fakeclock"
	"github.com/convene-go/convene/internal/verify/spec"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed of the test under faults")
	seeds     = flag.Uint64("seeds", 6, "how many seeds that test tries")
)

// A seed fixes the plan, the jobs and the faults. Goroutines race even on a fake clock, so
// a failure may take several tries to come back.
func TestAttemptsKeepTheirPromisesUnderFaults(t *testing.T) {
	seen := map[result.Outcome]int{}
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			fakeclock.Test(t, func(t *testing.T) {
				s := newStorm(t, seed)
				if err := s.run(troubles); err != nil {
					t.Errorf("%v\n%s\n%s\nreplay: go test ./internal/runner -run UnderFaults -seed %d -seeds 1 -count 20", err, s.text, strings.Join(s.history, "\n"), seed)
				}
				for _, v := range s.conclusions {
					seen[v.outcome]++
				}
			})
		})
	}
	t.Log("conclusions:", seen)
	if *seeds >= 6 && (seen[result.Succeeded] == 0 || seen[result.Failed] == 0 || seen[result.Interrupted] == 0) {
		t.Error("the faults have missed the work, so the test shows nothing")
	}
}

func TestMembersThatSkipTheHoldAreCaught(t *testing.T) {
	caught := false
	for seed := uint64(1); seed <= 30 && !caught; seed++ {
		fakeclock.Test(t, func(t *testing.T) {
			s := newStorm(t, seed)
			s.skipHold = true
			caught = len(spec.Violations(s.run([]trouble{{"vanishes", (*storm).vanish}}))) > 0
		})
	}
	if !caught {
		t.Error("no overlap was seen")
	}
}

// storm is a plan whose members each have a process of their own, and suffer faults.
type storm struct {
	t        *testing.T
	seed     uint64
	random   *rand.Rand // of the plan and the faults
	text     string
	plan     *plan.Plan
	network  *network
	skipHold bool
	began    time.Time
	history  []string
	lives    sync.WaitGroup

	mu          sync.Mutex
	processes   map[string]*process // each member's latest
	jobs        []*fakeJob
	conclusions []conclusion
	broken      []error
}

// process is one life of a member.
type process struct {
	*Member
	node  *node.Node
	port  *port // unplugged once the process has vanished; nothing that it does then counts
	state string
	drain context.CancelFunc
	gone  chan struct{}
	jobs  []*fakeJob
}

// conclusion is what somebody has made of an attempt.
type conclusion struct {
	attempt attemptID
	who     string
	outcome result.Outcome
}

type attemptID struct{ committee, meeting string }

func (j *fakeJob) attempt() attemptID { return attemptID{j.env["COMMITTEE"], j.env["MEETING"]} }

var works = []string{
	"command: x",
	"command: x\nrun_on: elected",
	"roles:\n  - {name: server, command: x, ready: y, ready_within: 3s}\n  - {name: relay, command: x, ready: y}\n  - {name: client, command: x}",
}

func newStorm(t *testing.T, seed uint64) *storm {
	r := rand.New(rand.NewPCG(seed, 0))
	work := works[seed%uint64(len(works))]
	var list []string
	for range 12 {
		members, size := []string{"a", "b", "c", "d", "e"}, 1+r.IntN(3)
		if strings.HasPrefix(work, "roles") {
			size = 3
		}
		r.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
		list = append(list, "["+strings.Join(members[:size], ", ")+"]")
	}
	text := fmt.Sprintf(`committees: {list: [%s]}
%s
policy: %s
timeout: 10s
retries: 1
backoff: 1s
stop_within: 2s
cluster: {servers: ['127.0.0.1:7400'], lease: 3s, absent_after: 0}`,
		strings.Join(list, ", "), work, []string{"concurrent", "member-fair", "committee-fair", "local-fair"}[r.IntN(4)])
	p, err := plan.Parse(filepath.Join(t.TempDir(), "plan.yaml"), []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return &storm{
		t: t, seed: seed, random: r, text: text, plan: p, began: time.Now(), processes: map[string]*process{},
		network: &network{random: rand.New(rand.NewPCG(seed, 1)), listeners: map[string][]*listener{}},
	}
}

// script depends on the job alone, and not on the order in which jobs start.
func (s *storm) script(env environment) act {
	h := fnv.New64()
	fmt.Fprint(h, env["COMMITTEE"], env["MEMBER"], env["ATTEMPT"])
	r := rand.New(rand.NewPCG(s.seed, h.Sum64()))
	a := act{lasts: between(r, 0, 5*time.Second), readyAfter: between(r, 0, 1500*time.Millisecond), dies: s.plan.StopWithin * time.Duration(r.IntN(2))}
	switch fate := r.IntN(25); {
	case fate < 2:
		a.exit = 1
	case fate == 2:
		a.lasts, a.readyAfter = forever, forever
	case env["ROLE"] == "server" || env["ROLE"] == "relay":
		a.lasts = forever
	}
	return a
}

// start does what an agent does for a member, in a state folder that may have a past.
func (s *storm) start(name, state string) {
	p := &process{port: &port{network: s.network, host: name}, state: state, gone: make(chan struct{})}
	slowDisk := between(s.random, 0, 30*time.Millisecond)
	var err error
	p.node, err = node.Open(node.Config{Plan: s.plan, StateDir: state, Members: []string{name}, Wrote: func(time.Duration) { time.Sleep(slowDisk) }})
	s.must(err)
	if name == s.plan.Graph.MemberName(0) { // as if it had the server
		s.must(p.node.KeepAll())
	}
	s.must(p.node.Connect(p.port, func(*gossip.Frame) {}))

	options := []cluster.Option{cluster.WithPolicy(s.plan.Policy), cluster.WithLease(s.plan.Cluster.Lease), cluster.WithStopWithin(s.plan.StopWithin)}
	p.node.Inspect(func(c *node.Core) {
		options = append(options, cluster.WithFence(c.Fence()))
		if c.Hold() == 0 || s.skipHold {
			options = append(options, cluster.WithCleanStart())
		}
	})
	wire, err := cluster.Join(s.plan.Graph, name, p.port, Codec{}, options...)
	s.must(err)
	p.Member = New(Config{
		Node: p.node, MaxProcesses: 1, LogDir: state, Log: slog.New(slog.DiscardHandler),
		Serves:  func(member string) bool { return member == name },
		Start:   func(spec job.Spec) Job { return s.startJob(p, spec) },
		Observe: func(e Event) { s.observe(p, e) },
	}).Member(Endpoint{Member: wire, Status: wire.Status, Wire: true, Leased: true})

	var working context.Context
	working, p.drain = context.WithCancel(context.Background())
	s.mu.Lock()
	s.processes[name] = p
	s.mu.Unlock()
	s.lives.Go(func() {
		defer close(p.gone)
		err := p.Serve(working)
		clean := wire.Status().Hold == 0
		wire.Close()
		if err := errors.Join(err, p.node.Close(clean)); err != nil {
			s.fail("%s: %v", name, err)
		}
		p.port.unplugged.Store(true)
		<-wire.Stopped()
	})
}

func (s *storm) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *storm) fail(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.broken = append(s.broken, fmt.Errorf(format, args...))
}

func (s *storm) process(name string) *process {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.processes[name]
}

// key names a member's part in the attempt of a job.
func (s *storm) key(j *fakeJob, member string) result.Key {
	c, _ := s.plan.Graph.FindCommittee(j.env["COMMITTEE"])
	k := result.Key{Committee: s.plan.Identity(c), Member: member}
	k.Meeting, _ = strconv.ParseUint(j.env["MEETING"], 10, 64)
	k.Fence, _ = strconv.ParseUint(j.env["FENCE"], 10, 64)
	return k
}

// stored reports whether a record is on its member's disk.
func (s *storm) stored(k result.Key) (found bool) {
	p := s.process(k.Member)
	if records, err := p.node.Records([]result.Key{k}); err == nil {
		return len(records) > 0
	}
	// It is between two lives, and the next may have the lock.
	config := node.Config{StateDir: s.copyOf(p.state), Members: []string{k.Member}}
	_, err := journal.Read(config.Journal(), func(r *result.Record) { found = found || r.Key == k })
	return found && err == nil
}

func (s *storm) copyOf(state string) string {
	dir := s.t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(state)); err != nil {
		s.t.Error(err)
	}
	return dir
}

func (s *storm) startJob(p *process, spec job.Spec) Job {
	j := startFake(spec, s.script)
	if p.port.unplugged.Load() {
		return j
	}
	for name := range strings.SplitSeq(j.env["MEMBERS"], ",") {
		if !s.stored(s.key(j, name)) {
			s.fail("%s began its job in %v before %s had recorded the attempt", p.name, j.attempt(), name)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.jobs, p.jobs = append(s.jobs, j), append(p.jobs, j)
	return j
}

func (s *storm) observe(p *process, e Event) {
	if e.Outcome == "" || p.port.unplugged.Load() {
		return
	}
	id := attemptID{e.Committee, strconv.FormatUint(p.Activities()[0].Meeting, 10)}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.conclusions = append(s.conclusions, conclusion{id, p.name, e.Outcome})
}

type trouble struct {
	name   string
	strike func(*storm, *process)
}

var troubles = []trouble{
	{"vanishes", (*storm).vanish},
	{"is aborted", func(_ *storm, p *process) { p.Abort(p.Activities()[0].Meeting) }},
	{"is drained", (*storm).restart},
	{"is killed", func(s *storm, p *process) { p.drain(); p.Kill(); s.restart(p) }},
	{"is cut off", func(s *storm, p *process) { s.partition(p, true, true) }},
	{"is deaf", func(s *storm, p *process) { s.partition(p, true, false) }},
	{"is mute", func(s *storm, p *process) { s.partition(p, false, true) }},
	{"sees the weather change", func(s *storm, _ *process) { s.network.set(s.someWeather()) }},
}

func (s *storm) someWeather() weather {
	r := s.random
	return weather{loss: 0.3 * r.Float64(), repeats: 0.3 * r.Float64(), delay: between(r, 0, 400*time.Millisecond), cut: map[[2]string]bool{}}
}

// partition parts the victim from some of the others, until the weather next changes.
func (s *storm) partition(p *process, deaf, mute bool) {
	w := s.someWeather()
	for _, other := range s.plan.Graph.Members() {
		if other != p.name && s.random.IntN(4) > 0 {
			w.cut[[2]string{other, p.name}], w.cut[[2]string{p.name, other}] = deaf, mute
		}
	}
	s.network.set(w)
}

func (s *storm) restart(p *process) {
	p.drain()
	select {
	case <-p.gone:
		s.start(p.name, p.state)
	case <-time.After(time.Minute):
		s.fail("%s does not drain: %+v", p.name, p.Activities()[0])
		s.vanish(p)
	}
}

// vanish is kill -9. The next life gets the journal as it is now, and the jobs take
// their time to die.
func (s *storm) vanish(p *process) {
	synctest.Wait()
	p.port.unplugged.Store(true)
	state := s.copyOf(p.state)
	for _, j := range p.jobs {
		j.end(job.AgentLost)
	}
	p.drain()
	p.Kill()
	time.Sleep(between(s.random, 0, []time.Duration{100 * time.Millisecond, 5 * time.Second}[s.random.IntN(2)]))
	s.start(p.name, state)
}

// run strikes, heals, waits for the plan to finish, and returns the broken promises.
func (s *storm) run(troubles []trouble) error {
	members := s.plan.Graph.Members()
	for _, name := range members {
		s.start(name, s.t.TempDir())
	}
	s.network.set(s.someWeather())
	for range 12 {
		time.Sleep(between(s.random, 0, 6*time.Second))
		victim, trouble := members[s.random.IntN(len(members))], troubles[s.random.IntN(len(troubles))]
		s.history = append(s.history, fmt.Sprint(time.Since(s.began).Round(time.Millisecond), " ", victim, " ", trouble.name))
		trouble.strike(s, s.process(victim))
	}

	s.network.set(weather{})
	for deadline := time.Now().Add(10 * time.Minute); len(s.unfinished()) > 0 && time.Now().Before(deadline); {
		time.Sleep(time.Second)
	}
	for _, name := range s.unfinished() {
		p := s.process(name)
		s.fail("%s has not finished after healing: %+v, %s", name, p.node.Tally(), p.Activities()[0].Phase)
	}
	for _, name := range members {
		s.readBooks(s.process(name))
		s.process(name).drain()
		s.process(name).Kill()
	}
	s.lives.Wait()
	return errors.Join(append(s.broken, s.judgeSpans(), s.judgeConclusions())...)
}

// unfinished returns the members whose agents could not exit now.
func (s *storm) unfinished() []string {
	now, cancel := context.WithCancel(context.Background())
	cancel()
	return slices.DeleteFunc(s.plan.Graph.Members(), func(name string) bool { return s.process(name).node.Wait(now) == nil })
}

// readBooks adds the conclusions that a member would put in a report.
func (s *storm) readBooks(p *process) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p.node.Inspect(func(c *node.Core) {
		for _, j := range s.jobs {
			if outcome := c.Ledger.Outcome(s.key(j, p.name)); outcome != "" {
				s.conclusions = append(s.conclusions, conclusion{j.attempt(), "the ledger of " + p.name, outcome})
			}
		}
	})
}

func (s *storm) judgeSpans() error {
	var spans []spec.Span
	for _, j := range s.jobs {
		o := j.Wait()
		spans = append(spans, spec.Span{
			Meeting: fmt.Sprint(j.attempt()), Members: strings.Split(j.env["MEMBERS"], ","),
			Start: o.Start.Sub(s.began).Microseconds(), End: o.End.Sub(s.began).Microseconds(),
		})
	}
	return spec.CheckSpans(spans)
}

func (s *storm) judgeConclusions() (err error) {
	jobs := map[attemptID][]*fakeJob{}
	for _, j := range s.jobs {
		jobs[j.attempt()] = append(jobs[j.attempt()], j)
		if s.plan.RunOn == plan.RunOnElected && len(jobs[j.attempt()]) > 1 {
			err = errors.Join(err, fmt.Errorf("two were elected in %v", j.attempt()))
		}
	}
	first := map[attemptID]conclusion{}
	for _, v := range s.conclusions {
		switch other, known := first[v.attempt]; {
		case v.outcome == result.Interrupted:
		case !known:
			first[v.attempt] = v
		case other.outcome.Conclusion() != v.outcome.Conclusion():
			err = errors.Join(err, fmt.Errorf("%v %s for %s, but %s for %s", v.attempt, other.outcome, other.who, v.outcome, v.who))
		}
	}
	for _, v := range first {
		if v.outcome != result.Succeeded {
			continue
		}
		want := strings.Count(v.attempt.committee, "+") + 1
		if s.plan.RunOn == plan.RunOnElected {
			want = 1
		}
		good := 0
		for _, j := range jobs[v.attempt] {
			if o := j.Wait(); o.Succeeded() || o.Stopped == job.Dismissed && j.env["ROLE"] != "client" {
				good++
			}
		}
		if good != want {
			err = errors.Join(err, fmt.Errorf("%v succeeded for %s, with %d good jobs of %d", v.attempt, v.who, good, want))
		}
	}
	return err
}
