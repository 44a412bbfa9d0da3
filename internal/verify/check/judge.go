package check

import (
	"github.com/convene-go/convene/internal/algo/cc"
	"github.com/convene-go/convene/internal/verify/check/search"
	"github.com/convene-go/convene/internal/verify/observe"
	"github.com/convene-go/convene/internal/verify/spec"
)

// judge checks single steps for safety, by replaying each to a spec.Monitor.
type judge struct {
	*model
	sys   *cc.System
	rules rules
	// rulings remembers recent verdicts. Most steps differ from an earlier one only
	// in variables that the specification does not mention.
	rulings []ruling
}

type ruling struct {
	from, to packed
	marks    marks // the step's unasked mark, which is part of the key, and the violations found
}

func newJudge(m *model) judge {
	sys := cc.New(m.graph, m.Algorithm)
	return judge{m, sys, m.rulesOn(sys), make([]ruling, 1<<min(16, 4*len(m.members)))}
}

// mark marks each of the steps from a state with the properties that it violates.
func (j *judge) mark(from packed, steps []search.Step[packed], d *daemon) {
	from &= j.judged
	seed := packed(from.Hash())
	for i := range steps {
		step := &steps[i]
		to := step.To & j.judged
		if to == from {
			continue
		}
		r := &j.rulings[(seed^to).Hash()&uint64(len(j.rulings)-1)]
		if r.from != from || r.to != to || r.marks&j.unasked != step.Marks&j.unasked {
			*r = ruling{from, to, step.Marks & j.unasked}
			moves := d.picks(i)
			for _, v := range j.violations(from, to, moves) {
				r.marks |= j.violates[v.Property]
			}
		}
		step.Marks |= r.marks
	}
}

// violations plays one step to a monitor that knows only the state before it.
func (j *judge) violations(from, to packed, moves []move) []*spec.Violation {
	wasCorrect := j.load(from) < 0
	monitor := j.prime(from)
	seen := make([]observe.Move, len(moves))
	for i, m := range moves {
		seen[i] = observe.Move{Member: m.member, Old: j.sys.State[m.member], Asked: m.asked}
	}
	incorrect := j.load(to)
	found := spec.Violations(observe.Step(monitor, j.sys, seen, 1))
	if wasCorrect && incorrect >= 0 {
		found = append(found, &spec.Violation{Property: spec.Closure, Detail: j.graph.MemberName(incorrect) + " became incorrect without a fault"})
	}
	return found
}

// load puts state into j.sys, and returns a member that is not Correct in it, or -1.
func (j *judge) load(state packed) (incorrect cc.Member) {
	for p := range j.members {
		j.sys.State[p] = j.members[p].get(state)
	}
	for p := range cc.Member(len(j.members)) {
		if !j.rules.Correct(p) {
			return p
		}
	}
	return -1
}

// prime returns a monitor that knows the calls of the loaded state, and those of
// its meetings that convened after the last fault.
func (j *judge) prime(state packed) *spec.Monitor {
	monitor := spec.New(j.graph)
	var present []cc.Member
	for c := range cc.Committee(len(j.committees)) {
		present = present[:0]
		for _, p := range j.graph.MembersOf(c) {
			if j.members[p].attends.get(state) && j.sys.State[p].P == c {
				present = append(present, p)
			}
		}
		if len(present) > 0 {
			monitor.Resume(c, 0, present)
		}
	}
	for p := range cc.Member(len(j.members)) {
		if s := j.sys.State[p]; s.S == cc.Done {
			monitor.Done(p)
		} else if !j.members[p].attends.get(state) && observe.Calling(j.sys, p) {
			monitor.Call(p, s.Offers)
		}
	}
	return monitor
}
