package agentsim

import (
	"fmt"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

// catchUp demands that the agents that run on after the healing come to have what concerns
// them, with no restart to help. One that waits for nothing says hello only every ten leases.
func (w *world) catchUp() {
	var promise Promise
	var lack string
	if !w.until(14*lease, func() bool {
		promise, lack = w.lacking()
		return lack == ""
	}) {
		w.violated(promise, "%s", lack)
	}
}

// spreads has the promise for which the notes on a topic must reach every agent.
var spreads = map[result.Topic]Promise{result.Pause: PauseHolds, result.Halt: HaltHolds, result.Failure: HaltHolds, result.Retesting: FollowedUp, result.Median: FollowedUp}

// lacking names something that one running agent has and that a partner or a keeper lacks.
func (w *world) lacking() (Promise, string) {
	stays := func(h *host) bool { return h.process != nil && !h.process.draining }
	for _, from := range w.hosts {
		for _, to := range w.hosts {
			if from == to || !stays(from) || !stays(to) {
				continue
			}
			concerns := func(id result.Digest) bool {
				tracks := func(l *ledger.Ledger) bool {
					return l.Committee(id) != ledger.Unplanned && (to.keeper || l.Tracked(l.Committee(id)))
				}
				return tracks(from.process.core.Ledger) && tracks(to.process.core.Ledger)
			}
			linked, in := from.keeper, from.process.plan()
			for c := range hypergraph.CommitteeID(in.Graph.NumCommittees()) {
				linked = linked || concerns(in.Identity(c))
			}
			for _, n := range from.disk.Notes {
				promise := spreads[n.Topic]
				if n.Topic == result.Retesting && n.Period < from.process.core.Ledger.Calendar().Previous {
					continue
				}
				if linked && promise != "" && n.Outranks(to.process.core.Ledger.Note(n.Topic, n.Subject)) {
					return promise, fmt.Sprintf("%s never hears of a %s that %s has", to.name, n.Topic, from.name)
				}
			}
			for _, a := range w.attempts {
				for _, r := range a.results {
					if r.host == from && w.mustKeep(a) && concerns(a.committee) && !to.disk.has(r.Key) {
						return JournalsAgree, fmt.Sprintf("%s never gets %s's result of %s", to.name, r.Member, a.name)
					}
				}
			}
		}
	}
	return "", ""
}

// compareJournals checks the end of a rerun on a sound network. The journals of a committee's
// members and of the keepers have all its results, and say the same of it, which is true.
func (w *world) compareJournals(in *plan.Plan) {
	if w.violation != nil {
		return
	}
	states := map[hypergraph.CommitteeID]ledger.State{}
	for _, h := range w.hosts {
		l := w.reread(h, in)
		for c := range hypergraph.CommitteeID(in.Graph.NumCommittees()) {
			if !h.keeper && !l.Tracked(c) {
				continue
			}
			name, s := in.Graph.CommitteeName(c), l.Judge(c, false, ledger.Blocker{})
			if other, seen := states[c]; seen && other != s.State {
				w.violated(JournalsAgree, "%s has %s as %s, and another as %s", h.name, name, s.State, other)
			}
			states[c] = s.State
			truly := false
			for _, a := range w.attempts {
				if a.committee != in.Identity(c) {
					continue
				}
				truly = truly || a.succeeded() && !a.before(w.fresh)
				for _, r := range a.results {
					if w.mustKeep(a) && !h.disk.has(r.Key) {
						w.violated(JournalsAgree, "%s lacks %s's result of %s", h.name, r.Member, name)
					}
				}
			}
			if (s.Cause != ledger.InDoubt || in.Rolls()) && w.kind != Testing && (s.State != ledger.Succeeded || !truly && !w.doubled) {
				w.violated(WorkGetsDone, "%s has %s as %s; it has truly succeeded: %v", h.name, name, s.State, truly)
			}
		}
	}
}
