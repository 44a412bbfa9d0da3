package node_test

import (
	"testing"
	"time"

	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/result"
)

func TestARerunDoesOnlyWhatHasNotSucceeded(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		r.start("")
		r.meet("a+b", result.Succeeded)
		r.meet("a+c", result.Failed)
		if r.free("a") {
			r.Fatal("it is free with work left")
		}
		r.meet("b+c", result.Succeeded)
		if tally := r.agents["a"].Tally(); !r.free("a") || tally != (ledger.Tally{Succeeded: 2, Failed: 1}) {
			r.Fatalf("at the end: %+v", tally)
		}
		r.closeAll()

		r.start("")
		r.expect("a", "a+b", "succeeded")
		r.expect("a", "a+c", "ready")
	})
}

func TestRetriesWaitForTheBackoff(t *testing.T) {
	simulate(t, pairs+"retries: 1\nbackoff: 10s\n", func(r *rig) {
		w := r.start("").Watch("a")
		r.meet("a+b", result.Failed)
		r.pass(10*time.Second - time.Millisecond)
		r.expect("a", "a+b", "blocked: backing off")
		w.Changes()
		r.pass(time.Millisecond)
		if _, _, changes := w.Changes(); len(changes) != 1 || !changes[0].Ready || changes[0].Failures != 1 {
			r.Fatalf("changes: %+v", changes)
		}
		r.meet("a+b", result.TimedOut)
		r.expect("a", "a+b", "failed")
	})
}

func TestAWatcherHearsOnlyOfItsOwnCommittees(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		w := r.start("").Watch("c")
		<-w.C
		if _, _, changes := w.Changes(); len(changes) != 2 {
			r.Fatalf("at first: %+v", changes)
		}
		r.meet("a+b", result.Succeeded)
		if _, _, changes := w.Changes(); len(w.C) != 0 || len(changes) != 0 {
			r.Fatalf("after others met: %+v", changes)
		}
		r.meet("b+c", result.Succeeded)
		if _, _, changes := w.Changes(); len(w.C) != 1 || len(changes) != 1 || changes[0].Ready {
			r.Fatalf("after its own meeting: %+v", changes)
		}
	})
}

func TestAnInterruptedAttemptUsesNoRetry(t *testing.T) {
	for setting, want := range map[string]string{"rerun": "ready", "fail": "failed: in doubt"} {
		simulate(t, pairs+"on_doubt: "+setting+"\n", func(r *rig) {
			r.start("")
			must(r, r.begin("a+b")[0].End(resultOf(result.Succeeded)))
			for _, p := range r.begin("a+c") { // all parts are known, so there is no doubt
				must(r, p.End(resultOf(result.Succeeded)))
			}
			r.crash("a")
			if h := r.snapshot(r.client("")).Committees[0].Attempts; len(h) != 1 || h[0].Outcome != result.Interrupted {
				r.Fatalf("from outside: %+v", h)
			}
			for range 2 {
				r.start("")
				r.expect("a", "a+b", want)
				r.expect("a", "a+c", "succeeded")
				if s := r.status("a", "a+b"); s.Failures != 0 || s.Interrupted != 1 {
					r.Fatalf("%+v", s)
				}
				r.closeAll()
			}
			r.obeyed(r.client("").Next(r.Context(), "a+b"))
			r.start("")
			r.expect("a", "a+b", "ready")
		})
	}
}

func TestPeriodsAndTheWindowTurnByThemselves(t *testing.T) {
	// The fake clock starts at midnight UTC.
	simulate(t, pairs+"every: 24h\nwindow: {from: '00:10', to: '00:20', zone: UTC}\n", func(r *rig) {
		r.start("")
		r.expect("a", "a+b", "blocked: outside the window")
		r.pass(10 * time.Minute)
		r.expect("a", "a+b", "ready")
		r.meet("a+b", result.Succeeded)
		r.pass(10 * time.Minute)
		r.expect("a", "a+b", "succeeded")
		r.expect("a", "a+c", "blocked: outside the window")
		r.closeAll()

		time.Sleep(24*time.Hour - 11*time.Minute)
		f := r.start("")
		r.expect("a", "a+b", "succeeded")
		r.pass(time.Minute)
		if tally := f.Tally(); tally != (ledger.Tally{Waiting: 3, Overdue: 2}) || r.status("a", "a+b").Overdue || r.free("a") {
			r.Fatalf("the next night: %+v", tally)
		}
	})
}
