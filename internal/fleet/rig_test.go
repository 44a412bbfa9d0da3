package fleet

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/convene-go/convene/cluster"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

// The plans of these tests keep the default lease and absent_after.
const (
	lease       = 6 * time.Second
	absentAfter = 2 * time.Minute

	pairs   = "members: [a, b, c]\ncommittees: {combinations: 2}\n"
	chain   = "committees: {list: [[a, b], [b, c], [c, d]]}\n"
	servers = "cluster: {servers: ['127.0.0.1:7400']}\n" // never dialled
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parse(t testing.TB, text string) *plan.Plan {
	t.Helper()
	if !strings.Contains(text, "command:") {
		text += "command: 'true'\n"
	}
	p, err := plan.Parse("/plans/test.yaml", []byte(text))
	must(t, err)
	return p
}

// rig is a fleet on a fake clock, whose meetings the test holds by hand.
type rig struct {
	testing.TB
	plan   *plan.Plan
	dir    string
	medium cluster.Transport
	agents map[string]*agent // by member
	fence  uint64

	mu     sync.Mutex
	random *rand.Rand
	loss   float64 // also the chance of a duplicate; any loss brings delays
	cut    map[string]bool
	frames int
	lose   func(frame []byte) bool // may be nil
}

func simulate(t *testing.T, text string, test func(*rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(newRig(t, text)) })
}

func newRig(t testing.TB, text string) *rig {
	return &rig{
		TB: t, plan: parse(t, text), dir: t.TempDir(), medium: cluster.NewMemory(),
		agents: map[string]*agent{}, random: rand.New(rand.NewPCG(1, 1)), cut: map[string]bool{},
	}
}

// port is one host's way into the rig's network.
type port struct {
	*rig
	host string
}

func (p port) Send(address string, frame []byte) {
	p.mu.Lock()
	p.frames++
	if p.lose != nil && p.lose(frame) {
		p.mu.Unlock()
		return
	}
	var delays []time.Duration
	for _, chance := range []float64{1 - p.loss, p.loss} {
		if !p.cut[p.host] && p.random.Float64() < chance {
			delays = append(delays, time.Duration(p.random.ExpFloat64()*p.loss*float64(time.Second)))
		}
	}
	p.mu.Unlock()
	for _, delay := range delays {
		time.AfterFunc(delay, func() { p.medium.Send(address, frame) })
	}
}

func (p port) Listen(address string, receive func([]byte)) (func(), error) {
	return p.medium.Listen(address, func(frame []byte) {
		p.mu.Lock()
		cut := p.cut[p.host]
		p.mu.Unlock()
		if !cut {
			receive(frame)
		}
	})
}

func (r *rig) isolate(host string, cut bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cut[host] = cut
}

func (r *rig) sent() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.frames
}

func (r *rig) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// agent is a Fleet with a Host that does as it is told.
type agent struct {
	*Fleet
	guard      sync.Mutex
	activities []Activity
	orders     []string
	refusal    error
}

func (a *agent) Activities() []Activity {
	a.guard.Lock()
	defer a.guard.Unlock()
	return slices.Clone(a.activities)
}

func (a *agent) Abort(member string, meeting uint64) bool {
	return a.order(fmt.Sprint("abort ", member, " ", meeting)) == nil
}

func (a *agent) Reload() error { return a.order("reload") }

func (a *agent) order(what string) error {
	a.guard.Lock()
	defer a.guard.Unlock()
	a.orders = append(a.orders, what)
	return a.refusal
}

func (a *agent) does(activities ...Activity) {
	a.guard.Lock()
	defer a.guard.Unlock()
	a.activities = activities
}

// start starts the agent of a host, such as "a", "a,b" or, for "convene run", "".
// Options are "keeper", "fresh" and "keep", and "host=…" gives it another folder.
func (r *rig) start(members string, options ...string) *agent {
	r.Helper()
	host := members
	for _, option := range options {
		if name, ok := strings.CutPrefix(option, "host="); ok {
			host = name
		}
	}
	cfg := Config{Plan: r.plan, StateDir: filepath.Join(r.dir, host), Fresh: slices.Contains(options, "fresh"), Keep: slices.Contains(options, "keep")}
	names, transport := r.plan.Graph.Members(), cluster.Transport(nil)
	if members != "" {
		names, transport = strings.Split(members, ","), port{r, host}
		cfg.Members = names
	}
	f, err := Open(cfg)
	must(r, err)
	a := &agent{Fleet: f}
	must(r, f.start(a, transport, slices.Contains(options, "keeper")))
	r.Cleanup(func() { f.Close(true) })
	for _, name := range names {
		r.agents[name] = a
	}
	return a
}

// startAll starts an agent for each member, and gives them time to meet.
func (r *rig) startAll(keepers ...string) {
	for _, name := range r.plan.Graph.Members() {
		if slices.Contains(keepers, name) {
			r.start(name, "keeper")
		} else {
			r.start(name)
		}
	}
	r.pass(time.Second)
}

// crash ends an agent without a word or a write.
func (r *rig) crash(member string) {
	f := r.agents[member].Fleet
	f.closing.Do(func() {
		close(f.stop)
		f.workers.Wait()
		for _, stop := range f.listening {
			stop()
		}
		must(r, f.journal.Close())
	})
}

func (r *rig) closeAll() {
	for _, a := range r.agents {
		must(r, a.Close(true))
	}
}

func (r *rig) standing(member, committee string) Standing {
	r.Helper()
	f := r.agents[member]
	f.mu.Lock()
	defer f.mu.Unlock()
	c, ok := f.plan.Graph.FindCommittee(committee)
	if !ok {
		r.Fatalf("no committee %s", committee)
	}
	return f.standing(c)
}

// expect checks how a member sees a committee: "state" or "state: cause".
func (r *rig) expect(member, committee, want string) {
	r.Helper()
	s := r.standing(member, committee)
	if got := strings.TrimSuffix(fmt.Sprint(s.State, ": ", s.Cause), ": "); got != want {
		r.Fatalf("%s sees %s as %q, want %q (%+v)", member, committee, got, want, s)
	}
}

// begin begins an attempt at each member of a committee.
func (r *rig) begin(committee string) (parts []*Part) {
	r.Helper()
	members := strings.Split(committee, "+")
	s := r.standing(members[0], committee)
	r.fence++
	for _, name := range members {
		p, err := r.agents[name].Begin(Attempt{
			Member: name, Committee: committee, Meeting: r.fence * 7, Fence: r.fence, Period: s.Period, Number: s.Failures + 1,
		})
		must(r, err)
		parts = append(parts, p)
	}
	return parts
}

func resultOf(outcome result.Outcome) result.Result {
	if outcome == result.Failed {
		return result.Result{Outcome: outcome, Exit: 3, Cause: "exit status 3", Output: "no route\n"}
	}
	return result.Result{Outcome: outcome, Output: "fine\n", Numbers: map[string]float64{"gbps": 9.5}}
}

// meet holds a whole attempt in which every member has the same outcome.
func (r *rig) meet(committee string, outcome result.Outcome) {
	r.Helper()
	parts := r.begin(committee)
	for _, p := range parts {
		must(r, p.End(resultOf(outcome)))
	}
	for _, p := range parts {
		must(r, p.Conclude(outcome))
	}
}

// free reports whether a member's agent may go.
func (r *rig) free(member string) bool {
	synctest.Wait()
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return r.agents[member].Wait(ctx) == nil
}

// client dials from a host; one that has no agent has no journal either.
func (r *rig) client(host string) *Client {
	c, err := Dial(r.plan, filepath.Join(r.dir, host), port{r, "operator"})
	must(r, err)
	r.Cleanup(c.Close)
	return c
}

func (r *rig) snapshot(c *Client) *Snapshot {
	r.Helper()
	s, err := c.Snapshot(r.Context(), Full)
	must(r, err)
	return s
}

// obeyed checks the result of a control, and gives it time to spread.
func (r *rig) obeyed(receipt *Receipt, err error) *Receipt {
	r.Helper()
	must(r, err)
	r.pass(time.Second)
	return receipt
}
