package agent

import (
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/convene-go/convene/internal/job"
)

// Signals holds the process's signals from its start to its end.
type Signals struct{ reload, stop chan os.Signal }

// CatchSignals keeps SIGHUP for Steer. Call it first, since that signal is fatal by default.
func CatchSignals() *Signals {
	s := &Signals{reload: make(chan os.Signal, 1), stop: make(chan os.Signal, 8)}
	signal.Notify(s.reload, syscall.SIGHUP)
	return s
}

// Defer keeps SIGINT and SIGTERM for Steer too, so that neither is fatal while the journal is open.
// It catches SIGPIPE, so that the work outlives a reader of its progress, such as head.
func (s *Signals) Defer() {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signal.Notify(s.stop, syscall.SIGINT, syscall.SIGTERM)
}

// Release makes those two fatal again.
func (s *Signals) Release() { signal.Stop(s.stop) }

// echo is the time within which a signal that comes again counts once. timeout(1)
// signals its child and then its whole group, and a wrapper may pass on a Ctrl-C
// that the terminal has delivered already.
const echo = 250 * time.Millisecond

// Steer lets signals act on a: SIGHUP reloads, SIGTERM drains, and SIGINT or a
// second SIGTERM kills. One more ends the process at once, and leaves the jobs
// to the supervisor.
func (s *Signals) Steer(a *Agent) {
	go func() {
		for range s.reload {
			_ = a.Reload() // it logs a refusal
		}
	}()
	go func() {
		caught := <-s.stop
		if caught == syscall.SIGTERM {
			a.Drain()
			text := "draining: jobs under way will finish; a second SIGTERM stops them"
			if job.InAllocation() {
				text = "starting no more jobs; if Slurm is ending the allocation, those under way are interrupted"
			}
			a.config.Log.Info(text)
			for drained := time.Now(); caught == syscall.SIGTERM && time.Since(drained) < echo; {
				caught = <-s.stop
			}
		}
		a.Kill()
		a.config.Log.Info("stopping the jobs under way")
		time.AfterFunc(echo, s.Release)
	}()
}
