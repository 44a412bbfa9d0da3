package job

import "cmp"

// A task is a job as the supervisor process sees it.
type task struct {
	work   *work
	stream *stream // nil unless the work asks for one
	sink   *sink   // nil until it is prepared, and if it has no log

	retryAt, giveUpAt Instant // after a shortage

	main      *tree
	timeoutAt Instant
	reportAt  Instant // if its failure is kept back

	cause     Cause
	reason    string
	stoppedAt Instant

	cleanup     *tree
	cleanupBy   Instant // zero until it starts
	cleanupLate bool
}

func newTask(m mark, w *work) *task {
	return &task{work: w, main: &tree{mark: m, meeting: w.Meeting}, cleanup: &tree{mark: m + 1, meeting: w.Meeting}}
}

// stop begins a stop, with StopWithin counted from at. It does nothing if the
// command has ended or is already being stopped.
func (t *task) stop(cause Cause, reason string, at Instant) {
	if t.cause != NotStopped || t.main.exited || t.main.gone {
		return
	}
	t.cause, t.reason, t.stoppedAt = cause, reason, at
	t.stream.hurry()
	switch {
	case t.main.pid == 0:
		t.main.gone = true
	case t.wantsCleanup():
		t.main.end(at.Add(t.work.tenths(killBeforeCleanup)))
	default:
		t.main.end(at.Add(t.work.tenths(lastKill)))
	}
}

// expire acts on the time limits that have passed, and begins to deal with any processes
// that an exited command left behind.
func (t *task) expire(now Instant) {
	// After a suspend the time for a gentle stop may be over too, so a lapse
	// counts from the deadline and not from now.
	if d := t.work.Deadline; d != 0 && now >= d {
		t.stop(Lapsed, "", d)
		if t.main.exited {
			t.main.end(d.Add(t.work.tenths(lastKill)))
		}
	}
	if t.timeoutAt != 0 && now >= t.timeoutAt {
		t.stop(TimedOut, "", now)
	}
	if t.main.exited {
		t.main.spared = t.work.KeepLeftovers && t.main.status == 0 && t.cause == NotStopped
		t.main.end(now.Add(t.work.tenths(lastKill)))
	}
	if c := t.cleanup; c.live() && (c.exited || now >= t.cleanupBy) {
		t.cleanupLate = t.cleanupLate || !c.exited
		c.spared = t.work.KeepLeftovers && c.status == 0 && !t.cleanupLate
		c.end(t.cleanupBy)
	}
}

func (t *task) wantsCleanup() bool {
	return len(t.work.Cleanup) > 0 && t.main.pid != 0 && t.cause != NotStopped && t.cause != Dismissed
}

func (t *task) cleanupDue(now Instant) bool {
	if t.cleanupBy != 0 || !t.wantsCleanup() {
		return false
	}
	patience := t.work.tenths(killToCleanup)
	return t.main.gone || t.main.killedAt != 0 && now >= t.main.killedAt.Add(patience)
}

func (t *task) over() bool { return t.main.gone && !t.cleanup.live() }

// failed reports whether the command has ended by itself, and not well.
func (t *task) failed() bool { return t.cause == NotStopped && t.main.status != 0 }

// nextEvent returns when the task needs attention even if no child exits.
func (t *task) nextEvent(now Instant) Instant {
	if t.main.killAt == 0 {
		return min(cmp.Or(t.work.Deadline, never), cmp.Or(t.timeoutAt, never), cmp.Or(t.retryAt, never))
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
