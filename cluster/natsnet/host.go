package natsnet

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

const (
	// The names of connections, by which a server tells who needs it.
	memberPrefix = "convene-"
	guestName    = "convene guest"

	lookUpEvery = 15 * time.Second       // a name or an interface may come up after the process
	lastWords   = 100 * time.Millisecond // for a server's output to leave before it stops
)

// host runs at most one server, on the first free address that is this machine's.
type host struct {
	candidates []string
	key        *tls.Config
	config     *Config
	running    atomic.Pointer[embedded]

	own      []string // the candidates that were this machine's at lookedUp
	lookedUp time.Time
	warned   bool

	cancel context.CancelFunc
	trying sync.WaitGroup
}

type embedded struct {
	*server.Server
	address string
}

// startHost makes one attempt within ctx, and goes on in the background if it fails.
func startHost(ctx context.Context, candidates []string, key *tls.Config, config *Config) *host {
	h := &host{candidates: candidates, key: key, config: config}
	background, cancel := context.WithCancel(context.Background())
	h.cancel = cancel
	ctx, cancel = context.WithTimeout(ctx, firstContact/2)
	defer cancel()
	if len(candidates) == 0 || h.try(ctx) {
		return h
	}
	h.trying.Go(func() {
		for {
			select {
			case <-background.Done():
				return
			case <-time.After(maxPause/2 + rand.N(maxPause)):
				if h.try(background) {
					return
				}
			}
		}
	})
	return h
}

func (h *host) try(ctx context.Context) bool {
	if time.Since(h.lookedUp) > lookUpEvery {
		h.own = ownAddresses(ctx, h.candidates)
		if ctx.Err() == nil {
			h.lookedUp = time.Now()
		}
	}
	for _, address := range h.own {
		s, err := h.serve(address)
		if err == nil {
			h.running.Store(&embedded{s, address})
			h.config.Logger.Info("running a server", "address", address, "tls", h.key != nil)
			return true
		}
		if !errors.Is(err, syscall.EADDRINUSE) && !errors.Is(err, errLostRace) && !h.warned {
			h.warned = true
			h.config.Logger.Warn("cannot run a server; trying again", "address", address, "cause", err)
		}
	}
	return false
}

var errLostRace = errors.New("another process took the address first")

func (h *host) serve(address string) (*server.Server, error) {
	bind, port := bindAddress(address)
	// A server is costly to make, and does not return the reason why it cannot listen.
	probe, err := net.Listen("tcp", net.JoinHostPort(bind, strconv.Itoa(port)))
	if err != nil {
		return nil, err
	}
	probe.Close()
	s, err := server.NewServer(&server.Options{
		Host:            bind,
		Port:            port,
		TLSConfig:       h.key,
		TLSTimeout:      (2 * dialTimeout).Seconds(),
		NoSigs:          true,
		NoSystemAccount: true,
		PingInterval:    max(h.config.Lease, time.Second),
		MaxPingsOut:     2,
		MaxPayload:      64 << 10,
		// A frozen client must cost little memory, and the others no time.
		MaxPending:          queueBytes,
		WriteDeadline:       time.Second,
		NoFastProducerStall: true,
		MaxClosedClients:    1,
	})
	if err != nil {
		return nil, err
	}
	s.SetLogger(serverLog{h.config.Logger}, false, false)
	s.Start()
	if s.Addr() == nil {
		s.Shutdown()
		return nil, errLostRace
	}
	return s, nil
}

// bindAddress says where to listen for a valid entry of Config.Servers. An IP
// address is taken at its word. A name, which needs a key, means all interfaces:
// many systems resolve their own name to a loopback address that nobody else sees.
func bindAddress(address string) (host string, port int) {
	host, portText, _ := net.SplitHostPort(address)
	port, _ = strconv.Atoi(portText)
	if _, err := netip.ParseAddr(host); err != nil {
		return "0.0.0.0", port // to package net, IPv6 as well
	}
	return host, port
}

// ownAddresses returns the candidates that lead to this machine, in their order.
func ownAddresses(ctx context.Context, candidates []string) []string {
	hostname, _ := os.Hostname()
	interfaces, _ := net.InterfaceAddrs()
	isOwn := func(ip net.IPAddr) bool {
		return ip.IP.IsLoopback() || slices.ContainsFunc(interfaces, func(a net.Addr) bool {
			network, ok := a.(*net.IPNet)
			return ok && network.IP.Equal(ip.IP)
		})
	}
	own := slices.Clone(candidates)
	var lookUps sync.WaitGroup
	for i, address := range candidates {
		if name, _, _ := net.SplitHostPort(address); !strings.EqualFold(name, hostname) {
			lookUps.Go(func() {
				if ips, _ := net.DefaultResolver.LookupIPAddr(ctx, name); !slices.ContainsFunc(ips, isOwn) {
					own[i] = ""
				}
			})
		}
	}
	lookUps.Wait()
	return slices.DeleteFunc(own, func(address string) bool { return address == "" })
}

// address returns that of the running server, or "".
func (h *host) address() string {
	if s := h.running.Load(); s != nil {
		return s.address
	}
	return ""
}

// others counts the admitted connections that are not named self.
func (h *host) others(self string) (clients, guests int) {
	s := h.running.Load()
	if s == nil {
		return 0, 0
	}
	list, err := s.Connz(&server.ConnzOptions{Limit: math.MaxInt32})
	if err != nil {
		return 0, 0
	}
	for _, c := range list.Conns {
		switch {
		case c.Name == guestName:
			guests++
		case c.Name != self && strings.HasPrefix(c.Name, memberPrefix):
			clients++
		}
	}
	return clients, guests
}

func (h *host) stopTrying() {
	h.cancel()
	h.trying.Wait()
}

func (h *host) shutDown(self string) {
	if clients, guests := h.others(self); clients+guests > 0 {
		// Closing a socket with unread input discards its unsent output.
		time.Sleep(lastWords)
	}
	if s := h.running.Swap(nil); s != nil {
		s.Shutdown()
		s.WaitForShutdown()
	}
}

// serverLog passes on the server's complaints, at debug level: a stranger can
// cause them at will, and whoever is affected is told on its own side.
type serverLog struct{ log *slog.Logger }

func (l serverLog) Warnf(format string, v ...any) {
	l.log.Debug("embedded server", "says", fmt.Sprintf(format, v...))
}
func (l serverLog) Errorf(format string, v ...any) { l.Warnf(format, v...) }
func (l serverLog) Fatalf(format string, v ...any) { l.Warnf(format, v...) }
func (serverLog) Noticef(string, ...any)           {}
func (serverLog) Debugf(string, ...any)            {}
func (serverLog) Tracef(string, ...any)            {}
