package token

import (
	"math/rand/v2"
	"slices"
)

// Arbitrary draws a state for p from all that a fault could leave behind: a root
// that is no member, any distance, and any neighbour as parent or slot.
func (t *Module) Arbitrary(p Member, r *rand.Rand) State {
	near := slices.AppendSeq([]Member{Nobody}, Neighbours(t.Graph, p))
	slots := []Member{Away, Onward, Back, p, p, near[r.IntN(len(near))], near[r.IntN(len(near))]}
	return State{
		Root:   Member(r.IntN(len(t.State)+2) - 2),
		Dist:   r.Uint32N(uint32(len(t.State) + 1)),
		Parent: near[r.IntN(len(near))],
		Slot:   slots[r.IntN(len(slots))],
		Want:   r.IntN(2) == 0,
	}
}
