package agentsim

import (
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/algo/wire"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/node"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/runner"
)

// begun is the progress of a member that has recorded an attempt.
const begun = 1

// sitting is a party's place in the meeting of a job.
type sitting struct {
	*machine  // the party's own, or its delegate
	party     *party
	permit    *node.Permit
	admission *admission
	key       result.Key
	record    result.Record
	left      func() // what follows the meeting
}

// convene runs an admitted job in a meeting of delegates.
func (s *sitting) convene() {
	deadline := s.p.host.elapsed + s.permit.Plan.Cluster.Lease
	s.meet([]hypergraph.CommitteeID{0}, 0, func() bool { return s.p.host.elapsed >= deadline }, func(e *wire.Event) {
		switch {
		case e == nil:
			s.sitOut()
		case plan.IsCounter(s.permit.Party):
			s.observe(false)
		default:
			s.sit(s.sitOut)
		}
	})
}

// sitOut gives the unit back when the delegate's hold has ended.
func (s *sitting) sitOut() {
	if s.HoldLeft() > 0 {
		s.p.input().Started(s.permit)
	}
	s.await(func() bool { return s.HoldLeft() == 0 || s.p.draining }, func() {
		if s.HoldLeft() == 0 {
			s.p.input().Release(s.permit, false)
		}
		s.party.heldUntil = max(s.party.heldUntil, s.p.host.elapsed+s.hold())
		s.close(s.closed)
	})
}

func (s *sitting) closed() { s.party.delegates-- }

// observe is a counter's part.
func (s *sitting) observe(started bool) {
	s.say(runner.Message{}, func(messages []runner.Message) {
		if messages == nil {
			s.leave(s.sitOut)
			return
		}
		s.deferIfRefused(messages)
		if !started && messages[0].Progress != 0 {
			started = true
			s.p.input().Started(s.permit)
		}
		s.observe(started)
	})
}

// say is an exchange, without the messages of the counters.
func (s *sitting) say(mine runner.Message, then func([]runner.Message)) {
	s.exchange(mine, func(messages []runner.Message) { then(messages[:min(len(messages), len(s.permit.Members()))]) })
}

func (s *sitting) quit() { s.leave(s.left) }

// consent returns the zero message unless the member still wants the attempt.
func (s *sitting) consent() runner.Message {
	if s.p.draining || !s.p.input().Stands(s.permit) {
		return runner.Message{}
	}
	s.p.consents(s)
	return runner.Consent(s.permit)
}

// sit is a member's part.
func (s *sitting) sit(then func()) {
	s.left = then
	mine := s.consent()
	s.say(mine, func(messages []runner.Message) {
		if messages == nil {
			s.quit()
			return
		}
		s.agree(mine, messages, func(number int) {
			switch {
			case number == 0:
				s.quit()
			case s.permit.Plan.Gate != nil:
				s.askGate(func() { s.undertake(number) })
			default:
				s.undertake(number)
			}
		})
	})
}

func (s *sitting) askGate(passed func()) {
	p := s.p
	answers := p.now + p.upTo(pick(p.world, lease/20, lease/20, lease/2))
	s.await(func() bool { return p.now >= answers || s.over || p.draining }, func() {
		mine := s.consent()
		if mine != (runner.Message{}) && p.chance(p.refusals) {
			p.refuses(s)
			mine = runner.Message{Refusal: ledger.Gated}
		}
		s.say(mine, func(messages []runner.Message) {
			switch {
			case s.deferIfRefused(messages):
				s.rest()
				s.quit()
			case messages == nil || slices.Contains(messages, runner.Message{}):
				s.quit()
			default:
				passed()
			}
		})
	})
}

func (s *sitting) deferIfRefused(messages []runner.Message) bool {
	i := slices.IndexFunc(messages, func(m runner.Message) bool { return m.Refusal != "" })
	if i >= 0 {
		s.p.input().Defer(s.permit, ledger.Deferral{Cause: messages[i].Refusal, Member: s.permit.Members()[i]}, s.permit.Plan.GateEvery)
	}
	return i >= 0
}

// rest takes any time that the runner may.
func (s *sitting) rest() {
	s.p.asked = true
	if in := s.permit.Plan; !in.Rolls() {
		s.party.restEnds = s.p.host.elapsed + s.p.upTo(pick(s.p.world, 0, in.GateEvery))
	}
}

func (s *sitting) undertake(number int) {
	p := s.p
	s.record = p.input().Begin(s.key, number, s.permit.Members())
	p.begins(s)
	p.whenStored(func() {
		s.say(runner.Message{Progress: begun}, func(messages []runner.Message) {
			if messages == nil {
				s.end(result.Interrupted, true)
			} else {
				s.work()
			}
		})
	})
}

func (s *sitting) work() {
	j := s.p.launch(s)
	s.job = j
	s.await(func() bool {
		if s.over {
			s.stopJob(0)
		}
		return s.p.now >= j.ends
	}, func() { s.end(j.outcome, false) })
}

// end stores the member's result, and then tells the partners unless they are lost.
func (s *sitting) end(outcome result.Outcome, lost bool) {
	own := result.Result{Outcome: outcome}
	if outcome == result.Succeeded {
		own.Numbers = s.job.numbers
	}
	s.job = nil
	s.p.input().End(&s.record, own)
	s.p.whenStored(func() {
		s.p.recorded(s)
		if lost {
			s.conclude(nil)
		} else {
			s.say(runner.Message{Progress: begun, Outcome: outcome}, s.conclude)
		}
	})
}

func (s *sitting) conclude(messages []runner.Message) {
	var conclusion result.Outcome
	for _, said := range messages {
		conclusion = result.Worst(conclusion, said.Outcome)
	}
	if messages == nil {
		conclusion = result.Interrupted
	}
	stores := s.p.input().Conclude(&s.record, conclusion)
	s.p.whenStored(func() { s.p.concludedForGood(s, conclusion) })
	done := func() {
		s.p.concluded(s, conclusion)
		s.quit()
	}
	if stores {
		s.p.whenStored(done)
	} else {
		done()
	}
}
