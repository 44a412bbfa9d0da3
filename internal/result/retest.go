package result

import "slices"

// Retest is a committee that was added to a plan, to try one of its members again.
type Retest struct {
	Members  []string `cbor:"1,keyasint"`
	Position int      `cbor:"2,keyasint,omitempty"` // of that member
	Try      int      `cbor:"3,keyasint"`           // counts its retests from 1
	Layout   Digest   `cbor:"4,keyasint"`           // of the planned committees; among others it is void
}

// Member returns the one that is tried again.
func (r Retest) Member() string { return r.Members[r.Position] }

// Equal reports whether two retests are the same.
func (r Retest) Equal(other Retest) bool {
	return slices.Equal(r.Members, other.Members) && r.Position == other.Position && r.Try == other.Try && r.Layout == other.Layout
}
