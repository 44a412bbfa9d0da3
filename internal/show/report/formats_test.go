package report

import (
	"encoding/xml"
	"io"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/convene-go/convene/internal/control"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/testkit/reporttest"
)

func resultsOfPlan(t *testing.T, text string, attempts func(members []string) results) *control.Snapshot {
	t.Helper()
	p, err := plan.Parse("burn-in.yaml", []byte(text+"\ncommand: 'true'"))
	if err != nil {
		t.Fatal(err)
	}
	s := reporttest.Snapshot(p.Graph, attempts)
	s.Plan = p
	return s
}

// failingFor has the committees of these members fail, and the others measure 940.
func failingFor(names ...string) func([]string) results {
	return func(members []string) results {
		if slices.ContainsFunc(members, func(m string) bool { return slices.Contains(names, m) }) {
			return results{reporttest.Failure}
		}
		return results{reporttest.Measured("mbit_per_s", 940)}
	}
}

func matrixOf(t *testing.T, s *control.Snapshot, width int) string {
	t.Helper()
	return written(t, func(w io.Writer) error { return New(s).WriteMatrix(w, s.Plan, width) })
}

func TestTheMatrixTakesTheFullestFormThatFits(t *testing.T) {
	const sick = "ip-10-0-11-202-worker"
	for _, c := range []struct {
		last, committees string
		lines            int
		want             []string
	}{
		{"205", "combinations: 2", 13, []string{`200-worker \ 940 X 940 940 940 940 good`, `202-worker X X \ X X X BAD`}},
		{"231", "combinations: 2", 40, []string{`200-worker \.X....... .......... .......... .. 940 good`, "X failed . succeeded"}},
		{"1223", "permutations: 2, per_member: 4", 12, []string{sick + " BAD ", "from ip-", "to ip-", "Left out: 1023 that are good."}},
	} {
		text := matrixOf(t, resultsOfPlan(t, "members: ip-10-0-11-[200-"+c.last+"]-worker\ncommittees: {"+c.committees+"}", failingFor(sick)), 80)
		wantAll(t, text, append(c.want, "1 bad: "+sick)...)
		lines := strings.Split(strings.TrimSpace(text), "\n")
		if len(lines) > c.lines || c.last != "1223" && slices.ContainsFunc(lines, func(l string) bool { return utf8.RuneCountInString(l) > 80 }) {
			t.Errorf("too long or wide:\n%s", text)
		}
	}
}

func TestTheMatrixKeepsDirectionsApartAndCountsWhatIsNoPair(t *testing.T) {
	s := resultsOfPlan(t, "committees: {list: [[a, b], [b, a], [a, c], [a, b, c]]}", func(m []string) results {
		return map[string]results{"ab": {reporttest.Success}, "ba": {reporttest.Failure}}[strings.Join(m, "")]
	})
	wantAll(t, matrixOf(t, s, 80), `1 a \ . ? `, `2 b X \ `, "The row is the first", "Left out: 1 committee", "The verdict lacks 2 of the 4")
	wantAll(t, matrixOf(t, resultsOfPlan(t, "committees: {list: [[a, b, c]]}", failingFor()), 80), "no committee is a pair")
}

// awkwardJUnit has 10 committees, of which 4 have failed and 1 waits, and 5 members, of which 1 is bad.
func awkwardJUnit(t *testing.T) string {
	t.Helper()
	const sick = `<a>&"`
	s := resultsOfPlan(t, "members: ['"+sick+"', b, c, d, \"e\\uffff\"]\ncommittees: {combinations: 2}", func(m []string) results {
		var every []byte
		for b := range 256 {
			every = append(every, byte(b))
		}
		switch m[0] {
		case sick:
			return results{{Outcome: result.Failed, Cause: string(every), Output: string(every) + "\ufffe]]></failure>\nno route"}}
		case "d":
			return nil
		}
		return results{reporttest.Measured("gbps\x00<", 9.5)}
	})
	return written(t, New(s).WriteJUnit)
}

func TestJUnitIsXMLWhateverTheBytes(t *testing.T) {
	text := awkwardJUnit(t)
	if err := xml.Unmarshal([]byte(text), new(struct{})); err != nil {
		t.Fatal(err)
	}
	wantAll(t, text, `<testsuites name="burn-in" tests="15" failures="5" errors="0" skipped="1"`,
		`<property name="gbps\x00&lt;" value="9.5">`, `<skipped message="waiting">`, "| no route")
}

func TestPairsAreOrderedIfTheyRunBothWays(t *testing.T) {
	for committees, want := range map[string]bool{
		"combinations: 2": false, "permutations: 2, per_member: 1": true, "list: [[z, c], [a, c]]": false, "list: [[z, c], [a, c], [c, z]]": true,
	} {
		if isOrdered(resultsOfPlan(t, "members: [z, c, a]\ncommittees: {"+committees+"}", failingFor()).Plan) != want {
			t.Errorf("not %v for %s", want, committees)
		}
	}
}
