package agentsim

import (
	"slices"
	"time"

	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/result"
)

// halts is the truth about halts and their ends.
type halts struct {
	lifted   uint64        // the greatest version of a note that ends one
	forgiven time.Duration // when an agent last started or the operator resumed, which forgives failures
	canaries map[*process]int
}

// failure is a committee's last attempt.
type failure struct {
	*attempt
	knownTo *process
}

// weighHalts is told of the notes that reach a disk, or that the operator gives.
func (w *world) weighHalts(notes []result.Note) {
	for _, n := range notes {
		if n.Topic == result.Halt && !n.On && n.Version > w.lifted {
			w.lifted, w.forgiven = n.Version, w.now
		}
	}
}

// checkHalt follows a member's consent to an attempt.
func (w *world) checkHalt(s *sitting) {
	if w.doubled {
		return
	}
	if n := s.p.host.disk.note(result.Halt, result.Everybody); n.On && n.Version >= w.lifted {
		w.violated(HaltHolds, "%s consents to %s, though its journal has a halt for %s", s.key.Member, s.permit.Committee, n.Reason)
	}
	var failed []result.Digest
	for _, f := range w.failed {
		if f.knownTo == s.p && f.began > w.forgiven && !slices.Contains(failed, f.committee) {
			failed = append(failed, f.committee)
		}
	}
	if most := s.permit.Plan.MaxFailures; most > 0 && len(failed) >= most {
		w.violated(HaltHolds, "%s consents to %s after %d failures", s.key.Member, s.permit.Committee, len(failed))
	}
}

// checkCanaries follows the start of a job's first command. The count lives in the steward's process.
func (w *world) checkCanaries(j *job) {
	in := j.attendees[0]
	most, steward := in.plan.StopAfter, in.views[w.hostOf(in.plan.Graph.MemberName(0))].process
	if most == 0 || steward == nil {
		return
	}
	if w.canaries[steward]++; w.canaries[steward] > most {
		w.violated(HaltHolds, "%s is job %d under --stop-after %d", j.committee.Name, w.canaries[steward], most)
	} else if w.canaries[steward] == most {
		w.counts.LastCanaries++
	}
}

func (w *world) refuses(s *sitting) {
	w.counts.Refusals++
	w.note("%s's gate refuses %s", s.key.Member, s.permit.Committee)
}

// checkNumber checks that only failed jobs have used up attempts.
func (w *world) checkNumber(s *sitting) {
	failures := 0
	for _, a := range w.attempts {
		if a.committee == s.key.Committee && slices.ContainsFunc(a.jobs, func(j *job) bool { return j.outcome == result.Failed }) {
			failures++
		}
	}
	if s.record.Number > failures+1 {
		w.violated(GateCostsNothing, "%s begins attempt %d of %s, which has failed %d times", s.key.Member, s.record.Number, s.permit.Committee, failures)
	}
}

// concludedForGood is told when a member's journal has all that follows from its conclusion.
func (w *world) concludedForGood(s *sitting, conclusion result.Outcome) {
	p, a := s.p, w.attemptOf(s.key)
	if conclusion != result.Failed || s.record.Number <= s.permit.Plan.Retries || !w.once() || p.replanned > a.began {
		return
	}
	if slices.ContainsFunc(a.members, func(name string) bool { return w.hostOf(name).lastStart > a.began }) {
		return // a start forgives the failures of the agent's members
	}
	w.counts.FinalFailures++
	w.owe(a)
	if p.host.disk.note(result.Halt, result.Everybody).Version >= w.lifted {
		w.failed = append(w.failed, failure{a, p})
	}
}

// gaveUpRightly checks a skip that no absence explains, and reports whether it is one.
func (l leaver) gaveUpRightly(s ledger.Status) bool {
	var failed []result.Digest
	for _, a := range l.attempts {
		if (!a.succeeded() || a.doubted) && !slices.Contains(failed, a.committee) && (s.Cause == ledger.Halted || slices.Contains(a.members, s.Member)) {
			failed = append(failed, a.committee)
		}
	}
	enough := func(n, of int) bool { return of > 0 && n >= of }
	switch in := l.plan(); s.Cause {
	case ledger.Halted:
		l.counts.Halts++
		l.demand(enough(len(failed), in.MaxFailures) || enough(len(l.admissions), l.drafts[0].stopAfter), nil, "it has halted for no reason")
	case ledger.WrittenOff:
		l.counts.WriteOffs++
		l.demand(enough(len(failed), in.GiveUpAfter), nil, "it has written %s off for no reason", s.Member)
	case ledger.Down:
		l.demand(failed != nil, nil, "%s has never been down", s.Member)
	default:
		return false
	}
	return true
}
