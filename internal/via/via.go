// Package via runs jobs on hosts that have nothing installed.
//
// For each host it keeps one connection: ssh, an srun step, or any command that leads to a
// shell there. Through that shell it installs this very program, which then serves as the
// host's [job.Relay]. A host that cannot be reached is tried again for as long as there is work.
package via

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/convene-go/convene/internal/job"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

// Config says how hosts are reached. Its functions are called from many goroutines.
type Config struct {
	Plan     *plan.Plan
	StateDir string
	// Tell is given every change in how a host stands, in order. It must not call back.
	Tell func(members []string, r result.Reach)
	// Fail is told when this machine lacks what a connection needs.
	Fail func(error)
	Log  *slog.Logger
}

// Hosts is the connections of one run. It is safe for concurrent use.
type Hosts struct {
	config Config
	build  *build
	files  []file
	digest []byte // of the files

	dials, uploads chan struct{} // a token for each that is under way
	open           context.Context
	close          context.CancelFunc
	workers        sync.WaitGroup
	announce       sync.Once

	mu     sync.Mutex
	byName map[string]*host
}

// Open checks what can be checked here, and connects to nothing yet.
func Open(config Config) (h *Hosts, err error) {
	p := config.Plan
	if cmd := commandFor(p, ""); cmd.Err != nil {
		return nil, &plan.Error{File: p.Path, Cause: fmt.Sprintf("via: %q is not in PATH", p.Via[0]),
			Remedy: "install it on this machine; a program in the plan's folder needs ./ before its name"}
	}
	h = &Hosts{config: config, dials: make(chan struct{}, atOnce), uploads: make(chan struct{}, atOnce), byName: map[string]*host{}}
	if h.files, h.digest, err = readFiles(p, config.StateDir); err != nil {
		return nil, err
	}
	if h.build, err = thisBuild(); err != nil {
		return nil, err
	}
	h.open, h.close = context.WithCancel(context.Background())
	return h, nil
}

// Serve connects to the hosts that these members have in p, and tries those that it cannot
// reach until wanted ends. Any other host is not tried again. When it returns, Tell has
// heard of all the members.
func (h *Hosts) Serve(wanted context.Context, p *plan.Plan, members []string) {
	served, order := map[string][]string{}, []string{}
	for _, member := range members {
		name := p.HostOf(member)
		if served[name] == nil {
			order = append(order, name)
		}
		served[name] = append(served[name], member)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for name, old := range h.byName {
		old.assign(served[name])
	}
	for _, name := range order {
		if h.byName[name] == nil {
			fresh := &host{Hosts: h, name: name, assigned: make(chan struct{}, 1), reach: result.Reach{Lost: true}}
			fresh.assign(served[name])
			h.byName[name] = fresh
			h.workers.Go(func() { fresh.keep(wanted) })
		}
	}
}

// Start hands a job to the supervisor of its host, as [job.Supervisor.Start] does.
func (h *Hosts) Start(spec job.Spec) *job.Job {
	remote, _, reason := h.current(spec.Host)
	if remote == nil {
		return job.Refused(reason)
	}
	return remote.Start(spec)
}

// Confirm returns nil if a host answers now, and has not been lost since a moment.
func (h *Hosts) Confirm(name string, since time.Time) error {
	remote, connected, reason := h.current(name)
	if remote == nil || connected.After(since) {
		return &failure{text: reason}
	}
	return remote.Confirm()
}

// current returns a host's last connection, when that was made, and how the one before was lost.
func (h *Hosts) current(name string) (_ *job.Remote, connected time.Time, reason string) {
	h.mu.Lock()
	found := h.byName[name]
	h.mu.Unlock()
	if found == nil {
		return nil, connected, "there is no connection to it"
	}
	found.state.Lock()
	defer found.state.Unlock()
	return found.remote, found.connected, found.lastLoss
}

// Close returns when no job runs on any host, and every connection has ended.
func (h *Hosts) Close() {
	h.close()
	h.workers.Wait()
}
