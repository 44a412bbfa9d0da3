package agent

import (
	"os"
	"os/signal"
	"syscall"
	"time"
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

// echo is the time within which a signal that comes again counts once. timeout(1)
// signals its child and then its whole group, and a wrapper may pass on a Ctrl-C
// that the terminal has delivered already.
const echo = 250 * time.Millisecond

// Steer lets signals act on a: SIGHUP reloads, SIGTERM drains, and SIGINT or a
// second SIGTERM kills. One more ends the process at once, and leaves the jobs
// to the supervisor.
func (s *Signals) Steer(a *Agent) {
	go func() {
		var drained time.Time
		for {
			select {
			case <-s.done:
				return
			case caught := <-s.caught:
				switch {
				case caught == syscall.SIGHUP:
					go a.Reload() //nolint:errcheck // it logs a refusal
				case caught == syscall.SIGTERM && drained.IsZero():
					a.Drain()
					a.config.Log.Info("draining: jobs under way will finish; a second SIGTERM stops them")
					drained = time.Now()
				case caught == syscall.SIGTERM && time.Since(drained) < echo:
				default:
					a.Kill()
					a.config.Log.Info("stopping the jobs under way")
					select {
					case <-s.done:
					case <-time.After(echo):
						signal.Reset(syscall.SIGINT, syscall.SIGTERM)
					}
					return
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
