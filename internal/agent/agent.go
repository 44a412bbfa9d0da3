// Package agent assembles one process that does a plan's work: the journal, the
// supervisor, a way for members to meet, and a loop for each member. Under
// "convene run" it serves every member; under "convene agent", those of one host.
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/convene-go/convene"
	"github.com/convene-go/convene/cluster"
	"github.com/convene-go/convene/cluster/natsnet"
	"github.com/convene-go/convene/internal/fleet"
	"github.com/convene-go/convene/internal/job"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/runner"
)

// Config describes the process.
type Config struct {
	Plan        *plan.Plan
	StateDir    string // by default the plan's
	Fresh, Keep bool

	// Networked makes it one agent of many. It serves the members or hosts in As
	// or, if that is empty, those that the plan places on this machine.
	Networked bool
	As        []string

	Log     *slog.Logger
	Observe func(runner.Event)
}

func (c Config) fleetOf(local share) fleet.Config {
	return fleet.Config{
		Plan: c.Plan, StateDir: cmp.Or(c.StateDir, c.Plan.StateDir), Members: local.members, Name: local.name,
		Fresh: c.Fresh, Keep: c.Keep, Log: c.Log,
	}
}

// Agent is a process at work. Its methods may be called from any goroutine.
type Agent struct {
	config     Config
	fleet      *fleet.Fleet
	supervisor *job.Supervisor
	runner     *runner.Runner
	network    *natsnet.Transport // nil under run
	transport  cluster.Transport  // nil if the members meet in a Hall
	metrics    *http.Server

	// working ends when no further job may start. Its cause says why.
	working context.Context
	stop    context.CancelCauseFunc
	// welcome ends when the operator wants the process gone.
	welcome context.Context
	dismiss context.CancelFunc
	killed  atomic.Bool

	replanned chan struct{} // says that plan and local have changed
	reloading sync.Mutex

	mu    sync.Mutex
	plan  *plan.Plan
	local share
	loops map[string]*runner.Member
}

// The orderly causes for which work ends.
var (
	errFinished = errors.New("finished")
	errDrained  = errors.New("drained")
)

// Open takes the journal and joins the network, but starts no job. After it has
// succeeded, call Run.
func Open(ctx context.Context, config Config) (_ *Agent, err error) {
	p := config.Plan
	config.StateDir, err = filepath.Abs(cmp.Or(config.StateDir, p.StateDir))
	if err != nil {
		return nil, err
	}
	a := &Agent{config: config, plan: p, replanned: make(chan struct{}, 1), loops: map[string]*runner.Member{}}
	if a.local, err = shareOf(p, config); err != nil {
		return nil, err
	}
	a.working, a.stop = context.WithCancelCause(context.Background())
	a.welcome, a.dismiss = context.WithCancel(context.Background())

	// What may be refused comes before the journal, which --fresh changes.
	defer func() {
		if err != nil {
			a.release()
		}
	}()
	if err := a.connect(ctx); err != nil {
		return nil, err
	}
	var scrapes net.Listener
	if p.Metrics != "" {
		if scrapes, err = net.Listen("tcp", p.Metrics); err != nil {
			return nil, fmt.Errorf("cannot serve metrics: %w; unless this plan is running already, change metrics in %s", err, p.Path)
		}
		defer func() {
			if a.metrics == nil {
				scrapes.Close()
			}
		}()
	}
	if a.supervisor, err = job.NewSupervisor(); err != nil {
		return nil, err
	}
	if err := a.openFleet(); err != nil {
		return nil, err
	}
	if scrapes != nil {
		a.serveMetrics(scrapes)
	}
	return a, nil
}

// twinsAnswer is how long an agent with --fresh asks whether its members are served
// already. Giving way later would be too late: it voids their results everywhere.
const twinsAnswer = 750 * time.Millisecond

func (a *Agent) connect(ctx context.Context) (err error) {
	p := a.config.Plan
	switch {
	case a.config.Networked:
		if a.network, err = Connect(ctx, p, false, a.config.Log); err != nil {
			return err
		}
		a.transport = a.network
		if a.config.Fresh {
			return fleet.Unclaimed(ctx, a.network, a.local.members, twinsAnswer)
		}
	case p.Policy == convene.LocalFair:
		a.transport = cluster.NewMemory()
	}
	return nil
}

func (a *Agent) openFleet() (err error) {
	a.fleet, err = fleet.Open(a.config.fleetOf(a.local))
	if err != nil {
		return err
	}
	a.runner = runner.New(runner.Config{
		Fleet:        a.fleet,
		Start:        func(spec job.Spec) runner.Job { return a.supervisor.Start(spec) },
		MaxProcesses: a.config.Plan.MaxProcesses,
		LogDir:       a.LogDir(),
		Serves:       func(member string) bool { _, local := a.current(); return local.has(member) },
		Observe:      a.config.Observe,
		Log:          a.config.Log,
	})
	if a.network != nil {
		err = a.fleet.Start(a, a.network, a.network.Status().Embedded != "")
	} else {
		err = a.fleet.Start(a, nil, false)
	}
	if err != nil {
		return errors.Join(err, a.fleet.Close(!a.fleet.MustHold()))
	}
	return nil
}

// release closes everything but the journal.
func (a *Agent) release() {
	if a.metrics != nil {
		a.metrics.Close()
	}
	if a.supervisor != nil {
		a.supervisor.Close()
	}
	if a.network != nil {
		a.network.Close()
	}
}

// Run does the work, and returns when it is over and nobody needs this process,
// or after Drain or Kill. By then no job runs and the agent is closed. The summary
// is valid even if an error has cut the work short.
func (a *Agent) Run() (Summary, error) {
	defer a.release()
	began := time.Now()
	var watchers sync.WaitGroup
	watchers.Go(func() { a.stop(cmp.Or(a.fleet.Wait(a.working), errFinished)) })
	if a.network != nil {
		watchers.Go(a.watchNetwork)
	}
	clean := a.network != nil || a.outwaitLastRun()
	if a.transport != nil {
		clean = a.serveCluster() && clean
	} else {
		a.serveHall()
	}
	watchers.Wait()

	summary, err := a.summarize(time.Since(began))
	err = errors.Join(err, a.fleet.Close(clean))
	switch cause := context.Cause(a.working); {
	case errors.Is(cause, errDrained):
		summary.Interrupted = a.killed.Load() || summary.Waiting > 0
	case !errors.Is(cause, errFinished):
		err = cause
	case a.network != nil:
		if clients := a.network.Status().Clients; clients > 0 {
			a.config.Log.Info("finished; staying while others use this host's server", "clients", clients)
		}
		_ = a.network.Linger(a.welcome) // being dismissed meanwhile takes nothing from the result
	}
	return summary, err
}

// outwaitLastRun is the hold of "convene run": a process that was killed has left
// its jobs to its supervisor, which may still be stopping them. It reports whether
// they are surely gone.
func (a *Agent) outwaitLastRun() bool {
	if !a.fleet.MustHold() {
		return true
	}
	within := a.config.Plan.StopWithin
	a.config.Log.Info("the last run did not shut down cleanly; waiting until its jobs are gone", "for", within)
	select {
	case <-time.After(within):
		return true
	case <-a.working.Done():
		return false
	}
}

// Drain lets the jobs under way finish, and starts no more.
func (a *Agent) Drain() {
	a.stop(errDrained)
	a.dismiss()
}

// Kill is Drain, but stops the jobs under way. They count as interrupted.
func (a *Agent) Kill() {
	a.killed.Store(true)
	a.Drain()
	a.runner.Kill()
}

// Fleet gives the progress so far. It is closed when Run returns.
func (a *Agent) Fleet() *fleet.Fleet { return a.fleet }

// Members returns the members that an agent serves, and nil under run.
func (a *Agent) Members() []string { _, local := a.current(); return local.members }

// LogDir returns the folder that has the commands' output.
func (a *Agent) LogDir() string { return filepath.Join(a.config.StateDir, "logs") }

func (a *Agent) current() (*plan.Plan, share) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.plan, a.local
}
