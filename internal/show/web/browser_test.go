//go:build ci

package web

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/convene-go/convene/internal/control"
)

var screenshots = flag.String("screenshots", "", "a folder in which to keep pictures of the pages")

// tab is a page in headless Chromium. Its test fails if a script throws, the
// browser logs an error, or the page asks anybody but its own server for anything.
type tab struct {
	*testing.T
	ctx context.Context
}

func startBrowser(t *testing.T) context.Context {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("hide-scrollbars", false), chromedp.StartTimeout(2*time.Minute))
	ctx, stopAllocator := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	ctx, stop := chromedp.NewContext(ctx)
	t.Cleanup(func() { stop(); stopAllocator() })
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("starting Chromium, which must be on PATH: %v", err)
	}
	return ctx
}

func open(browser context.Context, t *testing.T, address string) tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(browser)
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	faults := make(chan string, 16)
	fault := func(text string) {
		select {
		case faults <- text:
		default:
		}
	}
	err := chromedp.Listen(ctx, func(event any) {
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			fault(e.ExceptionDetails.Exception.Description)
		case *log.EventEntryAdded:
			if e.Entry.Level == "error" && e.Entry.Source != "network" {
				fault(e.Entry.Text)
			}
		case *network.EventRequestWillBeSent:
			if !strings.HasPrefix(e.Request.URL, address) && !strings.HasPrefix(e.Request.URL, "data:") {
				fault("a request for " + e.Request.URL)
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		closeTab()
		cancel()
		for len(faults) > 0 {
			t.Error(<-faults)
		}
	})
	p := tab{t, ctx}
	p.run(chromedp.EmulateViewport(1400, 900), chromedp.Navigate(address))
	p.settle()
	return p
}

// openFile opens a page from the disk, with no server.
func openFile(browser context.Context, t *testing.T, html string) tab {
	path := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(path, []byte(html), 0o600); err != nil {
		t.Fatal(err)
	}
	return open(browser, t, "file://"+path)
}

func openServed(browser context.Context, t *testing.T, page http.Handler) tab {
	server, err := Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go server.Serve(t.Context(), page) //nolint:errcheck // the browser would notice
	return open(browser, t, server.URL())
}

// follow opens a live page that polls only when the function that it returns gives it a snapshot.
func follow(browser context.Context, t *testing.T, first *control.Snapshot, outputs Outputs) (tab, func(*control.Snapshot)) {
	var current atomic.Pointer[edition]
	current.Store(firstEdition(first))
	p := openServed(browser, t, routes(func(context.Context, time.Duration) (*edition, error) { return current.Load(), nil }, outputs))
	eval[bool](p, `!!Object.defineProperty(document, "hidden", { value: true })`)
	return p, func(s *control.Snapshot) {
		p.Helper()
		current.Store(current.Load().next(s))
		eval[bool](p, `fetchJSON("changes?since=" + app.source.version).then((answer) => app.update(answer)).then(() => app.details.show()).then(() => true)`)
		p.settle()
	}
}

// holds waits until a script's expression is true.
func (p tab) holds(condition string) {
	p.Helper()
	for deadline := time.Now().Add(30 * time.Second); !eval[bool](p, "Boolean("+condition+")"); p.settle() {
		if time.Now().After(deadline) {
			p.Fatalf("it is not true that %s", condition)
		}
	}
}

func (p tab) clickOn(selector string) {
	p.Helper()
	p.run(chromedp.Click(chromedp.CSS(selector)))
	p.settle()
}

// written returns the texts that a view draws.
func (p tab) written(view string) []string {
	p.Helper()
	return eval[[]string](p, fmt.Sprintf(`(async (view) => {
		const texts = [];
		for (const canvas of [view.canvas, view.cells ?? view.canvas]) canvas.getContext("2d").fillText = (text) => texts.push(text);
		view.cellsKey = [];
		view.invalidate();
		await new Promise(requestAnimationFrame);
		for (const canvas of [view.canvas, view.cells ?? view.canvas]) delete canvas.getContext("2d").fillText;
		view.cellsKey = [];
		view.invalidate();
		return texts;
	})(%s)`, view))
}

func (p tab) draws(view string, wanted ...string) {
	p.Helper()
	texts := p.written(view)
	for _, want := range wanted {
		if !slices.Contains(texts, want) {
			p.Errorf("%s does not draw %q among %q", view, want, texts)
		}
	}
}

func (p tab) run(actions ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	if err := chromedp.Do(p.ctx, actions...); err != nil {
		p.Fatal(err)
	}
}

func eval[T any](p tab, script string) T {
	p.Helper()
	result, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	if err != nil {
		p.Fatal(err)
	}
	return result
}

// settle waits until what was asked for has been drawn.
func (p tab) settle() {
	p.Helper()
	eval[bool](p, `new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done(true))))`)
}

// shows waits until an element's text has all that is wanted.
func (p tab) shows(selector string, wanted ...string) {
	p.Helper()
	for _, want := range wanted {
		for deadline := time.Now().Add(30 * time.Second); ; p.settle() {
			got := eval[string](p, fmt.Sprintf("document.querySelector(%q)?.textContent ?? ''", selector))
			if strings.Contains(got, want) {
				break
			}
			if time.Now().After(deadline) {
				p.Fatalf("%s has no %q in %q", selector, want, got)
			}
		}
	}
}

func (p tab) press(keys ...string) {
	p.Helper()
	p.run(chromedp.KeyEvent(strings.Join(keys, "")))
	p.settle()
}

// find uses the search field. Unlike a keyboard, chromedp also types the "/" that opens it.
func (p tab) find(text string) {
	p.Helper()
	p.press("/", kb.Backspace, text, kb.Enter)
}

// tabTo presses Tab until an element has the focus.
func (p tab) tabTo(selector string) {
	p.Helper()
	for range 60 {
		if eval[bool](p, fmt.Sprintf("document.activeElement.matches(%q)", selector)) {
			return
		}
		p.run(chromedp.KeyEvent("\t"))
	}
	p.Fatalf("Tab does not reach %s", selector)
}

// The views, for click and lightness.
const (
	timeline = "app.views[0]"
	matrix   = "app.views[1]"
	graph    = "app.views[2]"
)

// click clicks with the mouse where a view shows a selection.
func (p tab) click(view, selection string) {
	p.Helper()
	at := eval[[2]float64](p, fmt.Sprintf(`((view, [x, y]) => {
		view.box.scrollIntoView({block: "nearest"});
		const box = view.canvas.getBoundingClientRect();
		return [box.left + x - view.left, box.top + y - view.top];
	})(%s, %[1]s.locate(%s))`, view, selection))
	p.run(chromedp.MouseClickXY(at[0]+1, at[1]))
	p.settle()
}

// lightness reads the pixel of a view that shows a selection, as a grey from 0 to 255.
func (p tab) lightness(view, selection string) float64 {
	p.Helper()
	return eval[float64](p, fmt.Sprintf(`((view, [x, y]) => {
		const [r, g, b] = view.canvas.getContext("2d").getImageData(x - view.left, y - view.top, 1, 1).data;
		return 0.3 * r + 0.59 * g + 0.11 * b;
	})(%s, %[1]s.locate(%s))`, view, selection))
}

func (p tab) prefer(theme string) {
	p.Helper()
	media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}}}
	if _, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, media); err != nil {
		p.Fatal(err)
	}
	p.shows("#theme", map[string]string{"dark": "Light", "light": "Dark"}[theme])
	p.settle()
}

func (p tab) picture(name string) {
	p.Helper()
	if *screenshots == "" {
		return
	}
	p.settle()
	png, err := chromedp.Run(p.ctx, chromedp.FullScreenshot(100))
	if err == nil {
		err = os.WriteFile(filepath.Join(*screenshots, name+".png"), png, 0o600)
	}
	if err != nil {
		p.Fatal(err)
	}
}
