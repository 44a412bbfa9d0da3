package node_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/convene-go/convene/internal/gossip"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/result"
)

func TestNoCommitteeIsReadyBeforeItsMembersHaveSpoken(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		r.start("a")
		r.pass(time.Minute)
		r.expect("a", "a+b", "blocked: absent")
		r.start("b")
		r.pass(tick) // it opens no link before its second
		r.expect("a", "a+b", "ready")
		r.expect("b", "a+b", "ready")
		r.expect("b", "b+c", "blocked: absent")
	})
}

func TestAGreetingAloneMakesNoCommitteeReady(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		r.lose = func(data []byte) bool {
			p, err := gossip.Unpack[parcel](gossip.UnpackFrame(data).Body)
			return err == nil && p.Synced // the partner's past, which may hold a success or a pause
		}
		r.start("a")
		r.pass(time.Second)
		r.start("b")
		r.pass(time.Second)
		r.expect("a", "a+b", "blocked: absent")
		r.expect("b", "a+b", "blocked: absent")
	})
}

func TestARecordedSuccessWins(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		r.startAll()
		parts := r.begin("a+b")
		r.isolate("b", true)
		for _, p := range parts {
			must(r, p.End(resultOf(result.Succeeded)))
		}
		must(r, parts[0].Conclude(result.Succeeded))
		r.crash("b")
		r.start("b")
		if r.status("b", "a+b").Interrupted != 1 {
			r.Fatal("b is in no doubt")
		}
		r.isolate("b", false)
		r.pass(lease)
		r.expect("b", "a+b", "succeeded")

		r.crash("b")
		must(r, os.RemoveAll(filepath.Join(r.dir, "b")))
		r.start("b")
		r.pass(time.Second)
		r.expect("b", "a+b", "succeeded")
	})
}

func TestAFailureBesideADeadPartnerUsesNoRetry(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		r.startAll()
		part := r.begin("a+b")[0]
		r.crash("b")
		must(r, part.End(resultOf(result.Failed)))
		must(r, part.Conclude(result.Interrupted))
		r.start("b")
		r.pass(time.Second)
		r.expect("a", "a+b", "ready")
		r.expect("b", "a+b", "ready")
	})
}

func TestFreshVoidsOldResultsEverywhereAndNoNewOnes(t *testing.T) {
	simulate(t, pairs+servers, func(r *rig) {
		r.startAll("c")
		for _, committee := range []string{"a+b", "a+c", "b+c"} {
			r.meet(committee, result.Succeeded)
		}
		r.pass(time.Second)
		must(r, r.agents["a"].Close(true))
		must(r, os.RemoveAll(filepath.Join(r.dir, "a")))
		r.start("a", "fresh")
		r.pass(time.Second)
		r.expect("a", "a+b", "ready")
		r.expect("b", "a+b", "ready")
		r.expect("b", "b+c", "succeeded")

		r.meet("a+b", result.Succeeded)
		must(r, r.agents["c"].Close(true))
		r.start("c", "keeper", "fresh")
		r.pass(time.Second)
		r.expect("a", "a+b", "succeeded")
		r.expect("b", "b+c", "ready")
		r.closeAll()
		if s := r.snapshot(r.client("c")); s.Tally != (ledger.Tally{Succeeded: 1, Waiting: 2}) || len(s.Committees[0].Attempts) != 1 {
			r.Fatalf("the keeper has %+v", s.Committees)
		}
	})
}

func TestARerunRenewsRetriesButACrashDoesNot(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		r.startAll()
		r.meet("a+b", result.Failed)
		r.crash("a")
		r.start("a")
		r.pass(time.Second)
		r.expect("a", "a+b", "failed")
		must(r, r.agents["a"].Close(true))
		r.start("a")
		r.pass(time.Second)
		r.expect("a", "a+b", "ready")
		r.expect("b", "a+b", "ready")
	})
}
