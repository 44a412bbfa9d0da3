package job

import (
	"cmp"
	"time"
)

// A task is a job as the supervisor process sees it.
type task struct {
	spec      *Spec
	main      *tree
	timeoutAt Instant

	cause     Cause
	reason    string
	stoppedAt Instant

	cleanup     *tree // nil until it starts
	cleanupBy   Instant
	cleanupLate bool
}

// stop begins a stop, with StopWithin counted from at. It does nothing if the
// command has ended or is already being stopped.
func (t *task) stop(cause Cause, reason string, at Instant) {
	if t.cause != NotStopped || t.main.exited || t.main.gone {
		return
	}
	t.cause, t.reason, t.stoppedAt = cause, reason, at
	switch {
	case t.main.pid == 0:
		t.main.gone = true
	case t.wantsCleanup():
		t.main.end(at.Add(t.spec.tenths(killBeforeCleanup)))
	default:
		t.main.end(at.Add(t.spec.tenths(lastKill)))
	}
}

// expire acts on the time limits that have passed, and begins to stop any processes
// that an exited command left behind.
func (t *task) expire(now Instant) {
	// After a suspend the time for a gentle stop may be over too, so a lapse
	// counts from the deadline and not from now.
	if d := t.spec.Deadline; d != 0 && now >= d {
		t.stop(Lapsed, "", d)
		if t.main.exited {
			t.main.end(d.Add(t.spec.tenths(lastKill)))
		}
	}
	if t.timeoutAt != 0 && now >= t.timeoutAt {
		t.stop(TimedOut, "", now)
	}
	if t.main.exited {
		t.main.end(now.Add(t.spec.tenths(lastKill)))
	}
	if c := t.cleanup; c.live() && (c.exited || now >= t.cleanupBy) {
		t.cleanupLate = t.cleanupLate || !c.exited
		c.end(t.cleanupBy)
	}
}

func (t *task) wantsCleanup() bool {
	return len(t.spec.Cleanup) > 0 && t.main.pid != 0 && t.cause != NotStopped && t.cause != Dismissed
}

func (t *task) cleanupDue(now Instant) bool {
	if t.cleanup != nil || !t.wantsCleanup() {
		return false
	}
	patience := t.spec.tenths(killToCleanup)
	return t.main.gone || t.main.killedAt != 0 && now >= t.main.killedAt.Add(patience)
}

func (t *task) over() bool { return t.main.gone && !t.cleanup.live() }

// nextEvent returns when the task needs attention even if no child exits.
func (t *task) nextEvent(now Instant) Instant {
	if t.main.killAt == 0 {
		return min(cmp.Or(t.spec.Deadline, never), cmp.Or(t.timeoutAt, never))
	}
	next := now.Add(pollInterval)
	if !t.main.gone && t.main.killedAt == 0 {
		next = min(next, t.main.killAt)
	}
	if t.cleanup.live() && t.cleanup.killedAt == 0 {
		next = min(next, t.cleanupBy)
	}
	return next
}

// outcome waits for the output to reach the log, so it runs outside the loop.
func (t *task) outcome(end time.Time) *Outcome {
	o := t.main.outcome(end)
	o.Stopped, o.Reason = t.cause, t.reason
	if t.cleanup != nil {
		cleanup := t.cleanup.outcome(end)
		if t.cleanupLate {
			cleanup.Stopped = TimedOut
		}
		o.noteCleanup(cleanup)
	}
	if t.main.pid != 0 {
		o.takeNumbers(t.spec.Log)
	}
	if o.Stopped != NotStopped && o.Stopped != Dismissed || o.StartError != "" {
		note(t.spec.Log, o.String())
	}
	for _, warning := range o.Warnings {
		note(t.spec.Log, warning)
	}
	return &o
}
