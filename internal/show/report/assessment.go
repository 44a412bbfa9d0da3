package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/control"
	"github.com/convene-go/convene/internal/text/phrase"
	"github.com/convene-go/convene/internal/verdict"
)

// Assessment is what the results say of the members.
type Assessment struct {
	Verdicts Verdicts `json:"verdicts"`
	// Doubts sorts the unknown members by why they are.
	Doubts  map[verdict.Grade][]string `json:"doubts"`
	Uplinks []verdict.Uplink           `json:"bad_groups"`
	Pairs   []Pair                     `json:"bad_pairs"`
	Numbers []Number                   `json:"numbers"`
	Slow    []Suspect                  `json:"slow"`
	// Judges says that the plan is a test, whose verdict is worth showing.
	Judges bool `json:"-"`

	verdict verdict.Verdict
	blank   []string // the numbers that are always nan
}

// Verdicts has each member in one list.
type Verdicts struct {
	Good    []string `json:"good"`
	Bad     []string `json:"bad"`
	Unknown []string `json:"unknown"`
}

// Pair is a committee that has failed, though its members are good.
type Pair struct {
	Committee string   `json:"committee"`
	Members   []string `json:"members"`
	// Failures counts the failed attempts of these members in any order. One alone may be chance.
	Failures int `json:"failures"`
}

// Assess needs a snapshot of all committees, with their numbers.
func Assess(s *control.Snapshot) Assessment {
	p, g := s.Plan, s.Plan.Graph
	v := s.Verdict()
	a := Assessment{
		Verdicts: Verdicts{[]string{}, []string{}, []string{}}, Doubts: map[verdict.Grade][]string{},
		Uplinks: v.Uplinks, Pairs: pairsOf(s, v.Pairs), Slow: findSlow(s), Judges: p.IsTest(), verdict: v,
	}
	a.Numbers, a.blank = gatherNumbers(s)
	// Where the operator has set a bound, that decides.
	if p.Expect == nil {
		v.Doubt(a.Slow...)
	}
	for _, n := range a.Numbers {
		for _, o := range n.Suspects {
			if n.Expect == nil && n.Worse != "" {
				v.Doubt(o.Suspect)
			}
		}
		v.Doubt(n.Silent...)
	}
	for m, grade := range v.Grades {
		switch name := g.MemberName(hypergraph.MemberID(m)); grade {
		case verdict.Good:
			a.Verdicts.Good = append(a.Verdicts.Good, name)
		case verdict.Bad:
			a.Verdicts.Bad = append(a.Verdicts.Bad, name)
		default:
			a.Verdicts.Unknown, a.Doubts[grade] = append(a.Verdicts.Unknown, name), append(a.Doubts[grade], name)
		}
	}
	return a
}

func pairsOf(s *control.Snapshot, committees []hypergraph.CommitteeID) []Pair {
	g, pairs, failures := s.Plan.Graph, []Pair{}, map[string]int{}
	key := func(c hypergraph.CommitteeID) string { return fmt.Sprint(slices.Sorted(slices.Values(g.MembersOf(c)))) }
	for _, c := range committees {
		failures[key(c)] += max(s.Committees[c].Failures, 1)
	}
	for _, c := range committees {
		pairs = append(pairs, Pair{g.CommitteeName(c), g.Committee(c).Members, failures[key(c)]})
	}
	return pairs
}

func uplinkName(u verdict.Uplink) string {
	return strings.Join(append([]string{u.Kind + " " + u.Group}, u.Twins...), " or ")
}

// UplinkSentence names a bad uplink, and gives the evidence.
func UplinkSentence(u verdict.Uplink) string {
	return fmt.Sprintf("The uplink of %s is bad: all %d committees across it failed.", uplinkName(u), u.Bad)
}

// Reasons words why members are unknown, in the order in which that is said.
var Reasons = []struct {
	Grade verdict.Grade
	Why   string
}{
	{verdict.Unproven, "failures for which a partner, the test or chance may be to blame"},
	{verdict.Retesting, "failures only, and retests still to come"},
	{verdict.Intermittent, "some passes, and more failures than others have"},
	{verdict.Outlying, "no failure, but worse numbers or times than the rest; a bound under expect would decide"},
	{verdict.CutOff, "no test but across a bad uplink"},
	{verdict.Untested, "no test has passed or failed"},
}

// Sentences returns the verdict in words. The last one sums it up.
func (a *Assessment) Sentences() (said []string) {
	say := func(format string, args ...any) { said = append(said, fmt.Sprintf(format, args...)) }
	var groups, sure, once []string
	for _, u := range a.Uplinks {
		if groups = append(groups, uplinkName(u)); len(groups) <= listed {
			say("%s", UplinkSentence(u))
		}
	}
	for _, p := range a.Pairs {
		if p.Failures > 1 {
			sure = append(sure, p.Committee)
		} else {
			once = append(once, p.Committee)
		}
	}
	if sure != nil {
		say("Bad only as a pair, since the members pass with others: %s.", phrase.First(sure, listed))
	}
	if once != nil {
		say("A bad pair or chance, since the members pass with others: %s. With retries it would show which.", phrase.First(once, listed))
	}
	for _, d := range Reasons {
		if names := a.Doubts[d.Grade]; names != nil {
			say("Unknown: %s (%s).", phrase.First(names, listed), d.Why)
		}
	}

	v := a.Verdicts
	counts := fmt.Sprintf("%d good, %d unknown, %d bad", len(v.Good), len(v.Unknown), len(v.Bad))
	if len(v.Bad) > 0 {
		counts += ": " + phrase.First(v.Bad, 2*listed)
	}
	if groups != nil {
		counts += "; bad uplink: " + phrase.First(groups, listed)
	}
	if sure != nil {
		counts += "; bad pair: " + phrase.First(sure, listed)
	}
	say("Verdict: %s", counts)
	return said
}

// standouts returns who stands out by a number, or by the time taken.
func (a *Assessment) standouts() (found []Finding) {
	for _, n := range a.Numbers {
		found = append(found, n.standouts()...)
	}
	return append(found, a.remarks()...)
}

// remarks returns what belongs to none of the numbers that are shown.
func (a *Assessment) remarks() []Finding {
	found := findings(a.Slow, theyWereSlow)
	if a.blank != nil {
		found = append(found, Finding{Text: "No job wrote anything but nan for " + phrase.First(a.blank, listed) + "."})
	}
	return found
}

func (n *Number) standouts() (found []Finding) {
	for _, o := range n.Suspects {
		found = append(found, Finding{sentence(o.Suspect, "stands out", fmt.Sprintf("had an outlier of %s on the %s side", n.Name, o.Side)), o.Member})
	}
	for _, u := range n.Uplinks {
		found = append(found, Finding{Text: fmt.Sprintf("The uplink of %s stands out: all %d committees across it had an outlier of %s.", uplinkName(u), u.Bad, n.Name)})
	}
	found = append(found, findings(n.Silent, "wrote nan or nothing for "+n.Name)...)
	for _, o := range n.Leaders {
		found = append(found, Finding{sentence(o.Suspect, "does better than the rest", fmt.Sprintf("had a %s %s", o.Side, n.Name)), o.Member})
	}
	return found
}

// WriteVerdict writes the end of a run's summary: who stands out without being bad, and the verdict.
func (a *Assessment) WriteVerdict(w io.Writer) error {
	var t text
	t.findings(slices.DeleteFunc(a.standouts(), func(f Finding) bool { return slices.Contains(a.Verdicts.Bad, f.Member) }))
	for _, sentence := range a.Sentences() {
		t.line("%s", sentence)
	}
	return t.writeTo(w)
}
