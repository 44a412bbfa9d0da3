package node_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/convene-go/convene/internal/control"
	"github.com/convene-go/convene/internal/journal"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/node"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/runner"
	"github.com/convene-go/convene/internal/show/status"
)

func TestResultsLargerThanAFrameArriveAndAreFetchedOnce(t *testing.T) {
	simulate(t, pairs+servers, func(r *rig) {
		r.loss = 0.1
		r.startAll("c")
		const pageBytes = 512 << 10 // of one answer to a client
		output := strings.Repeat("x", pageBytes/3)
		for _, p := range r.begin("a+b") {
			must(r, p.End(result.Result{Outcome: result.Succeeded, Output: output}))
			must(r, p.Conclude(result.Succeeded))
		}
		r.pass(3 * lease)
		r.crash("a")
		r.crash("b")
		operator := r.client("elsewhere")
		first, second := r.snapshot(operator).Committees[0].Attempts[0].Parts, r.snapshot(operator).Committees[0].Attempts[0].Parts
		if len(first) != 2 || first[1].Output != output || !slices.Equal(first, second) {
			r.Fatalf("%d parts, then %d", len(first), len(second))
		}
	})
}

func TestWhyGivesTheTrueCauseAndItsAge(t *testing.T) {
	const text = "committees: {list: [[a, b], [b, c], [c, d], [d, e], [e, f], [a, g], [h, i]]}\nretries: 1\nbackoff: 5m\n"
	simulate(t, text, func(r *rig) {
		for _, name := range []string{"a,b", "c,d,e", "g", "h,i"} {
			r.start(name)
		}
		r.pass(time.Second)
		operator, now := r.client("elsewhere"), time.Now()
		r.meet("d+e", result.Failed)
		r.obeyed(operator.Pause(r.Context(), true, "g"))
		r.agents["a"].does(
			control.Activity{Member: "a", Phase: control.Meeting, Committee: "a+b", Attempt: 1, Since: now},
			control.Activity{Member: "b", Phase: control.Meeting, Committee: "a+b", Attempt: 1, Since: now})
		r.agents["c"].does(control.Activity{Member: "c", Phase: control.Calling, Since: now, Reserved: "b+c", ReservedSince: now})
		r.agents["h"].does(control.Activity{Member: "h", Phase: control.Holding, Since: now, Until: now.Add(100 * time.Second)})
		r.pass(time.Until(now.Add(90*time.Second - 2*repeatAfter))) // which f takes to stay silent
		s := r.snapshot(operator)

		var got strings.Builder
		for _, name := range []string{"b+c", "c+d", "d+e", "e+f", "a+g", "h+i"} {
			c, _ := r.plan.Graph.FindCommittee(name)
			must(r, status.WhyCommittee(s, c).WriteText(&got))
		}
		must(r, status.WhyMember(s, 2).WriteText(&got))
		must(r, status.Of(s).WriteText(&got))
		want := `committee b+c: waiting
  b has been in a meeting with a for 1m30s (a+b, attempt 1).
committee c+d: waiting
  c has been reserved for fairness for 1m30s: it is the turn of b+c.
committee d+e: waiting
  d+e is backing off for another 3m30s: attempt 1 failed 1m30s ago (exit status 3 on d).
committee e+f: waiting
  f has been absent for 1m31s.
committee a+g: waiting
  g has been paused for 1m28s; see 'convene resume'.
  a has been in a meeting with b for 1m30s (a+b, attempt 1).
committee h+i: waiting
  h has been holding for 1m30s: after a crash or a lost partner it waits until the old jobs are surely dead, for another 10s.
member c: calling
  c has been reserved for fairness for 1m30s: it is the turn of b+c.
  c has been calling for a meeting for 1m30s.
  b has been in a meeting with a for 1m30s (a+b, attempt 1).
test: running

done       0 of 7: 0 succeeded
running    1
waiting    6 (1 paused, 1 for an absent member, 1 backing off)
time left  about 1m30s of work
members    2 meeting, 1 calling, 3 idle, 1 holding, 1 paused, 1 absent
absent     f
paused     g
meeting    a+b  for 1m30s, attempt 1
`
		if got.String() != want {
			r.Errorf("got:\n%s", got.String())
		}
	})
}

func TestTimeLeftIsTheBusiestMembersShare(t *testing.T) {
	simulate(t, "members: [a, b, c, d]\ncommittees: {combinations: 2}\n", func(r *rig) {
		f := r.start("")
		parts := r.begin("a+b")
		r.pass(time.Minute)
		for _, p := range parts {
			must(r, p.End(resultOf(result.Succeeded)))
			must(r, p.Conclude(result.Succeeded))
		}
		if left, known := f.server.Snapshot().TimeLeft(); !known || left != 3*time.Minute {
			r.Fatalf("%v, %v", left, known)
		}
	})
}

func TestTheSocketWorksInADeepFolderThatAgentsShare(t *testing.T) {
	r := newRig(t, pairs)
	dir := filepath.Join(r.dir, strings.Repeat("deep/", 40))
	for _, name := range []string{"a", "b", "c"} {
		a := r.open(node.Config{Plan: r.plan, StateDir: dir, Members: []string{name}, Name: strings.Repeat(name, 200)})
		must(t, a.Connect(r.medium, a.server.Receive))
		must(t, a.server.Listen(a.path))
	}
	c, err := control.Dial(r.plan, dir, nil)
	must(t, err)
	receipt, err := c.Pause(t.Context(), true, "b")
	must(t, err)
	if receipt.Processes != 3 || r.status("c", "b+c").Cause != ledger.Paused || control.RunsAlone(dir) {
		t.Errorf("%+v", receipt)
	}
}

func TestAWatcherFollowsAReload(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		r.plan.Path = filepath.Join(r.dir, "test.yaml")
		f, operator := r.start("a,b,c"), r.client("elsewhere")
		r.meet("a+b", result.Succeeded)
		r.snapshot(operator)
		const smaller = "committees: {list: [[a, b]]}\ncommand: 'true'\n"
		must(r, os.WriteFile(r.plan.Path, []byte(smaller), 0o600))
		must(r, f.SetPlan(parse(r, smaller), []string{"a", "b"}))
		if s := r.snapshot(operator); s.Tally != (ledger.Tally{Succeeded: 1}) || len(s.Problems) > 0 {
			r.Errorf("%+v, %q", s.Tally, s.Problems)
		}
	})
}

func TestMetricsNameNoMember(t *testing.T) {
	simulate(t, "members: host[1-20]\ncommittees: {combinations: 2}\n", func(r *rig) {
		f := r.start("")
		f.does(control.Activity{Member: "host3", Phase: control.Calling})
		r.meet("host1+host2", result.TimedOut)
		f.metrics.Observe(runner.Event{Committee: "host1+host2", Member: "host1", Outcome: result.TimedOut})
		text := f.scrape()
		for _, want := range []string{`convene_committees{state="waiting"} 189`, `convene_attempts_total{outcome="timed out"} 1`, `convene_members{phase="calling"} 1`} {
			if !strings.Contains(text, want+"\n") || strings.Contains(text, "host1") {
				r.Fatalf("no %s, or a name, in:\n%s", want, text)
			}
		}
	})
}

func TestWhatIsUnknownHereIsNotCalledSkipped(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		r.startAll()
		for _, committee := range []string{"a+b", "a+c", "b+c"} {
			r.meet(committee, result.Succeeded)
		}
		r.pass(time.Second)
		r.closeAll()
		if s := r.snapshot(r.client("a")); s.Tally != (ledger.Tally{Succeeded: 2, Waiting: 1}) || !slices.Equal(s.Lacking, []string{"b", "c"}) {
			r.Errorf("%+v, lacking %v", s.Tally, s.Lacking)
		}
	})
}

func TestAClientWorksFromTheStoredPlanWhenTheFileIsRefused(t *testing.T) {
	for name, spoil := range map[string]func(string) error{
		"deleted": os.Remove,
		"broken":  func(path string) error { return os.WriteFile(path, []byte("members: [a\n"), 0o600) },
	} {
		simulate(t, pairs, func(r *rig) {
			path := filepath.Join(r.dir, "test.yaml")
			must(r, os.WriteFile(path, []byte(pairs+"command: 'true'\n"), 0o600))
			p, broken, err := control.LoadPlan(path, "")
			must(r, errors.Join(broken, err))
			must(r, spoil(path))
			if _, _, err := control.LoadPlan(path, ""); err == nil {
				r.Fatalf("%s: a plan, though none is stored", name)
			}
			must(r, p.Store(p.StateDir))
			a := r.open(node.Config{Plan: p, StateDir: p.StateDir, Members: p.Graph.Members()})
			must(r, a.Connect(r.medium, a.server.Receive))
			r.meet("a+b", result.Succeeded)

			for _, stateDir := range []string{"", p.StateDir} {
				stored, broken, err := control.LoadPlan(path, stateDir)
				must(r, err)
				operator, err := control.Dial(stored, stored.StateDir, r.medium)
				must(r, err)
				r.Cleanup(operator.Close)
				operator.Broken = broken
				s := r.snapshot(operator)
				if s.Tally != (ledger.Tally{Succeeded: 1, Waiting: 2}) || len(s.Problems) != 1 || !strings.Contains(s.Problems[0], broken.Error()) {
					r.Fatalf("%s: %+v, %q", name, s.Tally, s.Problems)
				}
				r.obeyed(operator.Pause(r.Context(), true))
				r.expect("a", "a+c", "blocked: paused")
			}
		})
	}
}

func TestStatusNamesWhoseResultsAreDatedAhead(t *testing.T) {
	for _, outcome := range []result.Outcome{result.Succeeded, result.Failed} {
		simulate(t, pairs+"every: 1h\n", func(r *rig) {
			path := r.start("").path
			r.closeAll()
			var batch result.Batch
			ahead := time.Now().AddDate(1, 0, 0)
			for _, name := range []string{"a", "b"} {
				batch.Records = append(batch.Records, &result.Record{
					Key:    result.Key{Committee: r.plan.Identity(0), Meeting: 1, Fence: 1, Member: name},
					Period: r.plan.Schedule.Period(ahead), Began: ahead, Ended: ahead, Result: resultOf(outcome),
				})
			}
			j, _, err := journal.Open(path, func(*result.Record) {})
			must(r, err)
			must(r, errors.Join(j.Write(batch), j.Close()))

			var text strings.Builder
			s := r.snapshot(r.client(""))
			must(r, status.Of(s).WriteText(&text))
			if s.Tally != (ledger.Tally{Waiting: 3}) || !strings.Contains(text.String(), "results of a, b are dated as late as "+ahead.Format(time.DateTime)) {
				r.Errorf("%s:\n%s", outcome, &text)
			}
			r.start("")
			r.expect("a", "a+b", "ready")
		})
	}
}
