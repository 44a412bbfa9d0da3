package convene

import (
	"math/rand/v2"

	"github.com/convene-go/convene/internal/algo/cc"
)

// Corrupt makes all the algorithm's state arbitrary, the token's and the counters too.
func (h *Hall[T]) Corrupt(r *rand.Rand) {
	lockAll(h.regions)
	defer unlockAll(h.regions)
	e := h.engine
	number := func() uint32 { return r.Uint32() >> r.IntN(33) }
	for p := range cc.Member(len(e.State)) {
		e.State[p], e.TC.State[p], e.Nodes[p].Passed = e.Arbitrary(p, r), e.TC.Arbitrary(p, r), number()
	}
	for c := range e.Scans {
		e.Scans[c] = cc.Scan{Hint: number(), Turn: number()}
	}
}

// WhileLocked runs f with every region locked.
func (h *Hall[T]) WhileLocked(f func()) {
	lockAll(h.regions)
	defer unlockAll(h.regions)
	f()
}

// Recover does what a move does when it notices a fault.
func (h *Hall[T]) Recover() {
	mv := move[T]{agenda: cc.Agenda{Fault: true}}
	h.members[0].lock()
	h.members[0].commit(&mv)
}
