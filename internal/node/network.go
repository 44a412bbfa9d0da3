package node

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/convene-go/convene/cluster"
	"github.com/convene-go/convene/internal/gossip"
)

// inboxSize bounds the frames that wait for the driver. More are dropped, and come again.
const inboxSize = 4096

// network is the part of a Node that only an agent uses.
type network struct {
	// Frames counts those of the gossip and of clients.
	Frames struct{ Sent, Received, Malformed, Dropped atomic.Uint64 }

	// KeptOut is set while the servers refuse this agent. It stops the gossip's clock, since
	// no partner is to blame for the silence.
	KeptOut atomic.Pointer[error]

	inbox      chan *gossip.Frame
	connection atomic.Pointer[connection]

	listening sync.Mutex
	listeners map[string]func() // how to stop, by address
}

type connection struct {
	transport cluster.Transport
	request   func(*gossip.Frame)
	carrier   *carrier
}

func newNetwork() network {
	return network{inbox: make(chan *gossip.Frame, inboxSize), listeners: map[string]func(){}}
}

func (n *Node) connected() bool { return n.connection.Load() != nil }

// Connect starts an agent's gossip. A client's requests go to request, which must not block.
func (n *Node) Connect(t cluster.Transport, request func(*gossip.Frame)) error {
	// The first tick asks for duplicates, and must be able to hear the answer.
	n.listening.Lock()
	defer n.listening.Unlock()
	c := &connection{t, request, newCarrier(t, n.start.Boot)}
	if err := n.listenOn(c); err != nil {
		return err
	}
	n.connection.Store(c)
	nudge(n.wake)
	return nil
}

// Carrier returns the transport for the local members of a node that is connected.
func (n *Node) Carrier() cluster.Transport { return n.connection.Load().carrier }

// KeepAll is [Core.KeepAll].
func (n *Node) KeepAll() error {
	stored := n.input((*Core).KeepAll)
	return errors.Join(n.listen(), stored.wait())
}

// Send sends a frame, unless the node is not connected yet.
func (n *Node) Send(address string, frame []byte) {
	if c := n.connection.Load(); c != nil {
		n.Frames.Sent.Add(1)
		c.transport.Send(address, frame)
	}
}

// listen makes the transport deliver what concerns the local members, and no more.
func (n *Node) listen() error {
	n.listening.Lock()
	defer n.listening.Unlock()
	if c := n.connection.Load(); c != nil {
		return n.listenOn(c)
	}
	return nil
}

func (n *Node) listenOn(c *connection) error {
	var wanted []string
	n.Inspect(func(c *Core) { wanted = c.Gossip.Addresses() })
	for _, address := range wanted {
		if n.listeners[address] != nil {
			continue
		}
		stop, err := c.transport.Listen(address, func(data []byte) { n.receive(c, data) })
		if err != nil {
			return err
		}
		n.listeners[address] = stop
	}
	slices.Sort(wanted)
	n.stopListening(wanted)
	return nil
}

// stopListening keeps only these addresses, which are sorted.
func (n *Node) stopListening(except []string) {
	maps.DeleteFunc(n.listeners, func(address string, stop func()) bool {
		_, kept := slices.BinarySearch(except, address)
		if !kept {
			stop()
		}
		return !kept
	})
}

func (n *Node) hangUp() {
	n.listening.Lock()
	defer n.listening.Unlock()
	if c := n.connection.Swap(nil); c != nil {
		c.carrier.sender.Wait()
	}
	n.stopListening(nil)
}

func (n *Node) receive(c *connection, data []byte) {
	f := gossip.UnpackFrame(data)
	switch {
	case f == nil:
		n.Frames.Malformed.Add(1)
		return
	case f.From == n.start.Boot:
		return
	case f.Kind == gossip.BundleFrame:
		c.carrier.unbundle(f.Bundle)
		return
	}
	n.Frames.Received.Add(1)
	if f.Kind == gossip.RequestFrame {
		c.request(f)
		return
	}
	select {
	case n.inbox <- f:
	default:
		n.Frames.Dropped.Add(1)
	}
}
