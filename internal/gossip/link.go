package gossip

import (
	"cmp"
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/result"
)

// parcelRecords bounds the records in one parcel.
const parcelRecords = 64

// link is a reliable stream of parcels in each direction between two processes. One chunk
// is in flight at a time, so what piles up meanwhile travels together.
//
// Each side numbers the link, and trusts only frames that echo both numbers. To start
// afresh it takes a higher number, and the other side follows.
type link struct {
	boot         uint64 // the other side's
	address      string
	mine, theirs uint64
	confirmed    bool // the other side has echoed mine
	listed       bool // for the next Flush
	mustSend     bool // which sends a frame even if it has no chunk to carry

	outbox   []draft
	fetching bool   // the first draft waits for its records
	unsent   []byte // the rest of the parcel that is going out; its first chunk is in flight
	carrying bool   // that parcel holds records
	seq      uint64 // chunks acknowledged
	retry    repeater
	asked    ticks // when the chunk in flight, or the handshake, first went out
	heard    ticks
	silent   bool // asked is a lease ago

	received uint64 // chunks
	partial  []byte

	*greeting                       // the other side's; nil until it arrives
	members   []hypergraph.MemberID // those of the greeting that are peers
	synced    bool                  // the other side's history has arrived
	dispute   *Dispute              // nil if the plans agree
}

// draft is a parcel that has yet to go out. Old records are in the journal only, and
// stand here as keys.
type draft struct {
	parcel
	keys []result.Key
}

func (d *draft) records() int { return len(d.keys) + len(d.Records) }

func (l *link) drained() bool {
	return l.confirmed && len(l.outbox) == 0 && l.unsent == nil && !l.fetching
}

// owes reports whether the other side may lack records of ours.
func (l *link) owes() bool {
	return l.carrying || slices.ContainsFunc(l.outbox, func(d draft) bool { return d.records() > 0 })
}

// post returns the draft to which more may be added, and has it sent.
func (g *Gossip) post(l *link) *draft {
	if n := len(l.outbox); n == 0 || l.outbox[n-1].records() >= parcelRecords || l.outbox[n-1].Synced {
		l.outbox = append(l.outbox, draft{})
	}
	g.list(l, false)
	return &l.outbox[len(l.outbox)-1]
}

func (g *Gossip) list(l *link, mustSend bool) {
	l.mustSend = l.mustSend || mustSend
	if !l.listed {
		l.listed, g.listed = true, append(g.listed, l)
	}
}

// open replaces any link to that process.
func (g *Gossip) open(boot uint64, address string, mine, theirs uint64) *link {
	if old := g.linkTo[boot]; old != nil {
		g.drop(old)
	}
	l := &link{boot: boot, address: address, mine: mine, theirs: theirs, heard: g.now}
	g.links, g.linkTo[boot] = append(g.links, l), l
	g.launch(l)
	return l
}

// renew starts a link afresh, so that both sides greet and send their history again.
func (g *Gossip) renew(l *link) { g.open(l.boot, l.address, g.number(), l.theirs) }

func (g *Gossip) number() uint64 {
	g.numbered++
	return g.numbered
}

func (g *Gossip) drop(l *link) {
	delete(g.linkTo, l.boot)
	g.links = slices.DeleteFunc(g.links, func(other *link) bool { return other == l })
	g.unbind(l, l.members)
}

func (g *Gossip) receive(f *Frame) {
	l, number, echo := g.linkTo[f.From], f.Link, f.Echo
	if f.To != g.config.Boot && f.To != 0 {
		// It is meant for whoever served this member before, or does so too.
		g.suspectDuplicate()
		if l != nil && l.confirmed {
			return // two agents that both answered would take the sender's link from each other in turn
		}
		number, echo = 0, 0
	}
	switch {
	case l == nil:
		l = g.open(f.From, f.Reply, g.number(), number)
	case number > l.theirs:
		l = g.open(f.From, f.Reply, l.mine, number)
	}
	if echo != l.mine || number != l.theirs {
		g.list(l, true)
		return
	}
	g.rerouted = g.rerouted || l.address != f.Reply
	l.heard, l.address = g.now, f.Reply
	if !l.confirmed {
		l.confirmed = true
		g.post(l).Greeting = g.greeting()
	}
	if l.unsent != nil && f.Ack == l.seq+1 {
		g.acknowledged(l)
	}
	if f.Seq != 0 {
		g.list(l, true)
	}
	if f.Seq == l.received+1 {
		g.receiveChunk(l, f)
	}
}

func (g *Gossip) acknowledged(l *link) {
	l.seq++
	l.unsent = l.unsent[min(len(l.unsent), MaxChunk):]
	if len(l.unsent) > 0 {
		g.launch(l)
	} else {
		l.unsent, l.carrying = nil, false
		g.list(l, false)
	}
	g.setSilent(l, false)
}

func (g *Gossip) receiveChunk(l *link, f *Frame) {
	l.received++
	l.partial = append(l.partial, f.Body...)
	if f.More && len(l.partial) < MaxMessage {
		return
	}
	p, err := Unpack[parcel](l.partial)
	l.partial = nil
	if err != nil || slices.Contains(p.Records, nil) {
		g.out.Malformed++
		g.drop(l) // to go on would leave a gap in the stream
		return
	}
	if from := cmp.Or(p.Greeting, l.greeting); from != nil && from.Commands != g.commands && !g.config.AnyCommand {
		p.Records = nil // another command's; they come again if that side restarts with this one
	}
	g.apply(l, p)
}

// launch starts the clock for a new chunk.
func (g *Gossip) launch(l *link) {
	l.asked = g.now
	l.retry.restart(g.now)
	g.list(l, true)
}

// Fetch asks the driver to read records from the journal, and pass them to [Gossip.Fetched].
type Fetch struct {
	Keys   []result.Key
	link   *link
	parcel *parcel
}

// Fetched takes those of a Fetch's records that the journal still has.
func (g *Gossip) Fetched(f Fetch, records []*result.Record) {
	f.parcel.Records = append(records, f.parcel.Records...)
	f.link.fetching, f.link.unsent = false, Pack(f.parcel)
	g.launch(f.link)
}

func (g *Gossip) flushLink(l *link) {
	if l.unsent == nil && !l.fetching && len(l.outbox) > 0 {
		d := l.outbox[0]
		l.outbox = slices.Delete(l.outbox, 0, 1)
		l.carrying, l.fetching = d.records() > 0, len(d.keys) > 0
		if l.fetching {
			g.out.Fetches = append(g.out.Fetches, Fetch{d.keys, l, &d.parcel})
		} else {
			l.unsent, l.asked, l.mustSend = Pack(&d.parcel), g.now, true
			l.retry.restart(g.now)
		}
	}
	if !l.mustSend {
		return
	}
	l.mustSend = false
	f := Frame{Kind: LinkFrame, To: l.boot, Link: l.mine, Echo: l.theirs, Ack: l.received}
	// A chunk rides along with an acknowledgement only when it is due itself, or two sides
	// with chunks in flight would answer each other for ever.
	if l.unsent != nil && l.retry.take() {
		f.Seq, f.Body, f.More = l.seq+1, l.unsent[:min(len(l.unsent), MaxChunk)], len(l.unsent) > MaxChunk
	}
	g.send(l.address, f)
}

// tickLink resends, probes, and gives up.
func (g *Gossip) tickLink(l *link) {
	t := g.timing
	if l.drained() {
		// An agent with other work takes its partners in turn, so that its traffic does not
		// grow with their number.
		spared := g.busy > 0 && g.now-g.busy < t.lease && g.now-g.probed < t.lease/6
		if !spared && g.now-l.heard >= t.probe && (!l.synced || slices.ContainsFunc(l.members, g.watched)) {
			g.probed = g.now
			g.post(l)
		}
		return
	}
	if l.confirmed && l.unsent == nil {
		return // its next parcel is about to go out
	}
	limit := t.lease / 8
	switch age := g.now - l.asked; {
	case age >= t.refresh, age >= t.lease && l.greeting == nil:
		g.drop(l) // so that no outbox grows for ever
		return
	case age >= t.lease:
		g.setSilent(l, true)
		limit = t.lease / 2
	}
	if l.retry.due(g.now, limit) {
		g.list(l, true)
	}
}

// repeater spaces out the repeats of a frame.
type repeater struct {
	last, gap ticks
	pending   bool
}

// restart notes a first sending. Its tick is partly over, so it waits for two.
func (b *repeater) restart(now ticks) { *b = repeater{last: now, gap: 2, pending: true} }

// due reports whether it is time to repeat, and if so doubles the gap up to limit.
func (b *repeater) due(now, limit ticks) bool {
	if now-b.last < min(b.gap, limit) {
		return false
	}
	*b = repeater{last: now, gap: max(1, min(2*b.gap, limit)), pending: true}
	return true
}

// take reports, once, that a sending or a repeat is due.
func (b *repeater) take() bool {
	pending := b.pending
	b.pending = false
	return pending
}
