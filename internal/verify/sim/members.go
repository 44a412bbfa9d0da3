package sim

import (
	"github.com/convene-go/convene/internal/algo/cc"
	"github.com/convene-go/convene/internal/algo/token"
	"github.com/convene-go/convene/internal/verify/observe"
)

// phase is what a member's program is doing. Faults never corrupt it.
type phase uint8

const (
	thinking  phase = iota // until its timer expires, or for good if it offers nothing
	calling                // until a meeting convenes
	working                // it does its meeting's work, until its timer expires
	attending              // in a meeting, and ready to leave
)

// node is what the simulation keeps for a member besides its variables.
type node struct {
	offer   *cc.Offer
	urgency int32
	meeting committee
	phase   phase
	passed  bool // the input PassedOver
	again   bool // it will call as soon as it leaves its meeting

	stale       uint8 // a bit for each layer whose guards are out of date
	wants       bool  // its request to the token module
	holds       bool  // Token(p)
	action      cc.Action
	tokenAction token.Action
	tokenNext   token.State // after tokenAction

	place  [2]int32 // per layer, its index among the enabled tasks plus one
	owed   [2]bool
	victim bool
	due    Rounds // when its timer expires
}

func (n *node) inMeeting() bool { return n.phase >= working }

// input returns p's inputs, valid until the next call. Discussed and RequestOut
// hold outside a real meeting, which clears any that a fault has made up.
func (s *simulation) input(p member) *cc.Input {
	n, in := &s.nodes[p], &s.in
	in.Token, in.PassedOver = n.holds, n.passed || s.Circulate
	in.Offers, in.Urgency = n.offer, int(n.urgency)
	in.RequestIn = n.phase == calling || n.inMeeting() && n.again
	in.Withdraw = n.phase != calling || s.sys.State[p].Offers != n.offer
	in.Discussed, in.RequestOut = n.phase != working, n.phase != working
	in.Lapse = n.offer == nil
	return in
}

// think has p pause before its next call.
func (s *simulation) think(p member, pause Rounds) {
	n := &s.nodes[p]
	n.phase = thinking
	if s.Once && s.backlog.left[p] == 0 {
		n.offer = nil
	} else if pause > 0 {
		s.wakeAfter(p, pause)
	} else {
		s.call(p)
	}
	s.touch(p, committeeLayer)
}

func (s *simulation) call(p member) {
	n := &s.nodes[p]
	n.phase, n.offer = calling, cc.Everything
	if s.Once {
		n.offer, n.urgency = s.backlog.offer(p), s.backlog.left[p]
	}
	s.tally.Call(p, s.now)
}

// react follows a move with what the members' programs do about it.
func (s *simulation) react(move *observe.Move, released bool) {
	p := move.Member
	n, me := &s.nodes[p], &s.sys.State[p]
	switch was, is := observe.Attending(move.Old), observe.Attending(*me); {
	case is && !was && s.monitor.CommitteeServed(me.P) != s.seen[me.P]:
		s.convene(me.P)
	case was && !is && n.inMeeting():
		s.breakOff(p) // only a broken algorithm leaves early
		if s.Algorithm == cc.CC3 {
			// A member is served when its cursor's committee meets, and passed over by any other.
			n.passed = !released && me.C == move.Old.C && len(s.g.CommitteesOf(p)) > 1
		}
		s.think(p, s.pauses[p])
	}
}

// convene begins a meeting. One member does its work while the others are ready to
// leave at once, which is the hardest test of essential discussion.
func (s *simulation) convene(c committee) {
	s.seen[c] = s.monitor.CommitteeServed(c)
	members := s.g.MembersOf(c)
	for _, p := range members {
		s.breakOff(p)
		s.recordPointer(p, c) // after a fault it may be older than the roster's last meeting
		n := &s.nodes[p]
		s.pauses[p] = s.Think.Draw(s.times)
		n.phase, n.meeting, n.due, n.again = attending, c, never, s.pauses[p] == 0 && !s.Once
		n.passed = n.passed && s.Algorithm == cc.CC3
		s.touch(p, committeeLayer)
	}
	for _, p := range members {
		s.passOver(p)
	}
	s.tally.Convene(c, s.now)

	var length Rounds
	if s.Once {
		length = s.backlog.Length[s.backlog.head[c]]
	} else {
		length = s.Meet.Draw(s.times)
	}
	worker := members[s.choices.IntN(len(members))]
	s.nodes[worker].phase = working
	if length == 0 {
		s.finish(worker)
	} else {
		s.wakeAfter(worker, length)
	}
}

// passOver tells the neighbours of p that are calling that p has met without them.
func (s *simulation) passOver(p member) {
	for _, c := range s.g.CommitteesOf(p) {
		for _, q := range s.g.MembersOf(c) {
			if n := &s.nodes[q]; n.phase == calling && !n.passed {
				n.passed = true
				s.touch(q, committeeLayer)
			}
		}
	}
}

// finish ends the work of p's meeting.
func (s *simulation) finish(p member) {
	s.breakOff(p)
	if s.Once {
		s.backlog.finish(s.nodes[p].meeting)
	}
}

// breakOff stops p's work, if it has any.
func (s *simulation) breakOff(p member) {
	if n := &s.nodes[p]; n.phase == working {
		n.phase, n.due = attending, never
		s.tally.End(n.meeting, s.now)
	}
}

func (s *simulation) wakeAfter(p member, wait Rounds) {
	s.nodes[p].due = s.now + wait
	s.timers.add(s.now+wait, p)
}

// expire runs the timers that are due.
func (s *simulation) expire() {
	for _, p := range s.timers.take(s.now) {
		n := &s.nodes[p]
		if n.due != s.now {
			continue // the timer was cancelled or moved after it was set
		}
		n.due = never
		if n.phase == working {
			s.finish(p)
		} else {
			s.call(p)
		}
		s.touch(p, committeeLayer)
	}
}
