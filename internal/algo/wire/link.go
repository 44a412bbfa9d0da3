package wire

import "slices"

// Link is the exchange of frames with one peer.
type Link struct {
	In  Frame // the last to arrive
	Out State
	Ver Stamp // of Out

	// Heard is our own time in the latest ping that the peer has echoed. A frame that
	// merely arrives would not prove that the peer still hears us.
	Heard     uint64
	Asked     uint64 // when we last asked for an answer
	Refreshed uint64 // when Ver last changed
	Owed      bool   // the peer is owed an answer, at the next tick
}

// Receive takes a frame. It ignores one from a stranger, or for somebody else.
func (m *Member) Receive(f *Frame) {
	q, known := m.peerOf[f.From]
	if !known || f.To != m.Name {
		return
	}
	l, p := &m.Links[q], &m.Peers[q]
	l.Owed = l.Owed || f.Ask || f.Ver != l.In.Ver
	l.In, p.In, m.Clock = *f, f.CoreState, max(m.Clock, f.Clock)
	if m.age(f.Pong) < m.age(l.Heard) {
		l.Heard = f.Pong
	}
	p.Suspected = m.age(l.Heard) >= m.Config.Lease
	if p.Suspected && f.Ask {
		l.Asked = m.Now - m.Config.Lease // it may be back: ask at the next tick
	}
	m.resolve()
}

// watched returns the peers that the member's proposal or claim depends on. They are
// pinged, so that their silence is noticed.
func (m *Member) watched() []int {
	if s := m.Committee(m.Claim.Key); s != nil {
		return slices.Concat(m.Partners(), s.Others)
	}
	return m.Partners()
}

// watched reports whether the peer's claim, or the token, makes us depend on it.
func (l *Link) watched() bool { return l.In.Claim.Key != "" || l.Out.Want || l.Out.Grant != 0 }

func (m *Member) tickLinks() {
	watched := m.watched()
	for q := range m.Links {
		l, p := &m.Links[q], &m.Peers[q]
		if !p.Suspected && l.In.Ack == l.Ver && !l.watched() && !slices.Contains(watched, q) {
			l.Heard = m.Now // silence means nothing from a peer that owes us nothing
		}
		p.Suspected = m.age(l.Heard) >= m.Config.Lease
		if m.near[q] && m.age(l.Refreshed) >= m.Config.Refresh {
			l.Ver, l.Refreshed = m.Stamp(), m.Now
		}
	}
}

// show returns all that peer q is shown.
func (m *Member) show(q int) State {
	s := State{CoreState: m.Say(q), Branch: m.branch(q), Retired: m.Retired}
	if m.holding() {
		s.Offers, s.Call, s.Urgency = "", 0, 0
	}
	if s.Offers != "" {
		s.Lock = m.Lock
		if m.Claim.Key != "" && s.Offers.Has(m.Claim.Key) {
			s.Claim = m.Claim
		}
	}
	return s
}

func (m *Member) transmit(send func(*Frame)) {
	var watched []int
	if m.ticked {
		watched = m.watched()
	}
	for q := range m.Links {
		l, suspected := &m.Links[q], m.Peers[q].Suspected
		ask := false
		if s := m.show(q); s != l.Out && (m.ticked || m.pressing(q, l.Out, s)) {
			l.Out, l.Ver, l.Refreshed, ask = s, m.Stamp(), m.Now, !suspected
		}
		switch since := m.age(l.Asked); {
		case !m.ticked || ask:
		case suspected:
			ask = since >= m.Config.Lease && (m.near[q] || l.Owed)
		case since >= m.Config.Resend:
			ask = l.In.Ack != l.Ver || m.age(l.Heard) >= m.Config.Lease/3 && (l.watched() || slices.Contains(watched, q))
		}
		if ask {
			l.Asked = m.Now
		}
		if ask || l.Owed && (m.ticked || l.In.Retired) { // a peer that is closing waits for this
			l.Owed = false
			send(&Frame{
				From: m.Name, To: m.PeerNames[q], Ver: l.Ver, Ack: l.In.Ver, Ping: m.Now, Pong: l.In.Ping,
				Clock: m.Clock, Ask: ask, State: l.Out,
			})
		}
	}
}

// Acknowledged reports whether every peer that seems alive has seen our state.
func (m *Member) Acknowledged() bool {
	for q := range m.Links {
		if l := &m.Links[q]; l.In.Boot != 0 && !l.In.Retired && !m.Peers[q].Suspected && l.In.Ack != l.Ver {
			return false
		}
	}
	return true
}
