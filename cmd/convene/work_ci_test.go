//go:build ci

package main

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/convene-go/convene/internal/spec"
)

// worksite is a folder with a plan, on which real processes work.
type worksite struct {
	t   *testing.T
	dir string
}

func newWorksite(t *testing.T, plan string) worksite {
	s := worksite{t, t.TempDir()}
	s.write("plan.yaml", plan)
	// A job that runs "sh stamp.sh SECONDS" takes that long, and says when it ran.
	s.write("stamp.sh", `start=$(date +%s%N); sleep "$1"
echo "$CONVENE_MEETING $CONVENE_COMMITTEE $CONVENE_MEMBERS $start $(date +%s%N)" >> stamps`)
	return s
}

func (s worksite) write(name, text string) {
	s.t.Helper()
	if err := os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

// read returns nothing for a file that does not exist yet.
func (s worksite) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(s.dir, name))
	return string(text)
}

// await waits until a file holds text.
func (s worksite) await(name, text string) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); !strings.Contains(s.read(name), text); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("%s never had %q:\n%s", name, text, s.read(name))
		}
	}
}

// stamped checks that no jobs overlapped, and returns how often each committee met.
func (s worksite) stamped() map[string]int {
	s.t.Helper()
	var spans []spec.Span
	meetings, seen := map[string]int{}, map[string]bool{}
	for line := range strings.Lines(s.read("stamps")) {
		var span spec.Span
		var committee, members string
		if _, err := fmt.Sscan(line, &span.Meeting, &committee, &members, &span.Start, &span.End); err != nil {
			s.t.Fatalf("%q: %v", line, err)
		}
		span.Members = strings.Split(members, ",")
		if spans = append(spans, span); !seen[span.Meeting] {
			seen[span.Meeting] = true
			meetings[committee]++
		}
	}
	if err := spec.CheckSpans(spans); err != nil {
		s.t.Error(err)
	}
	return meetings
}

func (s worksite) wantEachOnce(committees int) {
	s.t.Helper()
	meetings := s.stamped()
	if len(meetings) != committees {
		s.t.Errorf("%d committees met, want %d", len(meetings), committees)
	}
	for committee, n := range meetings {
		if n != 1 {
			s.t.Errorf("%s met %d times", committee, n)
		}
	}
}

// wantGone checks that the process whose id a job wrote to a file has ended.
func (s worksite) wantGone(pidFile string) {
	s.t.Helper()
	var pid int
	if _, err := fmt.Sscan(s.read(pidFile), &pid); err != nil {
		s.t.Fatal(err)
	}
	if syscall.Kill(pid, 0) == nil {
		s.t.Errorf("process %d is still there", pid)
	}
}

// worker is a run or an agent. Its output is in the files NAME.out and NAME.err.
type worker struct {
	worksite
	name string
	cmd  *exec.Cmd
}

func (s worksite) start(name, command string, flags ...string) worker {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), "convene", append([]string{command, "plan.yaml", "--json"}, flags...)...)
	cmd.Dir = s.dir
	create := func(suffix string) *os.File {
		f, err := os.Create(filepath.Join(s.dir, name+suffix))
		if err != nil {
			s.t.Fatal(err)
		}
		s.t.Cleanup(func() { f.Close() })
		return f
	}
	cmd.Stdout, cmd.Stderr = create(".out"), create(".err")
	if err := cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = cmd.Wait() })
	return worker{s, name, cmd}
}

func (s worksite) run(flags ...string) worker { return s.start("run", "run", flags...) }

func (s worksite) agent(as string) worker { return s.start(as, "agent", "--as", as) }

func (w worker) signal(sig syscall.Signal) {
	w.t.Helper()
	if err := w.cmd.Process.Signal(sig); err != nil {
		w.t.Fatal(err)
	}
}

type workCounts struct{ Succeeded, Failed, Skipped, Remaining int }

// exits waits for the process, and checks its exit status.
func (w worker) exits(status int) {
	w.t.Helper()
	defer time.AfterFunc(2*time.Minute, func() { _ = w.cmd.Process.Signal(syscall.SIGQUIT) }).Stop()
	_ = w.cmd.Wait()
	if got := w.cmd.ProcessState.ExitCode(); got != status {
		log := w.read(w.name + ".err")
		w.t.Fatalf("%s: exit status %d, want %d\n%s%s", w.name, got, status, log[max(0, len(log)-4000):], w.read(w.name+".out"))
	}
}

// ends is exits for a process that gets as far as its summary.
func (w worker) ends(status int, want workCounts) {
	w.t.Helper()
	w.exits(status)
	var got workCounts
	if err := json.Unmarshal([]byte(w.read(w.name+".out")), &got); err != nil || got != want {
		w.t.Errorf("%s: %+v (%v), want %+v", w.name, got, err, want)
	}
}

// loopbackCluster returns a plan's cluster key, with servers on ports that are free now.
func loopbackCluster(t *testing.T, servers int, more string) string {
	var addresses []string
	for range servers {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer l.Close()
		addresses = append(addresses, fmt.Sprintf("%q", l.Addr()))
	}
	return fmt.Sprintf("\ncluster: {servers: [%s], %s}\n", strings.Join(addresses, ", "), more)
}
