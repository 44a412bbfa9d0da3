package fleet

import (
	"errors"
	"io"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/convene-go/convene/internal/result"
)

func TestAPauseSurvivesRestartsAndReachesThoseAway(t *testing.T) {
	simulate(t, "committees: {list: [[a, b], [b, c], [d]]}\n", func(r *rig) {
		r.startAll()
		r.isolate("c", true)
		r.crash("d")
		operator := r.client("elsewhere")
		if receipt := r.obeyed(operator.Pause(r.Context(), true)); receipt.Processes != 2 || !slices.Equal(receipt.Unreached, []string{"c", "d"}) {
			r.Fatalf("%+v", receipt)
		}
		r.isolate("c", false)
		r.start("d") // it has no partner
		r.pass(lease)
		r.expect("c", "b+c", "blocked: paused")
		r.expect("d", "d", "blocked: paused")

		r.closeAll()
		r.startAll()
		r.expect("a", "a+b", "blocked: paused")
		r.obeyed(operator.Pause(r.Context(), false, "a", "b"))
		r.expect("a", "a+b", "ready")
		r.expect("b", "b+c", "blocked: paused")
		r.obeyed(operator.Pause(r.Context(), true, "a"))
		r.obeyed(operator.Pause(r.Context(), false))
		r.expect("a", "a+b", "ready")
	})
}

func TestAPauseThatReachesOnlyAJournalSaysSo(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		r.startAll()
		r.crash("a")
		operator := r.client("a")
		operator.Reach = func() error { return errors.New("no route") }
		receipt := r.obeyed(operator.Pause(r.Context(), true))
		if receipt.Journals != 1 || len(receipt.Unreached) != 3 || !strings.HasSuffix(receipt.Done, "could not be asked: no route") {
			r.Fatalf("%+v", receipt)
		}
	})
}

func TestNextPutsACommitteeFirstOnce(t *testing.T) {
	simulate(t, pairs+"retries: 1\nbackoff: 1h\n", func(r *rig) {
		r.startAll()
		r.meet("a+b", result.Failed)
		operator := r.client("elsewhere")
		r.obeyed(operator.Next(r.Context(), "a+b"))
		if s := r.standing("b", "a+b"); !s.First || s.State != Ready || s.Failures != 0 {
			r.Fatalf("%+v", s)
		}
		r.meet("a+b", result.Failed)
		if s := r.standing("b", "a+b"); s.First || s.Cause != BackingOff {
			r.Fatalf("after its turn: %+v", s)
		}
		r.meet("a+c", result.Succeeded)
		if _, err := operator.Next(r.Context(), "a+c"); !errors.Is(err, ErrNotDone) {
			r.Fatalf("for one that has succeeded: %v", err)
		}
	})
}

func TestACommitteeNamedInTheWrongOrderIsPointedOut(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		_, next := r.client("").Next(r.Context(), "c+b")
		_, why := r.client("").Why(r.Context(), "c+b")
		for _, err := range []error{next, why} {
			if err == nil || !strings.Contains(err.Error(), `"b+c"`) {
				r.Errorf("got %v", err)
			}
		}
	})
}

func TestAProcessThatStartsPausedSaysSo(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		r.start("")
		r.closeAll()
		for _, on := range []bool{true, false} {
			r.obeyed(r.client("").Pause(r.Context(), on, "b"))
			var log strings.Builder
			f, err := Open(Config{Plan: r.plan, StateDir: r.dir, Log: slog.New(slog.NewTextHandler(&log, nil))})
			must(r, err)
			must(r, f.Close(true))
			if strings.Contains(log.String(), "members=b\n") != on {
				r.Errorf("paused %v: %q", on, log.String())
			}
		}
	})
}

func TestOrdersAreCarriedOutOnceDespiteLoss(t *testing.T) {
	simulate(t, pairs+"cluster: {lease: 20s}\n", func(r *rig) {
		r.loss = 0.3
		r.startAll()
		for _, name := range []string{"a", "b"} {
			r.agents[name].does(Activity{Member: name, Phase: Meeting, Committee: "a+b", Meeting: 9})
		}
		r.agents["c"].refusal = errors.New("line 3: bad")
		operator := r.client("elsewhere")
		r.obeyed(operator.Abort(r.Context(), "b"))
		if _, err := operator.Abort(r.Context(), "c"); !errors.Is(err, ErrNotDone) {
			r.Errorf("aborting a free member: %v", err)
		}
		if receipt := r.obeyed(operator.Reload(r.Context())); receipt.Processes != 2 || !slices.Equal(receipt.Refusals, []string{"the agent of c: line 3: bad"}) {
			r.Errorf("%+v", receipt)
		}
		r.pass(time.Minute)
		for name, want := range map[string]string{"a": "abort a 9, reload", "b": "abort b 9, reload", "c": "reload"} {
			if got := strings.Join(r.agents[name].orders, ", "); got != want {
				r.Errorf("%s was told %q", name, got)
			}
		}
	})
}

func TestResultsLargerThanAFrameArriveAndAreFetchedOnce(t *testing.T) {
	simulate(t, pairs+servers, func(r *rig) {
		r.loss = 0.1
		r.startAll("c")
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
			Activity{Member: "a", Phase: Meeting, Committee: "a+b", Attempt: 1, Since: now},
			Activity{Member: "b", Phase: Meeting, Committee: "a+b", Attempt: 1, Since: now})
		r.agents["c"].does(Activity{Member: "c", Phase: Calling, Since: now, Reserved: "b+c", ReservedSince: now})
		r.agents["h"].does(Activity{Member: "h", Phase: Holding, Since: now, Until: now.Add(100 * time.Second)})
		r.pass(time.Until(now.Add(90*time.Second - 2*repeatAfter))) // which f takes to stay silent
		s := r.snapshot(operator)

		var got strings.Builder
		for _, name := range []string{"b+c", "c+d", "d+e", "e+f", "a+g", "h+i"} {
			c, _ := r.plan.Graph.FindCommittee(name)
			must(r, s.WhyCommittee(c).WriteText(&got))
		}
		must(r, s.WhyMember(2).WriteText(&got))
		must(r, s.Status().WriteText(&got))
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
time left  about 0.0s of work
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
		s, err := f.Snapshot()
		must(r, err)
		if left, known := s.TimeLeft(); !known || left != 3*time.Minute {
			r.Fatalf("%v, %v", left, known)
		}
	})
}

func TestTheSocketWorksInADeepFolderThatAgentsShare(t *testing.T) {
	r := newRig(t, pairs)
	dir := filepath.Join(r.dir, strings.Repeat("deep/", 40))
	for _, name := range []string{"a", "b", "c"} {
		f, err := Open(Config{Plan: r.plan, StateDir: dir, Members: []string{name}, Name: strings.Repeat(name, 200)})
		must(t, err)
		must(t, f.Start(&agent{}, r.medium, false))
		defer f.Close(true)
		r.agents[name] = &agent{Fleet: f}
	}
	c, err := Dial(r.plan, dir, nil)
	must(t, err)
	receipt, err := c.Pause(t.Context(), true, "b")
	if must(t, err); receipt.Processes != 3 || r.standing("c", "b+c").Cause != Pausing || RunsAlone(dir) {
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
		if s := r.snapshot(operator); s.Tally != (Tally{Succeeded: 1}) || len(s.Problems) > 0 {
			r.Errorf("%+v, %q", s.Tally, s.Problems)
		}
	})
}

func TestMetricsNameNoMember(t *testing.T) {
	simulate(t, "members: host[1-20]\ncommittees: {combinations: 2}\n", func(r *rig) {
		f := r.start("")
		f.does(Activity{Member: "host3", Phase: Calling})
		r.meet("host1+host2", result.TimedOut)
		w := httptest.NewRecorder()
		f.Metrics().ServeHTTP(w, httptest.NewRequest("GET", "/metrics", nil))
		text, _ := io.ReadAll(w.Body)
		for _, want := range []string{`convene_committees{state="waiting"} 189`, `convene_attempts_total{outcome="timed out"} 1`, `convene_members{phase="calling"} 1`} {
			if !strings.Contains(string(text), want+"\n") || strings.Contains(string(text), "host1") {
				r.Fatalf("no %s, or a name, in:\n%s", want, text)
			}
		}
	})
}
