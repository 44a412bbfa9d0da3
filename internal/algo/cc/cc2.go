package cc

// nextCC2 lists the actions of CC2 and CC3, highest priority first. The two differ
// only in the holder's target and in Step4.
func (s *System) nextCC2(p Member, in *Input) Action {
	me := &s.State[p]
	switch {
	case !s.Correct(p):
		return Stab
	case me.S == Idle && in.RequestIn && s.Heard(p, in.Offers):
		return Step1
	case me.S == Done && in.RequestOut && s.LeaveMeeting(p):
		return Step4
	case s.Lapsing(p, in):
		return Lapse
	case me.S == Waiting && in.Discussed && s.Meeting(p):
		return Step3
	case me.S == Looking && s.Ready(p):
		return Step2
	case me.S == Looking && in.Withdraw:
		return Withdraw
	case s.FellThrough(p):
		return Void
	case s.Useless(p, in):
		return Token2
	case in.Token != me.T:
		return Token
	}
	locked := s.MaxHolder(p) != nobody

	// Past the first two cases, p is looking and ¬Ready(p) holds [R5], and T_p and
	// L_p are up to date, so that Open(p) comes down to the last case.
	switch {
	case locked != me.L:
		return Lock
	case me.S != Looking:
	case me.T:
		if !s.isTarget(p, me.P) { // TokenHolderToEdge
			return Step11
		}
	case locked:
		if !s.inTPointingEdges(p, me.P) { // JoinTokenHolder
			return Step12
		}
	default:
		if m := s.MaxFreeNode(p); s.JoinLocalMax(p, m) {
			return Step14
		} else if s.MaxToFreeEdge(p, m) {
			return Step13
		}
	}
	return None
}

// holderOf returns the greatest of m and those who show the token and insist on c.
func (s *System) holderOf(c Committee, m Member) Member {
	for _, q := range s.Graph.MembersOf(c) {
		if n := &s.State[q]; n.T && n.P == c && n.S == Looking {
			m = s.Max(m, q)
		}
	}
	return m
}

// MaxHolder is max(Holders_p), or -1 if Locked(p) is false. Step12 copies this
// member's pointer, not that of the committee's greatest member [R3].
func (s *System) MaxHolder(p Member) Member {
	m := nobody
	for _, c := range s.edges(p) {
		m = s.holderOf(c, m)
	}
	return m
}

func (s *System) inTPointingEdges(p Member, c Committee) bool {
	return s.offers(p, c) && s.holderOf(c, nobody) != nobody
}

// isTarget reports whether holder p may insist on c: c ∈ MinEdges_p under CC2, and
// c = C_p under CC3, both among the eligible committees.
func (s *System) isTarget(p Member, c Committee) bool {
	if s.usesCursor(p) {
		return c != Nil && c == s.fromCursor(p)
	}
	return s.offers(p, c) && s.Eligible(c) && len(s.Graph.MembersOf(c)) == s.minSize(p)
}

// minSize is the size of the committees in MinEdges_p.
func (s *System) minSize(p Member) int {
	size := 0
	for _, c := range s.edges(p) {
		if n := len(s.Graph.MembersOf(c)); (size == 0 || n < size) && s.Eligible(c) {
			size = n
		}
	}
	return size
}
