// Package natsnet carries a cluster's frames over core NATS, in one of two ways.
//
// With [Config.Servers] there is nothing to install: a process that finds one of
// the addresses to be its own machine's runs a server there. The servers know
// nothing of each other. Every frame goes through all of them and the first copy
// to arrive counts, so any one server is enough, losing one costs no time, and
// processes may start in any order. One file from [WriteKey] gives mutual TLS.
//
// With [Config.URL] it is a client of an existing NATS cluster, which suits a
// large fleet better.
package natsnet

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	mathrand "math/rand/v2"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/convene-go/convene/cluster"
)

const (
	defaultLease = 6 * time.Second
	inboxSize    = 1 << 14 // messages received and not yet delivered

	// Connect waits up to firstContact for every server to answer. Once another
	// process's server has let it in, it waits only stragglers for the rest.
	firstContact = time.Second
	stragglers   = 100 * time.Millisecond
)

// Transport is a [cluster.Transport] over NATS. It is safe for concurrent use.
type Transport struct {
	config   Config
	prefix   string      // of every subject
	name     string      // of this process's connections
	key      *tls.Config // from Config.KeyFile, or nil
	links    []*link
	embedder *embedder

	local cluster.Transport // this process's listeners, by subject
	inbox chan *nats.Msg

	lastID                  atomic.Uint64 // starts at random, so that senders do not collide
	sent, received, dropped atomic.Uint64

	mu       sync.Mutex
	subjects map[string]int // the number of listeners of each
	relisten chan struct{}  // closed and replaced when subjects changes
	changed  chan struct{}  // closed and replaced when a link's state changes

	life       context.Context // ends at Close
	end        context.CancelFunc
	closeOnce  sync.Once
	delivering sync.WaitGroup
}

var _ cluster.Transport = (*Transport)(nil)

// Connect starts a server if it should, and tries each server once, for about a
// second at most. Servers that are down are no error: it goes on trying them until
// Close, and [Transport.Wait] waits for one.
//
// The error wraps [ErrRefused] if a server refuses this process and none but its
// own lets it in. But if the cluster at [Config.URL] may yet do so, since a server is
// down or only full, a process that is no guest learns of that from [Transport.Wait].
// The context bounds only this call.
func Connect(ctx context.Context, config Config) (*Transport, error) {
	if config.Lease <= 0 {
		config.Lease = defaultLease
	}
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	routes, err := config.routes()
	if err != nil {
		return nil, err
	}
	key, err := readKey(config.KeyFile, config.Logger)
	if err != nil {
		return nil, err
	}
	if _, err := config.credentials(key); err != nil {
		return nil, err
	}
	t := &Transport{
		config:   config,
		prefix:   "convene." + token(config.Namespace) + ".",
		name:     memberPrefix + rand.Text(),
		key:      key,
		local:    cluster.NewMemory(),
		inbox:    make(chan *nats.Msg, inboxSize),
		subjects: map[string]int{},
		relisten: make(chan struct{}),
		changed:  make(chan struct{}),
	}
	t.life, t.end = context.WithCancel(context.Background())
	if config.Guest {
		t.name = guestName
	}
	t.lastID.Store(mathrand.Uint64())
	var candidates []string
	for _, choices := range routes {
		t.links = append(t.links, newLink(t, choices))
		if config.URL == "" && !config.Guest {
			candidates = append(candidates, choices[0].name)
		}
	}
	t.embedder = startEmbedder(ctx, candidates, key, &t.config, t.awaitVacancy)
	t.delivering.Go(t.deliver)
	for _, l := range t.links {
		go l.run()
	}
	if err := t.meetServers(ctx); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// meetServers waits for the outcome of the first dial of each server.
func (t *Transport) meetServers(ctx context.Context) error {
	patience := time.NewTimer(firstContact)
	defer patience.Stop()
	admitted := false
	for {
		servers, changed := t.servers()
		own, pending := t.embedder.address(), false
		for _, s := range servers {
			pending = pending || errors.Is(s.Err, errNotTried)
			if s.Err == nil && s.Address != own && !admitted {
				admitted = true
				patience.Reset(stragglers)
			}
		}
		if pending {
			select {
			case <-changed:
				continue
			case <-ctx.Done():
				return ctx.Err()
			case <-patience.C:
			}
		}
		if admitted || t.config.URL != "" && !t.config.Guest && slices.ContainsFunc(servers, mayYetAdmit) {
			return nil
		}
		return t.refusal(servers)
	}
}

// awaitVacancy returns once some server is not connected, or ctx has ended.
func (t *Transport) awaitVacancy(ctx context.Context) {
	for ctx.Err() == nil {
		servers, changed := t.servers()
		if slices.ContainsFunc(servers, func(s Server) bool { return s.Err != nil }) {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// Wait returns nil as soon as some server is connected. If none is and one
// refuses this process, it returns an error that wraps [ErrRefused]; that can also
// happen later, since a cluster may take back what it has allowed. If ctx ends
// first, the error wraps ctx's and says what is wrong with each server.
func (t *Transport) Wait(ctx context.Context) error {
	for {
		servers, changed := t.servers()
		var causes []string
		for _, s := range servers {
			if s.Err == nil {
				return nil
			}
			causes = append(causes, fmt.Sprintf("%s: %v", s.Address, s.Err))
		}
		if err := t.refusal(servers); err != nil {
			return err
		}
		select {
		case <-changed:
		case <-t.life.Done():
			return net.ErrClosed
		case <-ctx.Done():
			return fmt.Errorf("no server is reachable (%w); %s", ctx.Err(), strings.Join(causes, "; "))
		}
	}
}

// Send passes frame to everybody in the namespace who listens at address. It
// never blocks. Listeners in this process get it at once, with or without a
// server; a server that is away or far behind misses it.
func (t *Transport) Send(address string, frame []byte) {
	t.sent.Add(1)
	if len(frame) > cluster.MaxFrame || t.life.Err() != nil {
		t.dropped.Add(1)
		return
	}
	p := packet{t.prefix + token(address), seal(t.lastID.Add(1), frame)}
	taken := false
	for _, l := range t.links {
		taken = l.offer(p) || taken
	}
	if !taken {
		t.dropped.Add(1)
	}
	t.local.Send(p.subject, frame)
}

// Listen calls receive with each frame sent to address, until stop is called.
// It does not wait for the servers, but each learns of it before any frame that
// this process sends later, so an answer to such a frame is not missed.
// It fails only after Close.
func (t *Transport) Listen(address string, receive func(frame []byte)) (stop func(), err error) {
	if t.life.Err() != nil {
		return nil, net.ErrClosed
	}
	subject := t.prefix + token(address)
	stopLocal, err := t.local.Listen(subject, receive)
	if err != nil {
		return nil, err
	}
	t.countListener(subject, +1)
	return sync.OnceFunc(func() {
		stopLocal()
		t.countListener(subject, -1)
	}), nil
}

func (t *Transport) countListener(subject string, delta int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.subjects[subject] += delta
	if t.subjects[subject] == 0 {
		delete(t.subjects, subject)
	}
	close(t.relisten)
	t.relisten = make(chan struct{})
}

// wantedSubjects returns the subjects that have listeners, and a channel closed at the next change.
func (t *Transport) wantedSubjects() (map[string]int, <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.subjects), t.relisten
}

// deliver hands the first copy of each frame to the listeners.
func (t *Transport) deliver() {
	var seen recent
	var pieces assembler
	for {
		select {
		case <-t.life.Done():
			return
		case msg := <-t.inbox:
			data, whole := pieces.add(msg.Data)
			if !whole {
				continue
			}
			if id, frame, ok := unseal(data); !ok {
				t.dropped.Add(1)
			} else if seen.add(id) {
				t.received.Add(1)
				t.local.Send(msg.Subject, frame)
			}
		}
	}
}

// Linger is for a process whose own work is over. It returns once the server
// that it runs has no other client, which is at once if it runs none, or else
// with ctx's error. Call Close afterwards.
//
// It first leaves the other servers for good, or two lingering processes would
// wait for each other. Send and Listen still reach its own server's clients.
func (t *Transport) Linger(ctx context.Context) error {
	t.embedder.stopTrying()
	t.leaveAllBut(t.embedder.address())
	tick := time.NewTicker(50 * time.Millisecond)
	defer tick.Stop()
	for t.Status().Clients > 0 {
		select {
		case <-tick.C:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// Close gives frames already sent about half a second at most to leave, then
// ends the connections and the server. It may be called again, but not by a
// listener. The error is always nil.
func (t *Transport) Close() error {
	t.closeOnce.Do(func() {
		t.end()
		t.embedder.stopTrying()
		t.leaveAllBut("")
		t.embedder.shutDown(t.name)
		t.delivering.Wait()
	})
	return nil
}

func (t *Transport) leaveAllBut(address string) {
	var leaving sync.WaitGroup
	for _, l := range t.links {
		if l.first != address {
			leaving.Go(l.leave)
		}
	}
	leaving.Wait()
}
