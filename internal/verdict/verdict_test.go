package verdict

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/plan"
)

func TestChanceIsTheHypergeometricTail(t *testing.T) {
	// Of the 120 ways to draw 3 of 10, of which 4 are wrong, 36 give two wrong ones and 4 give three.
	if got := math.Exp(logChance(Tally{2, 3}, Tally{4, 10})); math.Abs(got-40.0/120) > 1e-9 {
		t.Errorf("got %v", got)
	}
}

// spelt joins the one-letter names of some members.
func spelt(p *plan.Plan, members []hypergraph.MemberID) (word string) {
	for _, m := range members {
		word += p.Graph.MemberName(m)
	}
	return word
}

// told gives all of a verdict but who is good.
func (o outcome) told() string {
	var parts []string
	for _, grade := range []Grade{Bad, Unproven, Intermittent, CutOff, Untested} {
		if members := o.with(grade); members != nil {
			parts = append(parts, string(grade)+" "+spelt(o.plan, members))
		}
	}
	for _, u := range o.Uplinks {
		parts = append(parts, "uplink "+strings.Join(append([]string{u.Group}, u.Twins...), "|"))
	}
	for _, c := range o.Pairs {
		parts = append(parts, "pair "+spelt(o.plan, o.plan.Graph.MembersOf(c)))
	}
	return strings.Join(parts, ", ")
}

func TestTheVerdictTellsHostsFromUplinksAndPairs(t *testing.T) {
	const (
		six  = "members: a b c d e f\ncommittees: "
		nine = "members: a b c d e f g h i\ngroups: {rack: {sets: {r1: a b c, r2: d e f, r3: g h i}}}\ncommittees: "
		wide = "members: a b c d e f g h i j k l m n o p q r s t u v w x y z\n" +
			"groups: {rack: {sets: {r1: a b c d e f g, r2: h i j k l m, r3: n o p q r s, r4: t u v w x y z}}}\ncommittees: "
		uneven = "members: a b c d e f\ngroups: {rack: {sets: {r1: a b, r2: c d e f}}}\ncommittees: "
	)
	hosts := func(bad string) func(string) bool { return func(c string) bool { return strings.ContainsAny(c, bad) } }
	only := func(failing ...string) func(string) bool {
		return func(c string) bool { return slices.Contains(failing, c) }
	}
	once := func(failing string) func(string) bool {
		return func(c string) (fails bool) {
			if fails = c == failing; fails {
				failing = ""
			}
			return fails
		}
	}
	uplink := func(rack string) func(string) bool {
		return func(c string) bool { return strings.Contains(rack, c[:1]) != strings.Contains(rack, c[1:]) }
	}
	for name, c := range map[string]struct {
		plan  string
		fails func(committee string) bool
		want  string
	}{
		"all well":              {six + "{combinations: 2}", only(), ""},
		"two hosts of six":      {six + "{combinations: 2}", hosts("be"), "bad be"},
		"three of six":          {six + "{permutations: 2}", hosts("abe"), "bad abe"},
		"one of three":          {"members: a b c\ncommittees: {combinations: 2}", hosts("c"), "bad c"},
		"one of two":            {"members: a b\ncommittees: {permutations: 2}", hosts("b"), "unproven ab"},
		"two, when they send":   {six + "{permutations: 2}", func(c string) bool { return c[1] == 'b' || c[1] == 'e' }, "bad be"},
		"in threes":             {six + "{combinations: 3}", hosts("d"), "bad d"},
		"alone":                 {six + "{combinations: 1}", hosts("d"), "bad d"},
		"alone, in one check":   {six + "{combinations: 1}\nmatrix: {k: [1, 2, 3]}", once("d"), "bad d"},
		"everything":            {six + "{combinations: 2}\nretest: 2", hosts("abcdef"), "unproven abcdef"},
		"all but one pair":      {six + "{combinations: 2}", hosts("cdef"), "unproven cdef"},
		"one pair":              {six + "{combinations: 2}", only("bd"), "pair bd"},
		"one pair, both ways":   {six + "{permutations: 2}", only("bd", "db"), "pair bd, pair db"},
		"one pair, every time":  {six + "{combinations: 2}\nmatrix: {k: [1, 2, 3, 4]}", only("bd"), "pair bd, pair bd, pair bd, pair bd"},
		"three of its five":     {six + "{combinations: 2}", only("ab", "ac", "ad"), "intermittent a"},
		"one test each":         {six + "{list: [[a, b], [c, d], [e, f]]}", hosts("c"), "unproven cd"},
		"one in no committee":   {six + "{list: [[a, b], [c, d], [a, e]]}", only(), "untested f"},
		"an uplink":             {nine + "{combinations: 2}", uplink("def"), "uplink r2"},
		"an uplink and a host":  {nine + "{combinations: 2}", func(c string) bool { return uplink("def")(c) || hosts("a")(c) }, "bad a, uplink r2"},
		"only tests across":     {nine + "{combinations: 2, across: rack}", uplink("def"), "cut off def, uplink r2"},
		"a whole rack's hosts":  {nine + "{combinations: 2}", hosts("def"), "bad def"},
		"all but one of a rack": {wide + "{combinations: 2, per_member: 1, across: rack}\nretest: 2", hosts("bcdefg"), "cut off bcdefg, uplink r1"},
		"half of a rack":        {wide + "{combinations: 2, per_member: 1, across: rack}\nretest: 2", hosts("bcd"), "bad bcd"},
		"a host behind it":      {wide + "{combinations: 2}", func(c string) bool { return uplink("abcdefg")(c) || hosts("b")(c) }, "bad b, uplink r1"},
		"one of two uplinks":    {uneven + "{combinations: 2}", uplink("ab"), "uplink r1|r2"},
		"a small rack's hosts":  {uneven + "{combinations: 2}", hosts("ab"), "bad ab"},
	} {
		p := parse(t, c.plan)
		if got := burnIn(t, p, func(members []hypergraph.MemberID) bool { return c.fails(spelt(p, members)) }).told(); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestRetestsFindAnyTwoOfSixWhereverTheyMeet(t *testing.T) {
	for _, keys := range []string{"{combinations: 2, per_member: 1}\nretest: 1", "{permutations: 2, per_member: 1}\nretest: 2", "{permutations: 2, per_member: 2}\nretest: 2"} {
		p := parse(t, "members: a b c d e f\ncommittees: "+keys)
		for x := range hypergraph.MemberID(6) {
			for y := range x {
				o := burnIn(t, p, func(c []hypergraph.MemberID) bool { return slices.Contains(c, x) || slices.Contains(c, y) })
				if want := "bad " + spelt(p, []hypergraph.MemberID{y, x}); o.told() != want {
					t.Errorf("%s: got %q, want %q", keys, o.told(), want)
				}
			}
		}
	}
}

func TestARetestKeepsThePositionAndEndsAtThePass(t *testing.T) {
	p := parse(t, "members: n[1-20]\ncommittees: {permutations: 2, per_member: 2}\nretest: 3")
	o := burnIn(t, p, func(c []hypergraph.MemberID) bool { return c[1] == 4 })
	count, partners := map[hypergraph.MemberID]int{}, map[hypergraph.MemberID]bool{}
	for c := hypergraph.CommitteeID(o.plan.Planned()); int(c) < o.plan.Graph.NumCommittees(); c++ {
		m, _ := o.plan.Retested(c)
		if count[m]++; m == 4 {
			partners[o.plan.Graph.MembersOf(c)[0]] = true
		}
	}
	if o.told() != "bad n5" || len(count) != 2 || count[4] != 3 || len(partners) != 3 || len(o.plan.Retests()) != 4 {
		t.Errorf("%s, after the retests %v", o.told(), o.plan.Retests())
	}
}

func TestThePartnerOfAnAbsentMemberIsRetested(t *testing.T) {
	p := parse(t, "members: a b c d e f\ncommittees: {combinations: 2, per_member: 1}\nretest: 1")
	absent, partner := p.Graph.MembersOf(0)[0], p.Graph.MembersOf(0)[1]
	retests := Retests(p, func(c hypergraph.CommitteeID) Mark { return Mark(min(c, 1)) }, func(m hypergraph.MemberID) bool { return m != absent })
	if len(retests) != 1 || retests[0].Members[retests[0].Position] != p.Graph.MemberName(partner) || slices.Contains(retests[0].Members, p.Graph.MemberName(absent)) {
		t.Errorf("got %v", retests)
	}
}

func TestMembersThatLieApartDoNotSetWhatIsUsual(t *testing.T) {
	rates := func(slow map[byte]float64) func(string) float64 {
		return func(c string) float64 {
			rate := 50.0
			for i := range c {
				if own, ok := slow[c[i]]; ok {
					rate = min(rate, own)
				}
			}
			return rate
		}
	}
	for name, c := range map[string]struct {
		rate func(committee string) float64
		want string
	}{
		"two slow": {rates(map[byte]float64{'b': 10, 'e': 10}), "18 low be"},
		"two, and a stray": {func(c string) float64 {
			return min(rates(map[byte]float64{'b': 10, 'e': 10})(c), map[bool]float64{false: 50, true: 11}[c == "ac"])
		}, "19 low be"},
		"three slow":      {rates(map[byte]float64{'a': 10, 'b': 10, 'e': 10}), "24 low abe"},
		"two, unequally":  {rates(map[byte]float64{'b': 10, 'e': 35}), "18 low be"},
		"a little slow":   {rates(map[byte]float64{'b': 47}), "0"},
		"two send slowly": {func(c string) float64 { return rates(map[byte]float64{'b': 10, 'e': 10})(c[1:]) }, "10 low be"},
		"one sends fast": {func(c string) float64 {
			return map[bool]float64{false: 50, true: 90}[c[1] == 'c']
		}, "5 high c"},
	} {
		p := parse(t, "members: a b c d e f\ncommittees: {permutations: 2}")
		var values []Value
		for id := range hypergraph.CommitteeID(p.Graph.NumCommittees()) {
			values = append(values, Value{id, c.rate(spelt(p, p.Graph.MembersOf(id))) * (1 + float64(id%5-2)/200)})
		}
		s := Compare(p, values, ScaleOf(p, "x"))
		words := []string{fmt.Sprint(len(slices.DeleteFunc(s.Sides, func(side Side) bool { return side == "" })))}
		for _, side := range []Side{Low, High} {
			var members []hypergraph.MemberID
			for _, suspect := range s.Suspects[side] {
				members = append(members, suspect.id)
			}
			if slices.Sort(members); members != nil {
				words = append(words, string(side), spelt(p, members))
			}
		}
		if got := strings.Join(words, " "); got != c.want || math.Abs(s.Usual-50) > 1 {
			t.Errorf("%s: got %q with %v as usual, want %q with 50", name, got, s.Usual, c.want)
		}
	}
}

func TestTheWorseSideGoesByTheBoundOrElseTheName(t *testing.T) {
	p := &plan.Plan{Expect: []plan.Bound{{Number: "latency", Relation: ">"}, {Number: "x", Relation: "<="}}}
	for name, want := range map[string]Side{"latency": Low, "x": High, "Mbit/s": Low, "errors_per_s": High, "p99_ms": High, "items": "", "status": ""} {
		if got := worseSide(p, name); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

// A test that other load has disturbed, or one bad link, must not become what is usual.
func TestAFewPoorValuesDoNotMakeTheOthersStandOut(t *testing.T) {
	for _, fleet := range []struct{ members, slow string }{{"a b c d", ""}, {"a b c d e", "b"}, {"a b c d e f", "be"}} {
		p := parse(t, "members: "+fleet.members+"\ncommittees: {permutations: 2}")
		for _, poor := range [][]string{{"ac"}, {"ac", "ca"}, {"ac", "cd"}} {
			for _, rate := range []float64{20, 37.4, 42} {
				var values []Value
				for id := range hypergraph.CommitteeID(p.Graph.NumCommittees()) {
					v := Value{id, 48.5 + float64(id%3)/10}
					if c := spelt(p, p.Graph.MembersOf(id)); strings.ContainsAny(c, fleet.slow) {
						v.X = 10
					} else if slices.Contains(poor, c) {
						v.X = rate
					}
					values = append(values, v)
				}
				for _, name := range []string{"mbit_per_s", "x"} {
					s := Compare(p, values, ScaleOf(p, name))
					if slices.Contains(s.Sides, High) || s.Usual < 48 || len(s.Suspects[Low]) < len(fleet.slow) {
						t.Errorf("%s among %s, with %v at %v: got %+v", name, fleet.members, poor, rate, s)
					}
				}
			}
		}
	}
}

func TestASlowUplinkIsNotTakenForItsHosts(t *testing.T) {
	p := parse(t, "members: a b c d e f g h i\ngroups: {rack: {sets: {r1: a b c, r2: d e f, r3: g h i}}}\ncommittees: {combinations: 2, across: rack}")
	var values []Value
	for c := range hypergraph.CommitteeID(p.Graph.NumCommittees()) {
		values = append(values, Value{c, map[bool]float64{false: 50, true: 10}[strings.ContainsAny(spelt(p, p.Graph.MembersOf(c)), "def")]})
	}
	if s := Compare(p, values, ScaleOf(p, "x")); len(s.Uplinks) != 1 || s.Uplinks[0].Group != "r2" || len(s.Suspects[Low])+len(s.Suspects[High]) > 0 || s.Usual != 50 {
		t.Errorf("got %+v", s)
	}
}

func TestNoMemberIsBadWhileItMayYetPassARetest(t *testing.T) {
	p := parse(t, "members: a b c d\ncommittees: {combinations: 2}\nretest: 1")
	v := Of(p, func(c hypergraph.CommitteeID) Mark {
		return map[bool]Mark{false: Right, true: Wrong}[p.Graph.MembersOf(c)[0] == 0]
	})
	before := v.Grades[0]
	if v.AwaitRetests(); before != Bad || v.Grades[0] != Retesting {
		t.Errorf("it is %s, and then %s", before, v.Grades[0])
	}
}

func TestAPassInOneDirectionDoesNotClearTheOther(t *testing.T) {
	for seed := range 40 {
		p := parse(t, fmt.Sprintf("members: a b c d e f g h\ncommittees: {permutations: 2, per_member: 2, seed: %d}\nretest: 2", seed))
		if got := burnIn(t, p, func(c []hypergraph.MemberID) bool { return c[1] == 1 || c[1] == 4 }).told(); got != "bad be" {
			t.Errorf("seed %d: %s", seed, got)
		}
	}
}

func TestNobodyIsBadWhereHalfOfAllTestsFailByChance(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	o := burnIn(t, parse(t, "members: n[1-1024]\ncommittees: {combinations: 2, per_member: 1}\nretest: 2"), func([]hypergraph.MemberID) bool { return r.IntN(2) == 0 })
	if len(o.with(Bad)) > 0 || len(o.with(Unproven)) < 50 {
		t.Errorf("%d are bad, and %d unproven", len(o.with(Bad)), len(o.with(Unproven)))
	}
}

func TestOnePassDoesNotOutweighManyFailures(t *testing.T) {
	tests := 0
	o := burnIn(t, parse(t, "members: n[1-12]\ncommittees: {combinations: 2}\nretest: 2"), func(c []hypergraph.MemberID) bool {
		if slices.Contains(c, 2) {
			tests++
			return tests <= 12
		}
		return false
	})
	if o.told() != "bad n3" || tests < 13 {
		t.Errorf("%s, after %d tests", o.told(), tests)
	}
}
