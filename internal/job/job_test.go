package job

import (
	"context"
	"errors"
	"maps"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestOutcomeTellsHowTheCommandEnded(t *testing.T) {
	r := newRig(t)
	for script, outcome := range map[string]string{
		"true":                     "exit status 0",
		"exit 3":                   "exit status 3",
		"cat":                      "exit status 0", // there is no input to wait for
		"kill -TERM $$":            "killed by SIGTERM",
		"kill -INT $$":             "killed by SIGINT",
		"kill -PIPE $$":            "killed by SIGPIPE",
		"kill -KILL 0":             "killed by SIGKILL", // the group is the job's own
		"true 2>&- >&4 || exit 9":  "exit status 9",     // it cannot speak for the supervisor
		"exec >&- 2>&-; (exit 4) ": "exit status 4",
	} {
		before := time.Now()
		o := r.run(script)
		r.expect(o, outcome)
		if o.Succeeded() != (outcome == "exit status 0") {
			t.Errorf("%s: Succeeded is %v", script, o.Succeeded())
		}
		if o.Start.Before(before) || o.End.Before(o.Start) || time.Now().Before(o.End) {
			t.Errorf("%s: ran from %v to %v, but was started at %v", script, o.Start, o.End, before)
		}
	}
}

func TestArgumentsAndEnvironmentStayText(t *testing.T) {
	t.Setenv("KEPT", "agent")
	t.Setenv("REPLACED", "agent")
	r := newRig(t)
	r.check(os.WriteFile(r.path("show"), []byte("#!/bin/sh\necho \"$1|$KEPT|$REPLACED|$PWD\"\n"), 0o700))
	spec := r.spec("")
	spec.Command, spec.Env = Command{"./show", "$(touch x) *"}, []string{"REPLACED=`touch x`"}
	if got, want := r.wait(r.sup.Start(spec)).Tail, "$(touch x) *|agent|`touch x`|"+r.dir; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	spec.Command = Command{"printenv", "REPLACED"}
	if got := r.wait(r.sup.Start(spec)).Tail; got != "`touch x`" {
		t.Errorf("printenv says %q", got)
	}
}

func TestFailureToStartNamesItsCause(t *testing.T) {
	r := newRig(t)
	r.check(os.WriteFile(r.path("plain"), []byte("#!/bin/sh\n"), 0o600))
	r.check(os.WriteFile(r.path("bare"), []byte("echo\n"), 0o700))
	r.check(os.WriteFile(r.path("crlf"), []byte("#!/bin/sh\r\n"), 0o700))
	for cause, spec := range map[string]Spec{
		"is empty":            {},
		"not in PATH":         {Command: Command{"no-such-program"}},
		"no such file":        {Command: Command{"./absent"}},
		"chmod +x":            {Command: Command{"./plain"}},
		"#!/bin/sh":           {Command: Command{"./bare"}},
		"Windows line ending": {Command: Command{"./crlf"}},
		"NUL":                 {Command: Command{"true"}, Env: []string{"A=\x00"}},
		"too large":           {Command: Command{"true", strings.Repeat("x", 3<<20)}},
		`nowhere": no such`:   {Command: Command{"true"}, Dir: "nowhere"},
	} {
		spec.Dir = r.path(spec.Dir)
		if o := r.wait(r.sup.Start(spec)); !strings.Contains(o.StartError, cause) || o.Succeeded() {
			t.Errorf("want %q in %q", cause, o)
		}
	}
}

func TestLogKeepsAllOutput(t *testing.T) {
	r := newRig(t)
	spec := r.spec("echo out; echo err >/dev/stderr; head -c 300000 /dev/zero | tr '\\0' x; echo; echo last")
	r.wait(r.sup.Start(spec))
	o := r.wait(r.sup.Start(spec))
	if want := strings.Repeat("out\nerr\n"+strings.Repeat("x", 300000)+"\nlast\n", 2); r.read(spec.Log) != want {
		t.Errorf("the log has %d bytes, want %d", len(r.read(spec.Log)), len(want))
	}
	if tail, err := Tail(spec.Log); err != nil || tail != o.Tail || !strings.HasSuffix(tail, "xx\nlast") {
		t.Errorf("the log ends in %q (%v), the outcome in %q", tail, err, o.Tail)
	}
}

func TestNumbersComeBack(t *testing.T) {
	r := newRig(t)
	spec := r.spec(`echo mbps=941.5 >>"$CONVENE_RESULT"; exit 1`)
	r.check(os.Mkdir(r.path("logs"), 0o700))
	r.check(os.WriteFile(resultFile(spec.Log), []byte("stale=1\n"), 0o600))
	if o := r.wait(r.sup.Start(spec)); !maps.Equal(o.Numbers, map[string]float64{"mbps": 941.5}) || o.Warnings != nil {
		t.Errorf("got %#v", o)
	}
	if _, err := os.Stat(resultFile(spec.Log)); err == nil {
		t.Error("the result file was left behind")
	}
	for script, warning := range map[string]string{
		`mkfifo "$CONVENE_RESULT"`:                    "not a regular file",
		`head -c 70000 /dev/zero > "$CONVENE_RESULT"`: "larger than 64 KiB",
	} {
		if o := r.run(script); !o.Succeeded() || len(o.Warnings) != 1 || !strings.Contains(o.Warnings[0], warning) {
			t.Errorf("%s: got %#v", script, o)
		}
	}
}

func TestStopSendsTermThenCleansUp(t *testing.T) {
	r := newRig(t)
	spec := r.spec(`trap 'echo term; exit 0' TERM; ` + sleeper + ` & wait`)
	spec.Env, spec.Cleanup = []string{"WHO=a"}, Shell(`echo "cleanup $WHO"; echo >up; read x <down`)
	j := r.sup.Start(spec)
	child := r.hearPID()
	j.Stop("aborted")
	j.Stop("again")
	r.hear()
	r.expectGone(child)
	select {
	case <-j.Done():
		t.Error("the outcome came before the cleanup's end")
	default:
	}
	r.release()
	o := r.wait(j)
	r.expect(o, "stopped: aborted")
	if o.Succeeded() || o.Exit != 0 || o.Tail != "term" || o.Warnings != nil {
		t.Errorf("got %#v", o)
	}
	if log := r.read(spec.Log); !strings.Contains(log, "cleanup a\n") || !strings.HasSuffix(log, "convene: stopped: aborted\n") {
		t.Errorf("log: %q", log)
	}
}

func TestWhatIgnoresTermIsKilledAndSoIsAHungCleanup(t *testing.T) {
	r := newRig(t)
	spec := r.spec(stubborn + " & exec " + stubborn)
	spec.Cleanup, spec.StopWithin = Command{"sleep", "600"}, 100*time.Millisecond
	j := r.sup.Start(spec)
	first, second := r.hearPID(), r.hearPID()
	j.Stop("")
	o := r.wait(j)
	r.expectGone(first, second)
	if o.Signal != "SIGKILL" || len(o.Warnings) != 1 || o.Warnings[0] != "cleanup failed: timed out" {
		t.Errorf("got %#v", o)
	}
}

// The clock is a variable here, so that the schedule can be checked exactly.
func TestStopFitsInItsTime(t *testing.T) {
	const s = Instant(time.Second)
	stopped := func(spec Spec, now Instant) *task {
		spec.StopWithin, spec.Deadline = 10*time.Second, 100*s
		k := newTask(leastMark, &work{Spec: spec})
		k.main.pid = 1
		k.expire(now)
		return k
	}
	if k := stopped(Spec{}, 100*s-1); k.cause != NotStopped || k.nextEvent(99*s) != 100*s {
		t.Errorf("before the deadline: %+v", k)
	}
	if k := stopped(Spec{}, 500*s); k.cause != Lapsed || k.main.killAt != 108*s {
		t.Errorf("after a suspend, KILL is due at %d", k.main.killAt)
	}
	late := stopped(Spec{}, 0)
	late.stop(Requested, "", 500*s)
	if late.main.killAt != 108*s {
		t.Errorf("if a stop is read first after a freeze, KILL is due at %d", late.main.killAt)
	}
	k := stopped(Spec{Cleanup: Shell("")}, 100*s)
	k.main.killedAt = k.main.killAt
	if k.main.killAt != 105*s || k.cleanupDue(106*s-1) || !k.cleanupDue(106*s) {
		t.Errorf("with a cleanup, KILL is due at %d", k.main.killAt)
	}
	for start, end := range map[Instant]Instant{100 * s: 108 * s, 106 * s: 108 * s, 500 * s: 502 * s} {
		if got := k.work.cleanupBy(k.stoppedAt, start); got != end {
			t.Errorf("a cleanup that starts at %d is killed at %d, want %d", start, got, end)
		}
	}
}

func TestCleanupRunsOnlyAfterAStop(t *testing.T) {
	r := newRig(t)
	start := func(script string) *Job {
		spec := r.spec(script)
		spec.Cleanup = Shell("echo oops; exit 7")
		return r.sup.Start(spec)
	}
	failed, dismissed, stopped := start("exit 1"), start(sleeper), start(sleeper)
	r.hear()
	r.hear()
	r.wait(failed)
	failed.Stop("too late")
	dismissed.Dismiss()
	stopped.Stop("")
	for j, want := range map[*Job]string{failed: "", dismissed: "", stopped: "cleanup failed: exit status 7: oops"} {
		if o := r.wait(j); strings.Join(o.Warnings, "") != want {
			t.Errorf("%v: warnings %q, want %q", o, o.Warnings, want)
		}
	}
	r.expect(dismissed.Wait(), "stopped: no longer needed")
}

func TestStopReachesAFrozenJobUnderAFrozenSupervisor(t *testing.T) {
	r := newRig(t)
	j := r.start("exec " + sleeper)
	r.check(syscall.Kill(r.hearPID(), syscall.SIGSTOP))
	r.check(syscall.Kill(r.supervisorPID(), syscall.SIGSTOP))
	j.Stop("")
	if o := r.wait(j); o.Signal != "SIGTERM" {
		t.Errorf("got %#v", o)
	}
}

func TestGrandchildDiesWithTheTimeout(t *testing.T) {
	r := newRig(t)
	// On a loaded machine a short timeout can come before the grandchild.
	for timeout := 50 * time.Millisecond; ; timeout *= 2 {
		spec := r.spec(`(` + sleeper + ` & read x <down; wait) & wait`)
		spec.Timeout, spec.StopWithin = timeout, time.Second
		o := r.wait(r.sup.Start(spec))
		r.expect(o, "timed out")
		if o.End.Sub(o.Start) < timeout {
			t.Errorf("stopped after %v of %v", o.End.Sub(o.Start), timeout)
		}
		r.run("echo 0 >up")
		if pid := r.hearPID(); pid != 0 {
			r.expectGone(pid)
			return
		}
	}
}

func TestDeadline(t *testing.T) {
	r := newRig(t)
	spec := r.spec("echo ran")
	spec.Deadline = Now()
	if o := r.wait(r.sup.Start(spec)); o.Stopped != Lapsed || o.Tail != "" || o.Signal != "" {
		t.Errorf("a job was started past its deadline: %#v", o)
	}

	// On a loaded machine a near deadline can pass before its renewal arrives.
	var j *Job
	for lease := 50 * time.Millisecond; ; lease *= 2 {
		spec = r.spec("read x <down; exec " + sleeper)
		spec.Deadline = Now().Add(lease)
		j = r.sup.Start(spec)
		j.Renew(Now().Add(ample))
		r.run("true")
		if Now() < spec.Deadline {
			break
		}
		j.Dismiss()
		r.wait(j)
	}
	witness := r.spec("exec sleep 600")
	witness.Deadline = spec.Deadline
	r.expect(r.wait(r.sup.Start(witness)), "stopped: its deadline was not renewed")
	r.release()
	pid := r.hearPID() // it has outlived its first deadline
	j.Renew(Now())
	r.expect(r.wait(j), "stopped: its deadline was not renewed")
	r.expectGone(pid)
}

func TestReady(t *testing.T) {
	t.Run("late", func(t *testing.T) {
		r := newRig(t)
		j := r.start("read x <down; touch listening; exec sleep 600")
		r.check(j.Ready(t.Context(), Shell("test -e listening || { echo >down; exit 1; }")))
		r.read(r.path("listening"))
	})
	t.Run("job ends", func(t *testing.T) {
		r := newRig(t)
		j := r.start("read x <down; exit 2")
		err := j.Ready(t.Context(), Shell("test -e tried && echo >down; touch tried; echo refused; exit 1"))
		if !errors.Is(err, ErrEnded) || !strings.Contains(err.Error(), "exit status 1: refused") {
			t.Errorf("got %v", err)
		}
	})
	t.Run("probe hangs", func(t *testing.T) {
		r := newRig(t)
		j := r.start("read x <down")
		ctx, cancel := context.WithCancel(t.Context())
		result := make(chan error)
		go func() { result <- j.Ready(ctx, Shell("exec "+sleeper)) }()
		probe := r.hearPID()
		cancel()
		if err := <-result; !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		r.expectGone(probe)
		r.release()
		r.expect(r.wait(j), "exit status 0")
	})
}

func TestCloseStopsEverything(t *testing.T) {
	r := newRig(t)
	j := r.start(sleeper + " & wait")
	pid, supervisor := r.hearPID(), r.supervisorPID()
	r.sup.Close()
	r.expectGone(pid, supervisor)
	r.expect(j.Wait(), "stopped: the agent is shutting down")
	late := r.start("true")
	late.Stop("")
	late.Renew(Now())
	r.expect(late.Wait(), "stopped: the agent is shutting down")
}

func BenchmarkHandOver(b *testing.B) {
	sup, err := NewSupervisor()
	if err != nil {
		b.Fatal(err)
	}
	defer sup.Close()
	spec := Spec{Command: Command{"true"}, Log: b.TempDir() + "/log"}
	oneByOne := func(b *testing.B) {
		for b.Loop() {
			if o := sup.Start(spec).Wait(); !o.Succeeded() {
				b.Fatal(o)
			}
		}
	}
	b.Run("os/exec", func(b *testing.B) {
		for b.Loop() {
			if err := exec.Command("true").Run(); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("alone", oneByOne)
	for range 256 {
		sup.Start(Spec{Command: Command{"sleep", "600"}})
	}
	sup.Start(spec).Wait()
	b.Run("beside 256 jobs", oneByOne)
	sup.Start(Spec{Command: Shell("(sleep 600 &); sleep 600")})
	b.Run("and an orphan", oneByOne)
}
