package cc

// Adopt carries calls, meetings, reservations and the token over from an engine for another
// graph into e, which is new. The slices give e's number for each of old's members and
// committees, or a negative one; a committee that has one has the same members in both.
//
// Any state would do, since the algorithms are snap-stabilizing. Keeping what can be kept
// means that no turn is lost. A meeting of a committee that has gone is forgotten, as by
// Settle. Adopt returns the committees that convened.
func (e *Engine) Adopt(old *Engine, members []Member, committees []Committee) []Committee {
	renumber := func(c Committee) Committee {
		if c < 0 {
			return Nil
		}
		return committees[c]
	}
	for c, now := range committees {
		if now != Nil {
			e.Scans[now] = old.Scans[c]
		}
	}
	for before, p := range members {
		if p < 0 {
			continue
		}
		s, n := old.State[before], old.Nodes[before]
		offers := s.Offers.renumbered(committees)
		if n.call == s.Offers { // the engine compares these by address
			n.call = offers
		} else {
			n.call = n.call.renumbered(committees)
		}
		s.Offers, s.P, s.C = offers, renumber(s.P), renumber(s.C)
		if s.C == Nil {
			s.C = e.State[p].C
		}
		if s.S >= Waiting && s.P == Nil {
			s, n.meeting = e.State[p], false
		}
		n.queued, n.next = false, 0
		e.State[p], e.Nodes[p] = s, n
		if old.TC.Token(Member(before)) {
			e.TC.Give(p)
		}
	}
	return e.run()
}

func (o *Offer) renumbered(committees []Committee) *Offer {
	if o == nil || o == Everything {
		return o
	}
	var kept []Committee
	for _, c := range o.order {
		if committees[c] != Nil {
			kept = append(kept, committees[c])
		}
	}
	return NewOffer(kept)
}
