package control

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/convene-go/convene/cluster"
	"github.com/convene-go/convene/internal/gossip"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/node"
)

// repeatAfter is how soon a client asks again.
const repeatAfter = 200 * time.Millisecond

var errNoAnswer = errors.New("no answer")

// remote asks agents over a transport.
type remote struct {
	transport cluster.Transport
	id        uint64
	address   string
	stop      func()

	mu       sync.Mutex
	numbered uint64
	open     map[uint64]*inquiry
}

// inquiry is a request whose answers are coming in.
type inquiry struct {
	chunks  map[uint64]map[uint64][]byte // by boot and position; a nil map once whole
	answers []*answer
	arrived chan struct{}
}

func newRemote(t cluster.Transport) (r *remote, err error) {
	r = &remote{transport: t, id: rand.Uint64() | 1, open: map[uint64]*inquiry{}}
	r.address = fmt.Sprintf("fleet/client/%x", r.id)
	r.stop, err = t.Listen(r.address, r.receive)
	return r, err
}

func (r *remote) receive(data []byte) {
	fr := gossip.UnpackFrame(data)
	if fr == nil || fr.Kind != gossip.AnswerFrame || fr.Seq == 0 || fr.Seq > fr.Chunks || fr.Chunks > gossip.MaxMessage/gossip.MaxChunk {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	q := r.open[fr.Link]
	if q == nil {
		return
	}
	chunks, begun := q.chunks[fr.From]
	if !begun {
		chunks = map[uint64][]byte{}
		q.chunks[fr.From] = chunks
	}
	if chunks == nil || chunks[fr.Seq] != nil {
		return
	}
	chunks[fr.Seq] = fr.Body
	select {
	case q.arrived <- struct{}{}:
	default:
	}
	if uint64(len(chunks)) < fr.Chunks {
		return
	}
	var whole bytes.Buffer
	for i := range fr.Chunks {
		whole.Write(chunks[i+1])
	}
	q.chunks[fr.From] = nil
	if a, err := gossip.Unpack[answer](whole.Bytes()); err == nil {
		q.answers = append(q.answers, a)
	}
}

// awaiting says, given the answers so far, which addresses are still to answer and
// after how long a silence to give up on them.
type awaiting func([]*answer) (addresses []string, patience time.Duration)

// gather sends req to first, and then again and again to those that are awaited.
func (r *remote) gather(ctx context.Context, req *request, to uint64, first []string, want awaiting) []*answer {
	q := &inquiry{chunks: map[uint64]map[uint64][]byte{}, arrived: make(chan struct{}, 1)}
	r.mu.Lock()
	r.numbered++
	number := r.numbered
	r.open[number] = q
	r.mu.Unlock()
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.open, number)
	}()

	data := gossip.Pack(&gossip.Frame{Kind: gossip.RequestFrame, From: r.id, To: to, Reply: r.address, Link: number, Body: gossip.Pack(req)})
	send := func(addresses []string) {
		for _, address := range addresses {
			r.transport.Send(address, data)
		}
	}
	send(first)
	missing, patience := want(nil)
	repeat, quiet := time.NewTicker(repeatAfter), time.NewTimer(patience)
	defer repeat.Stop()
	defer quiet.Stop()
	var answers []*answer
	for {
		select {
		case <-ctx.Done():
			return answers
		case <-quiet.C:
			return answers
		case <-repeat.C:
			send(missing)
		case <-q.arrived:
			r.mu.Lock()
			answers = slices.Clone(q.answers)
			r.mu.Unlock()
			missing, patience = want(answers)
			if len(missing) == 0 {
				return answers
			}
			quiet.Reset(patience)
		}
	}
}

// roll asks every agent who it is, until all these members are accounted for.
// Those that the agents miss too are asked just twice.
func (r *remote) roll(ctx context.Context, members []string, patience time.Duration) []*answer {
	heard, missed, read := map[string]bool{}, map[string]bool{}, 0
	return r.gather(ctx, &request{Op: rollOp}, 0, []string{gossip.AllAgents}, func(answers []*answer) (addresses []string, wait time.Duration) {
		for ; read < len(answers); read++ {
			for _, name := range answers[read].Members {
				heard[name] = true
			}
			for name, h := range answers[read].Blockers {
				missed[name] = missed[name] || h.Cause == ledger.Absent && time.Since(h.Since) > patience
			}
		}
		wait = 2 * repeatAfter
		for _, name := range members {
			if !heard[name] {
				addresses = append(addresses, gossip.Address(name))
				if !missed[name] {
					wait = patience
				}
			}
		}
		return addresses, wait
	})
}

// ask puts a request to the agent that gave this answer to the roll call.
func (r *remote) ask(ctx context.Context, agent *answer, req *request, patience time.Duration) (*answer, error) {
	answers := r.gather(ctx, req, agent.Boot, []string{agent.Address}, func(answers []*answer) ([]string, time.Duration) {
		if len(answers) > 0 {
			return nil, 0
		}
		return []string{agent.Address}, patience
	})
	if len(answers) == 0 {
		return nil, errNoAnswer
	}
	return answers[0], nil
}

// Unserved returns a [*node.DuplicateError] if, within the time given, an agent answers for
// one of these members. Asking changes nothing anywhere.
func Unserved(ctx context.Context, t cluster.Transport, members []string, within time.Duration) error {
	r, err := newRemote(t)
	if err != nil {
		return err
	}
	defer r.stop()
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	addresses := make([]string, len(members))
	for i, name := range members {
		addresses[i] = gossip.Address(name)
	}
	r.gather(ctx, &request{Op: rollOp}, 0, addresses, func(answers []*answer) ([]string, time.Duration) {
		for _, a := range answers {
			if i := slices.IndexFunc(a.Members, func(name string) bool { return slices.Contains(members, name) }); i >= 0 {
				err = &node.DuplicateError{Member: a.Members[i], Host: a.Host}
				return nil, 0
			}
		}
		return addresses, within
	})
	return err
}
