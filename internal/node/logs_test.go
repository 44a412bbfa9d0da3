package node_test

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/convene-go/convene/internal/control"
	"github.com/convene-go/convene/internal/joblog"
	"github.com/convene-go/convene/internal/node"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/show/logs"
)

// print appends to the log of a first attempt, on the member's own host.
func (r *rig) print(member, committee, text string, limit int64) {
	r.Helper()
	w, err := joblog.Open(control.LogFile(control.LogDir(filepath.Join(r.dir, member)), member, committee, 1), limit)
	must(r, err)
	defer w.Close()
	_, err = w.Write([]byte(text))
	must(r, err)
}

func (r *rig) conclude(parts []*node.Part, outcome result.Outcome) {
	r.Helper()
	for _, p := range parts {
		must(r, p.End(resultOf(outcome)))
	}
	for _, p := range parts {
		must(r, p.Conclude(outcome))
	}
}

func (r *rig) logs(host, name string) string {
	r.Helper()
	var out strings.Builder
	must(r, logs.Show(r.Context(), r.client(host), name, logs.Options{Out: &out, Err: &out}))
	return out.String()
}

// follower is "convene logs -f" on a host without an agent.
type follower struct {
	ended chan error
	mu    sync.Mutex
	out   strings.Builder
}

func (r *rig) followLogs(ctx context.Context, name string) *follower {
	f, client := &follower{ended: make(chan error, 1)}, r.client("desk")
	go func() { f.ended <- logs.Show(ctx, client, name, logs.Options{Follow: true, Out: f, Err: f}) }()
	r.pass(time.Second)
	return f
}

func (f *follower) Write(data []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.out.Write(data)
}

// shows checks what has come since it was last called.
func (f *follower) shows(r *rig, want string) {
	r.Helper()
	r.pass(time.Second)
	f.mu.Lock()
	defer f.mu.Unlock()
	if got := f.out.String(); got != want {
		r.Fatalf("it shows\n%s\nwant\n%s", got, want)
	}
	f.out.Reset()
}

func TestALargeLogCrossesABadNetworkUnchanged(t *testing.T) {
	simulate(t, chain+servers, func(r *rig) {
		r.startAll()
		text := strings.Repeat("\x1b[1m\xff0123456789\r\n", 50_000)
		r.print("a", "a+b", text, 0)
		r.meet("a+b", result.Succeeded)
		r.pass(time.Second)
		r.mu.Lock()
		r.loss = 0.1
		r.mu.Unlock()
		if got := r.logs("desk", "a"); got != "==> a+b on a, attempt 1: succeeded <==\n"+text {
			t.Errorf("%d bytes for %d, beginning %.200q", len(got), len(text), got)
		}
	})
}

func TestAFollowerShowsEachByteOnceAndSaysWhatItMissed(t *testing.T) {
	simulate(t, chain+servers, func(r *rig) {
		r.startAll()
		f := r.followLogs(r.Context(), "b")
		parts := r.begin("b+c")
		f.shows(r, "")
		r.print("b", "b+c", "one", 0)
		f.shows(r, "==> b+c on b, attempt 1: running <==\none")
		r.print("b", "b+c", strings.Repeat("x", 300)+"12345678\n", 18)
		f.shows(r, "\nconvene: 300 bytes were dropped here before they could be shown (max_log)\n12345678\n")
		r.conclude(parts, result.Interrupted)
		f.shows(r, "\n==> b+c on b, attempt 1: interrupted <==\n")

		r.print("b", "b+c", "again\n", 0)
		r.meet("b+c", result.Succeeded)
		f.shows(r, "\n==> b+c on b, attempt 1 (repeated): succeeded <==\nagain\n")
		if got, want := r.logs("desk", "b"), "==> b+c on b, attempt 1 (repeated): succeeded <==\n"+joblog.Mark(303)+"12345678\nagain\n"; got != want {
			t.Errorf("afterwards:\n%s", got)
		}

		// The agent ends with its last job.
		r.print("b", "a+b", "last words\n", 0)
		r.meet("a+b", result.Succeeded)
		must(t, r.agents["b"].Close(true))
		f.shows(r, "\n==> a+b on b, attempt 1: succeeded <==\nlast words\n")
		must(t, <-f.ended)
	})
}

func TestAFollowerOfAPlanThatRepeatsStaysUntilItIsStopped(t *testing.T) {
	simulate(t, chain+servers+"every: 1m\n", func(r *rig) {
		r.startAll()
		ctx, stop := context.WithCancel(r.Context())
		defer stop()
		f := r.followLogs(ctx, "a")
		r.print("a", "a+b", "first\n", 0)
		r.meet("a+b", result.Succeeded)
		f.shows(r, "==> a+b on a, attempt 1: succeeded <==\nfirst\n")
		r.pass(time.Minute)
		r.print("a", "a+b", "second\n", 0)
		r.meet("a+b", result.Succeeded)
		f.shows(r, "\n==> a+b on a, attempt 1 (repeated): succeeded <==\nsecond\n")
		stop()
		if err := <-f.ended; !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	})
}

func TestAFollowerSaysWhenItLosesARunningJob(t *testing.T) {
	simulate(t, chain+servers, func(r *rig) {
		r.startAll()
		r.begin("a+b")
		r.print("a", "a+b", "so far\n", 0)
		f := r.followLogs(r.Context(), "a")
		f.shows(r, "==> a+b on a, attempt 1: running <==\nso far\n")
		r.isolate("operator", true)
		must(t, <-f.ended)
		if got := f.out.String(); !strings.Contains(got, "the whole log is logs/a/a+b.1.log in the state folder on the host of a\n") {
			t.Errorf("it shows\n%s", got)
		}
	})
}
