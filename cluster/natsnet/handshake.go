package natsnet

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"strings"

	"github.com/nats-io/nats.go"
)

// handshakeTimeout is generous, since a slow server does not keep the others from being tried.
const handshakeTimeout = 2 * dialTimeout

// opening is what earlier handshakes have shown about how to begin one with a server.
// Only the one attempt that is under way with that server touches it.
type opening struct {
	order   order
	ownName bool // its certificate is for its address, and not for endpoint.tlsName
}

// order says who speaks first. A server with handshake_first has no way to announce it.
type order int

const (
	orderUnknown order = iota
	serverFirst
	tlsFirst
)

// errMisjudged ends a handshake that has corrected the opening, and is worth repeating at once.
var errMisjudged = errors.New("the handshake began in the wrong way")

// handshake connects to the session's server, and logs in.
func (s *session) handshake() (err error) {
	t, c := s.link.t, s.choice
	own := t.embedder.running.Load()
	if own != nil && own.address != c.name {
		own = nil
	}
	if s.socket, err = dial(s.life, c.address(), own); err != nil {
		return err
	}
	options := s.options()
	if own == nil {
		credentials, err := t.config.credentials(t.key)
		if err != nil {
			return refused("%v", err)
		}
		options = append(options, credentials...)
	}
	if c.tlsName != "" && t.key == nil {
		config := &tls.Config{MinVersion: tls.VersionTLS12}
		if !c.opening.ownName {
			config.ServerName = c.tlsName
		}
		options = append([]nats.Option{nats.Secure(config)}, options...)
	}
	first := t.config.URL != "" && !c.websocket() &&
		(c.opening.order == tlsFirst || c.opening.order == orderUnknown && s.socket.silent())
	if first {
		options = append(options, nats.TLSHandshakeFirst())
	}
	if s.conn, err = nats.Connect("", options...); err == nil {
		if c.opening.order = serverFirst; first {
			c.opening.order = tlsFirst
		}
		_, err := s.conn.TLSConnectionState()
		s.overTLS = !errors.Is(err, nats.ErrConnectionNotTLS)
		s.connected.Store(err == nil || !s.overTLS) // else it has closed already
		s.learn(s.conn)
		return nil
	}
	return s.reconsider(first, err)
}

// reconsider learns what it can from a failed handshake, and returns its cause.
func (s *session) reconsider(beganWithTLS bool, err error) error {
	c, config := s.choice, &s.link.t.config
	switch {
	case s.socket.greeted():
		c.opening.order = serverFirst
		if beganWithTLS { // it was only slow
			return errMisjudged
		}
	case strings.HasPrefix(c.url, "tls:") || cmp.Or(c.tlsName, config.TLSCAFile, config.TLSCertFile) != "":
		c.opening.order = tlsFirst // its TLS timeout may be shorter than greetingWait
	default:
		c.opening.order = orderUnknown
	}
	if _, misnamed := errors.AsType[x509.HostnameError](err); misnamed && c.tlsName != "" {
		if c.opening.ownName = !c.opening.ownName; c.opening.ownName {
			return errMisjudged
		}
	}
	if others := s.socket.advertised(); len(others) > 0 && !errors.Is(err, nats.ErrSecureConnWanted) {
		s.link.learn(c, others, false) // they may have the room that this one lacks
	}
	return s.socket.cause(c.endpoint, err)
}

func (s *session) options() []nats.Option {
	t := s.link.t
	ping := t.config.pingInterval()
	return []nats.Option{
		func(o *nats.Options) error { // nats.Connect would split the URL at a comma in its secret
			o.Servers = []string{s.choice.url}
			return nil
		},
		nats.Name(t.name),
		nats.NoEcho(), // Send serves this process's listeners itself
		nats.NoReconnect(),
		nats.SetCustomDialer(s.socket),
		nats.SkipHostLookup(),
		nats.Timeout(handshakeTimeout),
		nats.PingInterval(0), // the link pings, and judges the silence, since under load the answers wait behind frames
		nats.FlusherTimeout(deadAfter * ping),
		nats.ReconnectOnFlusherError(), // with NoReconnect: close, for part of a message may have gone
		nats.DiscoveredServersHandler(s.learn),
		nats.LameDuckModeHandler(func(conn *nats.Conn) {
			s.learn(conn)
			s.dismiss()
		}),
		nats.ClosedHandler(func(conn *nats.Conn) {
			if err := conn.LastError(); err != nil {
				s.learn(conn)
				s.end(err)
			}
			s.end(nats.ErrConnectionClosed)
		}),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			if _, broken := errors.AsType[*net.OpError](err); s.objects(err) {
				s.end(err)
			} else if !broken && !s.warned.Swap(true) {
				t.config.Logger.Warn("frames are being lost", "server", s.choice.name, "cause", t.config.explain(err))
			}
		}),
	}
}

// learn passes on the servers that this one advertises, as long as the session lasts.
func (s *session) learn(conn *nats.Conn) {
	if s.connected.Load() && s.life.Err() == nil {
		s.link.learn(s.choice, conn.DiscoveredServers(), s.overTLS)
	}
}
