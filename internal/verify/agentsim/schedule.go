package agentsim

import (
	"io"
	"runtime/debug"
	"slices"
	"time"

	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

// Counts say how much a schedule has exercised.
type Counts struct {
	Faults, EndingFaults, LostWrites int
	Frames, Jobs, Interrupted        int
	Yields, Leaves, Excused          int

	// A limit above 1 was reached.
	FullMembers, FullHosts, FullPlans, FullRacks, FullUplinks int
	// A plan changed under a running job.
	Overtaken int

	Refreshes, Refusals, Retried, FinalFailures int
	Halts, WriteOffs, LastCanaries, Notices     int
	Retests                                     int // only of the kind Testing
}

// Run plays the schedule of a seed, and returns the first promise that it breaks, if any. It
// tells log, unless that is nil, all that happens.
func Run(seed uint64, log io.Writer) (counts Counts, violation *Violation) {
	w := newWorld(seed, log)
	defer func() {
		if cause := recover(); cause != nil {
			w.violated(NoPanic, "%v\n%s", cause, debug.Stack())
		}
		counts, violation = w.counts, w.violation
	}()
	w.describePlans()
	w.endure()
	final := w.heal()
	switch {
	case final.Schedule.Every == 0:
		w.end(final)
	case w.kind == Testing:
		w.awaitFollowUps(final)
	default:
		w.repeat(final)
	}
	w.checkNotices()
	return counts, violation
}

// endure starts the fleet, and injects faults. Each schedule has only some kinds, so that one
// kind does not always hide what another would show.
func (w *world) endure() {
	var allowed []fault
	for _, i := range w.Perm(len(faults))[:1+w.IntN(len(faults))] {
		allowed = append(allowed, faults[i])
	}
	switch {
	case w.focus == onHolds:
		allowed, w.longJobs = []fault{(*world).crash, (*world).freeze, (*world).partition}, true
	case w.focus == onSpills:
		allowed, w.longJobs = []fault{(*world).changePlan}, true
	case w.kind != Plain && w.oneIn(4) && !w.untroubled: // what is promised on a sound network shows only there
		allowed, w.longJobs = []fault{(*world).changePlan, (*world).changePlan, (*world).changePlan, (*world).redeploy}, true
	}
	for _, h := range w.hosts {
		h.down = true
		if w.oneIn(4) {
			w.setClock(h)
		}
	}
	for _, h := range w.fleet() {
		if !w.oneIn(10) {
			w.start(h, false)
		}
		w.pass(w.upTo(pick(w, 0, lease/10)))
	}
	if w.untroubled {
		return
	}
	if w.oneIn(3) { // keep the faults for the ending
		w.until(4*lease, func() bool {
			return slices.ContainsFunc(w.hosts, func(h *host) bool { return h.process != nil && h.process.core.Ledger.Tally().Waiting == 0 })
		})
	}
	for range 1 + w.IntN(12) {
		w.strike(allowed)
		w.pass(w.upTo(pick(w, lease/20, lease/4, lease, 2*lease)))
	}
}

// heal ends every fault and every pause, and gives all hosts one plan, which it returns. An
// agent that has left by itself stays away.
func (w *world) heal() *plan.Plan {
	w.note("all is healed")
	clear(w.cut)
	w.loss, w.straggling, w.failures, w.refusals, w.calm = 0, 0, 0, 0, true
	for _, d := range w.hosts[len(w.fleet()):] {
		if d.process != nil {
			d.process.crash()
		}
	}
	w.hosts = w.fleet()
	chosen := pick(w, w.hosts...).draft
	if chosen.every > 0 {
		chosen.stopAfter = 0
	}
	final := w.planOf(chosen)
	for _, h := range w.hosts {
		h.draft = chosen
		if chosen.every > 0 { // only a plan that repeats needs the clocks right
			h.rate, h.offset = step, w.now-h.elapsed+w.upTo(time.Second)
		}
		w.revive(h)
		if p := h.process; p != nil && w.differ(p.draft(), chosen) {
			p.reload()
			if p.draft() != chosen {
				w.drain(h)
			}
		}
	}
	stopping := func(h *host) bool { return h.process != nil && h.process.restarts }
	if !w.until(20*lease, func() bool { return !slices.ContainsFunc(w.hosts, stopping) }) {
		w.violated(AllLeave, "an agent that was told to stop does not")
	}
	w.reviveAll()
	// A pause that only one agent is given must spread, and keeps the others from leaving meanwhile.
	if p := pick(w, w.hosts...).process; p != nil && !p.draining && w.oneIn(2) {
		w.deliver(w.compose(true, nil, w.orders), []*process{p})
		w.pass(lease / 6)
	}
	w.catchUp()
	w.resumeAll()
	return final
}

func (w *world) reviveAll() {
	for _, h := range w.hosts {
		w.revive(h)
	}
}

// stops returns the halts and write-offs that some journal has.
func (w *world) stops() (notes []result.Note) {
	for _, h := range w.hosts {
		for _, n := range h.disk.Notes {
			if n.On && (n.Topic == result.Halt || n.Topic == result.WrittenOff) {
				notes = append(notes, n)
			}
		}
	}
	return notes
}

// resumeAll leaves the halts of a plan that runs once to its rerun.
func (w *world) resumeAll() {
	known := slices.Clone(w.orders)
	if !w.once() {
		known = append(known, w.stops()...)
	}
	if len(known) == 0 {
		return
	}
	notes := w.compose(false, nil, known)
	for _, h := range w.hosts {
		h.orders = append(h.orders, notes...)
		if p := h.process; p != nil && !p.closing {
			w.deliver(notes, []*process{p})
		}
	}
}

// runOut waits for all agents to leave, starting those again that do not leave by choice.
func (w *world) runOut(limit time.Duration) bool {
	return w.until(limit, func() bool {
		w.reviveAll()
		return !slices.ContainsFunc(w.hosts, func(h *host) bool { return h.process != nil })
	})
}

// end demands that all agents leave, and then that a rerun completes the work.
func (w *world) end(final *plan.Plan) {
	const limit = 100 * lease
	// With no absent_after, an agent waits for ever for a partner that has left before it was
	// restarted or given more work, or whose last frames were lost. The operator then starts that partner again.
	if final.Cluster.AbsentAfter == 0 && w.unsettled {
		for range 4 {
			if w.runOut(8 * lease) {
				break
			}
			w.startAll()
		}
	}
	if !w.runOut(limit) {
		if final.Cluster.AbsentAfter == 0 && w.orphans(final) {
			return
		}
		w.violated(AllLeave, "%s never leaves", w.staying())
	}
	if w.untroubled {
		w.checkFollowUps(final)
	}
	w.note("the whole fleet is run again")
	for _, h := range w.hosts {
		h.stopAfter = 0
	}
	w.startAll()
	if !w.runOut(limit) {
		w.violated(AllLeave, "%s never leaves a rerun", w.staying())
	}
	w.compareJournals(w.planOf(w.hosts[0].draft))
	w.checkFollowUps(final)
}

func (w *world) startAll() {
	for _, h := range w.hosts {
		if h.process == nil && w.violation == nil {
			w.start(h, false)
		}
	}
}

func (w *world) staying() string {
	return w.hosts[slices.IndexFunc(w.hosts, func(h *host) bool { return h.process != nil })].name
}

// repeat demands that every committee succeeds in one period, and that all agents know. Where no
// period is long enough, every committee must still have its turn.
func (w *world) repeat(final *plan.Plan) {
	healed := w.now
	done := w.until(50*lease+2*final.Schedule.Every, func() bool {
		w.reviveAll()
		if (w.now-healed)%(5*lease) == 0 && w.stops() != nil { // for failures from before the healing
			w.resumeAll()
		}
		for _, h := range w.hosts {
			if p := h.process; p == nil || !w.busy && p.core.Ledger.Tally().Succeeded < p.core.Ledger.Tally().Total() {
				return false
			}
		}
		return w.allSucceededSince(final, healed)
	})
	if !done && w.busy {
		w.violated(Fairness, "some committee of busy members never runs")
	}
	if !done {
		w.violated(WorkGetsDone, "no period comes in which every committee succeeds")
	}
}
