package sim

import (
	"fmt"

	"github.com/convene-go/convene/internal/algo/cc"
	"github.com/convene-go/convene/internal/algo/token"
	"github.com/convene-go/convene/internal/verify/observe"
	"github.com/convene-go/convene/internal/verify/spec"
)

// result is the outcome of a committee action.
type result struct {
	next    cc.State
	release bool
}

// step runs the tasks at once: all read the old states before any is written.
func (s *simulation) step(tasks []task) {
	if s.beforeStep != nil {
		s.beforeStep()
	}
	s.moves, s.results, s.passes = s.moves[:0], s.results[:0], s.passes[:0]
	for _, t := range tasks {
		s.settle(t)
		s.prepare(t)
	}
	s.steps++
	s.actions += int64(len(tasks))

	for _, p := range s.passes {
		s.setToken(p, s.nodes[p].tokenNext)
	}
	for i := range s.moves {
		p := s.moves[i].Member
		s.setState(p, &s.results[i].next)
		if s.results[i].release && s.tc.Token(p) { // a Clear in this step may have erased it
			s.setToken(p, s.tc.State[p].Released())
		}
	}
	if err := observe.Step(s.monitor, s.sys, s.moves, uint64(s.steps)); err != nil {
		s.violated(err)
	}
	for i := range s.moves {
		s.react(&s.moves[i], s.results[i].release)
	}
	s.refresh()
	s.flush()
}

func (s *simulation) prepare(t task) {
	p := t.member()
	n := &s.nodes[p]
	if t.layer() == tokenLayer {
		s.passes = append(s.passes, p)
		if s.Trace != nil {
			s.recordMove(p, n.tokenAction.String())
		}
		return
	}
	// One round makes every member correct, and nothing but a fault undoes that.
	if n.action.Repairs() && s.now != s.struck {
		property := spec.Stabilization
		if s.struck == never {
			property = spec.Closure
		}
		s.violated(&spec.Violation{Property: property, Detail: fmt.Sprintf("%s needed %v with no fault in this round", s.g.MemberName(p), n.action)})
	}
	in := s.input(p)
	next, release := s.sys.Step(p, in, n.action, s.choose(p, n.action))
	s.moves = append(s.moves, observe.Move{Member: p, Old: s.sys.State[p], Asked: in.RequestOut})
	s.results = append(s.results, result{next, release})
	if s.Trace != nil {
		s.recordMove(p, n.action.String())
	}
}

// setState writes p's variables, and touches those whose guards may read the change.
// A test compares the outcome with a fresh evaluation of every guard.
func (s *simulation) setState(p member, next *cc.State) {
	old := s.sys.State[p]
	s.sys.State[p] = *next
	if next.P != old.P {
		s.recordPointer(p, next.P)
	}
	s.recordChange(p)
	s.touch(p, committeeLayer)
	// A pointer, and a status within a meeting, matter only to the committee pointed to.
	s.touchMembers(old.P)
	if next.P != old.P {
		s.touchMembers(next.P)
	}
	switch wasLooking, looking := old.S == cc.Looking, next.S == cc.Looking; {
	case old.T || next.T || old.Offers != next.Offers:
		// Anybody reads the token, and under CC3 the offers.
		everybody := old.T || next.T || s.Algorithm == cc.CC3
		for _, c := range s.g.CommitteesOf(p) {
			for _, q := range s.g.MembersOf(c) {
				if n := &s.sys.State[q]; everybody || n.S == cc.Looking || n.P == c || s.nodes[q].holds {
					s.touch(q, committeeLayer)
				}
			}
		}
	case wasLooking != looking, looking && (old.L != next.L || old.Urgency != next.Urgency):
		// The rest matters to a committee that is free, or was before this step.
		for _, c := range s.g.CommitteesOf(p) {
			if s.othersLook(c, p) {
				s.touchMembers(c)
			}
		}
	}
}

// othersLook reports whether all members of c but p are looking. A step's states are
// written one by one, so the write that first spoils c, or last completes it, sees that.
func (s *simulation) othersLook(c committee, p member) bool {
	for _, q := range s.g.MembersOf(c) {
		if s.sys.State[q].S != cc.Looking && q != p {
			return false
		}
	}
	return true
}

func (s *simulation) touchMembers(c committee) {
	if c != cc.Nil {
		for _, q := range s.g.MembersOf(c) {
			s.touch(q, committeeLayer)
		}
	}
}

// setToken is setState for the token module. While the tree stands, only a member's
// parent and the children that it points to read the rest of its state.
func (s *simulation) setToken(p member, next token.State) {
	old, n := s.tc.State[p], &s.nodes[p]
	s.tc.State[p] = next
	s.touch(p, tokenLayer)
	if old.Root != next.Root || old.Dist != next.Dist || old.Parent != next.Parent {
		for q := range token.Neighbours(s.g, p) {
			s.touch(q, tokenLayer)
		}
	}
	for _, q := range [...]member{next.Parent, old.Slot, next.Slot} {
		if q >= 0 {
			s.touch(q, tokenLayer)
		}
	}
	if holds := s.tc.Token(p); holds != n.holds {
		n.holds = holds
		s.touch(p, committeeLayer)
		s.countToken(p, holds)
		s.recordChange(p)
	}
}

// touch marks p's guards in one layer as out of date.
func (s *simulation) touch(p member, layer int) {
	n := &s.nodes[p]
	if n.stale == 0 {
		s.stale = append(s.stale, p)
	}
	n.stale |= 1 << layer
}

// refresh evaluates the guards that are out of date.
func (s *simulation) refresh() {
	for _, p := range s.stale {
		n := &s.nodes[p]
		if n.stale&(1<<committeeLayer) != 0 {
			n.action = s.next(s.sys, p, s.input(p))
			s.setEnabled(taskOf(p, committeeLayer), n.action != cc.None)
			if wants := s.sys.Wants(p, s.in.PassedOver); wants != n.wants {
				n.wants = wants
				n.stale |= 1 << tokenLayer
			}
		}
		if n.stale&(1<<tokenLayer) != 0 {
			n.tokenAction, n.tokenNext = s.tc.Next(p, n.wants)
			s.setEnabled(taskOf(p, tokenLayer), n.tokenAction != token.None)
		}
		n.stale = 0
	}
	s.stale = s.stale[:0]
	if s.surplus > 0 {
		s.single = s.now + 1
	}
}
