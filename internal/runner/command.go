package runner

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/convene-go/convene/internal/job"
	"github.com/convene-go/convene/internal/result"
)

// halt is a reason to stop a command, and the outcome that it then has.
type halt struct {
	outcome result.Outcome
	cause   string
}

func (h *halt) Error() string { return h.cause }

var (
	errKilled        = &halt{result.Interrupted, "convene was told to stop"}
	errBroken        = &halt{result.Interrupted, "a partner was lost"}
	errLeft          = &halt{result.Interrupted, "a partner was stopped, or could not record its part"}
	errAborted       = &halt{result.Aborted, "aborted by an operator"}
	errPartnerFailed = &halt{result.Stopped, "a partner did not succeed"}
)

// haltOf returns why ctx has ended, or nil if it has not.
func haltOf(ctx context.Context) *halt {
	h, _ := errors.AsType[*halt](context.Cause(ctx))
	return h
}

// command is a member's job with its probe and its lease. It looks after itself,
// since the member's own goroutine is mostly blocked in an exchange.
type command struct {
	dismiss func()
	ready   chan struct{} // closed if the probe passes
	done    chan struct{} // closed once result is set
	result  result.Result
	err     error // why the member cannot go on
}

func (a *attempt) launch() *command {
	p := a.plan
	id, _ := p.Graph.FindMember(a.name)
	spec := job.Spec{
		Command: job.Command(a.role.Command), Dir: p.Dir, Cleanup: job.Command(p.Cleanup), StopWithin: p.StopWithin,
		Host: p.HostOf(a.name), Meeting: a.key.Meeting, KeepLeftovers: p.KeepLeftovers, MaxLog: p.MaxLog,
		Log: a.logFile(a.name, a.meeting.Committee(), a.number),
		Env: append(p.Environment(a.committee, id),
			"CONVENE_MEETING="+strconv.FormatUint(a.key.Meeting, 10),
			"CONVENE_FENCE="+strconv.FormatUint(a.key.Fence, 10),
			"CONVENE_ATTEMPT="+strconv.Itoa(a.number)),
	}
	if p.Cleanup != nil {
		spec.Flag = filepath.Join(filepath.Dir(spec.Log), "cleanup-failed")
	}
	// A server has no limit of its own, or it would take the blame for a client that hangs.
	if !a.role.Server {
		spec.Timeout = a.timeLeft()
	}
	if a.endpoint.Leased {
		spec.Deadline = a.deadline()
	}
	j := a.config.Start(spec)
	c := &command{dismiss: j.Dismiss, ready: make(chan struct{}), done: make(chan struct{})}
	go func() {
		defer close(c.done)
		var renewing sync.WaitGroup
		defer renewing.Wait()
		if a.endpoint.Leased {
			renewing.Go(func() { a.renew(j) })
		}
		defer context.AfterFunc(a.halted, func() { j.Stop(context.Cause(a.halted).Error()) })()
		unready := a.probe(j, c.ready)
		outcome := j.Wait()
		c.result, c.err = a.excused(a.resultOf(outcome, unready)), a.follow(j, outcome)
		c.result.Log = spec.Log
		// The member's own goroutine may be in an exchange, which others hold up.
		if c.result.Outcome != result.Succeeded || a.role.Server && outcome.Stopped != job.Dismissed {
			a.raise()
		}
	}()
	return c
}

// timeLeft returns what remains of the attempt's timeout, or 0 if there is none.
func (a *attempt) timeLeft() time.Duration {
	if a.plan.Timeout == 0 {
		return 0
	}
	return max(a.plan.Timeout-time.Since(a.began), time.Nanosecond)
}

// deadline returns when the lease ends. It reads the clock before the lease, so that a
// freeze between the two makes the deadline early and never late.
func (a *attempt) deadline() job.Instant {
	now := job.Now()
	return now.Add(a.Status().Lease)
}

// renew extends the job's deadline for as long as this process runs and hears its partners.
func (a *attempt) renew(j Job) {
	for {
		select {
		case <-j.Done():
			return
		case <-time.After(a.plan.Cluster.Lease / 12):
			j.Renew(a.deadline())
		}
	}
}

// probe closes ready once the role's probe passes. If it never does, the job is stopped.
func (a *attempt) probe(j Job, ready chan<- struct{}) error {
	if a.role.Ready == nil {
		return nil
	}
	within := a.role.ReadyWithin
	if left := a.timeLeft(); left > 0 && left < within {
		within = a.plan.Timeout
	}
	ctx, cancel := context.WithTimeoutCause(a.halted, within, fmt.Errorf("not ready within %v", within))
	defer cancel()
	switch err := j.Ready(ctx, job.Command(a.role.Ready)); {
	case err == nil:
		close(ready)
		return nil
	case a.halted.Err() != nil:
		return nil
	default:
		j.Stop("not ready")
		return err
	}
}

// resultOf judges an outcome. Unready is the probe's complaint, if it has one.
func (a *attempt) resultOf(o job.Outcome, unready error) result.Result {
	r := result.Result{Exit: o.Exit, Signal: o.Signal, Output: o.Tail, Numbers: o.Numbers}
	for _, warning := range o.Warnings {
		a.config.Log.Warn(warning, "member", a.name, "committee", a.meeting.Committee())
		r.Output = strings.TrimPrefix(r.Output+"\nconvene: "+warning, "\n") // other hosts see the result, but not the log
	}
	switch h := haltOf(a.halted); {
	case o.Stopped == job.HostLost:
		r.Outcome, r.Cause = result.Interrupted, lost(a.plan.HostOf(a.name), o.Reason)
	case slices.Contains([]job.Cause{job.Lapsed, job.SupervisorLost, job.Cancelled, job.Shortage, job.Withheld}, o.Stopped):
		r.Outcome, r.Cause = result.Interrupted, o.String()
	case o.Stopped == job.TimedOut:
		r.Outcome, r.Step, r.Cause = result.TimedOut, "command", fmt.Sprintf("timed out after %v", a.plan.Timeout)
	case o.Stopped == job.NotStopped && !o.Succeeded():
		r.Outcome, r.Step, r.Cause = result.Failed, "command", o.String()
	case unready != nil && o.Stopped != job.Dismissed:
		r.Outcome, r.Step, r.Cause = result.Failed, "ready", unready.Error()
	case o.Succeeded() || o.Stopped == job.Dismissed:
		r.Outcome = result.Succeeded
	case h != nil:
		r.Outcome, r.Cause = h.outcome, h.cause
	default:
		r.Outcome, r.Cause = result.Interrupted, o.String()
	}
	return r
}

func lost(host, reason string) string { return "lost " + host + ": " + reason }

// excused turns a failure into an interruption if a host of the meeting has been lost
// meanwhile. That is the likely cause, and no fault of this member's.
func (a *attempt) excused(r result.Result) result.Result {
	if a.config.Confirm == nil || r.Outcome != result.Failed && r.Outcome != result.TimedOut {
		return r
	}
	for _, member := range a.meeting.Members() {
		host := a.plan.HostOf(member)
		if err := a.config.Confirm(host, a.began); err != nil {
			r.Outcome, r.Step, r.Cause = result.Interrupted, "", lost(host, err.Error())
			break
		}
	}
	return r
}

// follow does what an outcome asks for besides a record, before the member is free.
func (a *attempt) follow(j Job, o job.Outcome) error {
	if o.CleanupFailure != "" {
		if err := a.config.Node.Sideline(a.name, o.CleanupFailure); err != nil {
			return err
		}
		j.Acknowledge()
	}
	if o.Stopped == job.Shortage {
		return fmt.Errorf("cannot go on, and no member is to blame: %s", o.Reason)
	}
	return nil
}
