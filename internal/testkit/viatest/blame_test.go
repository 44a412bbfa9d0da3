//go:build ci && linux

package viatest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/show/report"
)

// wantOnlyUnreachable checks that just the committees of some hosts were skipped, that
// the report says why, and that it holds nothing against any other host.
func wantOnlyUnreachable(t *testing.T, r report.Report, hosts ...string) {
	t.Helper()
	down := func(name string) bool { return slices.Contains(hosts, name) }
	for _, c := range r.Committees {
		host, unreachable := strings.CutSuffix(c.Cause, ": unreachable")
		skipped := c.State == string(report.Skipped) && unreachable && down(host) && slices.Contains(c.Members, host)
		if !skipped && c.State != string(report.Succeeded) {
			t.Errorf("%s is %s: %s", c.Name, c.State, c.Cause)
		}
	}
	wantNoFailure(t, r)
	for _, s := range slices.Concat(r.Failures.Skipped.Suspects, r.Flaky) {
		if !down(s.Member) {
			t.Errorf("the report suspects %+v", s)
		}
	}
	if r.Skipped == 0 || len(r.Problems) != len(hosts) {
		t.Errorf("%d committees were skipped, with the problems %q; want one for each of %v", r.Skipped, r.Problems, hosts)
	}
	for _, host := range hosts {
		if problemOf(r, host) == "" {
			t.Errorf("none of the problems names %s: %q", host, r.Problems)
		}
	}
}

// problemOf returns the report's sentence on a host, if it has one.
func problemOf(r report.Report, host string) string {
	for _, problem := range r.Problems {
		if strings.Contains(problem, host) {
			return problem
		}
	}
	return ""
}

// wantNoFailure checks that no job is to blame, not even in an attempt that was made good.
func wantNoFailure(t *testing.T, r report.Report) {
	t.Helper()
	if r.Failed > 0 {
		t.Errorf("%d committees have failed", r.Failed)
	}
	for _, c := range r.Committees {
		for _, a := range c.Attempts {
			if a.Outcome.Worse(result.Interrupted) {
				t.Error(describe(c, a))
			}
		}
	}
}

func describe(c report.Committee, a report.Attempt) string {
	parts := []string{fmt.Sprintf("attempt %d of %s is %s", a.Number, c.Name, a.Outcome)}
	for _, j := range a.Jobs {
		parts = append(parts, fmt.Sprintf("%s %s %q", j.Member, j.Summary, j.Output))
	}
	return strings.Join(parts, "; ")
}
