package web

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/convene-go/convene/internal/control"
	jobs "github.com/convene-go/convene/internal/job"
	"github.com/convene-go/convene/internal/joblog"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/show/report"
	"github.com/convene-go/convene/internal/testkit/fakeclock"
	"github.com/convene-go/convene/internal/testkit/reporttest"
)

func parsed(t *testing.T, keys string) *plan.Plan {
	t.Helper()
	p, err := plan.Parse(filepath.Join(t.TempDir(), "plan.yaml"), []byte("command: x\n"+keys))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// snapshotOf gives each of a plan's committees the attempts that its members call for.
func snapshotOf(p *plan.Plan, attempts func(members []string) []result.Result) *control.Snapshot {
	s := reporttest.Snapshot(p.Graph, attempts)
	s.Plan, s.Recorded = p, true
	return s
}

func always(attempts ...result.Result) func([]string) []result.Result {
	return func([]string) []result.Result { return attempts }
}

const threeInPairs = "members: [a, b, c]\ncommittees: {combinations: 2}\n"

func TestThePageSaysWhereAPlanStands(t *testing.T) {
	once, nightly := parsed(t, threeInPairs), parsed(t, threeInPairs+"every: 1d\nwindow: {from: '22:00', to: '06:00', zone: UTC}\n")
	everybody := []string{"a", "b", "c"}
	for _, c := range []struct {
		plan            *plan.Plan
		attempts        []result.Result
		change          func(*control.Snapshot)
		summary, remark string
	}{
		{once, nil, func(s *control.Snapshot) { s.Recorded, s.Lacking = false, everybody }, "not started", "Nothing has run here"},
		{once, nil, func(s *control.Snapshot) { s.Recorded, s.Problems = false, []string{"no server"} }, "nobody answers", "no server"},
		{once, nil, func(*control.Snapshot) {}, "stopped before its end", "3 committees still to do"},
		{once, []result.Result{reporttest.Success}, func(*control.Snapshot) {}, "finished", ""},
		{once, nil, func(s *control.Snapshot) { s.Live, s.Paused = true, everybody }, "paused", "convene resume"},
		{once, nil, func(s *control.Snapshot) { s.Live, s.Paused = true, everybody[1:] }, "running", "b, c"},
		{nightly, nil, func(s *control.Snapshot) { s.Live = true }, "outside its window", "until Mon 4 Mar at 22:00 UTC"},
		{nightly, []result.Result{reporttest.Success}, func(s *control.Snapshot) { s.Live = true }, "done for this period", ""},
	} {
		s := snapshotOf(c.plan, always(c.attempts...))
		c.change(s)
		got := view{s, report.New(s)}.outlook()
		alarming := slices.ContainsFunc(got.Findings, func(f finding) bool { return !f.Remark })
		if got.Summary != c.summary || alarming || !strings.Contains(fmt.Sprint(got.Findings), c.remark) || c.remark == "" && len(got.Findings) > 0 {
			t.Errorf("want %q with the remark %q, got %+v", c.summary, c.remark, got)
		}
	}
}

func TestOnlyAFailureWithNoRetryToComeIsFinal(t *testing.T) {
	fail := reporttest.Failure
	s := snapshotOf(parsed(t, threeInPairs+"retries: 1\nevery: 1d\n"), always(fail, fail, fail, fail, reporttest.Success))
	// The first run fails twice, the second is killed after one failure, and the third succeeds when it tries again.
	for i, number := range []int{1, 2, 1, 1, 2} {
		a := &s.Committees[0].Attempts[i]
		a.Number, a.Period = number, s.Plan.Schedule.Period(a.Began)
	}
	for i, b := range (view{snapshot: s}).appendBars(nil, 0) {
		if b.final != (i == 1) || b.lapses != unix(reporttest.Start.Add(14*time.Hour)) {
			t.Errorf("attempt %d: %+v", i, b)
		}
	}
}

func TestOutputThatARecordHasCutIsMarked(t *testing.T) {
	for text, want := range map[string]bool{
		strings.Repeat("line\n", recordedLines-1): false, strings.Repeat("line\n", 500): true, strings.Repeat("x", 5000): true,
	} {
		path := filepath.Join(t.TempDir(), "log")
		err := os.WriteFile(path, []byte(text), 0o600)
		tail, tailErr := jobs.Tail(path)
		s := snapshotOf(parsed(t, threeInPairs), always(result.Result{Outcome: result.Succeeded, Output: tail}))
		if got := (view{s, report.New(s)}).committee(0).Attempts[0].Jobs[0].Cut; got != want || errors.Join(err, tailErr) != nil {
			t.Errorf("%d bytes: cut is %v; errors %v, %v", len(text), got, err, tailErr)
		}
	}
}

func TestTheEndOfARunningJobsLogIsPlainText(t *testing.T) {
	for text, want := range map[string]Output{
		"\x1b[31mred\x1b[0m\r\n10%\r20%\a\n":          {Text: "red\n20%\\a"},
		strings.Repeat("x", 1<<20) + "\nlast\n":       {Text: "last", Cut: true},
		strings.Repeat("line\n", outputLines) + "end": {Text: strings.Repeat("line\n", outputLines-1) + "end", Cut: true},
	} {
		path := filepath.Join(t.TempDir(), "log")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := readEnd(func(from int64) (joblog.Piece, error) { return joblog.Read(path, from, 64<<10) }); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	for err, want := range map[error]string{control.ErrNoLog: "", errors.New("its agent is gone"): "No output can be shown: its agent is gone."} {
		if got := readEnd(func(int64) (joblog.Piece, error) { return joblog.Piece{}, err }); got != (Output{Remark: want}) {
			t.Errorf("%v: got %+v", err, got)
		}
	}
}

func TestViewersShareARunningJobsOutput(t *testing.T) {
	fakeclock.Test(t, func(t *testing.T) {
		var asked []string
		outputs := paced(func(_ context.Context, committee string) ([]Output, error) {
			asked = append(asked, committee)
			time.Sleep(time.Second)
			return nil, nil
		})
		for range 2 {
			for _, committee := range []string{"a", "a", "b", "a"} {
				_, _ = outputs(t.Context(), committee)
			}
			time.Sleep(restFactor * time.Second)
		}
		if !slices.Equal(asked, []string{"a", "b", "a", "b"}) {
			t.Errorf("asked for %v", asked)
		}
	})
}
