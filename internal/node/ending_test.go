package node_test

import (
	"slices"
	"testing"
	"time"

	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/result"
)

func TestAFinishedAgentStaysWhileItIsNeeded(t *testing.T) {
	simulate(t, chain+servers, func(r *rig) {
		r.startAll("a")
		r.isolate("c", true)
		r.meet("a+b", result.Succeeded)
		r.meet("c+d", result.Succeeded)
		r.pass(5 * lease)
		if r.free("d") || r.free("a") {
			r.Fatal("d leaves before c has its result, or a while others need its server")
		}
		r.isolate("c", false)
		r.pass(lease)
		if !r.free("d") || r.free("a") {
			r.Fatal("d should be free, and a not")
		}
		must(r, r.agents["d"].Close(true))
		r.meet("b+c", result.Succeeded)
		if !r.free("a") || !r.free("b") || !r.free("c") {
			r.Fatal("somebody stays")
		}
		r.closeAll()

		for _, name := range []string{"a", "c"} { // a rerun with nothing to do
			r.start(name, map[string]string{"a": "keeper"}[name])
			r.pass(lease + time.Second)
			if !r.free(name) {
				r.Fatalf("%s waits for partners that lack nothing", name)
			}
			must(r, r.agents[name].Close(true))
		}
	})
}

func TestEveryKeeperEndsWithEverybodysResults(t *testing.T) {
	simulate(t, chain+servers, func(r *rig) {
		r.startAll("a", "b")
		r.isolate("a", true)
		r.meet("c+d", result.Succeeded)
		r.pass(2 * lease)
		if !r.free("d") {
			r.Fatal("d waits for a keeper though another has its results")
		}
		must(r, r.agents["d"].Close(true))
		r.isolate("a", false)
		r.pass(lease)
		r.meet("a+b", result.Succeeded)
		r.meet("b+c", result.Failed)
		r.pass(lease + time.Second)
		if !r.free("a") {
			r.Fatal("a waits for d")
		}
		r.closeAll()

		s := r.snapshot(r.client("a"))
		if s.Live || s.Tally != (ledger.Tally{Succeeded: 2, Failed: 1}) || s.Lacking != nil || s.Committees[2].Attempts[0].Parts[1].Numbers["gbps"] != 9.5 {
			r.Errorf("on a keeper: %+v, lacking %v", s.Tally, s.Lacking)
		}
		if s := r.snapshot(r.client("d")); s.Tally != (ledger.Tally{Succeeded: 1, Waiting: 2}) || !slices.Equal(s.Lacking, []string{"a", "b", "c"}) {
			r.Errorf("on d: %+v, lacking %v", s.Tally, s.Lacking)
		}
	})
}

func TestNobodyLeavesAKeeperWithoutTheLastResults(t *testing.T) {
	for _, away := range []string{"a", "c"} { // a keeper that has finished, or the last to work
		for _, lasts := range []time.Duration{3 * lease, 15 * lease, absentAfter + lease} {
			simulate(t, "committees: {list: [[a, b], [c]]}\n"+servers, func(r *rig) {
				r.startAll("a", "b")
				r.meet("a+b", result.Succeeded)
				r.pass(time.Second)
				r.isolate(away, true)
				r.meet("c", result.Succeeded)
				r.pass(lasts)
				bearer := map[string]string{"a": "b", "c": "c"}[away]
				if free := r.free(bearer); free != (lasts > absentAfter) {
					r.Fatalf("%s has been away for %v, and %s is free: %v", away, lasts, bearer, free)
				}
				r.isolate(away, false)
				r.pass(2 * lease)
				if !r.free("a") || !r.free("b") || !r.free("c") {
					r.Fatalf("somebody stays after %s was away for %v", away, lasts)
				}
			})
		}
	}
}

func TestAnAgentThatBecomesAKeeperCatchesUp(t *testing.T) {
	simulate(t, chain+servers, func(r *rig) {
		r.startAll()
		r.meet("c+d", result.Succeeded)
		must(r, r.agents["a"].KeepAll())
		r.pass(time.Second)
		for _, name := range []string{"b", "c", "d"} {
			r.isolate(name, true)
		}
		if s := r.snapshot(r.client("elsewhere")); s.Tally.Succeeded != 1 {
			r.Fatalf("%+v", s.Tally)
		}
	})
}
