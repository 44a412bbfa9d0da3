package web

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/convene-go/convene/internal/control"
	"github.com/convene-go/convene/internal/show/report"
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
// takes one snapshot at a time, and at most two a second.
func Live(snapshot func(context.Context) (*control.Snapshot, error)) http.Handler {
	latest := &latest{snapshot: snapshot}
	mux := http.NewServeMux()
	handle := func(pattern string, maxAge time.Duration, serve func(http.ResponseWriter, *http.Request, view)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if v, err := latest.get(r.Context(), maxAge); err != nil {
				http.Error(w, err.Error(), http.StatusServiceUnavailable)
			} else {
				serve(w, r, v)
			}
		})
	}
	handle("GET /{$}", stateAge, func(w http.ResponseWriter, _ *http.Request, v view) { sendPage(w, v.page("live")) })
	handle("GET /state", stateAge, func(w http.ResponseWriter, _ *http.Request, v view) { sendJSON(w, v.page("live")) })
	handle("GET /detail", detailAge, func(w http.ResponseWriter, r *http.Request, v view) {
		g, query := v.snapshot.Plan.Graph, r.URL.Query()
		if m, ok := g.FindMember(query.Get("member")); ok {
			sendJSON(w, v.member(m))
		} else if c, ok := g.FindCommittee(query.Get("committee")); ok {
			sendJSON(w, v.committee(c))
		} else {
			http.Error(w, "the plan has no such member or committee", http.StatusNotFound)
		}
	})
	return mux
}

// How old a snapshot may be. A click is answered at once, from the one that the
// page is showing.
const (
	stateAge  = 500 * time.Millisecond
	detailAge = 15 * time.Second
)

type latest struct {
	snapshot func(context.Context) (*control.Snapshot, error)
	taking   sync.Mutex
	last     atomic.Pointer[dated]
}

type dated struct {
	view
	at time.Time
}

func (l *latest) get(ctx context.Context, maxAge time.Duration) (view, error) {
	seen := l.last.Load()
	if seen != nil && time.Since(seen.at) < maxAge {
		return seen.view, nil
	}
	l.taking.Lock()
	defer l.taking.Unlock()
	if l.last.Load() == seen {
		s, err := l.snapshot(ctx)
		if err != nil {
			return view{}, err
		}
		l.last.Store(&dated{view{s, report.New(s)}, time.Now()})
	}
	return l.last.Load().view, nil
}

func sendPage(w http.ResponseWriter, p *page) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if err := p.writeHTML(w); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}

func sendJSON[T *page | detail](w http.ResponseWriter, value T) {
	w.Header().Set("Content-Type", "application/json")
	if err := json.NewEncoder(w).Encode(value); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}
