//go:build ci

package web

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/control"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/show/status"
	"github.com/convene-go/convene/internal/show/trace"
	"github.com/convene-go/convene/internal/testkit/reporttest"
)

func TestCIThePageInChromium(t *testing.T) {
	browser := startBrowser(t)
	for name, test := range map[string]func(context.Context, *testing.T){
		"a report names the bad host and answers clicks":      reportAnswersClicks,
		"the keyboard reaches everything":                     keyboardSuffices,
		"users' text stays text":                              textStaysText,
		"256 members can be read without colours":             largeFleetIsUsable,
		"a live page follows the plan":                        livePageFollows,
		"changes lead to what a new page shows":               changesAddUp,
		"a live page outlasts its viewer":                     livePageOutlastsViewer,
		"no job of a member hides another":                    jobsAtOnceAreAllShown,
		"a lasso is stepped through":                          lassoIsReplayed,
		"an empty trace is a page too":                        emptyTraceShows,
		"a trace says who starved":                            starvationIsTold,
		"the details are updated in place":                    detailsStayPut,
		"a running job's output is shown":                     runningOutputIsShown,
		"a report reads the same at any time":                 reportIsExact,
		"the past has the failures of an earlier run":         rerunKeepsThePast,
		"long names stay different":                           labelsDiffer,
		"the details leave a narrow window's focus in sight":  narrowWindowShowsTheFocus,
		"search finds, and a reload remembers":                selectionIsFoundAndKept,
		"groups order the members, and limits show their use": groupsAndLimitsShow,
		"a verdict follows the retests":                       verdictFollowsRetests,
		"the bad hosts among 1,024 are at hand":               sampleIsUsable,
	} {
		t.Run(name, func(t *testing.T) { test(browser, t) })
	}
}

func reportAnswersClicks(browser context.Context, t *testing.T) {
	s := allPairs(t, nodes(9), "node7")
	s.Committees[1].Attempts[0].Parts[0].Numbers["gbps"] = 0.94
	p := openFile(browser, t, reportOf(t, s))
	p.shows("#counts", "28 succeeded", "8 failed")
	p.shows("#findings", "node7 stands out")
	p.picture("report")

	p.click(matrix, "{pair: [6, 2]}")
	p.shows("#details", "node3+node7", "exit status 3", "no route to host")
	p.click(timeline, "{committee: 1}")
	p.shows("#details", "node1+node3", "gbps 0.94 ▼ outlier")
	p.click(graph, "{member: 6}")
	p.shows("#details", "node7 stands out", "8 committees")

	p.run(chromedp.Click(chromedp.CSS("[data-only=failed]")))
	p.shows("#details", "8 failed", "node7+node9")
	p.run(chromedp.Focus(chromedp.CSS("#cursor")))
	p.press(kb.Home)
	p.shows("#counts", "0 succeeded", "1 running", "35 waiting")
	p.click(matrix, "{pair: [0, 4]}")
	p.shows("#details .why", "node1 had been in node1+node2")
}

func keyboardSuffices(browser context.Context, t *testing.T) {
	p := openFile(browser, t, reportOf(t, allPairs(t, nodes(9), "node7")))
	p.tabTo("#timeline .surface")
	p.press(kb.ArrowDown, kb.ArrowDown, kb.ArrowRight, kb.ArrowRight)
	p.shows("#spoken", "node2+node3: succeeded")
	p.tabTo("#matrix .surface")
	p.press(kb.ArrowRight, kb.ArrowRight, kb.ArrowRight, kb.ArrowRight)
	p.shows("#spoken", "node2+node7: failed")
	p.tabTo("#graph .surface")
	p.press(kb.ArrowRight, kb.ArrowDown)
	p.shows("#details h2", "node1+node3")
	p.press(kb.Enter)
	p.tabTo("#details [data-member]")
	p.press(kb.Enter)
	p.shows("#details", "8 committees")
	p.find("8+node9")
	p.shows("#details h2", "node8+node9")
	p.press(kb.Escape)
	p.shows("#details", "Select a member")
}

func textStaysText(browser context.Context, t *testing.T) {
	s := allPairs(t, reporttest.AwkwardNames, reporttest.AwkwardNames[4])
	s.Plan.Name, s.Problems = "<b>plan</b>", []string{"<b>problem</b>"}
	s.Committees[0].Attempts[0].Parts[0].Numbers = map[string]float64{"<b>number</b>": 1}
	p := openFile(browser, t, reportOf(t, s))
	p.shows("#title", "<b>plan</b>")
	p.shows("#findings", "<b>problem</b>", reporttest.AwkwardNames[4]+" stands out")
	p.shows("#metric", "<b>number</b>")
	for _, name := range reporttest.AwkwardNames {
		p.find(name)
		p.shows("#details h2", name)
	}
	p.run(chromedp.Click(chromedp.CSS("#details [data-committee]")))
	p.shows("#details pre", reporttest.AwkwardNames[4])
	p.picture("awkward")
	if eval[int](p, `document.querySelectorAll("img, main script").length`) != 0 || eval[string](p, "document.title") != "<b>plan</b> · convene" {
		t.Error("text became markup")
	}
}

func largeFleetIsUsable(browser context.Context, t *testing.T) {
	html := reportOf(t, allPairs(t, nodes(256), "node200"))
	p := openFile(browser, t, html)
	p.shows("#counts", "32,385 succeeded", "255 failed")
	p.shows("#findings", "node200 stands out")
	for _, theme := range []string{"light", "dark"} {
		p.prefer(theme)
		p.picture("large-" + theme)
		failed, succeeded := p.lightness(matrix, "{pair: [199, 50]}"), p.lightness(matrix, "{pair: [100, 50]}")
		if math.Abs(failed-succeeded) < 80 {
			t.Errorf("%s: in grey, a failure is %.0f and a success %.0f", theme, failed, succeeded)
		}
	}
	p.find("node200+node256")
	p.shows("#details", "no route to host")
	p.run(chromedp.Focus(chromedp.CSS("#matrix .surface")))
	p.press("++++")
	p.picture("large-zoomed")
	p.click(matrix, "{pair: [198, 254]}")
	p.shows("#details", "node199+node255", "gbps", "left out to keep this file small")
	if n := eval[int](p, `document.querySelectorAll("*").length`); n > 1000 || len(html) > 16<<20 {
		t.Errorf("the page has %d elements and %d bytes", n, len(html))
	}
}

func jobsAtOnceAreAllShown(browser context.Context, t *testing.T) {
	s := allPairs(t, nodes(4), "node4")
	s.Plan.Limits.Member, s.Plan.MaxFailures, s.Halt = 3, 3, result.Note{On: true, Reason: result.TooManyFailures}
	for _, c := range s.Committees {
		c.Attempts[0].Began, c.Attempts[0].Ended = reporttest.Start, s.Taken
	}
	p := openFile(browser, t, reportOf(t, s))
	p.shows("#findings", "Halted by max_failures (3)")
	p.picture("at-once")
	for c := range hypergraph.CommitteeID(len(s.Committees)) {
		p.click(timeline, fmt.Sprintf("{committee: %d}", c))
		p.shows("#details h2", s.Plan.Graph.CommitteeName(c))
	}
}

func livePageFollows(browser context.Context, t *testing.T) {
	g, _ := hypergraph.FromLists([][]string{{"a", "b"}, {"b", "c", "d"}, {"d", "e"}, {"e", "f", "g"}, {"g", "a"}, {"c"}})
	running := reporttest.Snapshot(g, func(members []string) []result.Result {
		return map[string][]result.Result{"a": {reporttest.Running}, "d": {reporttest.Success}, "e": {reporttest.Failure, reporttest.Running}}[members[0]]
	})
	running.Members[2] = control.Activity{Member: "c", Phase: control.Calling, Since: reporttest.Start, Token: true}
	running.Members[3].Phase = control.Paused
	var current atomic.Pointer[control.Snapshot]
	current.Store(running)
	p := openServed(browser, t, Live(func(context.Context) (*control.Snapshot, error) {
		if s := current.Load(); s != nil {
			return s, nil
		}
		return nil, errors.New("nobody answers")
	}, nil))
	p.shows("#counts", "2 running", "3 waiting")
	p.shows("#graph .legend", "token", "paused", "meeting")
	p.click(matrix, "{pair: [1, 2]}")
	p.shows("#details .why", explain(status.WhyCommittee(running, 1)).Why...)
	p.shows("#details .why", "a+b")
	p.picture("live")

	current.Store(nil)
	p.shows("#offline", "nobody answers")
	current.Store(allPairs(t, nodes(3), ""))
	p.shows("#subtitle", "3 members, 3 committees")
	p.shows("#counts", "3 succeeded")
	p.shows("#details", "Select a member")
}

// asIfNew applies the next changes, and lists what then differs from a page that is given everything.
const asIfNew = `(async () => {
	const drawn = () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
	const parts = ({ source: s, views }) => ({
		looks: s.looks, counts: s.counts, span: [s.start, s.end], members: s.plan.members, attempts: s.attempts, laneLooks: s.laneLooks,
		lanes: s.lanes.map((bars) => [bars.map((b) => b.start), bars.map((b) => JSON.stringify(b)).sort()]),
		metrics: s.metrics.map((m) => [m.key, m.least, m.most, m.median, m.outliers, s.committees.map((_, c) => m.sample(c, 0))]),
		text: ["subtitle", "summary", "details"].map((id) => byId(id).textContent),
		matrix: views[1].canvas.toDataURL(), graph: views[2].canvas.toDataURL(),
	});
	const texts = () => Object.entries(parts(app)).map(([name, part]) => [name, JSON.stringify(part)]);
	const followed = app.source, changes = await fetchJSON("changes?since=" + followed.version);
	if (changes.plan) return ["the server sent everything"];
	app.update(changes);
	await drawn();
	const got = texts(), matrix = app.views[1], { cells, cellsKey, enlarged } = matrix;
	Object.assign(matrix, { cells: el("canvas"), enlarged: new Map() });
	app.load(await fetchJSON("state"));
	app.source.moveTo(followed.position, followed.time);
	app.source.setLooks(app.source.plan.states.map((state, c) => (followed.past ? app.source.lookThen(c) : state)));
	app.render();
	await drawn();
	const differing = texts().filter(([, text], i) => text !== got[i][1]).map(([name]) => name);
	Object.assign(matrix, { cells, cellsKey, enlarged });
	app.source = followed;
	app.present();
	return differing;
})()`

func changesAddUp(browser context.Context, t *testing.T) {
	// The matrix redraws single cells only if they are small.
	for _, members := range []int{7, 110} {
		next := newFleet(t, members).wander(rand.New(rand.NewPCG(3, 4)))
		var current atomic.Pointer[edition]
		current.Store(firstEdition(next()))
		p := openServed(browser, t, routes(func(context.Context, time.Duration) (*edition, error) { return current.Load(), nil }, nil))
		eval[bool](p, `!!Object.defineProperty(document, "hidden", { value: true })`) // so that only the test polls
		for step := range 18 {
			switch step {
			case 6:
				eval[bool](p, `!app.choose("metric", "number gbps")`)
			case 12:
				eval[bool](p, `!app.seek(300)`)
			}
			p.settle()
			current.Store(current.Load().next(next()))
			if differing := eval[[]string](p, asIfNew); len(differing) > 0 {
				t.Fatalf("%d members, step %d: %v", members, step, differing)
			}
		}
	}
}

func livePageOutlastsViewer(browser context.Context, t *testing.T) {
	f := newFleet(t, 4)
	var current atomic.Pointer[control.Snapshot]
	var viewer atomic.Pointer[http.Handler]
	start := func() {
		viewer.Store(new(Live(func(context.Context) (*control.Snapshot, error) { return current.Load(), nil }, nil)))
	}
	all := func(at stage) { current.Store(f.snapshot(func(int) stage { return at })) }
	all(running)
	start()
	p := openServed(browser, t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*viewer.Load()).ServeHTTP(w, r) }))
	p.click(matrix, "{pair: [0, 1]}")
	eval[bool](p, "app.source.first = true")
	all(failed)
	p.shows("#counts", "6 failed")
	p.shows("#details", "no route to host")
	if !eval[bool](p, "!!app.source.first") {
		t.Error("the page was sent everything again")
	}
	all(succeeded)
	start()
	p.shows("#counts", "6 succeeded")
	p.shows("#details", "node1+node2", "gbps")
	all(waiting)
	p.shows("#counts", "6 waiting")
}

// lassoIsReplayed uses Theorem 1's witness: 1+2 and 3+4 take turns, and 5 starves.
func lassoIsReplayed(browser context.Context, t *testing.T) {
	g, _ := hypergraph.FromLists([][]string{{"1", "2"}, {"3", "4"}, {"1", "3", "5"}})
	step := func(action string, status trace.Status, pointer hypergraph.CommitteeID, members ...hypergraph.MemberID) (s trace.Step) {
		for _, m := range members {
			s.Moves = append(s.Moves, trace.Move{Member: m, Action: action})
			s.Changes = append(s.Changes, trace.State{Member: m, Status: status, Pointer: pointer, Token: m == 4})
		}
		return s
	}
	again := func(c hypergraph.CommitteeID, members ...hypergraph.MemberID) []trace.Step {
		return []trace.Step{step("Step1", trace.Looking, trace.Nowhere, members...), step("Step21", trace.Looking, c, members...), step("Step31", trace.Waiting, c, members...)}
	}
	steps := slices.Concat([]trace.Step{step("Step1", trace.Looking, trace.Nowhere, 4)}, again(0, 0, 1), again(1, 2, 3), again(0, 0, 1))
	for i := range steps {
		steps[i].Time = float64(i)
	}
	steps[4].Loop = true
	steps[9].Notes = []trace.Note{{Kind: trace.Violation, Text: "5 never meets", Members: []hypergraph.MemberID{4}}}
	p := openServed(browser, t, Replay(&trace.Trace{Header: trace.Header{Graph: g, Title: "member_fairness fails"}, Steps: steps}))
	p.shows("#findings", "Steps 4 to 9 repeat for ever", "5 never meets")
	p.press("..")
	p.shows("#step", "Step 2", "1: Step21")
	p.shows("#counts", "0 meeting")
	p.press(".")
	p.shows("#counts", "1 meeting")
	p.click(matrix, "{pair: [2, 4]}")
	p.shows("#details", "1 is in a meeting of 1+2", "3 has not begun a call", "The loop never brings it")
	p.press("..")
	p.picture("replay")
	p.press(strings.Repeat(".", 4))
	p.shows("#step", "Step 9", "5 never meets")
	p.press(".")
	p.shows("#step", "Step 4 · in the loop")
	p.press("p")
	p.shows("#step", "Step 6")
}

func emptyTraceShows(browser context.Context, t *testing.T) {
	p := openServed(browser, t, Replay(&trace.Trace{Header: trace.Header{Graph: new(hypergraph.Builder).Graph()}}))
	p.tabTo("#matrix .surface")
	p.press(kb.ArrowRight, "+", ".")
	p.shows("#moment", "step 0 of 0")
}

func starvationIsTold(browser context.Context, t *testing.T) {
	g, _ := hypergraph.FromLists([][]string{{"1", "2"}})
	p := openServed(browser, t, Replay(&trace.Trace{Header: trace.Header{Graph: g}, Steps: []trace.Step{{}, {Time: 1, Loop: true, Notes: []trace.Note{
		{Kind: trace.Violation, Text: "1 never meets again", Members: []hypergraph.MemberID{0}},
		{Kind: trace.Remark, Overall: true, Text: "Starved: 1+2.", Committees: []hypergraph.CommitteeID{0}},
	}}}}))
	p.shows("#findings", "Starved: 1+2.")
	p.clickOn("#findings [data-committee]")
	p.shows("#details", "Starved: 1+2.", "1 wants to meet, but has not begun its call")
}
