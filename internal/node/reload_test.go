package node_test

import (
	"strings"
	"testing"
	"time"

	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/show/status"
)

func TestPartnersWhosePlansDifferSayHow(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		r.startAll()
		must(r, r.agents["a"].SetPlan(parse(r, pairs+"timeout: 5m\n"), []string{"a"}))
		r.pass(0)
		r.expect("a", "a+b", "blocked: plans differ")
		r.expect("b", "a+b", "blocked: plans differ")
		r.expect("b", "b+c", "ready")
		why, err := status.Why(r.snapshot(r.client("elsewhere")), "a+b")
		must(r, err)
		if !strings.Contains(why.Reasons[0].Text, "timeout: 5m here") {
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
		if tally := f.Tally(); tally != (ledger.Tally{Succeeded: 3}) {
			r.Fatalf("back on the old plan: %+v", tally)
		}
	})
}
