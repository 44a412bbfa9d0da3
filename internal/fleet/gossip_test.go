package fleet

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/result"
)

var schedules = flag.Int("schedules", 3, "how many fault schedules TestJournalsAgreeAfterAnyFaults tries")

func TestNoCommitteeIsReadyBeforeItsMembersHaveSpoken(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		r.start("a")
		r.pass(time.Minute)
		r.expect("a", "a+b", "blocked: absent")
		r.start("b")
		r.pass(0)
		r.expect("a", "a+b", "ready")
		r.expect("b", "a+b", "ready")
		r.expect("b", "b+c", "blocked: absent")
	})
}

func TestAGreetingAloneMakesNoCommitteeReady(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		r.lose = func(data []byte) bool {
			fr, _ := unpackFrame(data)
			p, err := unpack[parcel](fr.Body)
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
		if r.standing("b", "a+b").Interrupted != 1 {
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
		if s := r.snapshot(r.client("c")); s.Tally != (Tally{Succeeded: 1, Waiting: 2}) || len(s.Committees[0].Attempts) != 1 {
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
		if s := r.snapshot(r.client("a")); s.Tally != (Tally{Succeeded: 1, Skipped: 2}) || !slices.Equal(s.Lacking, []string{"c"}) {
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
		if r.pass(30 * lease); r.sent() != before {
			r.Fatalf("%d frames", r.sent()-before)
		}
	})
}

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
			if r.pass(lease + time.Second); !r.free(name) {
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
		if r.pass(lease + time.Second); !r.free("a") {
			r.Fatal("a waits for d")
		}
		r.closeAll()

		s := r.snapshot(r.client("a"))
		if s.Live || s.Tally != (Tally{Succeeded: 2, Failed: 1}) || s.Lacking != nil || s.Committees[2].Attempts[0].Parts[1].Numbers["gbps"] != 9.5 {
			r.Errorf("on a keeper: %+v, lacking %v", s.Tally, s.Lacking)
		}
		if s := r.snapshot(r.client("d")); s.Tally != (Tally{Succeeded: 1, Waiting: 2}) || !slices.Equal(s.Lacking, []string{"a", "b", "c"}) {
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
				if r.pass(2 * lease); !r.free("a") || !r.free("b") || !r.free("c") {
					r.Fatalf("somebody stays after %s was away for %v", away, lasts)
				}
			})
		}
	}
}

func TestWhatIsUnknownHereIsNotCalledSkipped(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		r.startAll()
		for _, committee := range []string{"a+b", "a+c", "b+c"} {
			r.meet(committee, result.Succeeded)
		}
		r.pass(time.Second)
		r.closeAll()
		if s := r.snapshot(r.client("a")); s.Tally != (Tally{Succeeded: 2, Waiting: 1}) || !slices.Equal(s.Lacking, []string{"b", "c"}) {
			r.Errorf("%+v, lacking %v", s.Tally, s.Lacking)
		}
	})
}

func TestAnAgentThatBecomesAKeeperCatchesUp(t *testing.T) {
	simulate(t, chain+servers, func(r *rig) {
		r.startAll()
		r.meet("c+d", result.Succeeded)
		must(r, r.agents["a"].KeepAll())
		r.pass(time.Second)
		if s, err := r.agents["a"].Snapshot(); err != nil || s.Tally.Succeeded != 1 {
			r.Fatalf("%+v, %v", s.Tally, err)
		}
	})
}

func TestTheLaterOfTwoAgentsWithOneNameEnds(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		r.startAll()
		r.pass(time.Minute)
		elder := r.agents["b"]
		twin, began := r.start("b", "host=other"), time.Now()
		if e, ok := errors.AsType[*TwinError](twin.Wait(r.Context())); !ok || e.Member != "b" || time.Since(began) > 0 {
			r.Fatalf("after %v: %v", time.Since(began), e)
		}
		must(r, twin.Close(true))
		r.agents["b"] = elder
		r.pass(time.Second)
		r.expect("a", "a+b", "ready")
		r.expect("b", "a+b", "ready")
		if s := r.snapshot(r.client("elsewhere")); len(s.Problems) != 1 || !strings.Contains(s.Problems[0], "two agents serve b") {
			r.Errorf("problems: %q", s.Problems)
		}
		if r.pass(3 * lease); len(r.snapshot(r.client("elsewhere")).Problems) > 0 {
			r.Error("the twin is not forgotten")
		}
	})
}

func TestPartnersWhosePlansDifferSayHow(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		r.startAll()
		must(r, r.agents["a"].SetPlan(parse(r, pairs+"timeout: 5m\n"), []string{"a"}))
		r.pass(0)
		r.expect("a", "a+b", "blocked: plans differ")
		r.expect("b", "a+b", "blocked: plans differ")
		r.expect("b", "b+c", "ready")
		why, err := r.client("elsewhere").Why(r.Context(), "a+b")
		if must(r, err); !strings.Contains(why.Reasons[0].Text, "timeout: 5m here") {
			r.Errorf("%+v", why)
		}
		r.pass(absentAfter + time.Second)
		r.expect("b", "a+b", "skipped: plans differ")
	})
}

func TestHostsTakeNewCommitteesOneByOne(t *testing.T) {
	simulate(t, chain, func(r *rig) {
		r.startAll()
		r.meet("a+b", result.Succeeded)
		r.plan = parse(r, "committees: {list: [[a, b], [b, c], [a, c], [c, e]]}\n")
		must(r, r.agents["c"].SetPlan(r.plan, []string{"c"}))
		r.pass(time.Second)
		r.expect("c", "b+c", "ready")
		r.expect("c", "a+c", "blocked: plans differ")
		r.expect("d", "c+d", "blocked: plans differ")
		if problems := strings.Join(r.snapshot(r.client("elsewhere")).Problems, "\n"); !strings.Contains(problems, "only here, or changed: a+c") {
			r.Errorf("problems: %s", problems)
		}

		must(r, r.agents["a"].SetPlan(r.plan, []string{"a", "e"}))
		must(r, r.agents["b"].SetPlan(r.plan, []string{"b"}))
		must(r, r.agents["d"].SetPlan(r.plan, []string{}))
		r.pass(time.Second)
		r.expect("a", "a+b", "succeeded")
		r.expect("c", "a+c", "ready")
		r.expect("c", "c+e", "ready")
		if s := r.snapshot(r.client("elsewhere")); len(s.Problems) > 0 || !r.free("d") {
			r.Errorf("problems: %q; d is free: %v", s.Problems, r.free("d"))
		}
	})
}

func TestJournalsAgreeAfterAnyFaults(t *testing.T) {
	const text = "committees: {list: [[a, b], [a, b, c], [b, c, d], [c, d], [d, e], [a, e], [b, e], [e]]}\n" +
		"retries: 100\nbackoff: 0s\ncluster: {servers: ['127.0.0.1:7400'], absent_after: 0}\n"
	for seed := range uint64(*schedules) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			simulate(t, text, func(r *rig) { faults(r, rand.New(rand.NewPCG(seed, 2))) })
		})
	}
}

func faults(r *rig, random *rand.Rand) {
	r.loss = 0.25
	r.startAll("a", "d")
	g, won := r.plan.Graph, map[string]bool{}
	restart := func(name string) {
		r.crash(name)
		r.start(name, map[string]string{"a": "keeper", "d": "keeper"}[name])
	}
	try := func(c hypergraph.Committee, outcome result.Outcome, victim int) {
		if slices.ContainsFunc(c.Members, func(m string) bool { return r.standing(m, c.Name).State != Ready }) {
			return
		}
		if won[c.Name] {
			r.Fatalf("%s would run again after it succeeded", c.Name)
		}
		parts := r.begin(c.Name)
		for i, p := range parts {
			if i != victim {
				must(r, p.End(resultOf(outcome)))
			}
		}
		won[c.Name] = outcome == result.Succeeded && victim >= len(parts)
		for i, p := range parts {
			switch {
			case i == victim, random.IntN(8) == 0:
				restart(c.Members[i])
			case victim < len(parts):
				must(r, p.Conclude(result.Interrupted))
			default:
				must(r, p.Conclude(outcome))
			}
		}
	}
	for range 60 {
		name := g.MemberName(hypergraph.MemberID(random.IntN(g.NumMembers())))
		switch random.IntN(8) {
		case 0:
			restart(name)
		case 1, 2:
			r.isolate(name, random.IntN(3) == 0)
		case 3:
			must(r, r.agents[name].SetPlan(r.plan, []string{name}))
		default:
			outcome := []result.Outcome{result.Succeeded, result.Failed}[random.IntN(2)]
			try(g.Committee(hypergraph.CommitteeID(random.IntN(g.NumCommittees()))), outcome, random.IntN(8))
		}
		r.pass(time.Duration(random.ExpFloat64() * float64(lease) / 2))
	}

	for _, name := range g.Members() {
		r.isolate(name, false)
	}
	left := g.Members()
	for round := 0; len(left) > 0; round++ {
		if round == 100 {
			r.Fatalf("%v never leave", left)
		}
		for c := range hypergraph.CommitteeID(g.NumCommittees()) {
			try(g.Committee(c), result.Succeeded, g.NumMembers())
		}
		r.pass(lease / 2)
		left = slices.DeleteFunc(left, func(name string) bool { return r.free(name) && r.agents[name].Close(true) == nil })
	}
	for _, keeper := range []string{"a", "d"} {
		if s := r.snapshot(r.client(keeper)); s.Tally.Succeeded != g.NumCommittees() || s.Lacking != nil {
			r.Errorf("%s has %+v, lacking %v", keeper, s.Tally, s.Lacking)
		}
	}
}
