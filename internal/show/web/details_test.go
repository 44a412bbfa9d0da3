//go:build ci

package web

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/convene-go/convene/internal/control"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/testkit/reporttest"
)

func detailsStayPut(browser context.Context, t *testing.T) {
	f := newFleet(t, 45)
	all := func(at stage) *control.Snapshot { return f.snapshot(func(int) stage { return at }) }
	p, advance := follow(browser, t, all(running), nil)
	p.find("node1")
	p.shows("#details", "44 committees")
	eval[bool](p, `!!(window.kept = document.querySelector("#details [data-committee='2']"))`)
	advance(all(running))
	p.holds("kept.isConnected")

	// The list is sorted anew between press and release.
	at := eval[[2]float64](p, `(({ x, y }) => [x + 5, y + 5])(kept.getBoundingClientRect())`)
	p.run(chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, at[0], at[1], chromedp.ButtonLeft, chromedp.ClickCount(1)))
	advance(f.snapshot(func(c int) stage { return []stage{running, failed}[c%2] }))
	p.run(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, at[0], at[1], chromedp.ButtonLeft, chromedp.ClickCount(1)))
	p.shows("#details h2", "node1+node4")

	eval[bool](p, `!getSelection().selectAllChildren(document.querySelector("#details h2"))`)
	advance(all(failed))
	p.holds(`!byId("held").hidden && getSelection().toString() === "node1+node4"`)
	eval[bool](p, `!getSelection().removeAllRanges()`)
	p.shows("#details", "no route to host")
	p.holds(`byId("held").hidden`)

	p.find("node2")
	p.shows("#details", "44 committees")
	eval[int](p, "app.details.panel.scrollTop = 100")
	advance(all(succeeded))
	p.holds("app.details.panel.scrollTop > 0")
	p.click(timeline, "{member: 2}")
	p.shows("#details h2", "node3")
	p.holds("app.details.panel.scrollTop === 0")
}

func runningOutputIsShown(browser context.Context, t *testing.T) {
	s := snapshotOf(parsed(t, threeInPairs), always(reporttest.Running))
	var text atomic.Pointer[string]
	text.Store(new(""))
	p, advance := follow(browser, t, s, func(_ context.Context, committee string) ([]Output, error) {
		return []Output{{Member: committee[:1], Attempt: 1, Text: *text.Load(), Cut: true}}, nil
	})
	p.find("b+c")
	p.shows("#details", "No output yet.")
	text.Store(new("<b>half</b> way"))
	advance(s)
	p.shows("#details pre", "earlier output", "<b>half</b> way")
}

func reportIsExact(browser context.Context, t *testing.T) {
	s := snapshotOf(parsed(t, "members: [a, b, c, d]\ncommittees: {combinations: 2}"), func(members []string) []result.Result {
		r := reporttest.Measured("iops", 94126)
		if members[0] == "c" {
			r.Outcome, r.Output = result.Failed, strings.Repeat("line\n", recordedLines)
		}
		return []result.Result{r}
	})
	s.Committees[5].Since, s.Taken = s.Taken, s.Taken.Add(3*time.Minute)
	p := openFile(browser, t, reportOf(t, s))
	p.shows("#standing", "finished")
	eval[bool](p, `!app.choose("metric", "number iops")`)
	if signs := slices.DeleteFunc(p.written(matrix), func(text string) bool { return text != "✕" }); len(signs) != 2 {
		t.Errorf("the pair that wrote a number and failed has %d crosses", len(signs))
	}
	p.draws(matrix, "94,126")
	p.click(matrix, "{pair: [2, 3]}")
	p.shows("#details", "iops 94,126", "c+d failed on ", "earlier output")
	p.holds(`!byId("details").textContent.includes(" ago")`)
}

func rerunKeepsThePast(browser context.Context, t *testing.T) {
	s := snapshotOf(parsed(t, threeInPairs), always(reporttest.Failure, reporttest.Success))
	for _, c := range s.Committees {
		again := &c.Attempts[1]
		again.Number, again.Began, again.Ended = 1, again.Began.Add(time.Hour), again.Ended.Add(time.Hour)
	}
	s.Taken = s.Taken.Add(time.Hour)
	p := openFile(browser, t, reportOf(t, s))
	p.shows("#counts", "3 succeeded", "0 failed")
	eval[bool](p, "!app.seek(500)")
	p.shows("#counts", "0 succeeded", "3 failed")
}

func labelsDiffer(browser context.Context, t *testing.T) {
	p := openFile(browser, t, reportOf(t, snapshotOf(parsed(t, "members: ip-10-0-[11-12]-[200-202]-worker\ncommittees: {combinations: 2}"), always(reporttest.Success))))
	for _, view := range []string{matrix, graph} {
		p.draws(view, "…11-200…", "…12-200…", "…12-202…")
	}
	for _, names := range []string{
		"ip-10-0-11-200-worker ip-10-0-11-200-master ip-10-0-11-201-worker ip-10-0-11-201-master head",
		"gpu-01-production-europe-west-07 gpu-01-production-europe-west-08 gpu-02-production-europe-west-07",
		"storage-pool-alpha-production-eu storage-pool-beta-production-eu storage-pool-gamma-production-eu",
	} {
		got := eval[[]string](p, fmt.Sprintf(`((names, ctx) => {
			const labels = new Labels(names);
			ctx.font = FONT;
			return names.map((_, i) => labels.fit(ctx, i, 100));
		})(%q.split(" "), el("canvas").getContext("2d"))`, names))
		if slices.Contains(got, "") || len(slices.Compact(slices.Sorted(slices.Values(got)))) < len(got) {
			t.Errorf("%s became %q", names, got)
		}
	}
}

func narrowWindowShowsTheFocus(browser context.Context, t *testing.T) {
	p := openFile(browser, t, reportOf(t, allPairs(t, nodes(30), "node7")))
	p.run(chromedp.EmulateViewport(400, 700))
	for _, view := range []string{"timeline", "matrix", "graph"} {
		p.tabTo("#" + view + " .surface")
		p.press(kb.ArrowDown)
		p.shows("#details", "✕")
		p.holds(`(({ top, bottom }) => top >= 0 && bottom <= app.details.panel.getBoundingClientRect().top)(document.activeElement.getBoundingClientRect())`)
	}
	p.holds("document.documentElement.scrollWidth <= innerWidth")
	p.picture("narrow")
}

func selectionIsFoundAndKept(browser context.Context, t *testing.T) {
	p := openFile(browser, t, reportOf(t, allPairs(t, slices.Concat(nodes(12), []string{"a&b #1"}), "node7")))
	for _, c := range [][2]string{{"node2+node1", "node1+node2"}, {"NODE11 node1", "node1+node11"}, {"12+de3", "node3+node12"}, {"a&b #1", "a&b #1"}} {
		p.find(c[0])
		p.holds(fmt.Sprintf(`document.querySelector("#details h2").textContent === %q`, c[1]))
	}
	eval[bool](p, `!app.choose("metric", "duration")`)
	p.run(chromedp.Reload())
	p.shows("#details h2", "a&b #1")
	p.holds(`byId("metric").value === "duration"`)
	eval[string](p, `location.hash = "member=gone&cell=x&metric=x&order=x&only=x&cells=groups"`)
	p.shows("#details", "Select a member")
}
