package report

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/testkit/reporttest"
)

type results = []result.Result

func allPairs(t *testing.T, members []string, attempts func(members []string) results) *Report {
	t.Helper()
	g, err := hypergraph.Combinations(members, 2)
	if err != nil {
		t.Fatal(err)
	}
	return New(reporttest.Snapshot(g, attempts))
}

func written(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func wantAll(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
}

var nine = strings.Fields("n1 n2 n3 n4 n5 n6 n7 n8 n9")

func TestEveryFormatHasEachAttemptWithItsEnding(t *testing.T) {
	hung := result.Result{Outcome: result.TimedOut, Signal: "SIGKILL", Cause: "timed out after 10s", Output: "waiting"}
	r := allPairs(t, nine[:3], func(m []string) results {
		return map[string]results{"n1n2": {hung, reporttest.Measured("gbps", -1.5)}, "n1n3": {reporttest.Failure}}[m[0]+m[1]]
	})
	wantAll(t, written(t, r.WriteTable), "10s timed out after 10s (SIGKILL) | waiting", "10s succeeded (exit status 0) gbps=-1.5",
		"11s failed (exit status 3) | connecting | no route to host", "n1+n3 n1: exit status 3", "burn-in: 1 succeeded, 1 failed, 0 skipped, 0 running, 1 waiting")

	rows, err := csv.NewReader(strings.NewReader(written(t, r.WriteCSV))).ReadAll()
	want := [][]string{
		append(slices.Clone(csvColumns), "number:gbps"),
		{"n1+n2", "succeeded", "1", "n1", "", "timed out", "2030-03-04T10:00:00.000Z", "2030-03-04T10:00:10.000Z", "10.000", "", "SIGKILL", "timed out after 10s (SIGKILL)", "", "waiting", "", ""},
		{"n1+n2", "succeeded", "2", "n1", "", "succeeded", "2030-03-04T10:00:10.000Z", "2030-03-04T10:00:20.000Z", "10.000", "0", "", "succeeded (exit status 0)", "", "", "", "-1.5"},
		{"n1+n3", "failed", "1", "n1", "", "failed", "2030-03-04T10:00:20.000Z", "2030-03-04T10:00:31.000Z", "11.000", "3", "", "failed (exit status 3)", "", "connecting\nno route to host", "", ""},
		{"n2+n3", "waiting", "", "", "", "", "", "", "", "", "", "", "", "", "", ""},
	}
	if err != nil || !reflect.DeepEqual(rows, want) {
		t.Errorf("CSV: %q, error %v", rows, err)
	}

	text, _ := json.Marshal(r)
	wantAll(t, string(text), `"succeeded":1,"failed":1,"skipped":0`, `"signal":"SIGKILL"`, `"exit_status":0`, `"seconds":11`, `"output":"waiting"`)
	if strings.Contains(string(text), "null") {
		t.Errorf("an empty list is null in %s", text)
	}
}

func TestAFailingASlowAndAFlakyHostAreEachNamed(t *testing.T) {
	for want, result := range map[string]results{
		"failed":                                 {reporttest.Failure},
		"had an outlier of gbps on the low side": {reporttest.Measured("gbps", 0.9)},
		"needed another attempt":                 {reporttest.Failure, reporttest.Measured("gbps", 9.4)},
	} {
		jitter := 0.0
		r := allPairs(t, nine, func(m []string) results {
			jitter += 0.01
			if slices.Contains(m, "n7") {
				return result
			}
			return results{reporttest.Measured("gbps", 9.2+jitter)}
		})
		sentence := "n7 stands out: 8 of its 8 committees " + want + ", against 0 of the 28 without it."
		if got := r.Findings(); !slices.Equal(got, []Finding{{sentence, "n7"}}) {
			t.Errorf("got %v, want %q", got, sentence)
		}
		wantAll(t, written(t, r.WriteTable), sentence)
	}
}

func TestOutliersAreFarOffBothBySpreadAndInProportion(t *testing.T) {
	for _, c := range []struct {
		values []float64
		want   string
	}{
		{[]float64{9.4, 9.3, 9.5, 9.4, 0.9, 25}, "low high"},
		{[]float64{9.41, 9.41, 9.41, 9.41, 9.2}, ""},
		{[]float64{1, 3, 5, 7, 9, 11}, ""},
		{[]float64{0, 0, 0, 0, 12}, "high"},
		{[]float64{9, 9, 9, 1}, ""},
		{[]float64{1, 1, 1, 1, math.NaN(), math.Inf(1), math.MaxFloat64}, "high"},
	} {
		left := c.values
		r := allPairs(t, nine, func([]string) (out results) {
			if len(left) > 0 {
				out, left = results{reporttest.Measured("x", left[0])}, left[1:]
			}
			return out
		})
		var sides []string
		for _, s := range r.Numbers[0].Outliers {
			sides = append(sides, string(s.Side))
			wantAll(t, written(t, r.WriteTable), "("+strings.ToUpper(string(s.Side))+")", "Outliers of x:")
		}
		if _, err := json.Marshal(r); err != nil || strings.Join(sides, " ") != c.want {
			t.Errorf("%v: got %q, want %q; error %v", c.values, sides, c.want, err)
		}
	}
}

// Eight of the twenty values are the slow host's, so two low ones among the rest set the spread.
func TestASlowHostAmongFewIsNamedThoughTheRestVary(t *testing.T) {
	g, err := hypergraph.Permutations(nine[:5], 2)
	if err != nil {
		t.Fatal(err)
	}
	healthy := []float64{45.1, 48.4, 48.6, 39.4, 48.6, 48.6, 39.2, 48.7, 48.6, 48.5, 48.6, 48.6}
	for name, c := range map[string]struct {
		own  []float64
		want int // outliers, which then include those two
	}{
		"apart":              {[]float64{9.35, 9.7, 10, 8, 8.25, 9.77, 10.1, 10}, 10},
		"apart, above":       {[]float64{61, 60, 62, 61, 63, 60, 61, 62}, 10},
		"beside the two":     {[]float64{36, 37, 36, 37, 36, 37, 36, 37}, 10},
		"within 10%":         {[]float64{44, 45, 44, 45, 44, 45, 44, 45}, 0},
		"once like the rest": {[]float64{30, 31, 30, 31, 30, 31, 30, 44}, 0},
	} {
		var samples []Reading
		left := map[bool][]float64{false: healthy, true: c.own}
		for id := range hypergraph.CommitteeID(g.NumCommittees()) {
			own := slices.Contains(g.MembersOf(id), 3)
			samples, left[own] = append(samples, Reading{ID: id, Value: left[own][0]}), left[own][1:]
		}
		n := newNumber(&plan.Plan{Graph: g}, "x", samples)
		named := len(n.Suspects) == 1 && n.Suspects[0].Member == nine[3]
		if len(n.Outliers) != c.want || named != (c.want > 0) {
			t.Errorf("%s: the outliers are %v, and the suspects %+v", name, n.Outliers, n.Suspects)
		}
	}
}

func TestMembersWhoseResultsAreLackingAreNamed(t *testing.T) {
	r := allPairs(t, nine, func([]string) results { return results{reporttest.Success} })
	if !r.AllWell() {
		t.Error("all is well, but the report denies it")
	}
	r.Lacking = nine
	if r.AllWell() {
		t.Error("results are lacking, but the report says that all is well")
	}
	want := "lacking: " + strings.Join(nine, ", ")
	wantAll(t, written(t, r.WriteTable), want)
	wantAll(t, written(t, r.WriteCaveats), want)
	wantAll(t, r.Findings()[0].Text, want)
}

func TestAFailureCountsThoughItsCommitteeHasLeftTheMap(t *testing.T) {
	g, err := hypergraph.Combinations(nine, 2)
	if err != nil {
		t.Fatal(err)
	}
	s := reporttest.Snapshot(g, func([]string) results { return results{reporttest.Success} })
	s.FailedAndGone = []string{"x+y"}
	if New(s).AllWell() {
		t.Error("x+y has failed, but the report says that all is well")
	}
}

func TestUsersTextStaysTextInTerminalsAndSpreadsheets(t *testing.T) {
	r := allPairs(t, append([]string{"a;=2", "@x", " -1", "\u202eb"}, reporttest.AwkwardNames...), func([]string) results {
		return results{{
			Outcome: result.Failed, Role: "+r", Cause: "=c\x07", Log: "=log", Numbers: map[string]float64{"=n\x1b": 1},
			Output: "=cmd|x\n\x1b]0;title\x07\u009b2J\xff\r=1;\"=2\"\t=3",
		}}
	})
	table, sheet := written(t, r.WriteTable), written(t, r.WriteCSV)
	wantAll(t, table, append([]string{`\x1b]0;title\a`, `\xff`}, reporttest.AwkwardNames...)...)
	for _, control := range []string{"\x1b", "\x07", "\u009b", "\xff", "\u202e"} {
		if strings.Contains(table+sheet, control) {
			t.Errorf("%q got through", control)
		}
	}
	rows, err := csv.NewReader(strings.NewReader(sheet)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	bySemicolons := strings.FieldsFunc(sheet, func(r rune) bool { return strings.ContainsRune(";\t\r\n", r) })
	for _, cell := range slices.Concat(append(rows, bySemicolons)...) {
		if strings.IndexAny(strings.TrimLeft(cell, `" `), "=+-@") == 0 {
			t.Errorf("the cell %q is a formula", cell)
		}
	}
	wantAll(t, sheet, ",'=1+1,", ",$(touch x),")
}

func TestAHostThatIsSlowOnlyInTimeIsNamed(t *testing.T) {
	g, _ := hypergraph.Combinations(nine[:6], 2)
	s := reporttest.Snapshot(g, func([]string) results { return results{reporttest.Success} })
	if r := New(s); len(r.Slow) > 0 {
		t.Errorf("jobs of 10 to 16 s make %+v slow", r.Slow)
	}
	for _, c := range g.CommitteesOf(2) {
		s.Committees[c].Attempts[0].Took *= 4
	}
	r := New(s)
	wantAll(t, written(t, r.WriteTable), "n3 stands out: 5 of its 5 committees took far longer than usual, against 0 of the 10 without it.")
	if !slices.Equal(r.Verdicts.Unknown, nine[2:3]) {
		t.Errorf("the verdicts are %+v", r.Verdicts)
	}
}

// The meeting has no common clock, and names the first of the worst.
func TestOfTwoThatFailTheReportNamesTheOneThatTheProgressDid(t *testing.T) {
	g, _ := hypergraph.Combinations(nine[:2], 2)
	s := reporttest.Snapshot(g, func([]string) results { return results{reporttest.Failure} })
	h := &s.Committees[0].Attempts[0]
	sooner := *h.Parts[0]
	sooner.Member, sooner.Cause, sooner.Ended = "n2", "exit status 4", sooner.Began
	h.Parts = append(h.Parts, &sooner)
	wantAll(t, New(s).Committees[0].Cause, "n1: exit status 3 (n2 failed too)")
	sooner.Outcome, sooner.Cause = result.TimedOut, "timed out"
	wantAll(t, New(s).Committees[0].Cause, "n2: timed out (n1 failed too)")
}
