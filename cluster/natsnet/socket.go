package natsnet

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"time"
)

const (
	dialTimeout = 2 * time.Second
	// greetingWait is the silence from which a server is taken to await the TLS handshake.
	greetingWait = 250 * time.Millisecond
	maxGreeting  = 16 << 10
)

// socket is a connection to a server, as nats.go gets it. It notes what nats.go does
// not tell: whether anything arrives at all, and what came first, since a server that
// is full says so in plain text even where a TLS handshake is due.
type socket struct {
	net.Conn
	reads atomic.Uint64

	greeting []byte // the first bytes; to be looked at only while nats.go does not read
	unread   []byte // those that nats.go has yet to get
}

// dial makes a socket that closes when life ends. A server of this process's own is
// reached through a pipe, without the cost of TCP and TLS.
func dial(life context.Context, address string, own *embedded) (_ *socket, err error) {
	var conn net.Conn
	if own != nil {
		conn, err = own.InProcessConn()
	} else {
		conn, err = (&net.Dialer{Timeout: dialTimeout}).DialContext(life, "tcp", address)
	}
	if err != nil {
		return nil, err
	}
	context.AfterFunc(life, func() { conn.Close() })
	return &socket{Conn: conn}, nil
}

// Dial makes s a [nats.CustomDialer].
func (s *socket) Dial(string, string) (net.Conn, error) { return s, nil }

func (s *socket) Read(p []byte) (int, error) {
	if len(s.unread) > 0 {
		n := copy(p, s.unread)
		s.unread = s.unread[n:]
		return n, nil
	}
	n, err := s.Conn.Read(p)
	if n > 0 {
		s.reads.Add(1)
		s.greeting = append(s.greeting, p[:min(n, maxGreeting-len(s.greeting))]...)
	}
	return n, err
}

// silent waits a moment for the server to speak first, and reports whether it has not.
func (s *socket) silent() bool {
	_ = s.SetReadDeadline(time.Now().Add(greetingWait)) // on a closed socket, the read fails too
	first := make([]byte, 1024)
	n, err := s.Read(first)
	_ = s.SetReadDeadline(time.Time{})
	s.unread = first[:n]
	return errors.Is(err, os.ErrDeadlineExceeded)
}

// greeted reports whether a NATS server has introduced itself in plain text.
func (s *socket) greeted() bool { return bytes.HasPrefix(s.greeting, []byte("INFO ")) }

// advertised returns the servers that the greeting names, unless it is a prelude to TLS:
// then only what comes encrypted may be believed.
func (s *socket) advertised() []string {
	var info struct {
		TLSRequired  bool     `json:"tls_required"`
		TLSAvailable bool     `json:"tls_available"`
		URLs         []string `json:"connect_urls"`
	}
	if !s.greeted() || json.NewDecoder(bytes.NewReader(s.greeting[len("INFO "):])).Decode(&info) != nil || info.TLSRequired || info.TLSAvailable {
		return nil
	}
	return info.URLs
}

var serverError = regexp.MustCompile(`-ERR '([ -~]*)'\r\n`)

// cause returns what the greeting says about a handshake with e that failed with err, or else err.
func (s *socket) cause(e endpoint, err error) error {
	http := bytes.HasPrefix(s.greeting, []byte("HTTP/"))
	switch said := serverError.FindSubmatch(s.greeting); {
	case e.websocket() && s.greeted():
		return refused("it speaks NATS and not WebSocket; use a nats:// URL, or its WebSocket port")
	case http && !e.websocket():
		return refused("it speaks HTTP and not NATS; give the port on which it listens for clients, or a ws:// URL for its WebSocket port")
	case http && bytes.Contains(s.greeting, []byte("to an HTTPS server")):
		return refused("it demands TLS; use a wss:// URL")
	case http && strings.Contains(err.Error(), "TLS handshake"):
		return refused("it does not offer TLS; use a ws:// URL and no TLS files")
	case said != nil:
		return errors.New(string(said[1]))
	}
	return err
}
