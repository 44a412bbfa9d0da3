package cc

import "slices"

// Offer is an immutable set of one member's committees, in that member's order of
// preference. Every free choice of the algorithms follows such an order. The nil
// Offer is empty.
type Offer struct {
	order []Committee
	ranks map[Committee]int
}

// Everything offers all of a member's committees, in the graph's order.
var Everything = &Offer{}

// NewOffer offers the given committees, most wanted first.
func NewOffer(committees []Committee) *Offer {
	o := &Offer{make([]Committee, 0, len(committees)), make(map[Committee]int, len(committees))}
	for _, c := range committees {
		if _, repeated := o.ranks[c]; !repeated {
			o.ranks[c], o.order = len(o.order), append(o.order, c)
		}
	}
	return o
}

// Has reports whether the offer includes c, which is a committee of its member.
func (o *Offer) Has(c Committee) bool { return o == Everything || o != nil && o.lists(c) }

func (o *Offer) lists(c Committee) bool {
	_, ok := o.ranks[c]
	return ok
}

// rank is c's place in the order of preference: the lower, the more wanted.
func (o *Offer) rank(c Committee) int {
	if o == Everything {
		return int(c)
	}
	return o.ranks[c]
}

// listed returns the committees of an offer of p's, most wanted first.
func (s *System) listed(p Member, o *Offer) []Committee {
	switch o {
	case nil:
		return nil
	case Everything:
		return s.Graph.CommitteesOf(p)
	}
	return o.order
}

// edges is the paper's E_p, narrowed to what p offers.
func (s *System) edges(p Member) []Committee { return s.listed(p, s.State[p].Offers) }

// offers reports whether c, which may be any value, is one of edges(p).
func (s *System) offers(p Member, c Committee) bool {
	if o := s.State[p].Offers; o != Everything {
		return o.Has(c)
	}
	return s.belongs(p, c)
}

func (s *System) belongs(p Member, c Committee) bool {
	_, ok := slices.BinarySearch(s.Graph.CommitteesOf(p), c)
	return ok
}
