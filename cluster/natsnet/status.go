package natsnet

import (
	"errors"

	"github.com/nats-io/nats.go"
)

var (
	errNotTried = errors.New("no answer yet")
	errNotInUse = errors.New("not in use")
)

// Status is a transport's state at one moment.
type Status struct {
	Servers []Server // those given, and those that a cluster advertises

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
		for _, c := range l.choices {
			if c == l.current {
				servers = append(servers, Server{Address: c.name})
			} else {
				servers = append(servers, Server{c.name, c.err})
			}
		}
	}
	return servers, t.changed
}

// update makes a change to the state of the servers, and tells those who wait for one.
func (t *Transport) update(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
	close(t.changed)
	t.changed = make(chan struct{})
}

// setCurrent records which server is in use: c, or none if that is nil.
func (l *link) setCurrent(c *choice) {
	l.t.update(func() {
		l.current, l.withdrawn = c, nil
		for _, other := range l.choices {
			if other == c || errors.Is(other.err, errNotTried) {
				other.err = errNotInUse
			}
		}
	})
	if c != nil {
		l.t.config.Logger.Info("connected", "server", c.name)
	}
}

// setLost records why the server in use is no longer. What is known of the others is stale by now.
func (l *link) setLost(c *choice, cause error) {
	err := l.t.config.explain(cause)
	l.t.update(func() {
		for _, other := range l.choices {
			other.err = errNotTried
		}
		l.current, c.err = nil, err
		if withdrawn(cause) {
			l.withdrawn = err
		}
	})
	if errors.Is(err, ErrRefused) {
		l.t.config.Logger.Warn("cannot use a server", "server", c.name, "cause", err)
	} else {
		l.t.config.Logger.Info("lost a server; trying again", "server", c.name, "cause", err)
	}
}

// setFailed records why a server has not let this process in, and logs a change.
func (l *link) setFailed(c *choice, cause error) {
	var was error
	err := l.t.config.explain(cause)
	l.t.update(func() {
		if l.withdrawn != nil && says(cause, nats.AUTHORIZATION_ERR) {
			err = l.withdrawn
		}
		was, c.err = c.err, err
	})
	switch log := l.t.config.Logger; {
	case errors.Is(err, ErrRefused) && !errors.Is(was, ErrRefused):
		log.Warn("cannot use a server", "server", c.name, "cause", err)
	case errors.Is(was, errNotTried):
		log.Info("waiting for a server", "server", c.name, "cause", err)
	}
}
