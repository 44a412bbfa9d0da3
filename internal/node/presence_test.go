package node_test

import (
	"slices"
	"testing"
	"time"

	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/result"
)

func TestAnAbsentMemberIsSkippedUntilItReturns(t *testing.T) {
	simulate(t, pairs+servers, func(r *rig) {
		r.start("a", "keeper")
		r.start("b")
		r.pass(time.Second)
		r.meet("a+b", result.Succeeded)
		r.pass(absentAfter - 2*time.Second)
		r.expect("a", "a+c", "blocked: absent")
		r.pass(2 * time.Second)
		r.expect("a", "a+c", "skipped: absent")
		if !r.free("a") || !r.free("b") {
			r.Fatal("they wait on")
		}
		must(r, r.agents["b"].Close(true))
		r.crash("a")
		if s := r.snapshot(r.client("a")); s.Tally != (ledger.Tally{Succeeded: 1, Skipped: 2}) || !slices.Equal(s.Lacking, []string{"c"}) {
			r.Fatalf("afterwards: %+v, lacking %v", s.Tally, s.Lacking)
		}

		r.start("a", "keeper")
		r.expect("a", "a+c", "blocked: absent")
		r.pass(2 * absentAfter)
		r.start("c")
		r.pass(time.Second)
		r.expect("a", "a+c", "ready")
	})
}

func TestOnlySilenceMakesAMemberAbsent(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		r.startAll()
		r.pass(3 * absentAfter) // as if all were holding
		r.expect("a", "a+c", "ready")
		r.crash("c")
		r.pass(absentAfter - time.Second)
		r.expect("a", "a+c", "blocked: absent")
		r.pass(absentAfter/4 + 2*time.Second)
		r.expect("a", "a+c", "skipped: absent")
		r.expect("a", "a+b", "ready")
	})
}

func TestNobodyIsSkippedWhilePausedOrWithoutALimit(t *testing.T) {
	simulate(t, pairs+"cluster: {absent_after: 0}\n", func(r *rig) {
		r.start("a")
		r.pass(3 * absentAfter)
		r.expect("a", "a+b", "blocked: absent")
	})
	simulate(t, pairs, func(r *rig) {
		r.startAll()
		r.obeyed(r.client("elsewhere").Pause(r.Context(), true, "c"))
		r.crash("c")
		r.pass(3 * absentAfter)
		r.expect("a", "a+c", "blocked: paused")
		r.obeyed(r.client("elsewhere").Pause(r.Context(), false, "c"))
		r.pass(2 * lease)
		r.expect("a", "a+c", "blocked: absent")
	})
}

func TestAnIdleFleetIsSilent(t *testing.T) {
	simulate(t, pairs+servers+"every: 24h\n", func(r *rig) {
		r.startAll("a", "b")
		for _, committee := range []string{"a+b", "a+c", "b+c"} {
			r.meet(committee, result.Succeeded)
		}
		r.pass(2 * lease)
		before := r.sent()
		r.pass(30 * lease)
		if r.sent() != before {
			r.Fatalf("%d frames", r.sent()-before)
		}
	})
}
