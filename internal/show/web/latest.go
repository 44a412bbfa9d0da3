package web

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/convene-go/convene/internal/control"
)

// How old a snapshot may be. A click is answered at once, from the one that the
// page is showing.
const (
	stateAge  = 500 * time.Millisecond
	detailAge = 15 * time.Second
)

// After a snapshot the viewer rests so many times as long as it took, which
// leaves most of a core to the jobs. The limit is for one that was slow because
// somebody did not answer.
const (
	restFactor  = 5
	longestRest = 30 * time.Second
)

// latest shares one edition among all browsers, and paces the next.
type latest struct {
	snapshot func(context.Context) (*control.Snapshot, error)
	last     atomic.Pointer[dated]

	taking sync.Mutex
	rested time.Time // no snapshot is taken before
	err    error     // of the last one
}

type dated struct {
	*edition
	at time.Time
}

func (l *latest) get(ctx context.Context, maxAge time.Duration) (*edition, error) {
	if seen := l.last.Load(); seen.youngerThan(maxAge) {
		return seen.edition, nil
	}
	l.taking.Lock()
	defer l.taking.Unlock()
	if began := time.Now(); !l.last.Load().youngerThan(maxAge) && !began.Before(l.rested) {
		err := l.take(ctx)
		if err != nil && ctx.Err() != nil {
			return nil, err // this browser has left, which is no news for the others
		}
		l.err, l.rested = err, time.Now().Add(min(restFactor*time.Since(began), longestRest))
	}
	if l.err != nil {
		return nil, l.err
	}
	return l.last.Load().edition, nil
}

func (d *dated) youngerThan(age time.Duration) bool { return d != nil && time.Since(d.at) < age }

func (l *latest) take(ctx context.Context) error {
	s, err := l.snapshot(ctx)
	if err != nil {
		return err
	}
	var e *edition
	if last := l.last.Load(); last != nil {
		e = last.next(s)
	} else {
		e = firstEdition(s)
	}
	l.last.Store(&dated{e, time.Now()})
	return nil
}
