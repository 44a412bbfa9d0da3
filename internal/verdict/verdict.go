package verdict

import (
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/plan"
)

// Standing is the verdict on one member. All but Good and Bad are reasons why it is unknown.
type Standing string

// The standings.
const (
	Good Standing = "good"
	Bad  Standing = "bad"

	Untested     Standing = "untested"     // none of its committees has passed or failed
	CutOff       Standing = "cut off"      // it was tested only across a bad uplink
	Unproven     Standing = "unproven"     // it has not passed, but its partners or chance may be to blame
	Retesting    Standing = "retesting"    // it looks bad, but may yet pass a retest
	Intermittent Standing = "intermittent" // it has passed, but has failed more than its share
	Outlying     Standing = "outlying"     // it has passed, but its numbers or times are worse than the rest
)

// Verdict is what the committees that passed and failed say of the members.
type Verdict struct {
	Standings []Standing // by member
	Uplinks   []Uplink
	Suspects  []Suspect
	// Others are the failed committees that neither accounts for. Pairs are failed ones whose
	// members are all good: their own path is bad, or they failed by chance.
	Others, Pairs []hypergraph.CommitteeID

	evidence *Evidence
}

// Of takes [Right] for a committee that has succeeded, and [Wrong] for one that has failed for good.
func Of(p *plan.Plan, markOf func(hypergraph.CommitteeID) Mark) Verdict {
	e := Weigh(p, markOf)
	e.retests = make([]Tally, len(e.byMember))
	for c := range hypergraph.CommitteeID(len(e.marks)) {
		if m, ok := p.Retested(c); ok {
			e.retests[m].add(e.marks[c], 1)
		}
	}
	tested, somePassed := e.ByMember(), e.all.Wrong < e.all.Total
	v := Verdict{Standings: make([]Standing, len(tested)), Uplinks: e.Uplinks(), evidence: e}
	beside := e.ByMember()
	v.Suspects, v.Others = e.Suspects(), e.Unexplained()

	for m := range hypergraph.MemberID(len(tested)) {
		switch {
		case e.rightAt[m] != 0 && (e.cleared(m) || byChance(e.byMember[m], e.all, len(tested)) >= 1 || e.paired(m)):
			v.Standings[m] = Good
		case e.rightAt[m] != 0:
			v.Standings[m] = Intermittent
		case tested[m].Total == 0:
			v.Standings[m] = Untested
		case beside[m].Total == 0:
			v.Standings[m] = CutOff
		case somePassed && e.failsAlone(m):
			v.Standings[m] = Bad
		default:
			v.Standings[m] = Unproven
		}
	}
	unblamed := slices.Clone(v.Others)
	for _, s := range v.Suspects {
		switch {
		case s.Sure && s.Twins == nil:
			v.Standings[s.id] = Bad
		case s.paired && s.Twins == nil:
			unblamed = append(unblamed, s.Committees...)
		default:
			for _, m := range append(p.Find(s.Twins), s.id) {
				if v.Standings[m] == Good {
					v.Standings[m] = Intermittent
				}
			}
		}
	}
	for _, c := range unblamed {
		if members := e.graph.MembersOf(c); len(members) > 1 && !slices.ContainsFunc(members, func(m hypergraph.MemberID) bool { return v.Standings[m] != Good }) {
			v.Pairs = append(v.Pairs, c)
		}
	}
	return v
}

// failsAlone reports whether m has failed with nobody else to blame.
func (e *Evidence) failsAlone(m hypergraph.MemberID) bool {
	return slices.ContainsFunc(e.graph.CommitteesOf(m), func(c hypergraph.CommitteeID) bool {
		return e.marks[c] == Wrong && len(e.graph.MembersOf(c)) == 1
	})
}

// AwaitRetests is for a plan that still has work to do: no member is bad before its last retest.
func (v Verdict) AwaitRetests() {
	for m, standing := range v.Standings {
		if standing == Bad && v.evidence.retests[m].Total < v.evidence.plan.Retest {
			v.Standings[m] = Retesting
		}
	}
}

// Doubt makes good members unknown, since they are sure suspects for their numbers or times.
func (v Verdict) Doubt(suspects ...Suspect) {
	for _, s := range suspects {
		if s.Sure && v.Standings[s.id] == Good {
			v.Standings[s.id] = Outlying
		}
	}
}
