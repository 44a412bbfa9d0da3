package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/control"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/show/report"
	"github.com/convene-go/convene/internal/testkit/fakeclock"
	"github.com/convene-go/convene/internal/testkit/reporttest"
)

func nodes(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprint("node", i+1)
	}
	return names
}

// stage is how far a committee has come.
type stage int

const (
	waiting stage = iota
	running
	succeeded
	failed
	retrying
	slow // succeeded at the second attempt, with a low number and a number of its own
	stages
)

// fleet makes up the snapshots of a plan of all pairs.
type fleet struct {
	graph *hypergraph.Graph
	at    [stages]*control.Snapshot // with every committee at that stage
	taken time.Time
}

func newFleet(tb testing.TB, members int) *fleet {
	g, err := hypergraph.Combinations(nodes(members), 2)
	if err != nil {
		tb.Fatal(err)
	}
	return &fleet{graph: g}
}

func (f *fleet) all(at stage) *control.Snapshot {
	if f.at[at] == nil {
		n := 0
		f.at[at] = reporttest.Snapshot(f.graph, func([]string) []result.Result {
			n++
			switch at {
			case running:
				return []result.Result{reporttest.Running}
			case succeeded:
				return []result.Result{reporttest.Measured("gbps", 9+float64(n*37%50)/100)}
			case failed:
				return []result.Result{reporttest.Failure}
			case retrying:
				return []result.Result{reporttest.Failure, reporttest.Running}
			case slow:
				return []result.Result{reporttest.Failure, {Outcome: result.Succeeded, Numbers: map[string]float64{"gbps": float64(n%7) / 4, "drops": float64(n)}}}
			}
			return nil
		})
	}
	return f.at[at]
}

// snapshot is a second later than the last, and has each committee at its own stage.
func (f *fleet) snapshot(stageOf func(c int) stage) *control.Snapshot {
	s := *f.all(waiting)
	f.taken = cmp.Or(f.taken, f.all(succeeded).Taken).Add(time.Second)
	s.Live, s.Taken, s.Committees, s.Members = true, f.taken, slices.Clone(s.Committees), slices.Clone(s.Members)
	for c := range s.Committees {
		at := stageOf(c)
		s.Committees[c] = f.all(at).Committees[c]
		if at == running {
			for _, m := range f.graph.MembersOf(hypergraph.CommitteeID(c)) {
				s.Members[m].Phase = control.Meeting
			}
		}
	}
	return &s
}

// wander returns snapshots in which a few committees change at a time, and now and then all.
func (f *fleet) wander(random *rand.Rand) func() *control.Snapshot {
	at := make([]stage, f.graph.NumCommittees())
	return func() *control.Snapshot {
		switch random.IntN(12) {
		case 0: // --fresh, or a new period
			clear(at)
		case 1:
			copy(at, slices.Repeat([]stage{succeeded}, len(at)))
		case 2: // the first member goes bad
			for _, c := range f.graph.CommitteesOf(0) {
				at[c] = failed
			}
		}
		for range random.IntN(8) {
			at[random.IntN(len(at))] = stage(random.IntN(int(stages)))
		}
		return f.snapshot(func(c int) stage { return at[c] })
	}
}

// shown is a live page's data as a browser has it.
type shown struct {
	Version, Title, Policy, Shape string
	Plan                          struct {
		moment
		States   []string
		Members  []memberState
		Attempts []bar
		Numbers  []number
		Findings []finding
	}
}

type moment struct {
	Taken    float64
	Live     bool
	Summary  string
	Standing standing
	Units    int
}

func (b *bar) UnmarshalJSON(text []byte) error {
	if !strings.HasSuffix(string(text), `"]`) {
		_, err := fmt.Sscanf(string(text), "[%d,%f,%f,%q,%t,%f]", &b.committee, &b.start, &b.end, &b.look, &b.final, &b.lapses)
		return err
	}
	_, err := fmt.Sscanf(string(text), "[%d,%f,%f,%q]", &b.committee, &b.start, &b.end, &b.look)
	return err
}

func fetch[T shown | changes](t *testing.T, h http.Handler, target string) (value T, size int) {
	t.Helper()
	got := request(h, "GET", target)
	if err := json.Unmarshal(got.Body.Bytes(), &value); err != nil {
		t.Fatalf("%s: %v in %s", target, err, got.Body)
	}
	return value, got.Body.Len()
}

// poll does what Plan.apply does, plainly. It reports whether the changes sufficed.
func (s *shown) poll(t *testing.T, h http.Handler) bool {
	t.Helper()
	target := "/changes?since=" + s.Version
	if strings.Contains(request(h, "GET", target).Body.String(), `"plan":`) {
		*s, _ = fetch[shown](t, h, target)
		return false
	}
	news, _ := fetch[changes](t, h, target)
	p := &s.Plan
	s.Version, s.Title, s.Policy, p.moment = news.Version, news.Title, news.Policy, moment{news.Taken, news.Live, news.Summary, news.Standing, news.Units}
	for i, c := range news.Changed {
		p.States[c] = news.States[i]
	}
	for m, state := range news.Members {
		p.Members[m] = state
	}
	if news.Findings != nil {
		p.Findings = news.Findings
	}
	p.Attempts = append(slices.DeleteFunc(p.Attempts, func(b bar) bool { return slices.Contains(news.Changed, b.committee) }), news.Attempts...)
	slices.SortStableFunc(p.Attempts, func(a, b bar) int { return cmp.Or(cmp.Compare(a.start, b.start), a.committee-b.committee) })
	for i, b := range p.Attempts {
		if b.look == "running" {
			p.Attempts[i].end = max(b.start, p.Taken)
		}
	}
	numbers := map[string]number{}
	for _, n := range p.Numbers {
		n.Readings = slices.DeleteFunc(n.Readings, func(s [4]float64) bool { return slices.Contains(news.Changed, int(s[0])) })
		numbers[n.Name] = n
	}
	for _, n := range news.Numbers {
		n.Readings = append(numbers[n.Name].Readings, n.Readings...)
		slices.SortStableFunc(n.Readings, func(a, b [4]float64) int { return cmp.Compare(a[0], b[0]) })
		numbers[n.Name] = n
	}
	if news.Names == nil {
		news.Names = slices.Sorted(maps.Keys(numbers))
	}
	p.Numbers = []number{}
	for _, name := range news.Names {
		p.Numbers = append(p.Numbers, numbers[name])
	}
	return true
}

func TestTheOldStateWithTheChangesIsTheNewState(t *testing.T) {
	fakeclock.Test(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(1, 2))
		var s *control.Snapshot
		var next func() *control.Snapshot
		var h http.Handler
		tabs := map[int]*shown{1: {}, 3: {}, 23: {}} // by how seldom they poll
		series, seen := 0, map[int]int{}
		for step := range 240 {
			switch step {
			case 0, 60: // at 60, a reload that keeps the graph
				next = newFleet(t, 7).wander(random)
			case 120:
				next, series = newFleet(t, 6).wander(random), series+1
			}
			if step%180 == 0 { // the viewer starts
				h, series = Live(func(context.Context) (*control.Snapshot, error) { return s, nil }, nil), series+1
			}
			s = next()
			time.Sleep(stateAge)
			var want shown
			text, _ := json.Marshal(view{s, report.New(s)}.page("live"))
			if err := json.Unmarshal(text, &want); err != nil {
				t.Fatal(err)
			}
			for every, tab := range tabs {
				if step%every != 0 {
					continue
				}
				if sufficed := tab.poll(t, h); sufficed != (seen[every] == series) {
					t.Errorf("step %d, tab %d: changes sufficed: %v", step, every, sufficed)
				}
				seen[every], want.Version = series, tab.Version
				if !reflect.DeepEqual(*tab, want) {
					t.Fatalf("step %d, tab %d:\n got %+v\nwant %+v", step, every, *tab, want)
				}
			}
		}
	})
}

func TestAPollsSizeFollowsTheChangesAndNotThePlan(t *testing.T) {
	for _, members := range []int{12, 100} {
		fakeclock.Test(t, func(t *testing.T) {
			f, finished := newFleet(t, members), 0
			h := Live(func(context.Context) (*control.Snapshot, error) {
				return f.snapshot(func(c int) stage {
					if c < 5*finished {
						return failed
					}
					return stage(c) % failed // no suspects or outliers, which would be changes of their own
				}), nil
			}, nil)
			page, _ := fetch[shown](t, h, "/state")
			for _, most := range []int{200, 1000} {
				time.Sleep(stateAge)
				if _, size := fetch[changes](t, h, "/changes?since="+page.Version); size > most {
					t.Errorf("%d members, %d changes: %d bytes", members, 5*finished, size)
				}
				finished++
			}
		})
	}
}

func TestAVersionThatTheServerNeverGaveGetsEverything(t *testing.T) {
	s := allPairs(t, nodes(3), "")
	h := Live(func(context.Context) (*control.Snapshot, error) { return s, nil }, nil)
	page, _ := fetch[shown](t, h, "/state")
	series, _, _ := strings.Cut(page.Version, "-")
	for _, since := range []string{"", "-0", "other-0", series, series + "-999", series + "--1", series + "-4294967296"} {
		if got, _ := fetch[shown](t, h, "/changes?since="+since); len(got.Plan.States) != 3 {
			t.Errorf("since %q: got %+v", since, got)
		}
	}
}

func TestSlowSnapshotsAreTakenSeldomEvenIfTheyFail(t *testing.T) {
	for _, err := range []error{nil, errors.New("the journal is damaged")} {
		fakeclock.Test(t, func(t *testing.T) {
			s, busy := allPairs(t, nodes(2), ""), time.Duration(0)
			h := Live(func(context.Context) (*control.Snapshot, error) {
				time.Sleep(time.Second)
				busy += time.Second
				return s, err
			}, nil)
			for began := time.Now(); time.Since(began) < time.Minute; time.Sleep(100 * time.Millisecond) {
				if got := request(h, "GET", "/changes"); (got.Code == 200) != (err == nil) {
					t.Fatalf("got %d %s", got.Code, got.Body)
				}
			}
			if busy != time.Minute/(1+restFactor) {
				t.Errorf("with error %v, busy for %v of a minute", err, busy)
			}
		})
	}
}

// BenchmarkPoll is half-way through all pairs of 1,000 members. Between two polls
// 500 committees change: 250 end with a number, and 250 begin. Its time is the
// viewer's for one poll, without the taking of the snapshot.
func BenchmarkPoll(b *testing.B) {
	const members, changed = 1000, 500
	f := newFleet(b, members)
	after := func(polls int) *control.Snapshot {
		done := f.graph.NumCommittees()/2 + polls*changed/2
		return f.snapshot(func(c int) stage {
			// A prime stride spreads the work over the members.
			switch turn := int(int64(c) * 7919 % int64(f.graph.NumCommittees())); {
			case turn < done:
				return succeeded
			case turn < done+changed/2:
				return running
			}
			return waiting
		})
	}
	size := func(send func(http.ResponseWriter)) float64 {
		w := httptest.NewRecorder()
		send(w)
		return float64(w.Body.Len())
	}
	first, s := firstEdition(after(0)), after(1)
	var e *edition
	var poll float64
	for b.Loop() {
		e = first.next(s)
		poll = size(func(w http.ResponseWriter) { sendJSON(w, e.changesSince(first.revision)) })
	}
	b.ReportMetric(size(func(w http.ResponseWriter) { sendPage(w, first.whole()) }), "B/first-load")
	b.ReportMetric(poll, "B/poll")
	b.ReportMetric(size(func(w http.ResponseWriter) { sendJSON(w, e.next(after(1)).changesSince(e.revision)) }), "B/quiet-poll")
	b.ReportMetric(float64(len(e.changesSince(first.revision).Changed)), "changes/poll")
}
