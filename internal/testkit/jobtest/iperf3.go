package jobtest

import (
	"slices"
	"strings"
	"testing"

	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/show/report"
	"github.com/convene-go/convene/internal/verify/spec"
)

// The rates are low, so that the links limit them and the processors do not.
const slow, fast = 10, 50

// LinkRate returns the Mbit/s that WantBandwidths expects of a host's link.
func LinkRate(host string, slowHosts ...string) int {
	if slices.Contains(slowHosts, host) {
		return slow
	}
	return fast
}

// WantBandwidths checks a report of the iperf3 example: so many pairs were measured, one
// at a time on each host, each figure fits its pair, and just the slow hosts are bad.
func WantBandwidths(t *testing.T, r report.Report, pairs int, slowHosts ...string) {
	t.Helper()
	var spans []spec.Span
	measured := 0
	for _, c := range r.Committees {
		least, most := 1.5*slow, 1.5*fast
		if slices.ContainsFunc(c.Members, func(m string) bool { return slices.Contains(slowHosts, m) }) {
			least, most = 1, least
		}
		for i, a := range c.Attempts {
			for _, j := range a.Jobs {
				if j.Seconds != nil {
					spans = append(spans, spec.Span{Meeting: c.Name, Members: c.Members, Start: j.Began.UnixNano(), End: j.Ended.UnixNano()})
				}
				if j.Role != "client" || i < len(c.Attempts)-1 || a.Outcome != result.Succeeded && j.Step != result.ExpectStep {
					continue
				}
				measured++
				if got := j.Numbers["mbit_per_s"]; got < least || got > most || !strings.Contains(j.Output, "receiver") {
					t.Errorf("%s: %v Mbit/s, want %v to %v:\n%s", c.Name, got, least, most, j.Output)
				}
			}
		}
	}
	if err := spec.CheckSpans(spans); err != nil {
		t.Error(err)
	}
	// An attempt that was interrupted may have its number too.
	if measured != pairs || len(r.Numbers) != 1 || r.Numbers[0].Count < pairs || r.Numbers[0].Count > len(r.Committees) {
		t.Fatalf("%d pairs were measured, want %d; the numbers are %+v", measured, pairs, r.Numbers)
	}
	n := r.Numbers[0]
	t.Logf("%s: %v to %v, median %v", n.Name, n.Min, n.Max, n.Median)
	if !slices.Equal(r.Verdicts.Bad, slowHosts) || slices.ContainsFunc(n.Outliers, func(s report.Reading) bool { return s.Side == report.High }) {
		t.Errorf("the verdicts are %+v and the outliers %+v; want %s bad, and none high", r.Verdicts, n.Outliers, slowHosts)
	}
}
