package fleet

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
	fr, ok := unpackFrame(data)
	if !ok || fr.Kind != answerFrame || fr.Seq == 0 || fr.Seq > fr.Chunks || fr.Chunks > maxMessage/maxChunk {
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
	signal(q.arrived)
	if uint64(len(chunks)) < fr.Chunks {
		return
	}
	var whole bytes.Buffer
	for i := range fr.Chunks {
		whole.Write(chunks[i+1])
	}
	q.chunks[fr.From] = nil
	if a, err := unpack[answer](whole.Bytes()); err == nil {
		q.answers = append(q.answers, a)
	}
}

// wanting says, given the answers so far, which addresses are still to answer and
// for how long a silence they are worth waiting.
type wanting func([]*answer) (addresses []string, patience time.Duration)

// gather sends req to first, and then again and again to those that are wanting.
func (r *remote) gather(ctx context.Context, req *request, to uint64, first []string, want wanting) []*answer {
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

	data := pack(&frame{Kind: requestFrame, From: r.id, To: to, Reply: r.address, Link: number, Body: pack(req)})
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
			if missing, patience = want(answers); len(missing) == 0 {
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
	return r.gather(ctx, &request{Op: rollOp}, 0, []string{allAgents}, func(answers []*answer) (addresses []string, wait time.Duration) {
		for ; read < len(answers); read++ {
			for _, name := range answers[read].Members {
				heard[name] = true
			}
			for name, h := range answers[read].Holdups {
				missed[name] = missed[name] || h.Cause == Away && time.Since(h.Since) > patience
			}
		}
		wait = 2 * repeatAfter
		for _, name := range members {
			if !heard[name] {
				addresses = append(addresses, memberAddress(name))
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
