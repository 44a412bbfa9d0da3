package agentsim

import (
	"fmt"
	"slices"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/verdict"
)

// trial is what a schedule of the kind Testing has besides.
type trial struct {
	arrangement string // the keys under committees, but for the seed
	bad         string // the member that spoils every committee, also after the healing
	slow        bool   // it does so by a low number, and not by failing
	untroubled  bool   // there are no faults, so the first run must do it all
}

func (w *world) drawTrial(servers int) {
	w.arrangement = fmt.Sprintf("%s: 2, per_member: %d", pick(w, "combinations", "permutations"), pick(w, 1, 1, 2))
	w.bad, w.slow, w.untroubled = pick(w, pick(w, w.hosts...).members...), w.oneIn(2), w.oneIn(4)
	if w.slow {
		w.common += "expect: {x: \">= 50% of median\"}\n"
	}
	if !w.slow || !w.oneIn(4) {
		w.common += fmt.Sprintf("retest: %d\n", 1+w.IntN(2))
	}
	if w.oneIn(3) {
		w.common += "limits: {total: 2}\n"
	}
	if w.untroubled {
		w.failures = 0
	}
	for _, h := range w.hosts {
		h.keeper = h.keeper || servers == 0 && slices.Min(h.members) <= "c"
	}
}

// spoil gives a job what the bad member makes of it.
func (w *world) spoil(j *job) {
	switch spoilt := slices.Contains(j.committee.Members, w.bad); {
	case w.slow && spoilt:
		j.numbers = map[string]float64{"x": 10}
	case w.slow:
		j.numbers = map[string]float64{"x": 100}
	case spoilt:
		j.outcome = result.Failed
	}
}

// takeRetests is what package agent does when the node says that its plan is outgrown.
func (p *process) takeRetests() {
	if next := p.retesting(p.plan(), p.core.Ledger.Retests()); !p.draining && next != p.plan() {
		p.counts.Retests++
		p.adopt(next)
	}
}

func (w *world) retesting(p *plan.Plan, retests []result.Retest) *plan.Plan {
	q, err := p.Retesting(slices.DeleteFunc(slices.Clone(retests), func(r result.Retest) bool { return !p.Fits(r) }))
	must(err)
	w.draftOf[q] = w.draftOf[p]
	return q
}

// reread returns the ledger of a host's journal, with the retests in that.
func (w *world) reread(h *host, in *plan.Plan) *ledger.Ledger {
	l := ledger.New(in, h.wall())
	for _, r := range h.disk.records {
		l.Load(r)
	}
	for _, n := range h.disk.Notes {
		l.LoadNote(n)
	}
	if next := w.retesting(in, l.Retests()); next != in {
		l.SetPlan(next)
	}
	l.Track(h.members)
	return l
}

// unfollowed says what keeps the journals from being those of a test that is complete and right.
func (w *world) unfollowed(in *plan.Plan) string {
	var first *ledger.Ledger
	for _, h := range w.hosts {
		if !h.keeper {
			continue
		}
		l := w.reread(h, in)
		p, mark := l.Plan(), l.Mark
		if first != nil && first.Plan().Layout() != p.Layout() {
			return h.name + " has other retests than another keeper"
		}
		first = l
		var spoilt, sound int
		for c := range hypergraph.CommitteeID(p.Planned()) {
			if slices.Contains(p.Graph.Committee(c).Members, w.bad) {
				spoilt++
			} else {
				sound++
			}
		}
		for c := range hypergraph.CommitteeID(p.Graph.NumCommittees()) {
			committee, want := p.Graph.Committee(c), verdict.Right
			if slices.Contains(committee.Members, w.bad) {
				want = verdict.Wrong
			}
			// A median tells nothing unless most committees are sound.
			if got := mark(c); got == verdict.Unmarked || got != want && (!w.slow || sound > spoilt) {
				return fmt.Sprintf("%s has %s as %s", h.name, committee.Name, l.Judge(c, false, ledger.Blocker{}).State)
			}
		}
		if p.Retest == 0 {
			continue
		}
		if due := verdict.Retests(p, mark, func(hypergraph.MemberID) bool { return true }); due != nil {
			return fmt.Sprintf("%s is never run", plan.RetestName(due[0]))
		}
	}
	return ""
}

// awaitFollowUps demands of a plan that repeats that they are complete in some period.
func (w *world) awaitFollowUps(final *plan.Plan) {
	var lack string
	if !w.until(50*lease+2*final.Schedule.Every, func() bool {
		if w.reviveAll(); w.now%time.Second != 0 {
			return false
		}
		lack = w.unfollowed(final)
		return lack == ""
	}) {
		w.violated(FollowedUp, "in no period: %s", lack)
	}
}

func (w *world) checkFollowUps(final *plan.Plan) {
	if w.kind != Testing || w.doubled {
		return
	}
	if lack := w.unfollowed(final); lack != "" {
		w.violated(FollowedUp, "%s", lack)
	}
}
