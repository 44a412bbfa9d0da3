package ledger

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

// Calendar is what a schedule says of a stretch of time.
type Calendar struct {
	Period, Previous, Next int64     // all 0 if the plan runs once
	Opens                  time.Time // zero while the window is open
	ends                   time.Time // of the stretch; zero for never
}

// CalendarAt returns the calendar of the stretch that holds now.
func CalendarAt(s plan.Schedule, now time.Time) Calendar {
	c := Calendar{Period: s.Period(now)}
	if s.Every > 0 {
		var start time.Time
		start, c.ends = s.Bounds(now)
		c.Previous, c.Next = s.Period(start.Add(-time.Millisecond)), c.ends.UnixMilli()
	}
	if s.Window != nil {
		opens, edge := s.Window.Next(now)
		if opens.After(now) {
			c.Opens, edge = opens, opens
		}
		c.ends = earlier(c.ends, edge)
	}
	return c
}

// earlier takes the zero time for never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// Now returns the time that was last given.
func (l *Ledger) Now() time.Time { return l.now }

// Calendar returns the calendar at that time.
func (l *Ledger) Calendar() Calendar { return l.calendar }

// Advance takes a reading of the wall clock, which may have been set in either direction.
func (l *Ledger) Advance(now time.Time) {
	const jitter = time.Second // a smaller step back is waited out
	setBack := now.Round(0).Before(l.now.Add(-jitter))
	if setBack || now.Round(0).After(l.now) {
		l.now = now.Round(0)
	}
	if setBack { // such a refusal would hold again later, and put its committee last until then
		maps.DeleteFunc(l.deferrals, func(_ result.Digest, d Deferral) bool { return l.now.Before(d.Last) })
	}
	if setBack || !l.calendar.ends.IsZero() && !l.now.Before(l.calendar.ends) {
		l.calendar = CalendarAt(l.plan.Schedule, l.now)
		l.current, l.vetted, l.told, l.revision = false, false, told{}, l.revision+1
		l.ReviewAll()
	}
	for len(l.backoffs) > 0 && !l.now.Before(l.backoffs[0].until) {
		c := l.backoffs[0].c
		l.backoffs = l.backoffs[1:]
		l.refresh(c)
	}
}

// Wake returns when a status will next change by itself, or the zero time.
func (l *Ledger) Wake() time.Time {
	if len(l.backoffs) == 0 {
		return l.calendar.ends
	}
	return earlier(l.calendar.ends, l.backoffs[0].until)
}

// DueSince notes that work was due in a period, so that what has not succeeded since
// can be overdue.
func (l *Ledger) DueSince(period int64) {
	if period <= 0 || l.earliest != 0 && l.earliest <= period {
		return
	}
	overdue := l.anyOverdue()
	l.earliest = period
	if l.anyOverdue() != overdue && l.local != nil {
		l.ReviewAll()
	}
}

// FirstDue returns the first period in which work is known to have been due, or 0.
func (l *Ledger) FirstDue() int64 { return l.earliest }

func (l *Ledger) anyOverdue() bool { return l.earliest > 0 && l.earliest <= l.calendar.Previous }

// skew is how far hosts' clocks may differ before a result counts as dated ahead.
const skew = time.Minute

// horizon returns the latest period in which a host with a sound clock can be, when ours shows t.
func (l *Ledger) horizon(t time.Time) int64 {
	if l.plan.Schedule.Every == 0 {
		return math.MaxInt64
	}
	return t.Add(min(skew, l.plan.Schedule.Every)).UnixMilli()
}

// ahead is the period of an attempt that only wrong clocks have dated: theirs, or this one.
const ahead = math.MinInt64

// date puts each attempt of e in the latest period that one of its members gives and that
// has begun or, if a local member took part, that had begun then. A clock that is fast thus
// neither silences a committee nor stretches a backoff.
func (l *Ledger) date(e *entry) {
	if len(e.attempts) == 0 {
		return
	}
	for i := range e.attempts {
		a, horizon := &e.attempts[i], l.horizon(l.now)
		for _, p := range a.parts {
			if l.plan.Schedule.Every > 0 && l.isLocal(p.member.Value()) {
				horizon = min(horizon, l.horizon(time.UnixMilli(p.began)))
			}
		}
		a.period, a.ended = ahead, min(a.ended, l.now.UnixNano())
		for _, p := range a.parts {
			if p.period <= horizon {
				a.period = max(a.period, min(p.period, l.calendar.Period)) // less if every has grown since
			}
		}
	}
	slices.SortFunc(e.attempts, func(a, b attempt) int {
		return cmp.Or(cmp.Compare(a.period, b.period), cmp.Compare(a.fence, b.fence), cmp.Compare(a.meeting, b.meeting))
	})
}

// DatedAhead returns the members that have recorded results in periods still to come, and
// the start of the latest of those periods.
func (l *Ledger) DatedAhead() (members []string, latest time.Time) {
	horizon := l.horizon(l.now)
	for _, e := range l.committees {
		for _, p := range e.parts() {
			if p.period <= horizon {
				continue
			}
			members = append(members, p.member.Value())
			if start := time.UnixMilli(p.period); start.After(latest) {
				latest = start
			}
		}
	}
	slices.Sort(members)
	return slices.Compact(members), latest
}
