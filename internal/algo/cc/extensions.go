package cc

import "slices"

// The paper's members never give up, accept any committee and, under CC2 and CC3,
// never rest. Ours may, by three further actions:
//
//   - Withdraw ends a call that is not Ready.
//   - Lapse says that a member is no longer expected back.
//   - Void drops a token holder's choice once a member no longer offers it.
//
// Fairness is then promised to steady committees: those whose members offer them
// in every call, and neither withdraw nor lapse. The danger is a neighbour that
// calls and withdraws for ever, so that a holder never gets past their committee.
// Heard makes sure that the holder notices each time that its choice is dropped,
// and the cursor C then moves it on to another committee.
//
// Committees of one, and several with the same members, need nothing new.

// Eligible reports whether every member of c offers it or is expected to again.
func (s *System) Eligible(c Committee) bool {
	for _, q := range s.Graph.MembersOf(c) {
		if !s.State[q].Offers.Has(c) {
			return false
		}
	}
	return true
}

// Heard reports whether p may make this offer: no holder still points to a
// committee that p has dropped and would now offer again. Without this wait the
// holder's Void would be enabled only between p's calls, and a weakly fair daemon
// need never run it.
func (s *System) Heard(p Member, offer *Offer) bool {
	if old := s.State[p].Offers; offer != old {
		for _, c := range s.listed(p, offer) {
			if !old.Has(c) && s.holderOf(c, nobody) != nobody {
				return false
			}
		}
	}
	return true
}

// Lapsing is the guard of Lapse. A member that is done may close before it can leave.
func (s *System) Lapsing(p Member, in *Input) bool {
	me := &s.State[p]
	return in.Lapse && (me.S == Idle || me.S == Done) && me.Offers != nil
}

// FellThrough is the guard of Void.
func (s *System) FellThrough(p Member) bool {
	me := &s.State[p]
	return me.T && me.S == Looking && me.P != Nil && !s.Eligible(me.P)
}

// Wants reports whether p asks for the token, which stays parked while nobody does.
// A starving member asks without a break, so the token is sure to reach it.
func (s *System) Wants(p Member, passedOver bool) bool {
	return passedOver && (s.State[p].S == Looking || s.Algorithm == CC3) && s.hasUse(p)
}

// usable reports whether a holder could choose c, one of its own committees.
func (s *System) usable(c Committee) bool {
	if s.Algorithm == CC1 {
		return s.Free(c)
	}
	return s.Eligible(c)
}

func (s *System) hasUse(p Member) bool { return slices.ContainsFunc(s.edges(p), s.usable) }

// usesCursor reports whether holder p takes its committees in turn.
func (s *System) usesCursor(p Member) bool { return s.Algorithm == CC3 || s.State[p].C != Nil }

// fromCursor returns the first usable committee from C_p on, or Nil.
func (s *System) fromCursor(p Member) Committee {
	own := s.Graph.CommitteesOf(p)
	start, _ := slices.BinarySearch(own, s.State[p].C)
	for i := range own {
		if c := own[(start+i)%len(own)]; s.usable(c) {
			return c
		}
	}
	return Nil
}

// after returns the committee that follows c in p's cyclic order.
func (s *System) after(p Member, c Committee) Committee {
	own := s.Graph.CommitteesOf(p)
	i, _ := slices.BinarySearch(own, c+1)
	return own[i%len(own)]
}
