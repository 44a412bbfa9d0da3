package natsnet

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	// A link that is this far behind drops frames.
	queueFrames = 1 << 13
	queueBytes  = 4 << 20

	dialTimeout  = 2 * time.Second
	flushTimeout = 500 * time.Millisecond

	// The pause before redialling doubles from minPause up to maxPause.
	minPause = 25 * time.Millisecond
	maxPause = 400 * time.Millisecond
)

// link keeps one connection up, to any one of its choices.
//
// A nats.Conn holds its lock while it dials or writes, so only the link's own
// goroutine touches it. The link also redials by itself: nats.go gives up on some
// errors, and may report only that one server is down when another has refused.
type link struct {
	t       *Transport
	choices []endpoint
	states  []error // of each choice, under t.mu

	up          atomic.Bool
	queue       chan packet
	queued      atomic.Int64 // bytes
	resubscribe chan struct{}

	leaving context.Context // ends when the link should flush and stop
	stop    context.CancelFunc
	done    chan struct{}
}

func newLink(t *Transport, choices []endpoint) *link {
	l := &link{
		t:           t,
		choices:     choices,
		states:      slices.Repeat([]error{errNotTried}, len(choices)),
		queue:       make(chan packet, queueFrames),
		resubscribe: make(chan struct{}, 1),
		done:        make(chan struct{}),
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

// leave flushes and ends the link for good.
func (l *link) leave() {
	l.stop()
	<-l.done
}

func (l *link) run() {
	defer close(l.done)
	pause := minPause
	for {
		for i := range l.choices {
			began := time.Now()
			err := l.session(i)
			if l.leaving.Err() != nil {
				l.setState(i, errNotInUse)
				return
			}
			l.setState(i, l.t.config.explain(err))
			if time.Since(began) > dialTimeout {
				pause = minPause
			}
		}
		select {
		case <-time.After(pause/2 + rand.N(pause)):
			pause = min(2*pause, maxPause)
		case <-l.leaving.Done():
			return
		}
	}
}

// session connects to one choice and serves until that fails or the link leaves.
func (l *link) session(choice int) error {
	// Cancelling life closes the socket, which unblocks any call into nats.go.
	life, cut := context.WithCancel(context.Background())
	defer cut()
	defer context.AfterFunc(l.leaving, func() {
		if l.up.Load() {
			time.AfterFunc(flushTimeout, cut)
		} else {
			cut()
		}
	})()

	lost := make(chan struct{})
	conn, err := l.connect(life, l.choices[choice], lost)
	if err != nil {
		return err
	}
	defer conn.Close()
	s := session{link: l, conn: conn, subs: map[string]*nats.Subscription{}}
	if err := s.subscribe(); err != nil {
		return err
	}
	l.up.Store(true)
	defer l.goDown()
	l.setState(choice, nil)
	err = s.serve(lost)
	if conn.IsClosed() {
		return cmp.Or(conn.LastError(), err)
	}
	return err
}

// goDown forgets the queue: by the next connection it would be stale.
func (l *link) goDown() {
	l.up.Store(false)
	for len(l.queue) > 0 {
		l.queued.Add(-int64(len((<-l.queue).data)))
	}
}

func (l *link) connect(life context.Context, e endpoint, lost chan<- struct{}) (*nats.Conn, error) {
	t := l.t
	ping := t.config.pingInterval()
	var complain sync.Once
	options := []nats.Option{
		nats.Name(t.name),
		nats.NoEcho(), // Send serves this process's listeners itself
		nats.NoReconnect(),
		nats.Timeout(dialTimeout),
		nats.PingInterval(ping),
		nats.MaxPingsOutstanding(2),
		nats.FlusherTimeout(3 * ping),
		nats.ReconnectOnFlusherError(), // with NoReconnect: close, for part of a message may have gone
		nats.SkipHostLookup(),          // its own look-up cannot be cancelled
		nats.ClosedHandler(func(*nats.Conn) { close(lost) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			if _, broken := errors.AsType[*net.OpError](err); !broken {
				complain.Do(func() { t.config.Logger.Warn("frames are being lost", "server", e.name, "cause", err) })
			}
		}),
	}
	d := dialer{life: life}
	if own := t.embedder.running.Load(); own != nil && own.address == e.name {
		d.own = own
	} else {
		options = append(options, t.options...)
	}
	return nats.Connect(e.url, append(options, nats.SetCustomDialer(d))...)
}

// dialer makes connections that close when life ends.
type dialer struct {
	life context.Context
	own  *embedded // if set, reached through a pipe, without the cost of TCP and TLS
}

func (d dialer) Dial(network, address string) (conn net.Conn, err error) {
	if d.own != nil {
		conn, err = d.own.InProcessConn()
	} else {
		conn, err = (&net.Dialer{Timeout: dialTimeout}).DialContext(d.life, network, address)
	}
	if err == nil {
		context.AfterFunc(d.life, func() { conn.Close() })
	}
	return conn, err
}

// session is a link's use of one connection.
type session struct {
	link *link
	conn *nats.Conn
	subs map[string]*nats.Subscription
}

func (s *session) serve(lost <-chan struct{}) (err error) {
	l := s.link
	for err == nil {
		select {
		case p := <-l.queue:
			err = s.publish(p)
		case <-l.resubscribe:
			err = s.subscribe()
		case <-lost:
			return nats.ErrConnectionClosed
		case <-l.leaving.Done():
			for n := len(l.queue); n > 0 && err == nil; n-- {
				err = s.publish(<-l.queue)
			}
			return cmp.Or(err, s.conn.FlushTimeout(flushTimeout))
		}
	}
	return err
}

func (s *session) publish(p packet) error {
	s.link.queued.Add(-int64(len(p.data)))
	select {
	case <-s.link.resubscribe: // a Listen that preceded this Send goes first
		if err := s.subscribe(); err != nil {
			return err
		}
	default:
	}
	return s.conn.Publish(p.subject, p.data)
}

// subscribe brings the connection's subscriptions in line with the listeners.
func (s *session) subscribe() error {
	wanted := s.link.t.wantedSubjects()
	for subject, sub := range s.subs {
		if wanted[subject] == 0 {
			delete(s.subs, subject)
			if err := sub.Unsubscribe(); err != nil {
				return err
			}
		}
	}
	for subject := range wanted {
		if s.subs[subject] == nil {
			// A channel, unlike a callback's queue, keeps a dying server's last frames.
			sub, err := s.conn.ChanSubscribe(subject, s.link.t.inbox)
			if err != nil {
				return err
			}
			s.subs[subject] = sub
		}
	}
	return nil
}
