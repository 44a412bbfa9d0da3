package fleet

import (
	"cmp"
	"slices"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/result"
)

// parcelRecords bounds the records in one parcel.
const parcelRecords = 64

// link is a reliable stream of parcels in each direction between two processes.
// One chunk is in flight at a time, so what piles up meanwhile travels together.
//
// Each side numbers the link, and trusts only frames that echo both numbers.
// To start afresh it takes a higher number, and the other side follows.
type link struct {
	boot         uint64 // the other side's
	address      string
	mine, theirs uint64
	confirmed    bool // the other side has echoed mine

	outbox   []draft
	unsent   []byte // the rest of the parcel that is going out; its first chunk is in flight
	carrying bool   // that parcel holds records
	seq      uint64 // chunks acknowledged
	retry    backoff
	asked    ticks // when the chunk in flight, or the handshake, first went out
	heard    ticks
	silent   bool // asked is a lease ago

	received uint64 // chunks
	partial  []byte

	*greeting                       // nil until it arrives
	members   []hypergraph.MemberID // those of the greeting that the plan has
	synced    bool
	dispute   dispute
}

// draft is a parcel whose records are still to be read from the journal.
type draft struct {
	parcel
	keys []result.Key
}

// dispute is how the other side's plan differs from ours.
type dispute struct {
	text    string                 // empty if it does not
	total   bool                   // no committee can meet
	lacking map[result.Digest]bool // or else, the committees that cannot
	since   time.Time
	began   ticks
	givenUp bool
}

func (l *link) drained() bool { return l.confirmed && len(l.outbox) == 0 && l.unsent == nil }

// owes reports whether the other side may lack records of ours.
func (l *link) owes() bool {
	return l.carrying || slices.ContainsFunc(l.outbox, func(d draft) bool { return len(d.keys) > 0 })
}

// tail returns the draft to which more may be added.
func (l *link) tail() *draft {
	if n := len(l.outbox); n == 0 || len(l.outbox[n-1].keys) >= parcelRecords {
		l.outbox = append(l.outbox, draft{})
	}
	return &l.outbox[len(l.outbox)-1]
}

func (l *link) postRecord(k result.Key) {
	d := l.tail()
	d.keys = append(d.keys, k)
}

func (l *link) postNote(n result.Note) {
	d := l.tail()
	d.Notes = append(d.Notes, n)
}

// newLink replaces any link to that process.
func (f *Fleet) newLink(boot uint64, address string, mine, theirs uint64) *link {
	if old := f.links[boot]; old != nil {
		f.dropLink(old)
	}
	l := &link{boot: boot, address: address, mine: mine, theirs: theirs, asked: f.now, heard: f.now}
	l.retry.restart(f.now)
	f.links[boot], f.due[l] = l, true
	return l
}

func (f *Fleet) number() uint64 {
	f.numbered++
	return f.numbered
}

// receive takes a frame of a link, and returns the parcel that it completes, if any.
func (f *Fleet) receive(fr *frame) (*link, *parcel) {
	l := f.links[fr.From]
	if fr.To != f.boot && fr.To != 0 {
		// It is meant for whoever served this member before, or does so too.
		if f.suspectTwin(); l != nil && l.confirmed {
			return l, nil // to answer would start a tug of war
		}
		fr.Link, fr.Echo = 0, 0
	}
	switch {
	case l == nil:
		l = f.newLink(fr.From, fr.Reply, f.number(), fr.Link)
	case fr.Link > l.theirs:
		l = f.newLink(fr.From, fr.Reply, l.mine, fr.Link)
	}
	if fr.Echo != l.mine || fr.Link != l.theirs {
		f.due[l] = true
		return l, nil
	}
	l.heard = f.now
	if !l.confirmed {
		l.confirmed = true
		l.tail().Greeting = &greeting{Members: f.members, Keeper: f.keeper, Plan: f.description, Commands: f.commands}
		f.post(l)
	}
	if l.unsent != nil && fr.Ack == l.seq+1 {
		l.seq++
		if l.unsent = l.unsent[min(len(l.unsent), maxChunk):]; len(l.unsent) > 0 {
			f.launch(l)
		} else {
			l.unsent, l.carrying = nil, false
			f.post(l)
		}
		f.setSilent(l, false)
	}
	if fr.Seq == 0 {
		return l, nil
	}
	f.due[l] = true
	if fr.Seq != l.received+1 {
		return l, nil
	}
	l.received++
	if l.partial = append(l.partial, fr.Body...); fr.More && len(l.partial) < maxMessage {
		return l, nil
	}
	p, err := unpack[parcel](l.partial)
	if l.partial = nil; err != nil || slices.Contains(p.Records, nil) {
		// To go on would leave a gap in the stream.
		f.metrics.malformed.Inc()
		f.dropLink(l)
		return l, nil
	}
	if g := cmp.Or(p.Greeting, l.greeting); g != nil && g.Commands != f.commands && !f.keep {
		p.Records = nil // another command's; they come again if that side restarts with this one
	}
	return l, p
}

// post has the loop look at a link's outbox.
func (f *Fleet) post(l *link) {
	if _, listed := f.due[l]; !listed {
		f.due[l] = false
	}
	signal(f.wake)
}

// launch starts the clock for a new chunk.
func (f *Fleet) launch(l *link) {
	l.asked, f.due[l] = f.now, true
	l.retry.restart(f.now)
}

// flush sends what is due. Only the loop calls it, and only when all that it
// has received is on disk, because each frame acknowledges that.
func (f *Fleet) flush() {
	for l := range f.due {
		if l.unsent == nil && len(l.outbox) > 0 {
			d := l.outbox[0]
			l.outbox = slices.Delete(l.outbox, 0, 1)
			var err error
			if d.Records, err = f.journal.Records(d.keys); err != nil {
				f.fail(err)
				return
			}
			l.unsent, l.carrying = pack(&d.parcel), len(d.keys) > 0
			f.launch(l)
		}
		if !f.due[l] {
			continue
		}
		fr := frame{Kind: linkFrame, To: l.boot, Link: l.mine, Echo: l.theirs, Ack: l.received}
		// A chunk rides along with an acknowledgement only when it is due itself, or
		// two sides with chunks in flight would answer each other for ever.
		if l.unsent != nil && l.retry.fresh() {
			fr.Seq, fr.Body, fr.More = l.seq+1, l.unsent[:min(len(l.unsent), maxChunk)], len(l.unsent) > maxChunk
		}
		f.send(l.address, fr)
	}
	clear(f.due)
}

// tickLink resends, probes, and gives up.
func (f *Fleet) tickLink(l *link) {
	t := f.timing
	if d := &l.dispute; d.text != "" && !d.givenUp && t.absent > 0 && f.now-d.began >= t.absent {
		d.givenUp = true
		f.refreshLink(l)
	}
	if l.drained() {
		// An agent with other work takes its partners in turn, so that its traffic
		// does not grow with their number.
		spared := f.busy > 0 && f.now-f.busy < t.lease && f.now-f.probed < t.lease/6
		if !spared && f.now-l.heard >= t.probe && (!l.synced || slices.ContainsFunc(l.members, f.watched)) {
			f.probed = f.now
			l.tail()
			f.post(l)
		}
		return
	}
	if l.confirmed && l.unsent == nil {
		return // about to be flushed
	}
	limit := t.lease / 8
	switch age := f.now - l.asked; {
	case age >= t.refresh, age >= t.lease && l.greeting == nil:
		f.dropLink(l) // so that no outbox grows for ever
		return
	case age >= t.lease:
		f.setSilent(l, true)
		limit = t.lease / 2
	}
	if l.retry.due(f.now, limit) {
		f.due[l] = true
	}
}

// backoff spaces out the repeats of a frame.
type backoff struct {
	last, gap ticks
	pending   bool
}

// restart notes a first sending. Its tick is partly over, so it waits for two.
func (b *backoff) restart(now ticks) { *b = backoff{last: now, gap: 2, pending: true} }

// due reports whether it is time to repeat, and if so doubles the gap up to limit.
func (b *backoff) due(now, limit ticks) bool {
	if now-b.last < min(b.gap, limit) {
		return false
	}
	*b = backoff{last: now, gap: max(1, min(2*b.gap, limit)), pending: true}
	return true
}

// fresh reports, once, that a sending or a repeat is due.
func (b *backoff) fresh() bool {
	pending := b.pending
	b.pending = false
	return pending
}
