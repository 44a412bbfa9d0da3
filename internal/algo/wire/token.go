package wire

import (
	"slices"

	"github.com/convene-go/convene/hypergraph"
)

// Token is the token module's state. The token is a chain of grants down a tree
// rooted at the least name. It skips subtrees that do not want it, and parks at
// the root. A surplus token only makes a surplus claim, and the oldest claim wins,
// so it costs neither safety nor fairness.
type Token struct {
	Root   string
	Dist   uint32
	Parent *Peer // nil at the root
	Want   bool

	Visiting *Peer // whose turn it is: nil for the member's own, then each peer
	Pass     Stamp // the parent's grant that this lap is for
	Returned Stamp // the last such grant that is used up
	Grant    Stamp // ours, to the child in Visiting
	Used     bool  // this member has made its claim
	Here     bool  // the token is with this member
}

// joinTree chooses the member's uplinks. The tree grows over those links alone, or a dense graph
// would cost a link for every pair. They connect all but odd graphs, and in those each part has
// a token of its own.
//
// Of many neighbours it takes four: the two next to it in order, and those a half and a quarter
// of the way to it. On all pairs that makes a shallow tree, in which nobody has over ten links.
func (m *Member) joinTree() {
	m.uplinks = []*Peer{}
	me, known := m.Graph.FindMember(m.Name)
	if !known || m.Config.Policy == LocalFair {
		return
	}
	near := []hypergraph.MemberID{me}
	for _, c := range m.Own() {
		near = append(near, m.Graph.MembersOf(c)...)
	}
	slices.Sort(near)
	near = slices.Compact(near)
	if i := slices.Index(near, me); len(near) > 5 {
		near = slices.Compact([]hypergraph.MemberID{near[i/4], near[i/2], near[max(i-1, 0)], near[min(i+1, len(near)-1)]})
	}
	for _, q := range near {
		if q != me {
			m.uplinks = append(m.uplinks, m.reach(m.Graph.MemberName(q)))
		}
	}
}

func (p *Peer) inTree() bool { return p.Known && !p.Suspected && p.Link.In.Root != "" }

func (p *Peer) isChild() bool { return p.Link.In.Child && p.inTree() }

func (m *Member) findParent() {
	m.Root, m.Dist, m.Parent = m.Name, 0, nil
	for _, p := range m.Peers {
		in := &p.Link.In
		if !p.inTree() || in.Dist >= m.Config.MaxDepth-1 || in.Root > m.Root || in.Root == m.Root && in.Dist+1 >= m.Dist {
			continue
		}
		// Ignore a root that we know to be gone. Else peers would pass it to each other
		// until its distance reached MaxDepth.
		if root := m.Peer(in.Root); root == nil || !root.Known || !root.Suspected && !root.Link.In.Retired {
			m.Root, m.Dist, m.Parent = in.Root, in.Dist+1, p
		}
	}
}

// circulate moves the token as far as it can go, and reports whether this member
// may now make a claim.
func (m *Member) circulate() bool {
	m.findParent()
	wants := m.wantsToken()
	m.Want, m.Here = wants || slices.ContainsFunc(m.Peers, func(p *Peer) bool { return p.Link.In.Want && p.isChild() }), false
	if m.Parent != nil {
		switch grant := m.Parent.Link.In.Grant; grant {
		case 0, m.Returned:
			m.Grant = 0
			return false
		case m.Pass:
		default:
			m.Pass, m.Visiting, m.Grant, m.Used = grant, nil, 0, false
		}
	}
	for next := slices.Index(m.Peers, m.Visiting) + 1; ; {
		switch p := m.Visiting; {
		case p == nil:
			m.Here = m.Claim.Key != "" || wants && !m.Used
			if m.Here {
				return !m.Used
			}
		case p.isChild():
			if m.Grant == 0 && p.Link.In.Want {
				m.Grant = m.Stamp()
			}
			if m.Grant != 0 && p.Link.In.Returned != m.Grant {
				return false
			}
		}
		m.Grant, m.Used = 0, false
		if next < len(m.Peers) {
			m.Visiting, next = m.Peers[next], next+1
			continue
		}
		m.Visiting, next = nil, 0
		if m.Parent != nil {
			m.Returned = m.Pass
			return false
		}
		// The root starts another lap only if somebody wants the token. The lap then
		// stops at that member, so the loop ends.
		if !m.Want {
			return false
		}
	}
}

// branch returns what peer p is shown of the token: nothing, unless one is the other's uplink.
func (m *Member) branch(p *Peer) Branch {
	asked, uplink := p.Link.In.Root != "" && !p.Link.In.Reply, slices.Contains(m.uplinks, p)
	if m.Retired || m.Config.Policy == LocalFair || !p.Known || !asked && !uplink {
		return Branch{}
	}
	b := Branch{Root: m.Root, Dist: m.Dist, Reply: !uplink}
	if p == m.Parent {
		b.Child, b.Want, b.Returned = true, m.Want, m.Returned
	}
	if p == m.Visiting {
		b.Grant = m.Grant
	}
	return b
}
