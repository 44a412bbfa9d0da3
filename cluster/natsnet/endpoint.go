package natsnet

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// endpoint is one server to dial.
type endpoint struct {
	name string // without credentials, and so fit to show
	url  string

	advertised bool
	// tlsName is set if it was advertised over TLS, and so must use TLS too. A cluster
	// advertises IP addresses, while its certificates tend to have the name that was given.
	tlsName string
}

func endpointAt(u *url.URL) endpoint {
	return endpoint{name: u.Scheme + "://" + u.Host, url: u.String()}
}

func (e endpoint) parsed() *url.URL {
	u, _ := url.Parse(e.url) // it was made from one
	return u
}

func (e endpoint) websocket() bool { return strings.HasPrefix(e.url, "ws") }

// address returns host:port.
func (e endpoint) address() string {
	u := e.parsed()
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), map[string]string{"ws": "80", "wss": "443"}[u.Scheme], "4222"))
}

// sibling returns the endpoint of a server that e advertises, with e's scheme and credentials.
func (e endpoint) sibling(advertised string, overTLS bool) (_ endpoint, ok bool) {
	if !strings.Contains(advertised, "://") {
		advertised = "nats://" + advertised
	}
	other, err := url.Parse(advertised)
	if err != nil || other.Hostname() == "" || strings.Contains(other.Host, ",") {
		return endpoint{}, false
	}
	u := e.parsed()
	tlsName := cmp.Or(e.tlsName, u.Hostname())
	if _, err := netip.ParseAddr(other.Hostname()); err != nil {
		tlsName = other.Hostname()
	}
	u.Host = other.Host
	sibling := endpointAt(u)
	sibling.advertised = true
	if overTLS {
		sibling.tlsName = tlsName
	}
	return sibling, true
}

// choice is an endpoint with what a link knows about it.
type choice struct {
	endpoint
	err     error // why it is not in use, under Transport.mu
	opening opening
}

// learn replaces the advertised choices with those that from names now. One that the
// cluster has dropped is not dialled again: its address may have gone to a stranger.
func (l *link) learn(from *choice, advertised []string, overTLS bool) {
	if l.t.config.URL == "" {
		return
	}
	var siblings []endpoint
	for _, i := range rand.Perm(len(advertised)) {
		if e, ok := from.sibling(advertised[i], overTLS); ok {
			siblings = append(siblings, e)
		}
	}
	l.t.update(func() {
		l.choices = slices.DeleteFunc(l.choices, func(c *choice) bool {
			return c.advertised && c != from && c != l.current &&
				!slices.ContainsFunc(siblings, func(e endpoint) bool { return e.name == c.name })
		})
		for _, e := range siblings {
			address := e.address()
			if len(l.choices) < maxServers && !slices.ContainsFunc(l.choices, func(c *choice) bool { return c.address() == address }) {
				c := &choice{endpoint: e, err: errNotTried}
				if l.current != nil {
					c.err = errNotInUse
				}
				l.choices = append(l.choices, c)
			}
		}
	})
}

// nextChoice returns a choice that is not among those tried, or nil. Those that have
// failed come after those that may not, and the one in use comes last.
func (l *link) nextChoice(tried map[*choice]bool) (next *choice) {
	l.t.mu.Lock()
	defer l.t.mu.Unlock()
	rank := func(c *choice) int {
		switch {
		case c == l.current:
			return 2
		case errors.Is(c.err, errNotTried) || errors.Is(c.err, errNotInUse):
			return 0
		}
		return 1
	}
	for _, c := range l.choices {
		if !tried[c] && (next == nil || rank(c) < rank(next)) {
			next = c
		}
	}
	return next
}
