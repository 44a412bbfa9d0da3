package convene

import (
	"context"
	"math/bits"
	"sync/atomic"
)

// exit is the way out of a room that needs no lock. It has a bit for each place whose
// member is in Leave. To the lock's holder such a member is still talking, so whoever needs
// the true phases seals the exit first, and does for those members what their Leave would
// have done. From then on, until the room's next meeting, everybody leaves under the lock.
//
// Until the seal, every member's phase is talking and the graph is the one it met in. A
// member with a bit is woken once: by whoever sets the last bit or, if the seal came first,
// like any that is parked.
type exit struct {
	taken atomic.Uint64
	all   uint64 // a bit for every place
}

// sealed is the bit that no place has. A room of 64 or more is sealed from the start.
const sealed = 1 << 63

func (x *exit) reset(places int) {
	if places < 64 {
		x.all = 1<<places - 1
		x.taken.Store(0)
	} else {
		x.taken.Store(sealed)
	}
}

// takeExit begins Leave without the lock, if it can. Unless the member was the last, it must
// then sleep, and is as good as parked.
func (m *hallMember[T]) takeExit(ctx context.Context) (took, last bool) {
	r := m.room
	for {
		before := r.exit.taken.Load()
		after := before | 1<<m.place
		last = after == r.exit.all
		switch {
		case before&sealed != 0:
			return false, false
		case last && m.hall.linger > 0:
			// Under a fair policy a departure passes on the token and starts the linger time,
			// so it cannot be put off. Under Concurrent nobody waits for an idle member.
			return false, false
		case !last && !m.prepare(ctx):
			return false, false
		}
		if r.exit.taken.CompareAndSwap(before, after) {
			if last {
				m.dismiss(r)
			}
			return true, last
		}
	}
}

// dismiss lets the others go, once all have taken the exit. Their results are still the nil
// of their calls. The room cannot meet again before this member has returned.
func (m *hallMember[T]) dismiss(r *room[T]) {
	if m.hall.release {
		r.clearValues()
	}
	for _, q := range r.members {
		if q != m {
			q.wake <- true
		}
	}
}

// seal makes the phases in r exact. It needs the lock of one of r's members.
func (h *Hall[T]) seal(r *room[T], mv *move[T]) {
	if r.exit.taken.Load()&sealed != 0 {
		return
	}
	taken := r.exit.taken.Or(sealed)
	if taken != r.exit.all {
		for ; taken != 0; taken &= taken - 1 {
			m := r.members[bits.TrailingZeros64(taken)]
			m.parked = true
			m.askOut(mv)
		}
		return
	}
	// They have been dismissed and may be running, so their waiters are not to be touched.
	r.over = true
	h.engine.Adjourn(r.committee, &mv.agenda)
	for _, m := range r.members {
		m.phase = idle
	}
}

// sealAll seals every room. All the regions are locked.
func (h *Hall[T]) sealAll(mv *move[T]) {
	for _, r := range h.rooms {
		if r != nil {
			h.seal(r, mv)
		}
	}
}

// begin locks the member for a move, and makes its phase and its partners' exact.
func (m *hallMember[T]) begin(mv *move[T]) {
	m.lock()
	if m.phase == talking {
		m.hall.seal(m.room, mv)
	}
}
