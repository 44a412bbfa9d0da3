package node

import (
	"sync"
	"time"

	"github.com/convene-go/convene/cluster"
	"github.com/convene-go/convene/internal/gossip"
)

// bundlePause is the least time between two rounds of bundles. What members send meanwhile
// travels together, so the busier an agent is, the fewer messages each frame costs.
const bundlePause = time.Millisecond

// carrier is the transport of an agent's members. A frame for one of them stays in the process,
// and the frames for the members of one other agent share a message.
type carrier struct {
	outer cluster.Transport
	boot  uint64

	mu      sync.Mutex
	local   map[string]func([]byte) // by address
	routes  map[string]string       // from [gossip.Output.Routes]
	waiting map[string][]gossip.Packet
	sending bool // a goroutine will take what waits
	sender  sync.WaitGroup
}

func newCarrier(outer cluster.Transport, boot uint64) *carrier {
	return &carrier{outer: outer, boot: boot, local: map[string]func([]byte){}, waiting: map[string][]gossip.Packet{}}
}

// Listen takes one listener for an address at a time.
func (c *carrier) Listen(address string, receive func([]byte)) (stop func(), err error) {
	stopOuter, err := c.outer.Listen(address, receive)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.local[address] = receive
	return func() {
		stopOuter()
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.local, address)
	}, nil
}

func (c *carrier) Send(address string, frame []byte) {
	c.mu.Lock()
	receive, route := c.local[address], c.routes[address]
	bundled := receive == nil && route != "" && len(c.local) > 1 // a lone member has little to bundle
	if bundled {
		c.waiting[route] = append(c.waiting[route], gossip.Packet{Address: address, Data: frame})
		if !c.sending {
			c.sending = true
			c.sender.Go(c.sendBundles)
		}
	}
	c.mu.Unlock()
	if receive != nil {
		receive(frame)
	} else if !bundled {
		c.outer.Send(address, frame)
	}
}

func (c *carrier) sendBundles() {
	for ; ; time.Sleep(bundlePause) {
		c.mu.Lock()
		waiting := c.waiting
		c.waiting, c.sending = map[string][]gossip.Packet{}, len(waiting) > 0
		c.mu.Unlock()
		if len(waiting) == 0 {
			return
		}
		for route, packets := range waiting {
			for _, p := range gossip.Bundles(c.boot, route, packets) {
				c.outer.Send(p.Address, p.Data)
			}
		}
	}
}

func (c *carrier) unbundle(packets []gossip.Packet) {
	for _, p := range packets {
		c.mu.Lock()
		receive := c.local[p.Address]
		c.mu.Unlock()
		if receive != nil {
			receive(p.Data)
		}
	}
}

func (c *carrier) setRoutes(routes map[string]string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.routes = routes
}
