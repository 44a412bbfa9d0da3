package node_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/result"
)

const (
	period    = 20 * time.Second
	repeating = "committees: {list: [[a, b]]}\nevery: 20s\ncluster: {absent_after: 12s}\n"
)

// expectOverdue checks the tally and the metric of a's process.
func (r *rig) expectOverdue(want int) {
	r.Helper()
	a := r.agents["a"]
	if tally := a.Tally(); tally.Overdue != want || !strings.Contains(a.scrape(), fmt.Sprintf("\nconvene_committees_overdue %d\n", want)) {
		r.Fatalf("at %s, want %d overdue: %+v", time.Now().UTC().Format(time.TimeOnly), want, tally)
	}
}

func TestACommitteeThatNeverSucceedsIsOverdueInAnyState(t *testing.T) {
	for _, c := range []struct {
		members, state string
		eachPeriod     func(*rig)
	}{
		{"", "ready", func(*rig) {}},
		{"a,b", "ready", func(*rig) {}},
		{"a", "skipped: absent", func(*rig) {}},
		{"", "failed", func(r *rig) { r.meet("a+b", result.Failed) }},
		{"a,b", "failed", func(r *rig) { r.meet("a+b", result.TimedOut) }},
		{"", "running", func(r *rig) {
			if r.fence == 0 {
				r.begin("a+b")
			}
		}},
	} {
		t.Run(c.members+"/"+c.state, func(t *testing.T) {
			simulate(t, repeating, func(r *rig) {
				r.pass(period / 2)
				r.start(c.members)
				c.eachPeriod(r)
				r.expectOverdue(0)
				r.pass(period)
				c.eachPeriod(r)
				for range ledger.KeptPeriods + 2 {
					r.pass(period)
					c.eachPeriod(r)
					r.expect("a", "a+b", c.state)
					r.expectOverdue(1)
				}
				r.crash("a")
				if tally := r.snapshot(r.client(c.members)).Tally; tally.Overdue != 1 {
					r.Errorf("from outside: %+v", tally)
				}
				r.start(c.members)
				r.expectOverdue(1)
			})
		})
	}
}

func TestThePeriodInWhichAPlanStartsIsNotHeldAgainstIt(t *testing.T) {
	simulate(t, repeating, func(r *rig) {
		r.pass(period - time.Second)
		r.start("")
		r.pass(period)
		r.expectOverdue(0)
		r.pass(time.Second)
		r.expectOverdue(1)
		r.meet("a+b", result.Succeeded)
		r.expectOverdue(0)
	})
}

func TestNothingIsOverdueRightAfterFresh(t *testing.T) {
	for _, members := range []string{"", "a,b"} {
		simulate(t, repeating, func(r *rig) {
			r.start(members)
			r.meet("a+b", result.Failed)
			r.pass(3 * period)
			r.expectOverdue(1)
			for _, option := range []string{"fresh", ""} {
				r.closeAll()
				r.start(members, option)
				r.expectOverdue(0)
			}
			r.closeAll()
			if tally := r.snapshot(r.client(members)).Tally; tally.Overdue != 0 {
				r.Errorf("from outside: %+v", tally)
			}
			r.start(members)
			r.pass(2 * period)
			r.expectOverdue(1)
		})
	}
}
