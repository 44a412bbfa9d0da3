package control

import (
	"errors"
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/node"
	"github.com/convene-go/convene/internal/result"
)

// An answer holds the records of pageCommittees at most, and stops soon after pageBytes, so
// that a burst of frames stays within a NATS server's buffer.
const (
	pageCommittees = 2048
	pageBytes      = 512 << 10
)

// page fills in the records of the next committees that have changed.
func (s *Server) page(r *request, a *answer) error {
	var serials []uint64
	var keys [][]result.Key
	s.node.Inspect(func(c *node.Core) {
		own, also := setOf(c.Members()), setOf(r.Also)
		a.Notes, a.Upto = c.Ledger.Notes(func(n result.Note) bool { return r.Others || also[n.Subject] }), c.Ledger.Serial()
		unwanted := func(k result.Key) bool { return c.Gossip != nil && !r.Others && !also[k.Member] && !own[k.Member] }
		for serial, id := range c.Ledger.Since(r.After) {
			if len(keys) == pageCommittees {
				a.Upto, a.More = serials[len(serials)-1], true
				break
			}
			serials, keys = append(serials, serial), append(keys, slices.DeleteFunc(c.Ledger.Keys(id), unwanted))
		}
	})
	read, err := s.read(keys, r, a)
	if err == nil && read < len(keys) {
		a.Upto, a.More = serials[read-1], true
	}
	return err
}

// read adds the records of some committees to an answer until it is full, and returns how many
// committees that was.
func (s *Server) read(keys [][]result.Key, r *request, a *answer) (read int, err error) {
	s.node.Sync()
	size := 0
	for some := range slices.Chunk(keys, 16) {
		records, err := s.node.Records(slices.Concat(some...))
		if err != nil {
			return read, err
		}
		for _, record := range records {
			r.Detail.trim(record, r.Numbers)
			size += 150 + len(record.Output) + len(record.Log) + 32*len(record.Numbers)
		}
		a.Records, read = append(a.Records, records...), read+len(some)
		if size >= pageBytes {
			break
		}
	}
	return read, nil
}

var errLayout = errors.New("its plan has other committees")

// inspect calls look with the core, if the request numbers the committees as that does.
func (s *Server) inspect(r *request, look func(*ledger.Ledger)) (err error) {
	s.node.Inspect(func(c *node.Core) {
		p := c.Ledger.Plan()
		unknown := func(id hypergraph.CommitteeID) bool { return id < 0 || int(id) >= p.Graph.NumCommittees() }
		if r.Layout != p.Layout() || slices.ContainsFunc(r.Committees, unknown) {
			err = errLayout
			return
		}
		look(c.Ledger)
	})
	return err
}

// committees fills in the records of the first Upto of the committees that are asked for.
func (s *Server) committees(r *request, a *answer) error {
	var keys [][]result.Key
	if err := s.inspect(r, func(l *ledger.Ledger) {
		for _, id := range r.Committees {
			keys = append(keys, l.Keys(id))
		}
	}); err != nil {
		return err
	}
	read, err := s.read(keys, r, a)
	a.Upto = uint64(read)
	return err
}

func (s *Server) gists(r *request, a *answer) error {
	defer s.node.Sync() // so that nothing is shown that a crash would undo
	return s.inspect(r, func(l *ledger.Ledger) {
		g := l.Plan().Graph
		all, byMember := l.Uneventful(true)
		a.Gists, a.Uneventful, a.UneventfulBy, a.FirstDue = map[string][]ledger.Gist{}, all, map[string]ledger.Work{}, l.FirstDue()
		for m := range hypergraph.MemberID(g.NumMembers()) {
			if !l.Local(m) {
				continue
			}
			gists := make([]ledger.Gist, len(g.CommitteesOf(m)))
			for i, id := range g.CommitteesOf(m) {
				gists[i] = l.Gist(id)
			}
			a.Gists[g.MemberName(m)], a.UneventfulBy[g.MemberName(m)] = gists, byMember[m]
		}
	})
}
