package wire

import (
	"slices"
	"strings"

	"github.com/convene-go/convene/hypergraph"
)

// Committee is a committee as one of its members knows it.
type Committee struct {
	Key     Key
	Name    string
	Members []string
	Place   int // this member's, in Members
	// Others is the rest of Members, in order. In a wide committee that is so only for
	// its hub; anybody else deals with the hub alone.
	Others []*Peer
	Turn

	id   hypergraph.CommitteeID // or dropped
	wide bool
}

// dropped is the id of a committee that has left the graph.
const dropped hypergraph.CommitteeID = -1

// whole reports whether the member deals with all the others, and so may chair and claim.
func (s *Committee) whole() bool { return len(s.Others) == len(s.Members)-1 }

// Neighbourhood is the part of the graph that a member has in use: the committees that it
// offers, and the peers with which it has anything to settle. So its size follows the work
// and not the graph. Faults change what a member believes of each, but not the graph.
type Neighbourhood struct {
	Name  string
	Graph *hypergraph.Graph
	Peers []*Peer

	wide   int         // the most members of a committee that is not wide
	opened func(*Peer) // is told of each new peer; may be nil
	byKey  map[Key]*Committee
	byID   map[hypergraph.CommitteeID]*Committee
	peerOf map[string]*Peer
}

// NewNeighbourhood returns the named member's, with nothing in use. A committee of more than
// wide members is wide.
func NewNeighbourhood(g *hypergraph.Graph, name string, wide int) *Neighbourhood {
	return &Neighbourhood{
		Name: name, Graph: g, wide: wide,
		byKey: map[Key]*Committee{}, byID: map[hypergraph.CommitteeID]*Committee{}, peerOf: map[string]*Peer{},
	}
}

// Own returns the member's committees, in ascending order: none if the graph lacks it.
func (n *Neighbourhood) Own() []hypergraph.CommitteeID {
	if me, ok := n.Graph.FindMember(n.Name); ok {
		return n.Graph.CommitteesOf(me)
	}
	return nil
}

// Use takes some of the member's own committees into use.
func (n *Neighbourhood) Use(ids []hypergraph.CommitteeID) []*Committee {
	committees := make([]*Committee, len(ids))
	for i, id := range ids {
		if n.byID[id] == nil {
			n.add(id)
		}
		committees[i] = n.byID[id]
	}
	return committees
}

// UseAll takes all the member's committees into use, and all their members.
func (n *Neighbourhood) UseAll() []*Committee {
	own := n.Use(n.Own())
	for _, s := range own {
		for _, name := range s.Members {
			if name != n.Name {
				n.reach(name)
			}
		}
	}
	return own
}

func (n *Neighbourhood) add(id hypergraph.CommitteeID) {
	c := n.Graph.Committee(id)
	s := &Committee{
		Key: KeyOf(c.Name, c.Members), Name: c.Name, Members: c.Members, Place: slices.Index(c.Members, n.Name),
		id: id, wide: len(c.Members) > n.wide,
	}
	others := c.Members
	if s.wide {
		// The greatest name is the hub, since of two chairs the higher wins.
		if hub := slices.Max(c.Members); hub != n.Name {
			others = []string{hub}
		}
	}
	for _, name := range others {
		if name != n.Name {
			s.Others = append(s.Others, n.reach(name))
		}
	}
	n.byKey[s.Key], n.byID[id] = s, s
}

// reach takes another member into use as a peer.
func (n *Neighbourhood) reach(name string) *Peer {
	p := n.peerOf[name]
	if p == nil {
		p = &Peer{Name: name, Known: true}
		n.peerOf[name], n.Peers = p, append(n.Peers, p)
		if n.opened != nil {
			n.opened(p)
		}
	}
	return p
}

// knows reports whether the graph has another member of that name.
func (n *Neighbourhood) knows(name string) bool {
	_, known := n.Graph.FindMember(name)
	return known && name != n.Name
}

// Peer returns the peer of that name if it is in use, or nil.
func (n *Neighbourhood) Peer(name string) *Peer { return n.peerOf[name] }

// Committee returns the committee with key k if it is in use, or nil.
func (n *Neighbourhood) Committee(k Key) *Committee { return n.byKey[k] }

// sharedKeys returns, for each peer, the keys of those committees that include it.
func sharedKeys(committees []*Committee) map[*Peer]Keys {
	lists := map[*Peer][]string{}
	for _, s := range committees {
		for _, p := range s.Others {
			lists[p] = append(lists[p], string(s.Key))
		}
	}
	shared := make(map[*Peer]Keys, len(lists))
	for p, list := range lists {
		slices.Sort(list)
		shared[p] = Keys(strings.Join(list, ""))
	}
	return shared
}
