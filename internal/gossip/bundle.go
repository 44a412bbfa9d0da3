package gossip

import "github.com/convene-go/convene/internal/algo/wire"

// routes returns the address of the agent that takes bundles for a member, by the member's
// address on the wire. Any other member is sent its frames one by one: if its agent is silent,
// it may be served elsewhere by now.
func (g *Gossip) routes() map[string]string {
	routes := map[string]string{}
	for _, p := range g.peers {
		if p != nil && p.partner && p.answers() && p.link.greeting != nil && p.link.Unbundles {
			routes[wire.Address(p.name)] = p.link.address
		}
	}
	return routes
}

// Bundles packs frames for the members of the agent at an address into as few packets as hold them.
func Bundles(boot uint64, address string, frames []Packet) (packets []Packet) {
	const framing = 8
	for len(frames) > 0 {
		n, size := 0, 0
		for ; n < len(frames); n++ {
			size += len(frames[n].Address) + len(frames[n].Data) + framing
			if size > MaxChunk {
				break
			}
		}
		if n <= 1 {
			packets, frames = append(packets, frames[0]), frames[1:]
			continue
		}
		packets, frames = append(packets, Packet{address, Pack(&Frame{Kind: BundleFrame, From: boot, Bundle: frames[:n]})}), frames[n:]
	}
	return packets
}
