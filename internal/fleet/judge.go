package fleet

import (
	"time"

	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

// calendar is what a schedule says of a stretch of time.
type calendar struct {
	period, previous int64
	opens            time.Time // zero while the window is open
	edge             time.Time // the stretch's end; zero if it has none
}

func calendarAt(s plan.Schedule, now time.Time) calendar {
	c := calendar{period: s.Period(now)}
	if s.Every > 0 {
		var start time.Time
		start, c.edge = s.Bounds(now)
		c.previous = s.Period(start.Add(-time.Millisecond))
	}
	if s.Window != nil {
		opens, edge := s.Window.Next(now)
		if opens.After(now) {
			c.opens, edge = opens, opens
		}
		if c.edge.IsZero() || edge.Before(c.edge) {
			c.edge = edge
		}
	}
	return c
}

// holdup is a member that keeps committees from meeting.
type holdup struct {
	Member  string    `cbor:"1,keyasint"`
	Cause   Cause     `cbor:"2,keyasint"` // Away or PlansDiffer; empty for no holdup
	Since   time.Time `cbor:"3,keyasint,omitzero"`
	GivenUp bool      `cbor:"4,keyasint,omitempty"` // absent_after has passed
}

// or returns the graver of two holdups.
func (h holdup) or(other holdup) holdup {
	if other.Cause != "" && (h.Cause == "" || other.GivenUp && !h.GivenUp) {
		return other
	}
	return h
}

// judge returns the standing of a committee of the plan.
func (l *ledger) judge(e *entry, cal calendar, running bool, h holdup) Standing {
	s, lastEnd := l.count(e, cal)
	if running {
		s.State, s.First = Running, false
		return s
	}
	switch {
	case s.State == Succeeded:
		return s
	case s.Interrupted > 0 && l.plan.OnDoubt == plan.OnDoubtFail:
		s.State, s.Cause, s.Since = Failed, InDoubt, lastEnd
		return s
	case s.Failures > l.plan.Retries:
		s.State, s.Since = Failed, lastEnd
		return s
	}
	s.State = Blocked
	// A pause comes before an absence: a member may be paused to be taken down.
	for _, m := range l.roster(e) {
		if pause := l.paused(l.plan.Graph.MemberName(m)); pause.On {
			s.Cause, s.Member, s.Since = Pausing, pause.Subject, pause.Since
			return s
		}
	}
	switch retry := lastEnd.Add(l.plan.Backoff); {
	case h.GivenUp:
		s.State, s.Cause, s.Member, s.Since = Skipped, h.Cause, h.Member, h.Since
	case !cal.opens.IsZero():
		s.Cause, s.Until = OutsideWindow, cal.opens
	case s.Failures > 0 && time.Now().Before(retry):
		s.Cause, s.Since, s.Until = BackingOff, lastEnd, retry
	case h.Cause != "":
		s.Cause, s.Member, s.Since = h.Cause, h.Member, h.Since
	default:
		s.State = Ready
	}
	return s
}

// count reads a committee's attempts. It also returns the end of the last one
// that counts against it.
func (l *ledger) count(e *entry, cal calendar) (s Standing, lastEnd time.Time) {
	epoch, round := l.era(e)
	next := l.note(result.Next, e.id.String())
	renewed := next.On && next.Period >= cal.period && next.Epoch == epoch
	s.Period, s.First = cal.period, renewed
	s.Overdue = l.earliest > 0 && l.earliest <= cal.previous
	for i := range e.attempts {
		a := &e.attempts[i]
		if a.epoch != epoch {
			continue
		}
		outcome, ended := l.outcome(e, a), time.Unix(0, a.ended)
		if outcome == result.Succeeded {
			s.LastSuccess = ended
			s.Overdue = s.Overdue && a.period < cal.previous
		}
		switch {
		case a.period < cal.period:
		case outcome == result.Succeeded:
			s.State, s.First = Succeeded, false
		case outcome == "", renewed && a.fence <= next.Fence:
		case outcome == result.Interrupted:
			s.Interrupted++
			if l.plan.OnDoubt == plan.OnDoubtFail {
				lastEnd = ended
			}
		case a.round == round:
			s.Failures++
			s.First, lastEnd = false, ended
		}
	}
	return s, lastEnd
}
