package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/convene-go/convene"
	"github.com/convene-go/convene/cluster"
	"github.com/convene-go/convene/internal/control"
	"github.com/convene-go/convene/internal/node"
	"github.com/convene-go/convene/internal/schedule"
)

// Endpoint is a member's way to its partners.
type Endpoint struct {
	convene.Member[Message]
	// Base is added to a Hall's fences, since each Hall counts them from 1. Meeting
	// numbers are shifted by Base times the most members that a Hall can have, so they
	// stay distinct from those of an earlier, larger Hall.
	Base uint64

	// Status is [cluster.Member.Status]. A Hall fills in its part of it.
	Status func() cluster.Status
	// Wire says that the partners are reached by frames, even if within one process.
	Wire bool
	// Leased says that partners can move on without this process, so that a job
	// must end with its meeting's lease.
	Leased bool
}

// Member is the loop of one member. Activity, Status and Abort may be called at any time.
type Member struct {
	*Runner
	name     string
	endpoint Endpoint

	// These belong to Serve.
	watcher  *node.Watcher
	lineup   *lineup
	backlog  *schedule.Backlog
	period   int64
	flagRead bool          // see isClean
	typical  time.Duration // a moving average of the length of its meetings

	mu       sync.Mutex
	activity control.Activity
	abort    context.CancelCauseFunc // of the attempt under way
}

// Member returns the loop of a member that this process serves. A member has
// one loop at a time.
func (r *Runner) Member(endpoint Endpoint) *Member {
	name := endpoint.Name()
	return &Member{Runner: r, name: name, endpoint: endpoint, activity: control.Activity{Member: name, Phase: control.Idle, Since: time.Now()}}
}

// Serve takes part in meetings until ctx ends; a job under way is finished first.
// It goes on when nothing is left to do, since a committee may fall due again.
//
// It also returns nil once a reload has taken the member away. An error
// means that the member cannot go on, as when its journal has failed.
func (m *Member) Serve(ctx context.Context) error {
	m.watcher = m.config.Node.Watch(m.name)
	defer m.watcher.Stop()
	defer m.report(control.Activity{Phase: control.Draining})
	m.refresh()
	for w := m.narrowest(); ctx.Err() == nil; {
		m.refresh()
		if _, stays := m.lineup.plan.Graph.FindMember(m.name); !stays {
			return nil
		}
		offered, offeredIn := m.backlog.Offer(w), m.lineup.plan
		if len(offered.Committees) == 0 {
			m.idle(ctx)
			w = m.narrowest()
			continue
		}
		switch meeting, err := m.call(ctx, offered, &w); {
		case err == nil:
			began := time.Now()
			if err := m.attend(ctx, meeting); err != nil {
				return err
			}
			m.typical = (3*cmp.Or(m.typical, time.Since(began)) + time.Since(began)) / 4
			w = m.narrowest()
		case errors.Is(err, convene.ErrInDoubt):
			m.config.Log.Warn("lost a partner while a meeting was being agreed", "member", m.name)
		case errors.Is(err, convene.ErrClosed):
			return nil
		case errors.Is(err, convene.ErrBadOffer):
			// The endpoint takes a new graph just before the node takes its plan.
			if m.lineup.plan == offeredIn {
				m.idle(ctx)
			}
		case !errors.Is(err, context.Canceled):
			return fmt.Errorf("%s cannot call: %w", m.name, err)
		}
	}
	return nil
}

// idle waits for any change to the member's committees.
func (m *Member) idle(ctx context.Context) {
	m.report(control.Activity{Phase: control.Idle})
	select {
	case <-m.watcher.C:
	case <-ctx.Done():
	}
}

func (m *Member) narrowest() schedule.Breadth { return m.backlog.Narrowest(m.endpoint.Wire, m.typical) }

// refresh takes in what has changed since it was last called.
func (m *Member) refresh() {
	select {
	case <-m.watcher.C:
	default:
	}
	p, period, tasks := m.watcher.Changes()
	if m.lineup == nil || m.lineup.plan != p {
		m.lineup = m.lineupOf(p)
		m.backlog = m.lineup.timetable.Backlog(m.name)
	}
	m.period = period
	m.backlog.Apply(tasks...)
	if id, ok := p.Graph.FindMember(m.name); ok {
		m.lineup.left[id].Store(int32(m.backlog.Len()))
	}
}

// call makes one call, and widens w while that stalls. Once the member would
// offer something else, it withdraws the call with [context.Canceled],
// unless a meeting has taken it by then.
func (m *Member) call(ctx context.Context, offered schedule.Offer, w *schedule.Breadth) (convene.Meeting[Message], error) {
	ranked := offered.Committees
	if !m.endpoint.Wire {
		ranked = m.backlog.BusiestFirst(offered, m.lineup.workLeft)
	}
	committees := make([]string, len(ranked))
	for i, c := range ranked {
		committees[i] = m.lineup.plan.Graph.CommitteeName(c)
	}
	activity := control.Activity{Phase: control.Calling}
	if len(committees) < m.backlog.Len() {
		activity.Offers = committees[:min(len(committees), 32)]
	}
	m.report(activity)

	ctx, withdraw := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		defer withdraw()
		m.awaitChange(ctx, offered, w)
	})
	defer watching.Wait()
	defer withdraw()
	return m.endpoint.Meet(ctx, Message{}, convene.Offer(committees...), convene.Urgency(offered.Urgency))
}

func (m *Member) awaitChange(ctx context.Context, offered schedule.Offer, w *schedule.Breadth) {
	stalled := time.NewTimer(w.Patience)
	defer stalled.Stop()
	offeredIn := m.lineup.plan
	for now, same := offered, true; ; {
		widen := stalled.C
		if now.Widest && same {
			widen = nil
		}
		select {
		case <-ctx.Done():
			return
		case <-m.watcher.C:
			m.refresh()
		case <-widen:
			if m.Status().Hold == 0 { // else nobody has seen the offer
				*w = w.Wider()
			}
			stalled.Reset(w.Patience)
		}
		now = m.backlog.Offer(*w)
		same = m.lineup.plan == offeredIn && slices.Equal(now.Committees, offered.Committees)
		if !same {
			// Withdrawing would void the claim of a committee whose turn it is.
			reserved, ok := m.lineup.plan.Graph.FindCommittee(m.Status().Reserved)
			if !ok || !slices.Contains(now.Committees, reserved) {
				return
			}
			stalled.Reset(pulse)
		}
	}
}

// report publishes what the member does. Since changes only with the phase or the meeting.
func (m *Member) report(a control.Activity) {
	m.mu.Lock()
	defer m.mu.Unlock()
	a.Member, a.Since = m.name, m.activity.Since
	if a.Phase != m.activity.Phase || a.Meeting != m.activity.Meeting {
		a.Since = time.Now()
	}
	m.activity = a
}

// Activity says what the member is doing, as far as its loop knows.
func (m *Member) Activity() control.Activity {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.activity
}

// Status says what the member's endpoint knows.
func (m *Member) Status() cluster.Status { return m.endpoint.Status() }

// Abort begins to stop the member's attempt if it is in that meeting, and reports
// whether it is. The partners' jobs are stopped in turn.
func (m *Member) Abort(meeting uint64) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.activity.Phase != control.Meeting || m.activity.Meeting != meeting {
		return false
	}
	m.abort(errAborted)
	return true
}
