package backend

// Offer is an immutable list of committees' names, most wanted first. A backend
// may keep what it worked out from one for as long as it sees the same pointer.
type Offer struct{ Committees []string }

// Terms is what the options of a call add up to.
type Terms struct {
	offer   *Offer
	urgency int
	urgent  bool // urgency was given
}

// Offering returns terms that offer only the named committees.
func Offering(committees []string) Terms { return Terms{offer: &Offer{committees}} }

// Urging returns terms with the given urgency.
func Urging(urgency int) Terms { return Terms{urgency: urgency, urgent: true} }

// Merge returns the offer (nil for everything) and the urgency of a call. Of two
// options of one kind, the later counts.
func Merge[O ~struct {
	offer   *Offer
	urgency int
	urgent  bool
}](options []O) (offer *Offer, urgency int) {
	for _, option := range options {
		t := Terms(option)
		if t.offer != nil {
			offer = t.offer
		}
		if t.urgent {
			urgency = t.urgency
		}
	}
	return offer, urgency
}
