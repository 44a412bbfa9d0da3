package agentsim

import (
	"fmt"
	"slices"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

// Promise is something that whole agents must do.
type Promise string

// The promises. docs/guarantees.md has them in full.
const (
	NoOverlap     Promise = "no overlap"
	NothingLost   Promise = "nothing lost"
	NotTwice      Promise = "not twice"
	JournalsAgree Promise = "journals agree"
	PauseHolds    Promise = "a pause holds"
	StaysIfNeeded Promise = "stays if needed"
	AllLeave      Promise = "all leave"
	OneAgent      Promise = "one agent"
	NoPanic       Promise = "no panic"
	WorkGetsDone  Promise = "work gets done"

	LimitsHold       Promise = "limits hold"
	NeighboursWait   Promise = "neighbours wait"
	HaltHolds        Promise = "a halt holds"
	GateCostsNothing Promise = "a refusal is no attempt"
	AllIsNoticed     Promise = "all is noticed"
	Fairness         Promise = "the busy meet"
	FollowedUp       Promise = "all is followed up"
)

// Violation is a promise broken.
type Violation struct {
	Promise Promise
	At      time.Duration
	Detail  string
}

func (v *Violation) Error() string {
	return fmt.Sprintf("violation of %s at %v: %s", v.Promise, v.At, v.Detail)
}

// judge knows what really happened. It takes no agent's word for anything.
type judge struct {
	violation *Violation
	counts    Counts
	calm      bool // the faults are over

	admissions map[uint64]*admission // by meeting
	attempts   []*attempt
	failed     []failure
	outages    []*job                   // in a plan that rolls, those since their member's last success
	jobs       []*job                   // that may be running
	fresh      map[string]time.Duration // when each member last started over
	forgot     map[string]time.Duration // when its journal was last emptied, whether it served the member then or not
	finished   map[string]bool          // the members that have ever had nothing left to do
	left       map[*host]bool           // the hosts whose agent has ever left by choice
	orders     []result.Note
	obeyed     []obedience
	halts
	notices

	skewed    bool // some host's wall clock has been set off
	doubled   bool // a duplicate has taken part, which voids the promises that assume none
	unsettled bool // an agent may have left unaware that another still waits for it
}

// attempt is the truth about one meeting in which jobs were begun.
type attempt struct {
	*admission
	committee   result.Digest
	meeting     uint64
	name        string
	members     []string
	began       time.Duration
	results     []storedResult
	successes   []string      // the members whose success is on their own disk
	recordedAt  time.Duration // when the last of those was
	knownToWork bool          // a member has concluded that it succeeded
	doubted     bool          // one has concluded that nobody knows
	owed        bool          // a notice has been, or must be
}

// obedience is an order that a host has stored.
type obedience struct {
	result.Note
	by *host
	at time.Duration
}

type storedResult struct {
	result.Key
	host *host
}

func newJudge() judge {
	return judge{
		admissions: map[uint64]*admission{}, fresh: map[string]time.Duration{}, forgot: map[string]time.Duration{},
		finished: map[string]bool{}, left: map[*host]bool{}, halts: halts{canaries: map[*process]int{}},
	}
}

func (w *world) violated(p Promise, format string, args ...any) {
	if w.violation == nil {
		w.describeAgents()
		w.violation, w.log = &Violation{p, w.now, fmt.Sprintf(format, args...)}, nil
	}
}

func (w *world) attemptOf(k result.Key) *attempt {
	if i := slices.IndexFunc(w.attempts, func(a *attempt) bool { return a.meeting == k.Meeting }); i >= 0 {
		return w.attempts[i]
	}
	return nil
}

// before reports whether the attempt began no later than the time given for one of its members.
func (a *attempt) before(times map[string]time.Duration) bool {
	return slices.ContainsFunc(a.members, func(name string) bool {
		at, ok := times[name]
		return ok && a.began <= at
	})
}

func (a *attempt) succeeded() bool { return len(a.successes) == len(a.members) }

func (w *world) once() bool { return w.drafts[0].every == 0 }

func (w *world) replans(p *process, next *plan.Plan) {
	w.unsettled = w.unsettled || len(w.finished) > 0
	w.waive(p.host, next, false)
	if slices.ContainsFunc(p.machines, func(m *machine) bool { return m.job != nil }) {
		w.counts.Overtaken++
	}
}

func (w *world) started(p *process, fresh bool) {
	w.forgiven, p.host.lastStart = w.now, w.now
	w.waive(p.host, p.plan(), fresh)
	w.unsettled = w.unsettled || len(w.finished) > 0
	if !fresh {
		return
	}
	for _, name := range p.host.members {
		w.forgot[name] = w.now
	}
	for _, name := range p.core.Members() {
		w.fresh[name] = w.now
	}
}

// ordered checks that an order outranks those that the operator's client could see.
func (w *world) ordered(n result.Note, known []result.Note) {
	if slices.ContainsFunc(known, func(old result.Note) bool { return old.Topic == result.Pause && old.Version >= n.Version }) {
		w.violated(PauseHolds, "an order does not outrank an earlier one")
	}
	w.orders = append(w.orders, n)
}

func (w *world) accepted(h *host, notes []result.Note) {
	for _, n := range notes {
		w.obeyed = append(w.obeyed, obedience{n, h, w.now})
	}
}

// wants checks that no pause stands against a committee that a member offers or consents to:
// one that no order outranks, and that the member's host has accepted or, before this process
// started, a partner's.
func (w *world) wants(p *process, party string, committee hypergraph.Committee) {
	for _, n := range w.obeyed {
		known := n.by == p.host || n.at < p.born && !w.doubled && slices.ContainsFunc(committee.Members, func(name string) bool { return w.hostOf(name) == n.by })
		if !n.On || !known {
			continue
		}
		for _, name := range committee.Members {
			covers := func(n result.Note) bool { return n.Subject == name || n.Subject == result.Everybody }
			if covers(n.Note) && !slices.ContainsFunc(w.orders, func(o result.Note) bool { return !o.On && covers(o) && o.Version >= n.Version }) {
				w.violated(PauseHolds, "%s wants %s, though %s is paused", party, committee.Name, name)
			}
		}
	}
}

func (w *world) consents(s *sitting) {
	w.wants(s.p, s.key.Member, s.admission.committee)
	w.checkHalt(s)
}

// begins checks that a committee does not run again once a member knows of its success, or
// must have learnt of it on starting.
func (w *world) begins(s *sitting) {
	if c := s.admission.committee; w.attemptOf(s.key) == nil {
		w.attempts = append(w.attempts, &attempt{admission: s.admission, committee: s.key.Committee, meeting: s.key.Meeting, name: c.Name, members: c.Members, began: s.admission.at})
	}
	w.note("%s begins attempt %d of %s, fence %d", s.key.Member, s.record.Number, s.permit.Committee, s.key.Fence)
	if !w.slow { // else a job that succeeds may count as failed
		w.checkNumber(s)
	}
	for _, a := range w.attempts {
		known := a.knownToWork || a.succeeded() && a.recordedAt < s.p.born
		if known && a.committee == s.key.Committee && a.meeting != s.key.Meeting && !a.before(w.forgot) && w.once() && !w.doubled && !slices.Contains(a.members, w.bad) {
			w.violated(NotTwice, "%s runs again, though it succeeded at %v", a.name, a.recordedAt)
		}
	}
}

func (w *world) runs(j *job) {
	w.counts.Jobs++
	w.jobs = append(slices.DeleteFunc(w.jobs, func(j *job) bool { return j.ends <= w.now }), j)
	j.jobs = append(j.jobs, j)
	if w.doubled {
		return
	}
	w.checkLimits(j)
	if len(j.jobs) == 1 {
		w.checkCanaries(j)
	}
	if w.kind == Rolling {
		w.recovers()
		w.checkNeighbours(j)
	}
}

// recorded is told when the runner has been told that a result is stored.
func (w *world) recorded(s *sitting) {
	r, a, h := s.record, w.attemptOf(s.key), s.p.host
	w.note("%s has recorded that its part in %s %s", r.Member, a.name, r.Outcome)
	if r.Outcome == result.Interrupted {
		w.counts.Interrupted++
	}
	if h.copyOf != nil {
		return
	}
	a.results = append(a.results, storedResult{r.Key, h})
	if (w.mustKeep(a) || w.punctual(a, s.p)) && !h.disk.has(r.Key) {
		w.violated(NothingLost, "%s's result of %s is not on its disk", r.Member, a.name)
	}
}

func (w *world) concluded(s *sitting, conclusion result.Outcome) {
	a := w.attemptOf(s.key)
	a.doubted = a.doubted || conclusion == result.Interrupted
	a.knownToWork = a.knownToWork || conclusion == result.Succeeded
}

// mustKeep reports whether an attempt's results are neither void nor of a plan that forgets.
func (w *world) mustKeep(a *attempt) bool { return w.once() && !a.before(w.forgot) && !w.doubled }

// punctual reports whether an attempt of a repeating plan is too young for a host to forget:
// no clock has been wrong, and it began in this period.
func (w *world) punctual(a *attempt, p *process) bool {
	schedule := p.plan().Schedule
	return !w.skewed && !w.doubled && !a.before(w.forgot) && schedule.Period(origin.Add(a.began)) == schedule.Period(p.host.wall())
}

// stores checks a write to a journal.
func (w *world) stores(h *host, b *result.Batch) {
	w.weighHalts(b.Notes)
	w.weighNotices(h, b)
	for _, k := range b.Drop {
		if a := w.attemptOf(k); h.disk.has(k) && w.mustKeep(a) {
			w.violated(NothingLost, "%s drops %s's result of %s", h.name, k.Member, a.name)
		}
	}
	for _, r := range b.Records {
		if a := w.attemptOf(r.Key); r.Outcome == result.Succeeded && !slices.Contains(a.successes, r.Member) {
			a.successes, a.recordedAt = append(a.successes, r.Member), w.now
		}
		if a := w.attemptOf(r.Key); r.Conclusion == result.Interrupted { // as a restart concludes
			a.doubted = true
		}
		if i := h.disk.find(r.Key); i >= 0 && !b.Forget && h.disk.has(r.Key) && h.disk.records[i].Outcome != r.Outcome && !w.doubled {
			w.violated(NothingLost, "%s replaces %s's result with %q", h.name, r.Member, r.Outcome)
		}
	}
}

func (w *world) flushes(p *process) {
	if p.core.Ledger.Finished() {
		for _, name := range p.core.Members() {
			w.finished[name] = true
		}
	}
}

// yields checks that the agent which ends for a duplicate is not plainly the senior.
func (w *world) yields(p *process) {
	w.counts.Yields++
	for _, h := range w.hosts {
		if other := h.process; other != nil && h.copyOf == p.host && other.born > p.born && p.lived > other.lived*5/4+maxDelay+lease/2 {
			w.violated(OneAgent, "%s has run for %v, and ends for %s, which has run for %v", p.host.name, p.lived, h.name, other.lived)
		}
	}
}

func (w *world) hostOf(member string) *host {
	return w.hosts[slices.IndexFunc(w.hosts, func(h *host) bool { return slices.Contains(h.members, member) })]
}

func (w *world) allSucceededSince(in *plan.Plan, since time.Duration) bool {
	for c := range hypergraph.CommitteeID(in.Graph.NumCommittees()) {
		if !slices.ContainsFunc(w.attempts, func(a *attempt) bool { return a.committee == in.Identity(c) && a.succeeded() && a.began >= since }) {
			return false
		}
	}
	return true
}
