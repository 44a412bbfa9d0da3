package runner

import (
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// weather is what a network does to frames. The zero value is a fair one.
type weather struct {
	loss, repeats float64
	delay         time.Duration      // the longest
	cut           map[[2]string]bool // from one host to another
}

// network carries frames between hosts on a fake clock.
type network struct {
	mu        sync.Mutex
	random    *rand.Rand
	weather   weather
	listeners map[string][]*listener // by address
}

type listener struct {
	*port
	receive func([]byte)
	stopped atomic.Bool
}

// port is one process's [cluster.Transport].
type port struct {
	*network
	host      string
	unplugged atomic.Bool
}

func (n *network) set(w weather) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.weather = w
}

func (p *port) Send(address string, frame []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w := p.weather
	for _, l := range p.listeners[address] {
		if p.unplugged.Load() || w.cut[[2]string{p.host, l.host}] || p.random.Float64() < w.loss {
			continue
		}
		for again := true; again; again = p.random.Float64() < w.repeats {
			time.AfterFunc(between(p.random, time.Millisecond, time.Millisecond+w.delay), func() {
				if !l.stopped.Load() && !l.unplugged.Load() {
					l.receive(frame)
				}
			})
		}
	}
}

func (p *port) Listen(address string, receive func([]byte)) (stop func(), err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	l := &listener{port: p, receive: receive}
	p.listeners[address] = append(p.listeners[address], l)
	return func() {
		l.stopped.Store(true)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.listeners[address] = slices.DeleteFunc(p.listeners[address], func(other *listener) bool { return other == l })
	}, nil
}

func between(r *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(r.Int64N(int64(most-least)+1))
}
