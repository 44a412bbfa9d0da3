package control

import (
	"slices"
	"time"

	"github.com/convene-go/convene/internal/gossip"
)

// reply is the answer to a request that came over the transport. It is kept for a while, so
// that a repeated request is carried out once.
type reply struct {
	client, request uint64
	data            []byte // nil while it is being worked out
}

const (
	maxReplies    = 16
	replyLifetime = time.Minute
)

// Receive takes a request's frame from the transport. It does not block.
func (s *Server) Receive(f *gossip.Frame) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f.To != 0 && f.To != s.node.Boot() || s.open.Err() != nil {
		return
	}
	if i := slices.IndexFunc(s.replies, func(r *reply) bool { return r.client == f.From && r.request >= f.Link }); i >= 0 {
		s.send(s.replies[i], f.Reply)
		return
	}
	req, err := gossip.Unpack[request](f.Body)
	if err != nil {
		s.node.Frames.Malformed.Add(1)
		return
	}
	// A client asks one thing at a time.
	s.replies = slices.DeleteFunc(s.replies, func(r *reply) bool { return r.client == f.From && r.data != nil })
	if len(s.replies) >= maxReplies {
		i := slices.IndexFunc(s.replies, func(r *reply) bool { return r.data != nil })
		if i < 0 {
			s.node.Frames.Dropped.Add(1)
			return
		}
		s.replies = slices.Delete(s.replies, i, i+1)
	}
	r := &reply{client: f.From, request: f.Link}
	s.replies = append(s.replies, r)
	s.workers.Go(func() {
		data := gossip.Pack(s.serve(req))
		s.mu.Lock()
		defer s.mu.Unlock()
		r.data = data
		s.send(r, f.Reply)
		time.AfterFunc(replyLifetime, s.forgetter(r.client, r.request))
	})
}

// forgetter holds no reference to the reply, which is usually replaced long before.
func (s *Server) forgetter(client, request uint64) func() {
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.replies = slices.DeleteFunc(s.replies, func(r *reply) bool { return r.client == client && r.request == request })
	}
}

func (s *Server) send(r *reply, address string) {
	f := gossip.Frame{Kind: gossip.AnswerFrame, From: s.node.Boot(), Link: r.request, Chunks: uint64((len(r.data) + gossip.MaxChunk - 1) / gossip.MaxChunk)}
	for f.Body = range slices.Chunk(r.data, gossip.MaxChunk) {
		f.Seq++
		s.node.Send(address, gossip.Pack(&f))
	}
}
