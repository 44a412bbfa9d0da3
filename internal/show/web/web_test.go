package web

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/control"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/show/report"
	"github.com/convene-go/convene/internal/testkit/fakeclock"
	"github.com/convene-go/convene/internal/testkit/reporttest"
)

// allPairs is a finished burn-in, in which the committees of the member bad have failed.
func allPairs(t *testing.T, members []string, bad string) *control.Snapshot {
	t.Helper()
	g, err := hypergraph.Combinations(members, 2)
	if err != nil {
		t.Fatal(err)
	}
	n := 0
	return reporttest.Snapshot(g, func(members []string) []result.Result {
		n++
		if slices.Contains(members, bad) {
			failure := reporttest.Failure
			failure.Output += "\n" + strings.Join(members, " ")
			return []result.Result{failure}
		}
		return []result.Result{reporttest.Measured("gbps", 9+float64(n*37%50)/100)}
	})
}

func reportOf(t *testing.T, s *control.Snapshot) string {
	t.Helper()
	var out strings.Builder
	if err := WriteReport(&out, s, report.New(s)); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func request(h http.Handler, method, target string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest(method, target, nil))
	return w
}

func TestUsersTextCannotLeaveThePagesData(t *testing.T) {
	s := allPairs(t, reporttest.AwkwardNames, "<script>")
	s.Plan.Name = "</script><!--"
	before, after := frame()
	data := strings.TrimSuffix(strings.TrimPrefix(reportOf(t, s), before), after)
	var got struct{ Members []string }
	if err := json.Unmarshal([]byte(data), &got); err != nil || strings.Contains(data, "<") || !slices.Equal(got.Members, s.Plan.Graph.Members()) {
		t.Errorf("error %v, data %s", err, data)
	}
}

func TestThePageRefersToNothingOutsideAndParsesNoMarkup(t *testing.T) {
	before, after := frame()
	forbidden := regexp.MustCompile(`https?:|\bsrc=|url\(|@import|\{\{|(inner|outer)HTML\s*\+?=[^=]|insertAdjacentHTML|document\.write`)
	if found := forbidden.FindString(before + after); found != "" {
		t.Errorf("the page has %q", found)
	}
	files, _ := assets.ReadDir("assets")
	if len(files) != len(scripts)+2 {
		t.Errorf("%d assets, but the page has only its markup, its style and %d scripts", len(files), len(scripts))
	}
}

func TestAReportOverItsBudgetKeepsTheFailuresDetails(t *testing.T) {
	s := allPairs(t, strings.Fields("a b c d e f g h i j k l"), "l")
	kept := view{s, report.New(s)}.details(12 << 10).Committee
	for c, committee := range s.Committees {
		if committee.State == ledger.Failed && !strings.Contains(string(kept[c]), "no route to host") {
			t.Errorf("committee %d failed, and has the details %s", c, kept[c])
		}
	}
	if len(kept) == len(s.Committees) {
		t.Error("nothing was left out")
	}
}

func TestTheServerOnlyReadsAndOnlyUnderItsOwnNames(t *testing.T) {
	s := allPairs(t, reporttest.AwkwardNames, "=1+1")
	h := guard(Live(func(context.Context) (*control.Snapshot, error) { return s, nil }, nil), []string{"localhost", "", "head"})
	for line, want := range map[string]int{
		"GET http://127.0.0.1:9000/":                 200,
		"GET http://[::1]:9000/state":                200,
		"GET http://LocalHost/state":                 200,
		"HEAD http://head:1/":                        200,
		"GET http://other.example/":                  403,
		"GET http://localhost.example/state":         403,
		"GET http://127.0.0.1.example/state":         403,
		"GET http://:80/state":                       403,
		"POST http://localhost/state":                405,
		"DELETE http://localhost/":                   405,
		"GET http://localhost/assets/app.js":         404,
		"GET http://localhost/detail?member=unknown": 404,

		"GET http://localhost/detail?member=" + url.QueryEscape("../x"):         200,
		"GET http://localhost/detail?committee=" + url.QueryEscape("../x+=1+1"): 200,
	} {
		method, target, _ := strings.Cut(line, " ")
		if got := request(h, method, target); got.Code != want {
			t.Errorf("%s: got %d, want %d", line, got.Code, want)
		}
	}
}

func TestViewersShareSnapshotsAndHearOfFailures(t *testing.T) {
	fakeclock.Test(t, func(t *testing.T) {
		s, taken := allPairs(t, []string{"a", "b"}, ""), 0
		h := Live(func(context.Context) (*control.Snapshot, error) {
			taken++
			if taken == 2 {
				return nil, errors.New("the journal is damaged")
			}
			return s, nil
		}, nil)
		for range 3 {
			request(h, "GET", "/state")
		}
		if taken != 1 {
			t.Errorf("%d snapshots for three viewers", taken)
		}
		time.Sleep(stateAge)
		if got := request(h, "GET", "/detail?member=a"); got.Code != 200 || taken != 1 {
			t.Errorf("a click got %d and waited for snapshot %d", got.Code, taken)
		}
		if got := request(h, "GET", "/state"); got.Code != 503 || !strings.Contains(got.Body.String(), "damaged") {
			t.Errorf("got %d %s", got.Code, got.Body)
		}
		if got := request(h, "GET", "/state"); got.Code != 200 {
			t.Errorf("after the failure: got %d", got.Code)
		}
	})
}
