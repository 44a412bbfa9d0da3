package node_test

import (
	"testing"
	"time"

	"github.com/convene-go/convene/internal/node"
)

// A process is what serves a and b: "convene run", or an agent under either of two journals.
var processes = map[string]string{"run": "", "agent": "a,b", "other": "c,a,b"}

const (
	brief     = pairs + "stop_within: 5s\n"
	slowStop  = pairs + "stop_within: 10m\n"
	longLease = brief + "cluster: {lease: 1m}\n"
)

// follow starts a process on a plan in the shared folder. It also returns how long
// that plan's jobs can outlive it.
func (r *rig) follow(process, text string) (*agent, time.Duration) {
	r.plan = parse(r, text)
	return r.start(processes[process], shared), node.HoldOf(r.plan, process != "run")
}

func (r *rig) expectHold(a *agent, want time.Duration) {
	r.Helper()
	if got := holdOf(a.Node); got != want {
		r.Fatalf("it holds for %v, want %v", got, want)
	}
}

// successions runs a test for each way in which one process can follow another.
func successions(t *testing.T, test func(r *rig, first, second string)) {
	for _, pair := range [][2]string{{"run", "run"}, {"agent", "agent"}, {"run", "agent"}, {"agent", "run"}, {"other", "agent"}} {
		t.Run(pair[0]+" then "+pair[1], func(t *testing.T) {
			simulate(t, pairs, func(r *rig) { test(r, pair[0], pair[1]) })
		})
	}
}

func TestAHoldCoversTheStopAndTheNoticeOfPartners(t *testing.T) {
	p := parse(t, longLease)
	if run, agent := node.HoldOf(p, false), node.HoldOf(p, true); run != 5*time.Second || agent < 2*time.Minute+run {
		t.Errorf("%v under run, and %v for an agent", run, agent)
	}
}

func TestTheHoldAfterACrashIsTheLongerOfBothPlans(t *testing.T) {
	for _, plans := range [][2]string{{slowStop, brief}, {longLease, brief}, {brief, slowStop}, {brief, longLease}} {
		successions(t, func(r *rig, first, second string) {
			_, before := r.follow(first, plans[0])
			r.begin("a+b")
			r.crash("a")
			a, after := r.follow(second, plans[1])
			r.expectHold(a, max(before, after))
		})
	}
}

func TestAReloadNeverShortensTheHold(t *testing.T) {
	for _, plans := range [][2]string{{slowStop, brief}, {brief, slowStop}} {
		successions(t, func(r *rig, first, second string) {
			a, _ := r.follow(first, plans[0])
			r.begin("a+b")
			var members []string
			a.Inspect(func(c *node.Core) { members = c.Members() })
			must(r, a.SetPlan(parse(r, plans[1]), members))
			r.crash("a")
			a, _ = r.follow(second, brief)
			r.expectHold(a, node.HoldOf(parse(r, slowStop), first != "run"))
		})
	}
}

func TestAHoldThatIsCutShortIsOwedUntilACleanEnd(t *testing.T) {
	successions(t, func(r *rig, first, second string) {
		_, long := r.follow(first, slowStop)
		r.begin("a+b")
		r.crash("a")
		r.follow(second, brief)
		r.crash("a")
		a, _ := r.follow(second, brief)
		r.expectHold(a, long)
		must(r, a.Close(false))
		a, _ = r.follow(second, brief)
		r.expectHold(a, long)
		must(r, a.Close(true))

		a, short := r.follow(second, brief)
		r.expectHold(a, 0)
		r.crash("a")
		a, _ = r.follow(second, brief)
		r.expectHold(a, short)
	})
}
