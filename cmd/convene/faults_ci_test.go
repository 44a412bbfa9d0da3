//go:build ci

package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/convene-go/convene/internal/testkit/proctest"
)

// mode is a way for one process to do all the work of the members a, b and c.
type mode struct {
	command []string
	journal string
	broken  int // its exit status if it cannot keep that
}

var (
	asRun   = mode{[]string{"run"}, ".convene/plan/journal/run.db", statusFailed}
	asAgent = mode{[]string{"agent", "--as=a,b,c"}, ".convene/plan/journal/agent-a.db", statusBroken}
)

func inBothModes(t *testing.T, test func(*testing.T, mode)) {
	t.Parallel()
	for _, m := range []mode{asRun, asAgent} {
		t.Run(m.command[0], func(t *testing.T) {
			t.Parallel()
			test(t, m)
		})
	}
}

// startIn starts the work by way of a shell that has run prelude. Its files are work.out and work.err.
func (s site) startIn(m mode, prelude string, flags ...string) *proctest.Process {
	s.T.Helper()
	s.Write("work.err", "")
	argv := append([]string{"sh", "-c", prelude + "\nexec convene \"$@\" plan.yaml --json", "sh"}, m.command...)
	return s.Start("work", append(argv, flags...)...)
}

func TestCIARerunWithAShorterStopWaitsForTheJobsOfAKilledProcess(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		plan := `
committees: {list: [[a, b, c]]}
run_on: first
command: |
  [ -e pid ] || { trap '' TERM; echo $$ > pid; exec sleep 600; }
  ! kill -0 "$(cat pid)"` + loopbackCluster(t, 1, "lease: 1s")
		s := newSite(t, plan+"stop_within: 8s")
		// The second to be killed has run no job, and must hand the hold on.
		for _, sign := range [][2]string{{"pid", "\n"}, {"work.err", "holding"}} {
			killed := s.startIn(m, "")
			s.Await(sign[0], sign[1])
			killed.Signal(syscall.SIGKILL)
			killed.Exits(-1)
			s.Write("plan.yaml", plan+"stop_within: 200ms")
		}
		w := s.startIn(m, "")
		s.says("3 holding", "status")
		s.says("has been holding", "why", "a")
		w.Ends(0, proctest.Counts{Succeeded: 1})
	})
}

// stall makes a pipe that is full, and that nobody reads.
func (s site) stall(name string) {
	s.T.Helper()
	if err := syscall.Mkfifo(s.Path(name), 0o600); err != nil {
		s.T.Fatal(err)
	}
	fd, err := syscall.Open(s.Path(name), syscall.O_RDWR|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		s.T.Fatal(err)
	}
	s.T.Cleanup(func() { syscall.Close(fd) })
	for err == nil {
		_, err = syscall.Write(fd, make([]byte, 512))
	}
}

func TestCINobodyReadingStandardErrorHoldsUpNeitherWorkNorSignals(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		for _, format := range []string{"plain", "text", "json"} {
			t.Run(format, func(t *testing.T) {
				t.Parallel()
				s := newSite(t, "committees: {list: [[a]"+strings.Repeat(", [b, c]", 20)+`]}
run_on: first
command: '[ $CONVENE_MEMBER = b ] || { echo $$ > pid; exec sleep 600; }'`+loopbackCluster(t, 1, ""))
				s.stall("pipe")
				w := s.startIn(m, "exec > pipe 2>&1", "--log-format", format)
				s.Await("pid", "\n")
				s.says("20 succeeded", "status")
				w.Signal(syscall.SIGTERM)
				time.Sleep(2 * time.Second) // or the second would count as an echo
				s.says("1 meeting", "status")
				w.Signal(syscall.SIGTERM)
				w.Exits(statusInterrupted)
				s.wantGone("pid")
			})
		}
	})
}

func TestCITheSummaryDoesNotWaitForAReaderOfStandardError(t *testing.T) {
	t.Parallel()
	s := newSite(t, "committees: {list: [[a]]}\ncommand: 'true'")
	s.stall("pipe")
	w := s.startIn(asRun, "exec > summary 2> pipe")
	s.Await("summary", `"succeeded": 1`)
	w.Signal(syscall.SIGTERM)
	w.Exits(0)
}

func TestCIAProcessThatLosesItsJournalSaysSoAndEnds(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		for says, harm := range map[string]func(site) error{
			"was deleted": func(s site) error { return os.Rename(s.Path(".convene"), s.Path("bin")) },
			"was replaced": func(s site) error {
				s.Write("copy", s.Read(m.journal))
				return os.Rename(s.Path("copy"), s.Path(m.journal))
			},
			"was overwritten": func(s site) error { return os.Truncate(s.Path(m.journal), 0) },
		} {
			for _, when := range []string{"idle", "in a job"} {
				t.Run(says+"/"+when, func(t *testing.T) {
					t.Parallel()
					s := newSite(t, "committees: {list: [[a, b], [b, c]]}"+gatedJobs+loopbackCluster(t, 1, ""))
					if when == "idle" {
						s.says("holds from the next start", "pause")
					}
					w := s.startIn(m, "", "--log-format=text")
					s.Await("work.err", "msg=started")
					if when != "idle" {
						s.Await("pid", "\n")
					}
					if err := errors.Join(harm(s), os.RemoveAll(s.Path("bin"))); err != nil {
						t.Fatal(err)
					}
					w.Exits(m.broken)
					if when != "idle" {
						s.wantGone("pid") // or a second process could run beside it
					}
					if !strings.Contains(w.Log(), says) || len(s.stamped()) > 1 {
						t.Errorf("it ran %v, and said:\n%s", s.stamped(), w.Log())
					}
				})
			}
		}
	})
}

// A limit on the size of files stands in for a full disk. The log goes nowhere near it.
func TestCIAnAgentWithAFullDiskAsksToBeStartedAgain(t *testing.T) {
	t.Parallel()
	const committees = 150
	s := newSite(t, "committees: {list: [[a, b, c]"+strings.Repeat(", [a, b, c]", committees-1)+`]}
run_on: first
stop_within: 200ms
command: seq 1000; touch ran`+loopbackCluster(t, 1, "lease: 1s"))
	for _, c := range []struct {
		kiB  int
		runs bool
	}{{8, false}, {128, true}} {
		w := s.startIn(asAgent, fmt.Sprint("ulimit -f ", 2*c.kiB))
		w.Exits(statusBroken)
		if _, err := os.Stat(s.Path("ran")); (err == nil) != c.runs || !strings.Contains(w.Log(), "file too large") {
			t.Errorf("with %d KiB: %v\n%s", c.kiB, err, w.Log())
		}
	}
	s.startIn(asAgent, "").Ends(0, proctest.Counts{Succeeded: committees})
}
