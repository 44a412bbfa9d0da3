//go:build ci

package web

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/testkit/reporttest"
	"github.com/convene-go/convene/internal/text/hostrange"
)

func failIf(bad func(member string) bool) func([]string) []result.Result {
	return func(members []string) []result.Result {
		if slices.ContainsFunc(members, bad) {
			return []result.Result{reporttest.Failure}
		}
		return []result.Result{reporttest.Measured("gbps", 9.4)}
	}
}

func groupsAndLimitsShow(browser context.Context, t *testing.T) {
	plan := parsed(t, `members: n[1-5]
committees: {combinations: 2}
limits: {total: 4}
groups: {rack: {sets: {"<b>": "n[1,3]", even: "n[2,4]"}, limit: 2}}`)
	p, advance := follow(browser, t, snapshotOf(plan, always()), nil)
	p.shows("#limits", "total 4", "rack.limit 2")
	s := snapshotOf(plan, always())
	s.Live, s.Uses = true, map[string]int{}
	for _, c := range plan.Counters() {
		s.Uses[c.Party] = map[string]int{"": 3, "<b>": 1, "even": 2}[c.Group]
	}
	advance(s)
	p.shows("#limits", "3 of 4 in use", "2 of 2 in use for even")
	for _, view := range []string{timeline, matrix, graph} {
		p.draws(view, "<b>", "even", "no rack")
	}
	p.holds(timeline + `.order.join() === "0,2,1,3,4"`)
	p.click(matrix, "{pair: [2, 1]}")
	p.shows("#details", "n2+n3", "n3 · <b>")
	p.find("even")
	p.shows("#details", "rack even", "2 of 2 in use", "6 committees with others", "1 committee within it")
	p.picture("groups")
	eval[bool](p, `!app.choose("order", "")`)
	p.holds(timeline + `.order.join() === "0,1,2,3,4"`)
	p.shows("#details h2", "rack even")
}

func verdictFollowsRetests(browser context.Context, t *testing.T) {
	plan := parsed(t, "members: n[1-12]\ncommittees: {combinations: 2, per_member: 1}\nretest: 2")
	pair := plan.Graph.Committee(0)
	bad, partner := pair.Members[0], pair.Members[1]
	results := failIf(func(member string) bool { return member == bad })
	p, advance := follow(browser, t, snapshotOf(plan, always()), nil)
	p.holds(`!byId("verdict").textContent`)
	advance(snapshotOf(plan, results))
	p.shows("#verdict", "0 bad, 2 unknown, 10 good", "may be to blame")
	p.draws(timeline, "? "+bad, "? "+partner)
	p.find(partner + "+" + bad)

	retest := func(member string, with, try int) result.Retest {
		other := plan.Graph.Committee(1).Members[with]
		return result.Retest{Members: []string{member, other}, Try: try, Layout: plan.PlannedLayout()}
	}
	retested, err := plan.Retesting([]result.Retest{retest(bad, 0, 1), retest(partner, 1, 1), retest(bad, 1, 2)})
	if err != nil {
		t.Fatal(err)
	}
	advance(snapshotOf(retested, results))
	p.shows("#verdict", "1 bad, 0 unknown, 11 good")
	p.shows("#details h2", pair.Name)
	for _, view := range []string{timeline, matrix, graph} {
		p.draws(view, "✕ "+bad)
	}
	p.find("@retest2")
	p.shows("#details .why", "retest", bad)
}

func sampleIsUsable(browser context.Context, t *testing.T) {
	racks := make([]string, 32)
	for r := range racks {
		racks[r] = fmt.Sprintf("r%d: 'n[%04d-%04d]'", r, 32*r, 32*r+31)
	}
	keys := "members: n[0000-1023]\ncommittees: {combinations: 2, per_member: 8, across: rack}\ngroups: {rack: {sets: {" + strings.Join(racks, ", ") + "}}}"
	const hosts = "n[0007,0100-0102,0333,0512,0640,0777,0900,1023]"
	bad, _ := hostrange.Expand(hosts)
	cutOff, _ := hostrange.Expand("n[0256-0287]")
	html := reportOf(t, snapshotOf(parsed(t, keys), failIf(func(m string) bool { return slices.Contains(bad, m) || slices.Contains(cutOff, m) })))
	p := openFile(browser, t, html)
	p.shows("#verdict", "Verdict: 10 bad, 32 unknown, 982 good; 1 bad uplink")
	p.draws(timeline, "✕ n0007", "✕ n1023", "? n0256")
	p.draws(matrix, "✕ r8")
	p.draws(graph, "✕ r8", "✕", "?")
	p.picture("sample")

	eval[bool](p, `!!(navigator.clipboard.writeText = async (text) => (window.copied = text))`)
	p.clickOn("#verdict [data-copy]")
	p.shows("#verdict", "Copied")
	if got := eval[string](p, "copied"); got != hosts {
		t.Errorf("copied %s", got)
	}
	p.clickOn("#verdict [data-member='1023']")
	p.shows("#details", "n1023", "bad", "In rack r31")
	p.clickOn("#verdict [data-group]")
	p.shows("#details", "bad uplink", "256 committees with others, 256 failed")
	p.click(graph, "{member: 333}")
	p.shows("#details h2", "n0333")
	p.click(matrix, "{pair: [256, 0]}")
	p.shows("#details h2", "r8 and r0: ", "failed")
	if n := eval[int](p, `document.querySelectorAll("*").length`); n > 1000 {
		t.Errorf("the page has %d elements", n)
	}
}
