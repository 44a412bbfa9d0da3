package web

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/convene-go/convene/internal/control"
	"github.com/convene-go/convene/internal/show/trace"
)

// Replay returns the page that steps through a trace.
func Replay(t *trace.Trace) http.Handler {
	p := newPage("replay", cmp.Or(t.Title, "trace"), t.Policy, t.Graph)
	p.Trace = &traceData{t.Command, t.Unit, t.Steps}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { sendPage(w, p) })
	return mux
}

// Live returns the page that follows a plan. However many browsers watch, it
// takes one snapshot at a time, at most two a second, and fewer if they are slow.
// Without outputs it shows nothing of running jobs' logs.
func Live(snapshot func(context.Context) (*control.Snapshot, error), outputs Outputs) http.Handler {
	return routes((&latest{snapshot: snapshot}).get, outputs)
}

func routes(get func(ctx context.Context, maxAge time.Duration) (*edition, error), outputs Outputs) http.Handler {
	mux := http.NewServeMux()
	handle := func(pattern string, maxAge time.Duration, serve func(http.ResponseWriter, *http.Request, *edition)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if e, err := get(r.Context(), maxAge); err != nil {
				http.Error(w, err.Error(), http.StatusServiceUnavailable)
			} else {
				serve(w, r, e)
			}
		})
	}
	handle("GET /{$}", stateAge, func(w http.ResponseWriter, _ *http.Request, e *edition) { sendPage(w, e.whole()) })
	handle("GET /state", stateAge, func(w http.ResponseWriter, _ *http.Request, e *edition) { sendJSON(w, e.whole()) })
	handle("GET /changes", stateAge, func(w http.ResponseWriter, r *http.Request, e *edition) {
		if since, known := e.parseVersion(r.URL.Query().Get("since")); known {
			sendJSON(w, e.changesSince(since))
		} else {
			sendJSON(w, e.whole())
		}
	})
	handle("GET /detail", detailAge, func(w http.ResponseWriter, r *http.Request, e *edition) {
		g, query := e.snapshot.Plan.Graph, r.URL.Query()
		if m, ok := g.FindMember(query.Get("member")); ok {
			sendJSON(w, e.member(m))
		} else if c, ok := g.FindCommittee(query.Get("committee")); ok {
			sendJSON(w, e.committee(c))
		} else if _, ok := g.FindCommittee(query.Get("output")); ok && outputs != nil {
			// A request of its own, so that a slow agent does not hold up the rest.
			if all, err := outputs(r.Context(), query.Get("output")); err != nil {
				http.Error(w, err.Error(), http.StatusServiceUnavailable)
			} else {
				sendJSON(w, all)
			}
		} else {
			http.Error(w, "the plan has no such member or committee", http.StatusNotFound)
		}
	})
	return mux
}

func sendPage(w http.ResponseWriter, p *page) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if err := p.writeHTML(w); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}

func sendJSON[T *page | *changes | detail | []Output](w http.ResponseWriter, value T) {
	w.Header().Set("Content-Type", "application/json")
	if err := json.NewEncoder(w).Encode(value); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}
