package check

import (
	"github.com/convene-go/convene/internal/algo/cc"
	"github.com/convene-go/convene/internal/algo/token"
	"github.com/convene-go/convene/internal/verify/check/search"
	"github.com/convene-go/convene/internal/verify/observe"
)

// stepper loads a state into the code that ships and asks it for every move.
type stepper struct {
	*model
	daemon
	judge   judge
	sys     *cc.System
	rules   rules
	module  *token.Module
	inputs  [][cc.Done + 1][]cc.Input // by member and status
	choices []cc.Committee
}

func (m *model) NewStepper() search.Stepper[packed] { return m.newStepper() }

func (m *model) newStepper() *stepper {
	s := &stepper{model: m, sys: cc.New(m.graph, m.Algorithm), module: token.New(m.graph), judge: newJudge(m)}
	s.rules = m.rulesOn(s.sys)
	for p := range m.members {
		s.inputs = append(s.inputs, m.inputsOf(&m.members[p]))
	}
	return s
}

// inputsOf lists the inputs that a member may get in each status, starting with the
// one that requests least. An input is not remembered: it is chosen anew for every
// step, which allows all that a real caller can do and a little more.
func (m *model) inputsOf(v *member) (inputs [cc.Done + 1][]cc.Input) {
	least := cc.Input{RequestIn: !m.idles(), Offers: cc.Everything, PassedOver: true}
	discussed, out, withdraw, lapse := least, least, least, least
	discussed.Discussed, out.RequestOut, withdraw.Withdraw, lapse.Lapse = true, true, true, true
	inputs = [...][]cc.Input{cc.Idle: {least}, cc.Looking: {least}, cc.Waiting: {least, discussed}, cc.Done: {least, out}}
	for _, offer := range v.offers.values {
		for _, urgency := range v.urgency.values {
			if offer == nil || !m.idles() {
				continue
			}
			call := cc.Input{RequestIn: true, Offers: offer, Urgency: urgency, PassedOver: true}
			inputs[cc.Idle] = append(inputs[cc.Idle], call)
			call.RequestOut = true
			if m.Algorithm != cc.CC1 {
				inputs[cc.Done] = append(inputs[cc.Done], call)
			}
		}
	}
	if !m.Extensions {
		return inputs
	}
	inputs[cc.Idle], inputs[cc.Looking] = append(inputs[cc.Idle], lapse), append(inputs[cc.Looking], withdraw)
	inputs[cc.Done] = append(inputs[cc.Done], lapse)
	// With RealToken, PassedOver is part of the state. Otherwise it is an input: in
	// a meeting it is false under CC1, and under CC3 a done member may have either value.
	if m.Algorithm == cc.CC1 {
		for i := range inputs[cc.Waiting] {
			inputs[cc.Waiting][i].PassedOver, inputs[cc.Done][i].PassedOver = false, false
		}
	} else if m.Algorithm == cc.CC3 && !m.RealToken {
		for _, in := range inputs[cc.Done] {
			in.PassedOver = false
			inputs[cc.Done] = append(inputs[cc.Done], in)
		}
	}
	return inputs
}

func (s *stepper) Steps(from packed, care, avoid marks, steps []search.Step[packed]) []search.Step[packed] {
	s.load(from)
	facts := s.facts(from, care)
	if facts&avoid != 0 {
		return steps
	}
	s.reset(len(s.members))
	for p := range cc.Member(len(s.members)) {
		facts |= s.committeeMoves(from, p)
		if s.RealToken {
			facts |= s.tokenMoves(from, p)
		}
	}
	for i := range s.parts {
		s.arrivals(from, &s.parts[i])
	}
	first := len(steps)
	steps = s.steps(from, facts, avoid, steps)
	s.convene(from, steps[first:])
	if s.wakeUp != nil {
		s.wakeUp(s, from, steps[first:])
	}
	if care&s.unsafe != 0 {
		s.judge.mark(from, steps[first:], &s.daemon)
	}
	return steps
}

func (s *stepper) load(state packed) {
	for p := range s.members {
		s.sys.State[p] = s.members[p].get(state)
		if s.RealToken {
			s.module.State[p] = s.members[p].token.get(state)
		}
	}
}

// facts returns the marks of the loaded state, except those of weak fairness.
func (s *stepper) facts(state packed, care marks) (facts marks) {
	for i := range s.parts {
		switch s.parts[i].holder.get(state) {
		case travelling:
			facts |= s.parts[i].travelling
		case erratic:
			facts |= s.erratic
		}
	}
	for p := range cc.Member(len(s.members)) {
		v := &s.members[p]
		if care&s.incorrect != 0 && !s.rules.Correct(p) {
			facts |= s.incorrect
		}
		if s.sys.State[p].S != cc.Idle {
			facts |= v.active
		} else if care&v.blocked != 0 && !s.sys.Heard(p, cc.Everything) {
			facts |= v.blocked
		}
		calling := observe.Calling(s.sys, p)
		if !calling {
			facts |= v.resting
		}
		for _, c := range s.graph.CommitteesOf(p) {
			k := &s.committees[c]
			if !s.sys.State[p].Offers.Has(c) {
				facts |= k.unsteady | k.incomplete
			} else if !calling {
				facts |= k.incomplete
			}
		}
	}
	return facts
}

// holds reports Token(p), and whether the token is erratic, so that both values must be tried.
func (s *stepper) holds(state packed, p cc.Member) (holds, either bool) {
	if s.RealToken {
		return s.module.Token(p), false
	}
	holder := s.parts[s.members[p].part].holder.get(state)
	return holder == p, holder == erratic
}

// committeeMoves adds p's committee actions under every input, and returns the
// weak-fairness marks of the actions that are disabled at p.
func (s *stepper) committeeMoves(state packed, p cc.Member) (excused marks) {
	v := &s.members[p]
	holds, either := s.holds(state, p)
	excused = v.runs | v.ends | v.returns | v.withdraws
	inputs := s.inputs[p][s.sys.State[p].S]
	for i := range inputs {
		in := &inputs[i]
		in.Token = holds
		if s.RealToken {
			in.PassedOver = v.passedOver.get(state)
		}
		switch s.act(state, p, in) {
		case cc.None:
		case cc.Step32, cc.Step3, cc.Step4:
			excused &^= v.ends
		case cc.Step1:
			if !s.Extensions {
				excused &^= v.returns
			}
		case cc.Lapse:
			if s.sys.State[p].S == cc.Idle { // fairness obliges only an idle member to lapse
				excused &^= v.returns
			}
		case cc.Withdraw:
			excused &^= v.withdraws
		}
		if i == 0 && len(s.moves[p]) > 0 {
			excused &^= v.runs
		}
		if either {
			in.Token = true
			s.act(state, p, in)
		}
	}
	return excused
}

// act adds a move for each choice of p's enabled action, which it returns.
func (s *stepper) act(state packed, p cc.Member, in *cc.Input) cc.Action {
	action := s.rules.Next(p, in)
	if action == cc.None {
		return action
	}
	v, old := &s.members[p], &s.sys.State[p]
	s.choices = s.rules.Choices(p, action, s.choices[:0])
	for _, choice := range s.choices {
		next, release := s.rules.Step(p, in, action, choice)
		m := move{member: p, action: action.String(), change: state&v.mask ^ v.is(next), marks: v.runs | s.busy, asked: in.RequestOut}
		switch action {
		case cc.Step32, cc.Step3, cc.Step4:
			m.marks |= v.ends
		case cc.Step1, cc.Lapse:
			m.marks |= v.returns
		case cc.Withdraw:
			m.marks |= v.withdraws
		}
		if next.S == cc.Looking && old.S != cc.Looking {
			m.marks |= s.called
		}
		if v.attends.get(state) && !observe.Attending(next) {
			m.change ^= v.attends.mask
			if !in.RequestOut {
				m.marks |= s.unasked
			}
		}
		if release {
			m.change ^= s.release(state, p)
		}
		if s.RealToken && s.served(action, in, old, &next) {
			m.change, m.marks = m.change^v.passedOver.change(state, false), m.marks|v.notices
		}
		s.add(m)
	}
	return action
}

// release returns the change that p's ReleaseToken makes.
func (s *stepper) release(state packed, p cc.Member) packed {
	v := &s.members[p]
	if s.RealToken {
		return v.token.change(state, s.module.State[p].Released())
	}
	if holder := &s.parts[v.part].holder; holder.get(state) == p {
		return holder.change(state, travelling)
	}
	return 0
}

// served reports whether a move clears PassedOver: the member stops looking or,
// under CC3, its cursor moves on or it offers nothing any more.
func (s *stepper) served(action cc.Action, in *cc.Input, old, next *cc.State) bool {
	if s.Algorithm != cc.CC3 {
		return next.S != cc.Looking
	}
	return next.Offers == nil || action == cc.Step4 && old.P == old.C && (in.Token || !in.PassedOver)
}

// tokenMoves adds p's action in the token module and the event that p is passed
// over. It returns the weak-fairness marks of whichever is disabled.
func (s *stepper) tokenMoves(state packed, p cc.Member) (excused marks) {
	v := &s.members[p]
	passedOver := v.passedOver.get(state)
	if action, next := s.module.Next(p, s.sys.Wants(p, passedOver)); action == token.None {
		excused = v.runsToken
	} else {
		s.add(move{member: p, action: action.String(), change: v.token.change(state, next), marks: v.runsToken | s.busy})
	}
	me := &s.sys.State[p]
	if waits := me.S == cc.Looking || s.Algorithm == cc.CC3 && me.Offers != nil; passedOver || !waits || s.wakeUp != nil {
		return excused | v.notices
	}
	s.events = append(s.events, move{member: p, action: "is passed over", change: v.passedOver.mask, marks: v.notices})
	return excused
}

// arrivals lets a travelling token arrive anywhere.
func (s *stepper) arrivals(state packed, t *part) {
	if t.holder.get(state) != travelling {
		return
	}
	for _, p := range t.members {
		s.events = append(s.events, move{member: p, action: "gets the token", change: t.holder.change(state, p), marks: s.members[p].receives})
	}
}

// convene marks the steps in which a meeting begins. That depends on all the moves
// of a step together, so act cannot do it.
func (s *stepper) convene(from packed, steps []search.Step[packed]) {
	for _, k := range s.committees {
		if k.meets(from) {
			continue
		}
		for i := range steps {
			if step := &steps[i]; k.meets(step.To) {
				step.To, step.Marks = step.To|k.attendance, step.Marks|k.convenes
			}
		}
	}
}
