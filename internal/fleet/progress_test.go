package fleet

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/convene-go/convene/internal/journal"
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
		if tally := r.agents["a"].Tally(); !r.free("a") || tally != (Tally{Succeeded: 2, Failed: 1}) {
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
		if _, changes := w.Changes(); len(changes) != 1 || changes[0].State != Ready || changes[0].Failures != 1 {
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
		if _, changes := w.Changes(); len(changes) != 2 {
			r.Fatalf("at first: %+v", changes)
		}
		r.meet("a+b", result.Succeeded)
		if _, changes := w.Changes(); len(w.C) != 0 || len(changes) != 0 {
			r.Fatalf("after others met: %+v", changes)
		}
		r.meet("b+c", result.Succeeded)
		if _, changes := w.Changes(); len(w.C) != 1 || len(changes) != 1 || changes[0].State != Succeeded {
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
				if s := r.standing("a", "a+b"); s.Failures != 0 || s.Interrupted != 1 {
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

func TestFreshKeepsTheFenceAndTheMark(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		if r.start("").MustHold() {
			r.Fatal("it holds without a journal")
		}
		r.meet("a+b", result.Succeeded)
		r.crash("a")
		if f := r.start("", "fresh"); !f.MustHold() || f.Fence() != 1 {
			r.Fatalf("after a crash: hold %v, fence %d", f.MustHold(), f.Fence())
		}
		r.expect("a", "a+b", "ready")
		must(r, r.agents["a"].Close(false))
		if !r.start("").MustHold() {
			r.Fatal("it does not hold after closing while it held")
		}
		r.closeAll()
		if f := r.start("", "fresh"); f.MustHold() || f.Fence() != 1 {
			r.Fatalf("after a clean end: hold %v, fence %d", f.MustHold(), f.Fence())
		}
	})
}

func TestAChangedCommandAsksForFreshOrKeep(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		other := parse(r, pairs+"command: 'false'\n")
		if err := r.start("").SetPlan(other, nil); !errors.Is(err, ErrCommandChanged) {
			r.Fatalf("reloading: %v", err)
		}
		r.meet("a+b", result.Succeeded)
		r.closeAll()
		if _, err := Open(Config{Plan: other, StateDir: r.dir}); !errors.Is(err, ErrCommandChanged) || !strings.Contains(err.Error(), "--keep") {
			r.Fatalf("opening: %v", err)
		}
		for _, keep := range []bool{true, false} { // once is enough
			f, err := Open(Config{Plan: other, StateDir: r.dir, Keep: keep})
			must(r, err)
			if f.Tally().Succeeded != 1 || f.MustHold() {
				r.Errorf("%+v, hold %v", f.Tally(), f.MustHold())
			}
			must(r, f.Close(true))
		}
	})
}

func TestAPartnersResultsOfAnotherCommandCountOnlyWithKeep(t *testing.T) {
	for option, want := range map[string]string{"": "blocked: plans differ", "keep": "succeeded"} {
		simulate(t, pairs, func(r *rig) {
			r.startAll()
			r.meet("a+b", result.Succeeded)
			r.pass(time.Second)
			r.crash("a")
			r.plan = parse(r, pairs+"command: 'false'\n")
			r.start("a", "host=new", option)
			r.pass(lease)
			r.expect("a", "a+b", want)
		})
	}
}

func TestAChangedCommitteeGetsNoOldCredit(t *testing.T) {
	simulate(t, chain, func(r *rig) {
		f := r.start("")
		r.meet("a+b", result.Succeeded)
		r.meet("b+c", result.Succeeded)
		running := r.begin("c+d")
		must(r, f.SetPlan(parse(r, "committees: {list: [[c, b], [a, b]]}\n"), nil))
		r.expect("a", "a+b", "succeeded")
		r.expect("a", "c+b", "ready")
		for _, p := range running {
			must(r, p.End(resultOf(result.Succeeded)))
			must(r, p.Conclude(result.Succeeded))
		}
		must(r, f.SetPlan(r.plan, nil))
		if tally := f.Tally(); tally != (Tally{Succeeded: 3}) {
			r.Fatalf("back on the old plan: %+v", tally)
		}
	})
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
		if tally := f.Tally(); tally != (Tally{Waiting: 3, Overdue: 2}) || r.standing("a", "a+b").Overdue || r.free("a") {
			r.Fatalf("the next night: %+v", tally)
		}
	})
}

func TestAJournalStopsGrowing(t *testing.T) {
	simulate(t, pairs+"every: 2s\n", func(r *rig) {
		f := r.start("")
		r.meet("a+c", result.Succeeded)
		r.meet("b+c", result.Succeeded)
		must(r, f.SetPlan(parse(r, "committees: {list: [[a, b], [a, c]]}\nevery: 2s\n"), nil))
		for range 30 {
			r.pass(2 * time.Second)
			r.meet("a+b", result.Succeeded)
			r.meet("a+c", result.Failed)
		}
		if r.standing("a", "a+c").LastSuccess.IsZero() {
			r.Error("the last success is forgotten")
		}
		r.closeAll()
		records := 0
		_, err := journal.Read(f.path, func(*result.Record) { records++ })
		if want := 2 * (2*keptPeriods + 1); err != nil || records != want {
			r.Fatalf("%d records, want %d; %v", records, want, err)
		}
	})
}

func TestAFailedWriteEndsTheProcess(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		f := r.start("")
		must(r, f.journal.Close())
		_, err := f.Begin(Attempt{Member: "a", Committee: "a+b"})
		if waited := f.Wait(r.Context()); err == nil || !errors.Is(waited, err) {
			r.Fatalf("Begin: %v; Wait: %v", err, waited)
		}
	})
}

func TestADamagedJournalIsNamedAndLeftAlone(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		path := r.start("").path
		r.closeAll()
		must(r, os.WriteFile(path, []byte("junk"), 0o600))
		_, opening := Open(Config{Plan: r.plan, StateDir: r.dir, Fresh: true})
		_, reading := r.client("").Snapshot(r.Context(), Brief)
		if left, _ := os.ReadFile(path); !errors.Is(opening, journal.ErrDamaged) || !errors.Is(reading, journal.ErrDamaged) || string(left) != "junk" {
			r.Fatalf("%v; %v; %q", opening, reading, left)
		}
	})
}

// BenchmarkAllPairs keeps the books of a whole run of 32,640 committees.
func BenchmarkAllPairs(b *testing.B) {
	r := newRig(b, "members: n[1-256]\ncommittees: {combinations: 2}\n")
	f := r.start("")
	g, batch := r.plan.Graph, result.Batch{}
	for c, e := range f.committees {
		for _, name := range g.Committee(e.c).Members {
			batch.Records = append(batch.Records, &result.Record{
				Key:   result.Key{Committee: e.id, Meeting: uint64(c), Fence: uint64(c), Member: name},
				Began: time.Now(), Ended: time.Now(), Result: resultOf(result.Succeeded),
			})
		}
	}
	must(b, f.write(batch))
	r.closeAll()
	b.Run("open", func(b *testing.B) {
		for b.Loop() {
			f, err := Open(Config{Plan: r.plan, StateDir: r.dir})
			must(b, err)
			must(b, f.Close(true))
		}
	})
	f = r.start("")
	must(b, f.openSocket())
	for _, again := range []bool{false, true} {
		b.Run(fmt.Sprint("snapshot/again=", again), func(b *testing.B) {
			c := r.client("")
			r.snapshot(c)
			for b.Loop() {
				if !again {
					c = r.client("")
				}
				if s := r.snapshot(c); s.Tally.Succeeded != g.NumCommittees() {
					b.Fatalf("%+v", s.Tally)
				}
			}
		})
	}
}
