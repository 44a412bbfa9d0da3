package fleet

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

// An answer holds the records of at most pageSerials changes, and stops soon
// after pageBytes, so that a burst of frames stays within a server's buffer.
const (
	pageSerials = 4096
	pageBytes   = 512 << 10
)

type operation uint8

const (
	rollOp    operation = iota + 1 // who are you, and what are your members doing?
	recordsOp                      // what has changed since After, for your members and Also?
	notesOp                        // take these controls
	abortOp
	reloadOp
)

// request is what a [Client] asks of a process, over the transport or the socket.
type request struct {
	Op      operation     `cbor:"1,keyasint"`
	After   uint64        `cbor:"2,keyasint,omitempty"`
	Also    []string      `cbor:"3,keyasint,omitempty"`
	Detail  Detail        `cbor:"4,keyasint,omitempty"`
	Notes   []result.Note `cbor:"5,keyasint,omitempty"`
	Member  string        `cbor:"6,keyasint,omitempty"`
	Meeting uint64        `cbor:"7,keyasint,omitempty"`
	Others  bool          `cbor:"8,keyasint,omitempty"` // Also is everybody
}

type answer struct {
	Boot  uint64        `cbor:"1,keyasint"`
	Error string        `cbor:"2,keyasint,omitempty"`
	Notes []result.Note `cbor:"3,keyasint,omitempty"`

	// To rollOp:
	Members    []string                 `cbor:"4,keyasint,omitempty"`
	Address    string                   `cbor:"13,keyasint,omitempty"` // none under "convene run"
	Host       string                   `cbor:"15,keyasint,omitempty"`
	Plan       plan.Description         `cbor:"5,keyasint,omitempty"`
	Keeper     bool                     `cbor:"14,keyasint,omitempty"`
	Activities []Activity               `cbor:"6,keyasint,omitempty"`
	Holdups    map[string]holdup        `cbor:"7,keyasint,omitempty"` // by partner
	Disputed   map[result.Digest]holdup `cbor:"8,keyasint,omitempty"` // by committee
	Problems   []string                 `cbor:"9,keyasint,omitempty"`

	// To recordsOp:
	Records []*result.Record `cbor:"10,keyasint,omitempty"`
	Upto    uint64           `cbor:"11,keyasint,omitempty"`
	More    bool             `cbor:"12,keyasint,omitempty"`
}

func (f *Fleet) serve(r *request) *answer {
	f.mu.Lock()
	host := f.host
	f.mu.Unlock()
	a := &answer{Boot: f.boot}
	var err error
	switch r.Op {
	case rollOp:
		if host != nil {
			a.Activities = host.Activities()
		}
		f.roll(a)
	case recordsOp:
		err = f.page(r, a)
	case notesOp:
		notes := slices.DeleteFunc(r.Notes, func(n result.Note) bool { return !isControl(n) })
		err = f.learn(delivery{nil, &parcel{Notes: notes}})
	case abortOp:
		if !host.Abort(r.Member, r.Meeting) {
			err = errors.New("the meeting has ended already")
		}
	case reloadOp:
		err = host.Reload()
	default:
		err = errVersion
	}
	if err != nil {
		a.Error = err.Error()
	}
	return a
}

func (f *Fleet) roll(a *answer) {
	f.mu.Lock()
	defer f.mu.Unlock()
	a.Members, a.Address, a.Host, a.Plan, a.Problems = f.members, f.address, f.hostname, f.description, f.problems()
	for _, n := range f.notes {
		if f.alone || isControl(n) || f.claims[n.Subject] != nil {
			a.Notes = append(a.Notes, n)
		}
	}
	a.Keeper, a.Holdups, a.Disputed = f.keeper, map[string]holdup{}, map[result.Digest]holdup{}
	for _, p := range f.peers {
		if p == nil || !p.partner && !f.keeper {
			continue
		}
		if h := f.holdupBy(p, nil); h.Cause != "" {
			a.Holdups[p.name] = h
		} else {
			for id := range p.link.dispute.lacking {
				a.Disputed[id] = a.Disputed[id].or(f.holdupBy(p, f.entries[id]))
			}
		}
	}
}

// page fills in the next records that have changed.
func (f *Fleet) page(r *request, a *answer) error {
	changes := f.changes(r, a)
	size := 0
	for some := range slices.Chunk(changes, 32) {
		keys := make([]result.Key, len(some))
		for i, c := range some {
			keys[i] = c.key
		}
		records, err := f.journal.Records(keys)
		if err != nil {
			return err
		}
		for _, record := range records {
			r.Detail.trim(record)
			size += 150 + len(record.Output) + len(record.Log) + 32*len(record.Numbers)
		}
		if a.Records = append(a.Records, records...); size >= pageBytes {
			a.Upto, a.More = some[len(some)-1].serial, true
			break
		}
	}
	return nil
}

type change struct {
	serial uint64
	key    result.Key
}

func (f *Fleet) changes(r *request, a *answer) (changes []change) {
	also := map[string]bool{}
	for _, name := range r.Also {
		also[name] = true
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, n := range f.notes {
		if r.Others || also[n.Subject] {
			a.Notes = append(a.Notes, n)
		}
	}
	if a.Upto = f.serial; r.After >= f.serial {
		return nil
	}
	each := func(visit func(*entry, *attempt, *part)) {
		for _, e := range f.committees {
			for i := range e.attempts {
				at := &e.attempts[i]
				for j := range at.parts {
					if p := &at.parts[j]; p.serial > r.After {
						visit(e, at, p)
					}
				}
			}
		}
	}
	first := uint64(math.MaxUint64 - pageSerials)
	each(func(_ *entry, _ *attempt, p *part) { first = min(first, p.serial) })
	if first+pageSerials < f.serial {
		a.Upto, a.More = first+pageSerials, true
	}
	each(func(e *entry, at *attempt, p *part) {
		if name := p.member.Value(); p.serial <= a.Upto && (f.alone || r.Others || also[name] || f.claims[name] != nil) {
			changes = append(changes, change{p.serial, e.key(at, p)})
		}
	})
	slices.SortFunc(changes, func(a, b change) int { return cmp.Compare(a.serial, b.serial) })
	return changes
}

// reply is the answer to a request that came over the transport. It is kept for
// a while, so that a repeated request is carried out once.
type reply struct {
	client, request uint64
	data            []byte // nil while it is being worked out
	made            time.Time
}

const (
	maxReplies    = 16
	replyLifetime = time.Minute
)

func (r *reply) stale() bool { return r.data != nil && time.Since(r.made) > replyLifetime }

func (f *Fleet) receiveRequest(fr *frame) {
	if fr.To != 0 && fr.To != f.boot || f.stopped() {
		return
	}
	if i := slices.IndexFunc(f.replies, func(r *reply) bool { return r.client == fr.From && r.request >= fr.Link }); i >= 0 {
		f.sendReply(f.replies[i], fr.Reply)
		return
	}
	req, err := unpack[request](fr.Body)
	if err != nil {
		f.metrics.malformed.Inc()
		return
	}
	// A client asks one thing at a time.
	f.replies = slices.DeleteFunc(f.replies, func(r *reply) bool { return r.client == fr.From && r.data != nil })
	if len(f.replies) >= maxReplies {
		i := slices.IndexFunc(f.replies, func(r *reply) bool { return r.data != nil })
		if i < 0 {
			f.metrics.dropped.Inc()
			return
		}
		f.replies = slices.Delete(f.replies, i, i+1)
	}
	r := &reply{client: fr.From, request: fr.Link}
	f.replies = append(f.replies, r)
	f.workers.Go(func() {
		data := pack(f.serve(req))
		f.mu.Lock()
		defer f.mu.Unlock()
		r.data, r.made = data, time.Now()
		f.sendReply(r, fr.Reply)
	})
}

func (f *Fleet) sendReply(r *reply, address string) {
	fr := frame{Kind: answerFrame, Link: r.request, Chunks: uint64((len(r.data) + maxChunk - 1) / maxChunk)}
	for fr.Body = range slices.Chunk(r.data, maxChunk) {
		fr.Seq++
		f.send(address, fr)
	}
}
