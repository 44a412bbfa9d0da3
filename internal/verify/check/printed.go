package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/convene-go/convene/internal/algo/cc"
)

// rules is an algorithm's guards and statements. The only ones that ship are
// *cc.System's; the others here wrap those and undo one repair each.
type rules interface {
	Correct(p cc.Member) bool
	Next(p cc.Member, in *cc.Input) cc.Action
	Choices(p cc.Member, a cc.Action, list []cc.Committee) []cc.Committee
	Step(p cc.Member, in *cc.Input, a cc.Action, choice cc.Committee) (next cc.State, release bool)
}

// altered is embedded by a variant, which overrides what differs.
type altered struct {
	rules
	sys *cc.System
}

// Repair names one of the departures from the printed algorithms: R1 to R6.
type Repair string

var repairs = []struct {
	name       Repair
	algorithms []cc.Algorithm
	undo       func(altered) rules
}{
	{"R1", []cc.Algorithm{cc.CC1}, func(a altered) rules { return withoutR1{a} }},
	{"R2", []cc.Algorithm{cc.CC1}, func(a altered) rules { return withoutR2{a} }},
	{"R3", []cc.Algorithm{cc.CC2, cc.CC3}, func(a altered) rules { return withoutR3{a} }},
	{"R4", []cc.Algorithm{cc.CC2, cc.CC3}, func(a altered) rules { return withoutR4{a} }},
	{"R5", []cc.Algorithm{cc.CC2, cc.CC3}, func(a altered) rules { return withoutR5{a} }},
	{"R6", []cc.Algorithm{cc.CC3}, func(a altered) rules { return withoutR6{a} }},
}

// Repairs lists an algorithm's repairs. Undoing them all gives the paper's printed form.
func Repairs(algorithm cc.Algorithm) (names []Repair) {
	for _, r := range repairs {
		if slices.Contains(r.algorithms, algorithm) {
			names = append(names, r.name)
		}
	}
	return names
}

func listRepairs(names []Repair) string { return strings.Trim(fmt.Sprint(names), "[]") }

func (m *model) rulesOn(sys *cc.System) rules {
	var r rules = sys
	for _, repair := range repairs {
		if slices.Contains(m.Without, repair.name) {
			r = repair.undo(altered{r, sys})
		}
	}
	if m.mutation != nil {
		r = m.mutation(altered{r, sys})
	}
	return r
}

// withoutR1 defers to a token holder only if it is in FreeNodes_p.
type withoutR1 struct{ altered }

func (r withoutR1) maxCandidate(p cc.Member) cc.Member {
	holder := cc.Member(-1)
	for _, c := range r.sys.Graph.CommitteesOf(p) {
		for _, q := range r.sys.Graph.MembersOf(c) {
			if r.sys.State[q].T && r.sys.Free(c) {
				holder = r.sys.Max(holder, q)
			}
		}
	}
	if holder >= 0 {
		return holder
	}
	return r.sys.MaxFreeNode(p)
}

func (r withoutR1) Next(p cc.Member, in *cc.Input) cc.Action {
	if a := r.rules.Next(p, in); a != cc.None && a != cc.Step21 && a != cc.Step22 {
		return a
	}
	switch m := r.maxCandidate(p); {
	case r.sys.JoinLocalMax(p, m):
		return cc.Step22
	case r.sys.MaxToFreeEdge(p, m):
		return cc.Step21
	}
	return cc.None
}

func (r withoutR1) Choices(p cc.Member, a cc.Action, list []cc.Committee) []cc.Committee {
	if a == cc.Step22 {
		return append(list, r.sys.State[r.maxCandidate(p)].P)
	}
	return r.rules.Choices(p, a, list)
}

// withoutR2 lets the action listed last win, which puts Step1 behind all others.
type withoutR2 struct{ altered }

func (r withoutR2) Next(p cc.Member, in *cc.Input) cc.Action {
	silent := *in
	silent.RequestIn = false
	if a := r.rules.Next(p, &silent); a != cc.None {
		return a
	}
	return r.rules.Next(p, in)
}

// withoutR3 has Step12 copy the pointer of max(TPointingNodes_p), the greatest
// member of the holder's committee.
type withoutR3 struct{ altered }

func (r withoutR3) Choices(p cc.Member, a cc.Action, list []cc.Committee) []cc.Committee {
	if a != cc.Step12 {
		return r.rules.Choices(p, a, list)
	}
	own, m := r.sys.Graph.CommitteesOf(p), p
	for _, c := range own {
		members := r.sys.Graph.MembersOf(c)
		for _, q := range members {
			if n := r.sys.State[q]; n.T && n.S == cc.Looking && n.P == c {
				m = max(m, slices.Max(members))
			}
		}
	}
	if c := r.sys.State[m].P; slices.Contains(own, c) {
		return append(list, c)
	}
	return append(list, cc.Nil) // P_p has no other value outside E_p
}

// withoutR4 uses CC1's LeaveMeeting. It differs only where it makes p incorrect.
type withoutR4 struct{ altered }

func (r withoutR4) Correct(p cc.Member) bool {
	asCC1 := *r.sys
	asCC1.Algorithm = cc.CC1
	return asCC1.Correct(p)
}

func (r withoutR4) Next(p cc.Member, in *cc.Input) cc.Action {
	if !r.Correct(p) {
		return cc.Stab
	}
	return r.rules.Next(p, in)
}

// withoutR5 has no ¬Ready in Step11's guard, and lets Step11 run ahead of Step2.
type withoutR5 struct{ altered }

func (r withoutR5) Next(p cc.Member, in *cc.Input) cc.Action {
	a, me := r.rules.Next(p, in), r.sys.State[p]
	if a == cc.Step2 && in.Token && me.T && !slices.Contains(r.Choices(p, cc.Step11, nil), me.P) {
		return cc.Step11
	}
	return a
}

// withoutR6 releases the token after any meeting, as CC2 does.
type withoutR6 struct{ altered }

func (r withoutR6) Step(p cc.Member, in *cc.Input, a cc.Action, choice cc.Committee) (cc.State, bool) {
	next, release := r.rules.Step(p, in, a, choice)
	return next, release || a == cc.Step4 && in.Token
}
