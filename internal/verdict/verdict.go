package verdict

import (
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/plan"
)

// Grade is the verdict on one member. All but Good and Bad are reasons why it is unknown.
type Grade string

// The grades.
const (
	Good Grade = "good"
	Bad  Grade = "bad"

	Untested     Grade = "untested"     // none of its committees has passed or failed
	CutOff       Grade = "cut off"      // it was tested only across a bad uplink
	Unproven     Grade = "unproven"     // it has failed, but its partners, the test or chance may be to blame
	Retesting    Grade = "retesting"    // it looks bad, but may yet pass a retest
	Intermittent Grade = "intermittent" // it has passed, but has failed more than its share
	Unjudged     Grade = "unjudged"     // it has passed so far, but a relative bound has no median, or none to trust
	Outlying     Grade = "outlying"     // it has passed, but its numbers or times are worse than the rest
)

// Verdict is what the committees that passed and failed say of the members.
type Verdict struct {
	Grades   []Grade // by member
	Uplinks  []Uplink
	Suspects []Suspect
	// Others are the failed committees that neither accounts for. Pairs are failed ones whose
	// members are all good: their own path is bad, or they failed by chance.
	Others, Pairs []hypergraph.CommitteeID

	evidence *Evidence
}

// Of takes [Right] for a committee that has succeeded, and [Wrong] for one that has failed for good.
func Of(p *plan.Plan, markOf func(hypergraph.CommitteeID) Mark) Verdict {
	e := Weigh(p, markOf)
	e.weighRetests()
	tested := e.ByMember()
	alone, othersPassed := e.failAlone()
	v := Verdict{Grades: make([]Grade, len(tested)), Uplinks: e.Uplinks(), evidence: e}
	beside := e.ByMember()
	v.Suspects, v.Others = e.Suspects(), e.Unexplained()

	for m := range hypergraph.MemberID(len(tested)) {
		switch {
		case alone[m] && othersPassed:
			v.Grades[m] = Bad
		case alone[m]:
			v.Grades[m] = Unproven
		case e.rightAt[m] != 0 && (e.cleared(m) || byChance(e.byMember[m], e.all, len(tested)) >= 1 || e.paired(m)):
			v.Grades[m] = Good
		case e.rightAt[m] != 0:
			v.Grades[m] = Intermittent
		case tested[m].Total == 0:
			v.Grades[m] = Untested
		case beside[m].Total == 0:
			v.Grades[m] = CutOff
		default:
			v.Grades[m] = Unproven
		}
	}
	unblamed := slices.Clone(v.Others)
	for _, s := range v.Suspects {
		switch {
		case s.Sure && s.Twins == nil:
			v.Grades[s.id] = Bad
		case s.paired && s.Twins == nil:
			unblamed = append(unblamed, s.Committees...)
		default:
			for _, m := range append(p.Find(s.Twins), s.id) {
				if v.Grades[m] == Good {
					v.Grades[m] = Intermittent
				}
			}
		}
	}
	for _, c := range unblamed {
		if members := e.graph.MembersOf(c); len(members) > 1 && !slices.ContainsFunc(members, func(m hypergraph.MemberID) bool { return v.Grades[m] != Good }) {
			v.Pairs = append(v.Pairs, c)
		}
	}
	return v
}

func (e *Evidence) weighRetests() {
	const many = 4
	e.retests, e.hardened = make([]Tally, len(e.byMember)), make([]bool, len(e.byMember))
	planned, all := e.ByMember(), e.all
	for c := hypergraph.CommitteeID(e.plan.Planned()); int(c) < len(e.marks); c++ {
		m, _ := e.plan.Retested(c)
		e.retests[m].add(e.marks[c], 1)
		all.add(e.marks[c], -1)
		for _, m := range e.graph.MembersOf(c) {
			planned[m].add(e.marks[c], -1)
		}
	}
	for m, t := range planned {
		e.hardened[m] = e.plan.Retest > 0 && t.Wrong >= many && byChance(t, all, len(planned)) < maxChance
	}
}

// failAlone returns the members that have failed with nobody else to blame. If no other has
// passed, it may be the test.
func (e *Evidence) failAlone() (alone map[hypergraph.MemberID]bool, othersPassed bool) {
	alone = map[hypergraph.MemberID]bool{}
	for _, c := range e.Unexplained() {
		if members := e.graph.MembersOf(c); len(members) == 1 {
			alone[members[0]] = true
		}
	}
	for m, passed := range e.rightAt {
		if passed != 0 && !alone[hypergraph.MemberID(m)] {
			return alone, true
		}
	}
	return alone, false
}

// AwaitRetests is for a plan that has not come to its end: no member is bad that a retest may yet clear.
func (v Verdict) AwaitRetests() {
	for m, grade := range v.Grades {
		if grade == Bad && v.evidence.retests[m].Wrong < v.evidence.plan.Retest && !v.evidence.hardened[m] {
			v.Grades[m] = Retesting
		}
	}
}

// Withhold makes good members unknown, unless they are exempt.
func (v Verdict) Withhold(exempt func(hypergraph.MemberID) bool) {
	for m := range hypergraph.MemberID(len(v.Grades)) {
		if v.Grades[m] == Good && !exempt(m) {
			v.Grades[m] = Unjudged
		}
	}
}

// Doubt makes good members unknown, since they are sure suspects for their numbers or times.
func (v Verdict) Doubt(suspects ...Suspect) {
	for _, s := range suspects {
		if s.Sure && v.Grades[s.id] == Good {
			v.Grades[s.id] = Outlying
		}
	}
}
