package wire

// pressing reports whether peer p, which was last shown told, can act on s. If not,
// s waits for the next change that is pressing, or for the next tick. To the peer that
// is a frame which was lost, so a mistake here costs a tick and never safety.
func (m *Member) pressing(p *Peer, told, s State) bool {
	in := &p.In
	if s.Gone == 0 {
		told.Gone = 0 // a Gone stays true, so ceasing to show it is not news
	}
	switch {
	case told.At.Chair == p.Name && s.At.ID == 0:
		// A chair that is still in the proposal is shown Gone instead.
		told.At, told.Phase, told.Exchange, told.Value, told.Alarm = s.At, s.Phase, s.Exchange, s.Value, s.Alarm
	case told.At.Chair == p.Name && told.Phase == Bound && s.Phase == Working:
		told.Phase = s.Phase // the chair knows that it has convened
	case told.At.Chair == m.Name && told.Phase >= Working && s.Phase >= Working && in.Exchange <= s.Exchange:
		told.Phase, told.Closed = s.Phase, s.Closed // they matter only to a member in an exchange
	}
	// Why a member is not free matters only to a peer that seeks, invites or claims it.
	seeks := in.Call != 0 && (in.Chair == "" || in.Chair == p.Name && in.At != m.At) || p.Link.In.Claim.Key != ""
	switch {
	case seeks || s.looking():
	case m.Phase == Idle: // a call that was cancelled is often made again at once
		told.Offers = s.Offers
		fallthrough
	case m.Phase == Bound || !told.looking(): // the proposal will soon have met, or failed
		told.Call, told.Urgency, told.Chair = s.Call, s.Urgency, s.Chair
	}
	return told != s
}

// routine reports whether s differs from told only in the member's call, or in ceasing to show
// Gone. Most such news is soon outdated, so no answer is asked for unless it lasts.
func routine(told, s State) bool {
	told.Boot, told.Offers, told.Call, told.Urgency, told.Chair = s.Boot, s.Offers, s.Call, s.Urgency, s.Chair
	if s.Gone == 0 {
		told.Gone = 0
	}
	return told == s
}

func (w *CoreState) looking() bool { return w.Call != 0 && w.Chair == "" }
