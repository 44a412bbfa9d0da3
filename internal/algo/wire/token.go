package wire

// Token is the token module's state. The token is a chain of grants down a tree
// rooted at the least name. It skips subtrees that do not want it, and parks at
// the root. A surplus token only makes a surplus claim, and the oldest claim wins,
// so it costs neither safety nor fairness.
type Token struct {
	Root   string
	Dist   uint32
	Parent int // a peer, or Self at the root
	Want   bool

	Visiting int   // whose turn it is: Self, then each peer
	Pass     Stamp // the parent's grant that this lap is for
	Returned Stamp // the last such grant that is used up
	Grant    Stamp // ours, to the child in Visiting
	Used     bool  // this member has made its claim
	Here     bool  // the token is with this member
}

func (m *Member) inTree(q int) bool {
	return m.near[q] && !m.Peers[q].Suspected && m.Links[q].In.Root != ""
}

func (m *Member) isChild(q int) bool { return m.inTree(q) && m.Links[q].In.Child }

func (m *Member) findParent() {
	m.Root, m.Dist, m.Parent = m.Name, 0, Self
	for q := range m.Links {
		in := &m.Links[q].In
		if !m.inTree(q) || in.Dist >= m.Config.MaxDepth-1 || in.Root > m.Root || in.Root == m.Root && in.Dist+1 >= m.Dist {
			continue
		}
		// Ignore a root that we know to be gone. Else peers would pass it to each other
		// until its distance reached MaxDepth.
		if root, known := m.peerOf[in.Root]; !known || !m.near[root] || m.inTree(root) {
			m.Root, m.Dist, m.Parent = in.Root, in.Dist+1, q
		}
	}
}

// circulate moves the token as far as it can go, and reports whether this member
// may now make a claim.
func (m *Member) circulate() bool {
	m.findParent()
	wants := m.wantsToken()
	m.Want, m.Here = wants, false
	for q := range m.Links {
		m.Want = m.Want || m.Links[q].In.Want && m.isChild(q)
	}
	if m.Parent != Self {
		switch grant := m.Links[m.Parent].In.Grant; grant {
		case 0, m.Returned:
			m.Grant = 0
			return false
		case m.Pass:
		default:
			m.Pass, m.Visiting, m.Grant, m.Used = grant, Self, 0, false
		}
	}
	for {
		switch q := m.Visiting; {
		case q == Self:
			m.Here = m.Claim.Key != "" || wants && !m.Used
			if m.Here {
				return !m.Used
			}
		case q >= 0 && q < len(m.Links) && m.isChild(q):
			if m.Grant == 0 && m.Links[q].In.Want {
				m.Grant = m.Stamp()
			}
			if m.Grant != 0 && m.Links[q].In.Returned != m.Grant {
				return false
			}
		}
		m.Grant, m.Used = 0, false
		m.Visiting++
		if m.Visiting >= 0 && m.Visiting < len(m.Links) {
			continue
		}
		m.Visiting = Self
		if m.Parent != Self {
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

// branch returns what peer q is shown of the token.
func (m *Member) branch(q int) Branch {
	if m.Retired || m.Config.Policy == LocalFair || !m.near[q] {
		return Branch{}
	}
	b := Branch{Root: m.Root, Dist: m.Dist}
	if q == m.Parent {
		b.Child, b.Want, b.Returned = true, m.Want, m.Returned
	}
	if q == m.Visiting {
		b.Grant = m.Grant
	}
	return b
}
