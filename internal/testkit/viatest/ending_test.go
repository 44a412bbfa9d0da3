//go:build ci && linux

package viatest

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/show/report"
	"github.com/convene-go/convene/internal/testkit/hostlab"
	"github.com/convene-go/convene/internal/testkit/proctest"
)

// holdingPlan has six committees, of which any two that meet take up all four members.
const holdingPlan = `
members: node[01-04]
committees: {combinations: 2}
command: [sh, hold.sh]
`

// newHoldingLab returns one with holdingPlan, whose jobs must never overlap.
func newHoldingLab(t *testing.T, config hostlab.Config) lab {
	config.Hosts, config.SharedHome = 4, true
	l := newLab(t, config)
	l.Write("plan.yaml", holdingPlan)
	l.Write("hold.sh", testdata(t, "hold.sh"))
	t.Cleanup(func() {
		if overlaps := l.Read("overlaps"); overlaps != "" {
			t.Errorf("a member had two jobs at once:\n%s", overlaps)
		}
	})
	return l
}

func (l lab) runOverSSH() *proctest.Process {
	return l.convene("run", "plan.yaml", "--via", "ssh", "--json")
}

func (l lab) awaitHolding() {
	l.T.Helper()
	l.await("a job of every member", func() bool { return strings.Count(l.Read("holding"), "\n") >= len(l.Hosts) })
}

// wantAttempts checks that the plan had so many, all with one outcome.
func wantAttempts(t *testing.T, r report.Report, n int, outcome result.Outcome) {
	t.Helper()
	attempts := 0
	for _, c := range r.Committees {
		for _, a := range c.Attempts {
			attempts++
			if a.Outcome != outcome {
				t.Errorf("%s, want %s", describe(c, a), outcome)
			}
		}
	}
	if attempts != n {
		t.Errorf("there were %d attempts, want %d", attempts, n)
	}
}

func TestCINoProcessOutlivesARunOverSSH(t *testing.T) {
	t.Parallel()
	// After an orderly end the jobs are gone already.
	wantNoJob := func(l lab) {
		if slices.ContainsFunc(l.guests(), hostlab.Named("sleep")) {
			l.T.Errorf("convene has exited before its jobs: %v", l.guests())
		}
	}
	for name, c := range map[string]struct {
		more     string
		end      func(lab, *proctest.Process)
		attempts int
		outcome  result.Outcome
	}{
		"timeout": {"timeout: 2s", func(l lab, run *proctest.Process) {
			run.Ends(1, proctest.Counts{Failed: 6})
			wantNoJob(l)
		}, 6, result.TimedOut},
		"Ctrl-C": {"", func(l lab, run *proctest.Process) {
			l.coordinator().SignalGroup(syscall.SIGINT)
			run.Ends(130, proctest.Counts{Waiting: 6})
			wantNoJob(l)
		}, 2, result.Interrupted},
		"SIGKILL": {"", func(l lab, run *proctest.Process) {
			l.coordinator().Signal(syscall.SIGKILL)
			run.Wait()
		}, 2, result.Interrupted},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newHoldingLab(t, hostlab.Config{})
			l.Write("plan.yaml", holdingPlan+c.more)
			run := l.runOverSSH()
			l.awaitHolding()
			c.end(l, run)
			l.wantNoProcessLeft()
			wantAttempts(t, l.report("plan.yaml"), c.attempts, c.outcome)

			l.Write("plan.yaml", holdingPlan)
			l.Write("calm", "")
			l.runOverSSH().Ends(0, proctest.Counts{Succeeded: 6})
		})
	}
}

// Slurm sends SIGTERM to the jobs as well as to convene, so they may end before it knows why.
func TestCISlurmInterruptsJobsAndFailsNone(t *testing.T) {
	t.Parallel()
	const local, remote = "convene run plan.yaml", "convene run plan.yaml --via srun"
	cancel := func(b batch) {
		b.do("scancel", b.id)
		b.awaitState("CANCELLED")
	}
	expire := func(b batch) {
		b.do("scontrol", "update", "JobId="+b.id, "EndTime=now+2") // a TimeLimit is a minute at least
		b.awaitState("TIMEOUT")
	}
	for name, c := range map[string]struct {
		script string
		end    func(batch)
	}{
		"scancel with srun":          {remote, cancel},
		"scancel with local jobs":    {local, cancel},
		"time limit with srun":       {"exec " + remote, expire},
		"time limit with local jobs": {"exec " + local, expire},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newHoldingLab(t, hostlab.Config{Slurm: true})
			b := l.sbatch("--wrap", c.script)
			l.awaitHolding()
			c.end(b)
			l.wantNoProcessLeft()
			wantAttempts(t, l.report("plan.yaml"), 2, result.Interrupted)

			l.Write("calm", "")
			l.sbatch("--wrap", c.script).exits(0)
			r := l.report("plan.yaml")
			wantNoFailure(t, r)
			if r.Succeeded != 6 {
				t.Errorf("after a second allocation: %+v", r.Tally)
			}
		})
	}
}
