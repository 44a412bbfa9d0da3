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

// gather sends req to first, and then again to the addresses that missing
// returns, until there are none or nothing new has come for patience.
func (r *remote) gather(ctx context.Context, req *request, to uint64, first string, patience time.Duration, missing func([]*answer) []string) []*answer {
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
	r.transport.Send(first, data)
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
			for _, address := range missing(answers) {
				r.transport.Send(address, data)
			}
		case <-q.arrived:
			quiet.Reset(patience)
			r.mu.Lock()
			answers = slices.Clone(q.answers)
			r.mu.Unlock()
			if len(missing(answers)) == 0 {
				return answers
			}
		}
	}
}

// roll asks every agent who it is, until all these members are accounted for.
func (r *remote) roll(ctx context.Context, members []string, patience time.Duration) []*answer {
	heard, read := map[string]bool{}, 0
	return r.gather(ctx, &request{Op: rollOp}, 0, allAgents, patience, func(answers []*answer) (addresses []string) {
		for ; read < len(answers); read++ {
			for _, name := range answers[read].Members {
				heard[name] = true
			}
		}
		members = slices.DeleteFunc(members, func(name string) bool { return heard[name] })
		for _, name := range members {
			addresses = append(addresses, memberAddress(name))
		}
		return addresses
	})
}

// ask puts a request to the agent that gave this answer to the roll call.
func (r *remote) ask(ctx context.Context, agent *answer, req *request, patience time.Duration) (*answer, error) {
	answers := r.gather(ctx, req, agent.Boot, agent.Address, patience, func(answers []*answer) []string {
		if len(answers) > 0 {
			return nil
		}
		return []string{agent.Address}
	})
	if len(answers) == 0 {
		return nil, errNoAnswer
	}
	return answers[0], nil
}
