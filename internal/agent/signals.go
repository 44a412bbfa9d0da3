package agent

import (
	"os"
	"os/signal"
	"syscall"
)

// Signals holds the process's signals, so that none is fatal while the journal is open.
type Signals struct {
	caught chan os.Signal
	done   chan struct{}
}

// CatchSignals keeps signals for Steer, until Release.
func CatchSignals() *Signals {
	s := &Signals{caught: make(chan os.Signal, 8), done: make(chan struct{})}
	// SIGPIPE is caught so that the work outlives a reader of its progress, such as head.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signal.Notify(s.caught, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	return s
}

// Steer lets signals act on a: SIGHUP reloads, SIGTERM drains, and SIGINT or a
// second SIGTERM kills. One more ends the process at once, and leaves the jobs
// to the supervisor.
func (s *Signals) Steer(a *Agent) {
	go func() {
		for draining := false; ; {
			select {
			case <-s.done:
				return
			case caught := <-s.caught:
				switch {
				case caught == syscall.SIGHUP:
					go a.Reload() //nolint:errcheck // it logs a refusal
				case caught == syscall.SIGTERM && !draining:
					draining = true
					a.Drain()
					a.config.Log.Info("draining: jobs under way will finish; a second SIGTERM stops them")
				default:
					a.Kill()
					signal.Reset(syscall.SIGINT, syscall.SIGTERM)
					a.config.Log.Info("stopping the jobs under way")
				}
			}
		}
	}()
}

// Release gives the signals back.
func (s *Signals) Release() {
	signal.Stop(s.caught)
	close(s.done)
}
