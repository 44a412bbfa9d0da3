package natsnet

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	flushTimeout = 500 * time.Millisecond
	maxDenied    = 16
)

// session is a link's use of one connection. A nats.Conn holds its lock while it writes,
// so the link leaves it to the goroutine that opens it and then to the one that pumps.
type session struct {
	link   *link
	choice *choice
	socket *socket
	conn   *nats.Conn

	subs     map[string]*nats.Subscription
	relisten <-chan struct{} // closed when subs is out of date

	// The end of life closes the socket, which unblocks any call into nats.go.
	life context.Context
	end  context.CancelCauseFunc

	dismissed chan struct{} // closed when the server asks its clients to move
	dismiss   func()
	replaced  chan struct{} // closed when another session takes the queue over

	connected atomic.Bool // tells the handlers that overTLS is set
	overTLS   bool
	warned    atomic.Bool
}

// open returns a session that the server allows all that this process is known to need.
// The context bounds only this call.
func (l *link) open(ctx context.Context, c *choice) (*session, error) {
	s := &session{link: l, choice: c, subs: map[string]*nats.Subscription{}, dismissed: make(chan struct{}), replaced: make(chan struct{})}
	s.dismiss = sync.OnceFunc(func() { close(s.dismissed) })
	s.life, s.end = context.WithCancelCause(context.Background())
	defer context.AfterFunc(ctx, func() { s.end(ctx.Err()) })()
	err := s.handshake()
	if err == nil {
		err = s.prove()
		// A handler that has closed the socket knows better than whatever failed for that.
		err = cmp.Or(context.Cause(s.life), err)
	}
	if err != nil {
		s.close(err)
		if errors.Is(err, errMisjudged) {
			return l.open(ctx, c)
		}
		return nil, err
	}
	return s, nil
}

// prove subscribes, and publishes an empty message, which is no frame, wherever a server
// has forbidden it before. Otherwise each new connection would seem to have cured that.
func (s *session) prove() error {
	err := s.subscribe()
	for _, subject := range s.link.deniedSubjects() {
		if err == nil {
			err = s.conn.Publish(subject, nil)
		}
	}
	if err == nil {
		err = s.conn.FlushTimeout(handshakeTimeout)
	}
	if last := s.conn.LastError(); last != nil && (s.objects(last) || err != nil) {
		return last
	}
	if err == nil {
		_, err = s.payloadLimit() // an account's is known only by now
	}
	return err
}

func (s *session) close(cause error) {
	s.end(cause)
	s.conn.Close()
}

var deniedPublish = regexp.MustCompile(`Publish to "([^"]+)"`)

// objects reports whether err is a refusal. After some, a server keeps the connection
// and drops the frames.
func (s *session) objects(err error) bool {
	l := s.link
	if m := deniedPublish.FindStringSubmatch(err.Error()); m != nil {
		l.t.mu.Lock()
		if !slices.Contains(l.denied, m[1]) {
			l.denied = append(l.denied[max(len(l.denied)+1-maxDenied, 0):], m[1])
		}
		l.t.mu.Unlock()
	}
	return errors.Is(l.t.config.explain(err), ErrRefused)
}

func (l *link) deniedSubjects() []string {
	l.t.mu.Lock()
	defer l.t.mu.Unlock()
	return slices.Clone(l.denied)
}

// pump publishes the link's queue, and closes the session in the end.
func (s *session) pump() {
	err := s.serve()
	if s.conn.IsClosed() {
		<-s.life.Done() // the handlers know the cause
	}
	s.close(err)
}

func (s *session) serve() (err error) {
	l := s.link
	for err == nil {
		select {
		case p := <-l.queue:
			err = s.publish(p)
		case <-s.relisten:
			err = s.subscribe()
		case <-s.life.Done():
			return nil
		case <-s.replaced:
			<-s.life.Done() // it listens on, while news of the new subscriptions crosses the cluster
			return nil
		case <-l.leaving.Done():
			return s.flush()
		}
	}
	return err
}

// flush publishes what is queued now, and waits until the server has it.
func (s *session) flush() error {
	for range len(s.link.queue) {
		if p, ok := s.link.take(); ok {
			if err := s.publish(p); err != nil {
				return err
			}
		}
	}
	return s.conn.FlushTimeout(flushTimeout)
}

func (s *session) publish(p packet) error {
	s.link.queued.Add(-int64(len(p.data)))
	select {
	case <-s.relisten: // a Listen that preceded this Send goes first
		if err := s.subscribe(); err != nil {
			return err
		}
	default:
	}
	limit, err := s.payloadLimit()
	if err != nil {
		return err
	}
	for message := range split(p.data, limit) {
		if err := s.conn.Publish(p.subject, message); err != nil {
			return err
		}
	}
	return nil
}

// payloadLimit returns the least max_payload of server, account and user, which may change.
func (s *session) payloadLimit() (int, error) {
	limit := int(s.conn.MaxPayload())
	if limit < minPayload {
		return 0, refused("its max_payload is %d bytes, and at least %d are needed; raise that of the server, or of the account or user", limit, minPayload)
	}
	return limit, nil
}

// subscribe brings the connection's subscriptions in line with the listeners.
func (s *session) subscribe() error {
	var wanted map[string]int
	wanted, s.relisten = s.link.t.wantedSubjects()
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
