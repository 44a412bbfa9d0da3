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
	assigned chan struct{} // says that the plan has been read again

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

// keep connects, and does so again after each loss, until wanted ends. The connection
// that it has by then stays until the hosts are closed.
func (h *host) keep(wanted context.Context) {
	wanted, stop := context.WithCancel(wanted)
	defer stop()
	defer context.AfterFunc(h.open, stop)()
	defer h.change(h.stopTiming)
	for pause := firstPause; h.awaitMembers(wanted); pause = min(2*pause, lastPause) {
		remote, failed := h.dial(wanted)
		if remote != nil {
			failed, pause = h.use(remote), firstPause
		}
		if h.open.Err() != nil || remote == nil && wanted.Err() != nil {
			return
		}
		h.change(func() {
			h.startTiming()
			h.reach.Lost, h.reach.Reason, h.lastLoss = true, failed.text, failed.text
			h.reach.GivenUp = h.reach.GivenUp || failed.lasting && h.config.Plan.Cluster.AbsentAfter > 0
		})
		if failed.lasting {
			pause = lastingPause
		}
		select {
		case <-time.After(pause):
		case <-h.assigned:
		case <-wanted.Done():
		}
	}
}

// use serves jobs through a connection until it is lost, and returns why.
func (h *host) use(remote *job.Remote) *failure {
	defer h.workers.Go(remote.Close)
	h.change(func() {
		h.stopTiming()
		h.remote, h.connected, h.reach = remote, time.Now(), result.Reach{}
	})
	select {
	case <-remote.Lost():
	case <-h.open.Done():
		return &failure{}
	}
	loss := remote.Loss()
	// A host that answers but can run no job would otherwise be back at once, again and again.
	return &failure{loss.Reason, loss.Short}
}

func (h *host) awaitMembers(wanted context.Context) bool {
	for wanted.Err() == nil {
		select {
		case <-h.assigned:
		default:
		}
		h.state.Lock()
		idle := len(h.members) == 0
		h.state.Unlock()
		if !idle {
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
	switch log, now := h.config.Log, h.reach; {
	case now.GivenUp && !reach.GivenUp:
		log.Warn(h.name + " is unreachable, so its committees are skipped: " + now.Reason)
	case now.Reason != "" && reach.Reason == "":
		log.Warn(h.name + " is unreachable, and will be tried again: " + now.Reason)
	case !now.Lost && reach.Reason != "":
		log.Info(h.name + " is back")
	}
}
