package natsnet

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
)

// ErrRefused is wrapped by the error for a server that is up but does not agree
// with this process on the key or the credentials. Trying again will not help.
var ErrRefused = errors.New("access refused")

var (
	errNotTried = errors.New("no answer yet")
	errNotInUse = errors.New("not in use")
)

// Status is a transport's state at one moment.
type Status struct {
	Servers []Server

	// Embedded is the address of the server that this process runs, if any, and
	// Clients the number of other processes connected to it, guests aside.
	Embedded string
	Clients  int

	Sent     uint64 // calls of Send
	Received uint64 // frames from other processes, each counted once
	// Dropped counts frames that Send could queue for no server, and messages
	// received that were not frames. What is lost on the way cannot be counted.
	Dropped uint64
}

// Server is the state of the connection to one server.
type Server struct {
	Address string // never with credentials
	Err     error  // nil while connected, else why not
}

// Status returns the present state. It does not wait for the network.
func (t *Transport) Status() Status {
	servers, _ := t.servers()
	clients, _ := t.embedder.others(t.name)
	return Status{
		Servers:  servers,
		Embedded: t.embedder.address(),
		Clients:  clients,
		Sent:     t.sent.Load(),
		Received: t.received.Load(),
		Dropped:  t.dropped.Load(),
	}
}

// servers returns each server's state, and a channel closed at the next change.
func (t *Transport) servers() ([]Server, <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var servers []Server
	for _, l := range t.links {
		for i, e := range l.choices {
			servers = append(servers, Server{e.name, l.states[i]})
		}
	}
	return servers, t.changed
}

// setState records the state of one of the link's servers, and logs a change.
func (l *link) setState(choice int, err error) {
	t := l.t
	t.mu.Lock()
	was := l.states[choice]
	for i, state := range l.states {
		if err == nil && errors.Is(state, errNotTried) {
			l.states[i] = errNotInUse
		}
	}
	l.states[choice] = err
	close(t.changed)
	t.changed = make(chan struct{})
	t.mu.Unlock()

	log, name := t.config.Logger, l.choices[choice].name
	switch {
	case errors.Is(err, errNotInUse):
	case err == nil:
		log.Info("connected", "server", name)
	case was == nil:
		log.Info("lost a server; trying again", "server", name, "cause", err)
	case errors.Is(err, ErrRefused) && !errors.Is(was, ErrRefused):
		log.Warn("cannot use a server", "server", name, "cause", err)
	case errors.Is(was, errNotTried):
		log.Info("waiting for a server", "server", name, "cause", err)
	}
}

// refusal returns the error of the first server that refuses this process, if any.
func refusal(servers []Server) error {
	i := slices.IndexFunc(servers, func(s Server) bool { return errors.Is(s.Err, ErrRefused) })
	if i < 0 {
		return nil
	}
	return fmt.Errorf("server %s: %w", servers[i].Address, servers[i].Err)
}

// explain wraps a refusal in ErrRefused, with the remedy. It returns any other
// error as it is, since that may be temporary.
func (c *Config) explain(err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	op, _ := errors.AsType[*net.OpError](err)
	rejected := op != nil && op.Op == "remote error" // how crypto/tls reports the peer's alert
	plain := errors.Is(err, nats.ErrSecureConnWanted)
	// At the handshake nats.go passes the server's message on without always wrapping its own error.
	text := strings.ToLower(err.Error())
	denied := strings.Contains(text, nats.AUTHORIZATION_ERR) || strings.Contains(text, "authentication expired") ||
		strings.Contains(text, nats.AUTHENTICATION_REVOKED_ERR)
	keyed, ours := c.KeyFile != "", c.URL == ""

	var why string
	switch {
	case (untrusted || rejected) && keyed:
		why = "its key is not the one in " + c.KeyFile + "; copy one and the same key file to every host"
	case (untrusted || rejected) && ours:
		why = "it demands a key and none is given; copy its key file here and name it as the key (cluster.key in a plan)"
	case plain && keyed:
		why = "it runs without a key, unlike this process; give everybody the same key file"
	case denied && ours:
		why = "it demands NATS credentials, so it is not one of ours; choose another port, or give it as the URL"
	case untrusted:
		why = fmt.Sprintf("its certificate is not trusted (%v); give the cluster's CA file", err)
	case rejected:
		why = fmt.Sprintf("it does not accept this client (%v); give a TLS certificate that it trusts", err)
	case plain:
		why = "it does not offer TLS; use a nats:// URL and no TLS files"
	case denied:
		why = fmt.Sprintf("%v; check the user and password, token, credentials file or NKey", err)
	default:
		return err
	}
	return fmt.Errorf("%w: %s", ErrRefused, why)
}
