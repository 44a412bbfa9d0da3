package wire

// pressing reports whether peer q, which was last shown told, can act on s. If not,
// s waits for the next change that is pressing, or for the next tick. To the peer that
// is a frame which was lost, so a mistake here costs a tick and never safety.
func (m *Member) pressing(q int, told, s State) bool {
	in := &m.Peers[q].In
	if s.Gone == 0 {
		told.Gone = 0 // a Gone stays true, so ceasing to show it is not news
	}
	switch peer := m.PeerNames[q]; {
	case told.At.Chair == peer && s.At.ID == 0:
		// A chair that is still in the proposal is shown Gone instead.
		told.At, told.Phase, told.Exchange, told.Value = s.At, s.Phase, s.Exchange, s.Value
	case told.At.Chair == peer && told.Phase == Bound && s.Phase == Working:
		told.Phase = s.Phase // the chair knows that it has convened
	case told.At.Chair == m.Name && told.Phase >= Working && s.Phase >= Working && in.Exchange <= s.Exchange:
		told.Phase, told.Closed = s.Phase, s.Closed // they matter only to a member in an exchange
	}
	// Why a member is not free matters only to a peer that seeks, invites or claims it.
	seeks := in.Call != 0 && (in.Chair == "" || in.Chair == m.PeerNames[q] && in.At != m.At) || m.Links[q].In.Claim.Key != ""
	if !seeks && !told.looking() && !s.looking() {
		told.Call, told.Urgency, told.Chair = s.Call, s.Urgency, s.Chair
	}
	return told != s
}

func (w *CoreState) looking() bool { return w.Call != 0 && w.Chair == "" }
