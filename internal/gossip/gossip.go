// Package gossip is what agents tell each other outside meetings: results, orders and
// presence. docs/gossip.md explains it.
//
// A [Gossip] is a pure state machine around a [ledger.Ledger]. Give it frames and ticks,
// then call [Gossip.Flush]. A frame acknowledges all that has been merged into the
// ledger, so store the ledger's batch before sending any.
//
//	link.go       a reliable stream to one other agent
//	share.go      what goes down which link
//	presence.go   who answers, and who is given up on
//	dispute.go    plans that differ
//	duplicate.go  two agents for one member
//	bundle.go     which agent takes the frames of which member
//	spill.go      running jobs that a new plan has given further parties
//	followup.go   who stays for retests and medians
//	ending.go     when an agent may leave
package gossip

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

// Config describes one agent.
type Config struct {
	Boot       uint64 // not 0: see [Frame]
	Host       string
	Members    []string
	Keeper     bool // it keeps everybody's results
	AnyCommand bool // results of another command count
	// WasDone says that the last process on this journal had finished, and nobody needed it.
	// It holds until this one has a result of its own.
	WasDone bool
}

// Gossip is one agent's side of the talk.
type Gossip struct {
	config      Config
	ledger      *ledger.Ledger
	description plan.Description
	commands    result.Digest
	timing      timing
	now         ticks
	out         Output

	links    []*link
	linkTo   map[uint64]*link // by boot
	numbered uint64           // the last number given to a link
	listed   []*link          // for the next Flush to look at
	peers    []*peer          // by MemberID; nil for a local member
	tenures  map[string]*tenure

	search    repeater       // for keepers, duplicates and pauses, which the plan cannot name
	searched  ticks          // when that began
	busy      ticks          // when a local member last met
	probed    ticks          // when a link was last probed
	rerouted  bool           // Routes may have changed
	awaited   ledger.Blocker // keeps every committee waiting
	spilling  spilling
	following bool // this keeper sees more follow-ups to come
	ending
}

// ticks counts the agent's own ticks, so that a process that was frozen does not take its
// partners for absent, and no decision depends on the wall clock.
type ticks int64

type timing struct {
	tick    time.Duration
	lease   ticks
	refresh ticks // ten leases: the pace of whatever never ends
	probe   ticks // the silence after which an awaited partner is asked
	absent  ticks // 0 for never
}

func timingOf(c plan.Cluster) timing {
	t := timing{tick: min(max(c.Lease/20, time.Millisecond), 250*time.Millisecond)}
	t.lease = max(ticks(c.Lease/t.tick), 20)
	t.refresh, t.probe = 10*t.lease, 10*t.lease
	if c.AbsentAfter > 0 {
		t.absent = ticks((c.AbsentAfter + t.tick - 1) / t.tick)
		t.probe = min(max(t.absent/4, t.lease/2), t.refresh)
	}
	return t
}

// Output is the work that a Gossip has for its driver.
type Output struct {
	Packets   []Packet
	Fetches   []Fetch
	Events    []Event
	Malformed int // parcels that could not be read
	// Routes, unless nil, replaces the last: for a member's address, where to send [Bundles].
	Routes map[string]string
}

// Packet is a frame and where it goes.
type Packet struct {
	Address string `cbor:"1,keyasint"`
	Data    []byte `cbor:"2,keyasint"`
}

// Event is something that an operator would want to know.
type Event struct {
	Kind    EventKind
	Members []string
	For     time.Duration // of an absence
	Host    string        // of a duplicate
	Dispute *Dispute
}

// EventKind says what has happened to an event's members.
type EventKind uint8

// The kinds.
const (
	GivenUp     EventKind = iota // absent_after has passed, with work waiting
	Returned                     // it answers again
	PlansDiffer                  // their agent has another plan
	Duplicated                   // another agent serves it too, and must yield
	Yielded                      // another agent has served it for longer
)

// New returns a Gossip that has spoken to nobody. The ledger must track config.Members.
func New(l *ledger.Ledger, config Config) *Gossip {
	g := &Gossip{config: config, ledger: l, commands: l.Plan().CommandDigest(), linkTo: map[uint64]*link{}}
	g.description = l.Plan().Describe()
	g.arrange()
	g.blockAll()
	return g
}

// Replan follows [ledger.Ledger.SetPlan], which returned added, and Track. Links go on, and
// carry only what the change has made relevant.
func (g *Gossip) Replan(members []string, added []hypergraph.CommitteeID) {
	description := g.ledger.Plan().Describe()
	// The description leaves out the neighbours that a member keeps while it is down.
	changed := len(added) > 0 || !maps.Equal(description, g.description) || !slices.Equal(members, g.config.Members)
	g.config.Members, g.description = members, description
	g.arrange()
	for _, l := range slices.Clone(g.links) {
		switch {
		case !changed || !l.confirmed:
		case l.greeting == nil || !l.Regreets:
			g.renew(l)
		default:
			g.regreet(l, added)
		}
	}
	g.awaited = g.awaitsHandover().Or(g.awaitsPartners())
	g.blockAll()
}

// arrange derives from the plan and the members all that depends on them.
func (g *Gossip) arrange() {
	g.timing = timingOf(g.ledger.Plan().Cluster)
	g.arrangePeers()
	g.arrangeTenures()
}

// KeepAll makes this agent a keeper, as it must be once it embeds a server.
func (g *Gossip) KeepAll() {
	g.config.Keeper = true
	for _, l := range slices.Clone(g.links) {
		g.renew(l)
	}
}

// Config returns the present configuration.
func (g *Gossip) Config() Config { return g.config }

// TickLength returns the time between two calls of Tick.
func (g *Gossip) TickLength() time.Duration { return g.timing.tick }

// Address returns where this agent is answered. That is a member's address if it has one,
// so that a duplicate hears the answers too.
func (g *Gossip) Address() string {
	if len(g.config.Members) > 0 {
		return Address(g.config.Members[0])
	}
	return fmt.Sprintf("fleet/agent/%x", g.config.Boot)
}

// Addresses returns where this agent must listen.
func (g *Gossip) Addresses() []string {
	addresses := []string{AllAgents, g.Address()}
	for _, name := range g.config.Members[min(1, len(g.config.Members)):] {
		addresses = append(addresses, Address(name))
	}
	if g.config.Keeper {
		addresses = append(addresses, allKeepers)
	}
	return addresses
}

// Receive takes a frame.
func (g *Gossip) Receive(f *Frame) {
	if f.From == g.config.Boot {
		return
	}
	switch f.Kind {
	case LinkFrame:
		if f.Reply == g.Address() {
			g.suspectDuplicate()
		} else if !g.silenced() {
			g.receive(f)
		}
	case ByeFrame:
		if l := g.linkTo[f.From]; l != nil {
			g.farewell(l, f.More)
		}
	case NameFrame:
		g.receiveName(f)
	case RecallFrame:
		g.sendPauses(f.Reply)
	case SpillFrame:
		if said, err := Unpack[spills](f.Body); err == nil {
			g.hearSpills(f.From, said)
		} else {
			g.out.Malformed++
		}
	case PausesFrame:
		if p, err := Unpack[parcel](f.Body); err == nil {
			g.Tell(p.Notes...)
		} else {
			g.out.Malformed++
		}
	}
}

// Tick advances the agent's own count of time.
func (g *Gossip) Tick() {
	g.now++
	if g.ledger.Busy() {
		g.busy = g.now
	}
	g.tickSearch()
	g.tickSpills()
	if g.silenced() {
		return
	}
	for _, l := range slices.Clone(g.links) {
		g.tickDispute(l)
		g.tickLink(l)
	}
	for _, p := range g.peers {
		if p != nil && (p.partner || p.met || g.config.Keeper || g.keeps(p)) {
			g.tickPeer(p)
		}
	}
}

// Quiet reports whether everybody has everything, and nobody is sought. The driver may then
// deliver a few ticks late, until the next input.
func (g *Gossip) Quiet() bool {
	return g.now-g.searched > g.timing.lease && !g.ledger.Busy() && !g.ledger.Finished() &&
		!slices.ContainsFunc(g.links, func(l *link) bool { return !l.drained() }) &&
		!slices.ContainsFunc(g.peers, func(p *peer) bool { return p != nil && p.partner && !p.answers() })
}

// tickSearch looks, for a lease, for those whom the plan does not name. Beyond that it goes
// on only while there is no keeper, or a duplicate.
func (g *Gossip) tickSearch() {
	t, keepers := g.timing, g.ledger.Plan().HasKeepers()
	early, limit := g.now-g.searched <= t.lease, t.lease/2
	if g.now-g.searched > t.refresh && len(g.links) > 0 {
		limit = t.refresh
	}
	if !g.search.due(g.now, limit) {
		return
	}
	g.sendNames(early)
	switch {
	case g.silenced():
	case keepers && (early || !g.kept && !g.config.Keeper):
		g.send(allKeepers, Frame{Kind: LinkFrame})
	case !keepers && early:
		// With no keeper, nothing else connects the separate parts of a plan.
		g.send(AllAgents, Frame{Kind: RecallFrame})
	}
}

func (g *Gossip) restartSearch() { g.search, g.searched = repeater{}, g.now }

func (g *Gossip) send(address string, f Frame) {
	f.From, f.Reply = g.config.Boot, g.Address()
	g.out.Packets = append(g.out.Packets, Packet{address, Pack(&f)})
}

func (g *Gossip) report(e Event) { g.out.Events = append(g.out.Events, e) }

// Flush returns the work that the inputs since the last call have caused. It may merge
// notes, so take the ledger's batch afterwards.
func (g *Gossip) Flush() Output {
	if awaited := g.awaitsHandover().Or(g.awaitsPartners()); awaited != g.awaited {
		g.awaited = awaited
		g.blockAll()
	}
	g.announce()
	for _, l := range g.listed {
		l.listed = false
		if g.linkTo[l.boot] == l {
			g.flushLink(l)
		}
	}
	if g.rerouted {
		g.out.Routes, g.rerouted = g.routes(), false
	}
	out := g.out
	g.listed, g.out = nil, Output{}
	return out
}
