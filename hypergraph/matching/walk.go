package matching

import (
	"math/rand/v2"
	"slices"
)

// maxCandidates bounds the committees weighed for one choice, which keeps a
// greedy pass over a dense part linear.
const maxCandidates = 12

// walk looks for states with few meetings by local search. A move forces one
// meeting or claim, ends the meetings in its way, and greedily fills the gap. It
// is undone if that takes more meetings.
type walk struct {
	*rivalry
	fairness fairness
	random   *rand.Rand

	claim    claim
	size     int     // the number of meetings
	meeting  []int32 // for each member, the committee in which it meets, or none
	blockers []int32 // for each committee, its members in meetings plus those in the claim

	freed      []int32 // committees that may have no blocker
	toggled    []int32 // the meetings that the present move began or ended
	candidates []int32
}

// newWalk starts from s, and adds meetings until no more can start.
func newWalk(p *part, f fairness, s state, random *rand.Rand) *walk {
	w := &walk{
		rivalry: newRivalry(p), fairness: f, random: random, claim: noClaim,
		meeting:  slices.Repeat([]int32{none}, len(p.seats)),
		blockers: make([]int32, len(p.committees)),
	}
	for _, c := range s.meetings {
		w.toggle(c)
	}
	if holder, ok := p.holder(s); ok {
		w.setClaim(claim{holder, s.claim.committee})
	}
	for c := range p.committees {
		w.block(int32(c))
	}
	return w
}

func (w *walk) state() state {
	s := state{claim: w.claim}
	for m, c := range w.meeting {
		if c != none && w.committees[c][0] == int32(m) {
			s.meetings = append(s.meetings, c)
		}
	}
	return s
}

// run moves until the budget is spent or only goal meetings are left.
func (w *walk) run(b *budget, goal int) {
	for w.size > goal && !b.spent() {
		w.steps = 1
		w.move()
		b.spend(w.steps)
	}
}

func (w *walk) move() {
	size, oldClaim := w.size, w.claim
	w.toggled, w.freed = w.toggled[:0], w.freed[:0]
	c := w.random.Int32N(int32(len(w.committees)))
	members := w.committees[c]
	if holder := members[w.random.IntN(len(members))]; w.mayInsist(w.fairness, holder, c) && w.random.IntN(2) == 0 {
		w.setClaim(claim{holder, c})
		for _, m := range members {
			if m == holder || w.random.IntN(2) == 0 {
				w.release(m)
			}
		}
	} else if !slices.Contains(members, w.claim.holder) {
		for _, m := range members {
			w.release(m)
		}
		w.toggle(c)
	}
	w.random.Shuffle(len(w.freed), func(i, j int) { w.freed[i], w.freed[j] = w.freed[j], w.freed[i] })
	for _, freed := range w.freed {
		w.block(freed)
	}
	if w.size > size || w.claimCouldMeet() {
		for _, c := range slices.Backward(w.toggled) {
			w.toggle(c)
		}
		w.setClaim(oldClaim)
	}
}

func (w *walk) claimCouldMeet() bool {
	if w.claim == noClaim {
		return false
	}
	members := w.committees[w.claim.committee]
	w.steps += int64(len(members))
	return !slices.ContainsFunc(members, func(m int32) bool { return w.meeting[m] != none })
}

// block makes sure that c cannot meet. If it is free, block starts the meeting of
// the free rival, among a sample, that blocks the most free committees.
func (w *walk) block(c int32) {
	if w.blockers[c] > 0 {
		return
	}
	w.candidates = w.candidates[:0]
	for _, rival := range w.of(c) {
		if w.blockers[rival] == 0 {
			w.candidates = append(w.candidates, rival)
		}
	}
	best, bestGain := c, 0
	for i := range min(len(w.candidates), maxCandidates) {
		j := i + w.random.IntN(len(w.candidates)-i)
		w.candidates[i], w.candidates[j] = w.candidates[j], w.candidates[i]
		gain := 0
		for _, rival := range w.of(w.candidates[i]) {
			if w.blockers[rival] == 0 {
				gain++
			}
		}
		if gain > bestGain {
			best, bestGain = w.candidates[i], gain
		}
	}
	w.toggle(best)
}

func (w *walk) release(m int32) {
	if c := w.meeting[m]; c != none {
		w.toggle(c)
	}
}

// toggle ends c's meeting, or begins one if its members are free.
func (w *walk) toggle(c int32) {
	meeting, delta := c, int32(+1)
	if w.meeting[w.committees[c][0]] == c {
		meeting, delta = none, -1
	}
	for _, m := range w.committees[c] {
		w.meeting[m] = meeting
	}
	w.size += int(delta)
	w.count(c, delta)
	w.toggled = append(w.toggled, c)
}

func (w *walk) setClaim(to claim) {
	if to == w.claim {
		return
	}
	if to != noClaim {
		w.count(to.committee, +1)
	}
	if w.claim != noClaim {
		w.count(w.claim.committee, -1)
	}
	w.claim = to
}

// count adds c's members to the blockers of their committees, or takes them away.
func (w *walk) count(c, delta int32) {
	for _, m := range w.committees[c] {
		w.steps += int64(len(w.seats[m]))
		for _, rival := range w.seats[m] {
			w.blockers[rival] += delta
			if w.blockers[rival] == 0 {
				w.freed = append(w.freed, rival)
			}
		}
	}
}
