package via

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/convene-go/convene/internal/job"
	"github.com/convene-go/convene/internal/result"
)

// A host is one machine, with the loop that keeps a connection to it.
type host struct {
	*Hosts
	name     string
	tried    chan struct{} // closed once it has been reached, or has failed to be
	assigned chan struct{} // says that the plan has been read again

	// These belong to keep: how often in a row the host was lost with jobs, and since when.
	drops     int
	firstDrop time.Time

	state     sync.Mutex
	members   []string
	reach     result.Reach
	remote    *job.Remote // the last connection, which may be lost
	connected time.Time
	lastLoss  string
	giveUp    *time.Timer // runs out at absent_after; nil while the host is there
}

// The pause before a host is tried again doubles from firstPause up to lastPause. After a
// failure that somebody must mend it is longer: refused logins get a machine banned.
const (
	firstPause   = 250 * time.Millisecond
	lastPause    = 10 * time.Second
	lastingPause = 5 * time.Minute
)

const mostDrops = 3

// keep connects, and does so again after each loss, until wanted ends. The connection
// that it has by then stays until the hosts are closed.
func (h *host) keep(wanted context.Context) {
	wanted, stop := context.WithCancel(wanted)
	defer stop()
	defer context.AfterFunc(h.open, stop)()
	defer h.change(func() {
		h.stopTiming()
		h.reach.Lost = h.reach.Reason != "" // nobody waits for a connection any more
	})
	for pause := firstPause; h.awaitMembers(wanted); pause = min(2*pause, lastPause) {
		remote, failed := h.dial(wanted)
		if remote != nil {
			failed, pause = h.use(remote), firstPause
		}
		if failed == nil {
			continue
		}
		h.change(func() { h.reach.Lost, h.lastLoss = true, failed.text })
		if remote != nil && job.InAllocation() { // if that is ending, the host is not to blame
			h.pause(wanted, job.CancelGrace)
		}
		if wanted.Err() != nil {
			return
		}
		h.change(func() {
			h.startTiming()
			h.reach.Reason = failed.text
			h.reach.GivenUp = h.reach.GivenUp || failed.lasting && h.config.Plan.Cluster.AbsentAfter > 0
		})
		if failed.lasting {
			pause = lastingPause
		}
		h.pause(wanted, pause)
	}
}

func (h *host) pause(wanted context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-h.assigned:
	case <-wanted.Done():
	}
}

// use serves jobs through a connection until it is lost, and returns why; or nil once
// the connection is no longer needed.
func (h *host) use(remote *job.Remote) *failure {
	defer h.workers.Go(remote.Close)
	h.change(func() {
		h.stopTiming()
		h.remote, h.connected, h.reach = remote, time.Now(), result.Reach{}
	})
	// A meeting that began before a reload took the members away has had a while to start its jobs.
	for needless := 0; needless < 2; {
		select {
		case <-remote.Lost():
			return h.judge(remote.Loss())
		case <-h.open.Done():
			return nil
		case <-time.After(h.config.Plan.Cluster.Lease):
			if needless++; h.hasMembers() || !remote.Idle() {
				needless = 0
			}
		}
	}
	h.change(func() { h.reach.Lost = true })
	return nil
}

func (h *host) hasMembers() bool {
	h.state.Lock()
	defer h.state.Unlock()
	return len(h.members) > 0
}

func (h *host) judge(loss job.Loss) *failure {
	if loss.Worked || h.drops == 0 {
		h.drops, h.firstDrop = 0, time.Now()
	}
	if loss.Dropped {
		h.drops++
	}
	// A host that answers but sees no job through would otherwise be back again and again.
	if after := h.config.Plan.Cluster.AbsentAfter; h.drops >= mostDrops && after > 0 && time.Since(h.firstDrop) > after {
		return &failure{fmt.Sprintf("it was lost in the middle of its jobs %d times in a row, the last time with: %s", h.drops, loss.Reason), true}
	}
	return &failure{loss.Reason, loss.Short}
}

func (h *host) awaitMembers(wanted context.Context) bool {
	for wanted.Err() == nil && h.open.Err() == nil {
		select {
		case <-h.assigned:
		default:
		}
		if h.hasMembers() {
			return true
		}
		select {
		case <-h.assigned:
		case <-wanted.Done():
		}
	}
	return false
}

func (h *host) assign(members []string) {
	h.change(func() { h.members = members })
	select {
	case h.assigned <- struct{}{}:
	default:
	}
}

// startTiming begins to count the host's absence, unless that is under way.
func (h *host) startTiming() {
	after := h.config.Plan.Cluster.AbsentAfter
	if h.giveUp != nil || after == 0 {
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(after, func() {
		h.change(func() {
			if h.giveUp == timer {
				h.reach.GivenUp = true
				h.reach.Reason = cmp.Or(h.reach.Reason, fmt.Sprintf("not connected within %v", after))
			}
		})
	})
	h.giveUp = timer
}

func (h *host) stopTiming() {
	if h.giveUp != nil {
		h.giveUp.Stop()
		h.giveUp = nil
	}
}

// change calls do under the lock, and tells of what that has changed.
func (h *host) change(do func()) {
	h.state.Lock()
	defer h.state.Unlock()
	members, reach := h.members, h.reach
	do()
	if h.reach != reach || !slices.Equal(h.members, members) {
		h.config.Tell(h.members, h.reach)
	}
	select {
	case <-h.tried:
	default:
		if !h.reach.Lost || h.reach.Reason != "" {
			close(h.tried)
		}
	}
	switch log, now := h.config.Log, h.reach; {
	case now.GivenUp && !reach.GivenUp:
		log.Warn(h.name + " is unreachable, so its committees are skipped: " + now.Reason)
	case now.Reason != "" && reach.Reason == "":
		log.Warn(h.name + " is unreachable, and will be tried again: " + now.Reason)
	case !now.Lost && reach.Reason != "":
		log.Info(h.name + " is back")
	}
}
