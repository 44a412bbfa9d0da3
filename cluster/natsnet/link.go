package natsnet

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// A link that is this far behind drops frames.
	queueFrames = 1 << 13
	queueBytes  = 4 << 20

	// After so many ping intervals without a byte from its server, a link looks for another,
	// and gives that one up. They are counted in ticks, so that a process that was frozen
	// does not blame the server.
	doubtAfter = 3
	deadAfter  = 12
	// A process that has sent nothing for deadAfter intervals has no meeting at stake, and
	// takes intervals so many times as long while its server answers.
	idleStretch = 4
)

var errSilent = errors.New("it has stopped answering")

// link keeps one connection up, to any one of its choices. It redials by itself: nats.go
// gives up on some errors, may report only that one server is down when another has
// refused, and cannot make a new connection before it breaks the old.
type link struct {
	t     *Transport
	first string // the name of the first choice

	// Under t.mu.
	choices   []*choice
	current   *choice  // nil while there is no connection
	denied    []string // the latest subjects to which a server has forbidden publishing
	withdrawn error    // why the last connection ended, if it was for expired or revoked credentials

	up     atomic.Bool
	queue  chan packet
	queued atomic.Int64  // bytes
	pause  time.Duration // before the next round of dialling; the search's while there is one
	pumps  sync.WaitGroup

	leaving context.Context // ends when the link should flush and stop
	stop    context.CancelFunc
	done    chan struct{}
}

func newLink(t *Transport, endpoints []endpoint) *link {
	l := &link{t: t, first: endpoints[0].name, queue: make(chan packet, queueFrames), done: make(chan struct{})}
	for _, e := range endpoints {
		l.choices = append(l.choices, &choice{endpoint: e, err: errNotTried})
	}
	l.leaving, l.stop = context.WithCancel(context.Background())
	return l
}

// offer queues p if the link is up and keeping pace.
func (l *link) offer(p packet) bool {
	if !l.up.Load() {
		return false
	}
	if l.queued.Add(int64(len(p.data))) <= queueBytes {
		select {
		case l.queue <- p:
			return true
		default:
		}
	}
	l.queued.Add(-int64(len(p.data)))
	return false
}

// take never blocks, though a session that is on its way out may take from the queue too.
func (l *link) take() (p packet, ok bool) {
	select {
	case p = <-l.queue:
		return p, true
	default:
		return p, false
	}
}

// leave flushes and ends the link for good.
func (l *link) leave() {
	l.stop()
	<-l.done
}

func (l *link) run() {
	defer close(l.done)
	for l.leaving.Err() == nil {
		found, _ := l.startSearch()
		for s := <-found; s != nil; {
			s = l.use(s)
		}
		// By the next connection the queue would be stale.
		l.up.Store(false)
		for p, ok := l.take(); ok; p, ok = l.take() {
			l.queued.Add(-int64(len(p.data)))
		}
	}
	l.pumps.Wait()
	l.setCurrent(nil)
}

// use sends through s until it ends, or until there is a better session, which it returns.
func (l *link) use(s *session) (next *session) {
	began := time.Now()
	l.up.Store(true)
	l.setCurrent(s.choice)
	l.pumps.Go(s.pump)
	cutSoon := func() { time.AfterFunc(flushTimeout, func() { s.end(errNotInUse) }) }
	defer context.AfterFunc(l.leaving, cutSoon)()

	next = l.watch(s)
	if time.Since(began) > dialTimeout { // else a server that drops each connection would be dialled without a pause
		l.pause = minPause
	}
	if next != nil {
		close(s.replaced)
		cutSoon()
	} else if l.leaving.Err() == nil {
		l.setLost(s.choice, context.Cause(s.life))
	}
	return next
}

// watch returns when s has ended, or has a successor. It looks for one while the server
// is about to stop or is silent, but keeps s meanwhile: the server may be only busy.
func (l *link) watch(s *session) *session {
	interval := l.t.config.pingInterval()
	tick := time.NewTicker(interval)
	defer tick.Stop()
	var found <-chan *session // nil unless a search is on
	var cancel func()
	var reads, sent uint64
	lastSent := time.Now()
	silence, dismissed := 0, s.dismissed // nil once it has been closed
	for {
		select {
		case next := <-found:
			found = nil
			if next != nil && (dismissed == nil || s.socket.reads.Load() == reads && silence >= doubtAfter) {
				return next
			} else if next != nil { // the server has spoken again
				next.close(nil)
				silence = 0
			}
		case <-dismissed:
			dismissed = nil
			l.t.config.Logger.Info("a server is about to stop; looking for another", "server", s.choice.name)
		case <-tick.C:
			silence++
			switch n := s.socket.reads.Load(); {
			case n != reads:
				reads, silence = n, 0
			case silence == 1:
				l.pumps.Go(func() { _ = s.conn.FlushTimeout(flushTimeout) }) // a ping, whose answer counts as a read
			case silence == deadAfter:
				s.end(errSilent)
			}
			if n := l.t.sent.Load(); n != sent {
				sent, lastSent = n, time.Now()
			}
			if silence <= 1 && time.Since(lastSent) > deadAfter*interval {
				tick.Reset(idleStretch * interval)
			} else {
				tick.Reset(interval)
			}
		case <-s.life.Done():
			if found == nil {
				return nil
			}
			cancel()
			return <-found
		}
		wanted := l.leaving.Err() == nil && (dismissed == nil || silence >= doubtAfter)
		if wanted && found == nil {
			found, cancel = l.startSearch()
		} else if !wanted && found != nil {
			cancel()
		}
	}
}
