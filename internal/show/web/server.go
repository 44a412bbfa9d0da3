package web

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"
)

// Server serves a page over HTTP.
type Server struct {
	listener net.Listener
	names    []string // by which a browser may call it, besides an IP address
}

// Listen takes an address, such as "127.0.0.1:0" for a free port on loopback.
func Listen(address string) (*Server, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %q: give a host and a port, such as 127.0.0.1:8080", address)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	s := &Server{listener, []string{"localhost", host}}
	if name, err := os.Hostname(); err == nil && s.Exposed() {
		s.names = append(s.names, name)
	}
	return s, nil
}

func (s *Server) address() net.TCPAddr { return *s.listener.Addr().(*net.TCPAddr) }

// Exposed reports whether other machines may be able to reach the server.
func (s *Server) Exposed() bool { return !s.address().IP.IsLoopback() }

// URL returns where a browser on this machine finds the page.
func (s *Server) URL() string {
	address := s.address()
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + address.String() + "/"
}

// Serve serves the page until ctx ends, and then returns nil.
func (s *Server) Serve(ctx context.Context, page http.Handler) error {
	server := &http.Server{
		Handler: guard(page, s.names), MaxHeaderBytes: 256 << 10,
		ReadTimeout: 10 * time.Second, WriteTimeout: 2 * time.Minute, IdleTimeout: 2 * time.Minute,
	}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// guard keeps other sites from reading the page through the user's browser. Such
// a site would point a name of its own at this address, so the Host header must
// be an IP address or one of our names. Its port is free, for tunnels.
func guard(page http.Handler, names []string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Cache-Control", "no-store")
		h.Set("Content-Security-Policy", "frame-ancestors 'none'")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("X-Content-Type-Options", "nosniff")

		host := (&url.URL{Host: r.Host}).Hostname()
		_, err := netip.ParseAddr(host)
		if err != nil && !slices.ContainsFunc(names, func(name string) bool { return name != "" && strings.EqualFold(name, host) }) {
			http.Error(w, "This page is not served under that name. Use its IP address, or give the name to --listen.", http.StatusForbidden)
			return
		}
		page.ServeHTTP(w, r)
	})
}
