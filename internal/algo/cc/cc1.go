package cc

import "github.com/convene-go/convene/internal/algo/token"

// nextCC1 lists CC1's actions, highest priority first. The paper gives no order;
// if the token's actions came before Stab or Step1, those could starve [R2].
func (s *System) nextCC1(p Member, in *Input) Action {
	me := &s.State[p]
	switch correct := s.Correct(p); {
	case !correct && me.S != Idle:
		return Stab2
	case !correct:
		return Stab1
	case me.S == Idle && in.RequestIn && s.Heard(p, in.Offers):
		return Step1
	case me.S == Done && in.RequestOut && s.LeaveMeeting(p):
		return Step4
	case s.Lapsing(p, in):
		return Lapse
	case me.S == Waiting && in.Discussed && s.Meeting(p):
		return Step32
	case me.S == Looking && s.Ready(p):
		return Step31
	case me.S == Looking && in.Withdraw:
		return Withdraw
	case s.FellThrough(p):
		return Void
	case s.Useless(p, in):
		return Token2
	case in.Token != me.T:
		return Token1
	}
	switch m := s.maxCandidate(p); {
	case s.JoinLocalMax(p, m):
		return Step22
	case s.MaxToFreeEdge(p, m):
		return Step21
	}
	return None
}

// maxCandidate is max(Cands_p), or nobody if FreeEdges_p is empty.
//
// TFreeNodes_p counts every looking neighbour that shows the token, even one
// that shares no free committee with p just now [R1].
func (s *System) maxCandidate(p Member) Member {
	free, holder := s.MaxFreeNode(p), nobody
	if free == nobody {
		return nobody
	}
	if s.State[p].T {
		holder = p
	}
	for q := range token.Neighbours(s.Graph, p) {
		if n := &s.State[q]; n.T && n.S == Looking {
			holder = s.Max(holder, q)
		}
	}
	if holder != nobody {
		return holder
	}
	return free
}

// Useless holds when p has the token and nothing to do with it. The paper defines
// it for CC1; under CC2 and CC3 it can hold only once somebody idles.
func (s *System) Useless(p Member, in *Input) bool {
	switch status := s.State[p].S; {
	case !in.Token:
		return false
	case status == Waiting || status == Done:
		// The paper's holder keeps the token through its meeting. Under CC1 ours need
		// not: if the meeting never ended, a committee elsewhere would lack the token's
		// priority, and a member that calls and withdraws for ever could hold it up.
		return s.Algorithm == CC1 && !in.PassedOver
	case status == Idle && s.Algorithm != CC3:
		return true
	}
	// An idle CC3 holder waits for its own next call or lapse. If it passed the
	// token on, a daemon could always bring it back between two calls, when it is of no use.
	return !s.hasUse(p)
}
