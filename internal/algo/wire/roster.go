package wire

import (
	"maps"
	"slices"
	"strings"

	"github.com/convene-go/convene/hypergraph"
)

// Seat is a committee as one of its members knows it.
type Seat struct {
	Key     Key
	Name    string
	Members []string
	Place   int   // this member's, in Members
	Others  []int // the rest of Members in order, as indexes of peers
}

// Roster is what a member knows of the graph. Faults do not reach it. It never
// forgets a seat or a peer, so that indexes last, and so that a meeting can be
// seen through after its committee has left the graph.
type Roster struct {
	Name      string
	Seats     []Seat
	Current   []int // the seats of the latest graph
	PeerNames []string

	seatOf    map[Key]int
	seatNamed map[string]int // among the current ones
	peerOf    map[string]int
	near      []bool // per peer: it shares a current seat
}

// NewRoster returns the roster of the named member, empty if g has no such member.
func NewRoster(g *hypergraph.Graph, name string) *Roster {
	return (&Roster{Name: name, seatOf: map[Key]int{}, peerOf: map[string]int{}}).with(g)
}

// with returns the roster that follows r when the graph becomes g.
func (r *Roster) with(g *hypergraph.Graph) *Roster {
	next := &Roster{
		Name: r.Name, Seats: slices.Clone(r.Seats), PeerNames: slices.Clone(r.PeerNames),
		seatOf: maps.Clone(r.seatOf), seatNamed: map[string]int{}, peerOf: maps.Clone(r.peerOf),
	}
	if me, ok := g.FindMember(r.Name); ok {
		for _, c := range g.CommitteesOf(me) {
			committee := g.Committee(c)
			i := next.add(committee.Name, committee.Members)
			next.Current, next.seatNamed[committee.Name] = append(next.Current, i), i
		}
	}
	next.near = make([]bool, len(next.PeerNames))
	for _, i := range next.Current {
		for _, q := range next.Seats[i].Others {
			next.near[q] = true
		}
	}
	return next
}

func (r *Roster) add(name string, members []string) int {
	s := Seat{Key: KeyOf(name, members), Name: name, Members: members, Place: slices.Index(members, r.Name)}
	if i, known := r.seatOf[s.Key]; known {
		return i
	}
	for _, peer := range members {
		if peer == r.Name {
			continue
		}
		if _, known := r.peerOf[peer]; !known {
			r.peerOf[peer], r.PeerNames = len(r.PeerNames), append(r.PeerNames, peer)
		}
		s.Others = append(s.Others, r.peerOf[peer])
	}
	r.seatOf[s.Key], r.Seats = len(r.Seats), append(r.Seats, s)
	return len(r.Seats) - 1
}

// FindSeat returns the index of the current seat of that name.
func (r *Roster) FindSeat(name string) (int, bool) {
	i, ok := r.seatNamed[name]
	return i, ok
}

// FindPeer returns the index of the peer of that name.
func (r *Roster) FindPeer(name string) (int, bool) {
	i, ok := r.peerOf[name]
	return i, ok
}

// Near reports whether peer q shares a current seat.
func (r *Roster) Near(q int) bool { return r.near[q] }

// Seat returns the seat with key k, or nil.
func (r *Roster) Seat(k Key) *Seat {
	if i, ok := r.seatOf[k]; ok {
		return &r.Seats[i]
	}
	return nil
}

// sharedKeys returns, for each peer, the keys of those seats that include it.
func (r *Roster) sharedKeys(seats []int) map[int]Keys {
	lists := map[int][]string{}
	for _, i := range seats {
		for _, q := range r.Seats[i].Others {
			lists[q] = append(lists[q], string(r.Seats[i].Key))
		}
	}
	shared := make(map[int]Keys, len(lists))
	for q, list := range lists {
		slices.Sort(list)
		shared[q] = Keys(strings.Join(list, ""))
	}
	return shared
}
