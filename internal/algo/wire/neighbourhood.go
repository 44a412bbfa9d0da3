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
	Place   int   // this member's, in Members
	Others  []int // the rest of Members in order, as indexes of peers
}

// Neighbourhood is what a member knows of the graph. Faults never corrupt it. After a reload
// it may also have committees and peers that have left the graph: see [Member.Reload].
type Neighbourhood struct {
	Name       string
	Committees []Committee
	Current    []int // the committees of the latest graph, which come first
	PeerNames  []string

	byKey  map[Key]int
	byName map[string]int // among the current ones
	peerOf map[string]int
	near   []bool // per peer: it shares a current committee
}

// NewNeighbourhood returns the neighbourhood of the named member, empty if g has no such member.
func NewNeighbourhood(g *hypergraph.Graph, name string) *Neighbourhood {
	n := &Neighbourhood{Name: name, byKey: map[Key]int{}, byName: map[string]int{}, peerOf: map[string]int{}}
	if me, ok := g.FindMember(name); ok {
		for _, c := range g.CommitteesOf(me) {
			committee := g.Committee(c)
			i := n.add(committee.Name, committee.Members)
			n.Current, n.byName[committee.Name] = append(n.Current, i), i
		}
	}
	n.near = slices.Repeat([]bool{true}, len(n.PeerNames))
	return n
}

func (n *Neighbourhood) addPeer(name string) int {
	q, known := n.peerOf[name]
	if !known {
		q = len(n.PeerNames)
		n.peerOf[name], n.PeerNames, n.near = q, append(n.PeerNames, name), append(n.near, false)
	}
	return q
}

func (n *Neighbourhood) add(name string, members []string) int {
	s := Committee{Key: KeyOf(name, members), Name: name, Members: members, Place: slices.Index(members, n.Name)}
	if i, known := n.byKey[s.Key]; known {
		return i
	}
	for _, peer := range members {
		if peer != n.Name {
			s.Others = append(s.Others, n.addPeer(peer))
		}
	}
	n.byKey[s.Key], n.Committees = len(n.Committees), append(n.Committees, s)
	return len(n.Committees) - 1
}

// FindCommittee returns the index of the current committee of that name.
func (n *Neighbourhood) FindCommittee(name string) (int, bool) {
	i, ok := n.byName[name]
	return i, ok
}

// FindPeer returns the index of the peer of that name.
func (n *Neighbourhood) FindPeer(name string) (int, bool) {
	i, ok := n.peerOf[name]
	return i, ok
}

// Near reports whether peer q shares a current committee.
func (n *Neighbourhood) Near(q int) bool { return n.near[q] }

// Committee returns the committee with key k, or nil.
func (n *Neighbourhood) Committee(k Key) *Committee {
	if i, ok := n.byKey[k]; ok {
		return &n.Committees[i]
	}
	return nil
}

// sharedKeys returns, for each peer, the keys of those committees that include it.
func (n *Neighbourhood) sharedKeys(committees []int) map[int]Keys {
	lists := map[int][]string{}
	for _, i := range committees {
		for _, q := range n.Committees[i].Others {
			lists[q] = append(lists[q], string(n.Committees[i].Key))
		}
	}
	shared := make(map[int]Keys, len(lists))
	for q, list := range lists {
		slices.Sort(list)
		shared[q] = Keys(strings.Join(list, ""))
	}
	return shared
}
