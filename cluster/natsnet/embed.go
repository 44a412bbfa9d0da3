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
	// The names of connections, by which a server tells clients from guests.
	memberPrefix = "convene-"
	guestName    = "convene guest"

	lookUpEvery = 15 * time.Second       // a name or an interface may come up after the process
	drainTime   = 100 * time.Millisecond // for a server's output to leave before it stops
)

// embedder runs at most one server, on the first free address that is this machine's.
type embedder struct {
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

// startEmbedder tries once within ctx, and keeps trying in the background if that fails,
// whenever awaitVacancy returns.
func startEmbedder(ctx context.Context, candidates []string, key *tls.Config, config *Config, awaitVacancy func(context.Context)) *embedder {
	e := &embedder{candidates: candidates, key: key, config: config}
	background, cancel := context.WithCancel(context.Background())
	e.cancel = cancel
	ctx, cancel = context.WithTimeout(ctx, firstContact/2)
	defer cancel()
	if len(candidates) == 0 || e.try(ctx) {
		return e
	}
	e.trying.Go(func() {
		for {
			awaitVacancy(background)
			select {
			case <-background.Done():
				return
			case <-time.After(maxPause/2 + rand.N(maxPause)):
				if e.try(background) {
					return
				}
			}
		}
	})
	return e
}

func (e *embedder) try(ctx context.Context) bool {
	if time.Since(e.lookedUp) > lookUpEvery {
		e.own = ownAddresses(ctx, e.candidates)
		if ctx.Err() == nil {
			e.lookedUp = time.Now()
		}
	}
	for _, address := range e.own {
		s, err := e.serve(address)
		if err == nil {
			e.running.Store(&embedded{s, address})
			e.config.Logger.Info("running a server", "address", address, "tls", e.key != nil)
			return true
		}
		if !errors.Is(err, syscall.EADDRINUSE) && !errors.Is(err, errLostRace) && !e.warned {
			e.warned = true
			e.config.Logger.Warn("cannot run a server; trying again", "address", address, "cause", err)
		}
	}
	return false
}

var errLostRace = errors.New("another process took the address first")

func (e *embedder) serve(address string) (*server.Server, error) {
	bind, port := bindAddress(address)
	// Try the port first: a server is costly to make, and does not say why it cannot listen.
	probe, err := net.Listen("tcp", net.JoinHostPort(bind, strconv.Itoa(port)))
	if err != nil {
		return nil, err
	}
	probe.Close()
	s, err := server.NewServer(&server.Options{
		Host:            bind,
		Port:            port,
		TLSConfig:       e.key,
		TLSTimeout:      (2 * dialTimeout).Seconds(),
		NoSigs:          true,
		NoSystemAccount: true,
		PingInterval:    max(e.config.Lease, time.Second),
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
	s.SetLogger(serverLog{e.config.Logger}, false, false)
	s.Start()
	if s.Addr() == nil {
		s.Shutdown()
		return nil, errLostRace
	}
	return s, nil
}

// bindAddress says where to listen for a valid entry of Config.Servers. An IP
// address is used as given. A name, which needs a key, means all interfaces:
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

func (e *embedder) address() string {
	if s := e.running.Load(); s != nil {
		return s.address
	}
	return ""
}

// others counts the admitted connections that are not named self.
func (e *embedder) others(self string) (clients, guests int) {
	s := e.running.Load()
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

func (e *embedder) stopTrying() {
	e.cancel()
	e.trying.Wait()
}

func (e *embedder) shutDown(self string) {
	if clients, guests := e.others(self); clients+guests > 0 {
		// Closing a socket with unread input discards its unsent output.
		time.Sleep(drainTime)
	}
	if s := e.running.Swap(nil); s != nil {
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
