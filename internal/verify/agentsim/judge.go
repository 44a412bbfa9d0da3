package agentsim

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/algo/wire"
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

	attempts []*attempt
	jobs     []*job                   // that may be running
	fresh    map[string]time.Duration // when each member last started over
	forgot   map[string]time.Duration // when its journal was last emptied, whether it served the member then or not
	finished map[string]bool          // the members that have ever had nothing left to do
	left     map[*host]bool           // the hosts whose agent has ever left by choice
	orders   []result.Note
	obeyed   []obedience

	skewed    bool // some host's wall clock has been set off
	doubled   bool // a duplicate has taken part, which voids the promises that assume none
	unsettled bool // an agent may have left unaware that another still waits for it
}

// attempt is the truth about one meeting in which jobs were begun.
type attempt struct {
	committee   result.Digest
	meeting     uint64
	name        string
	members     []string
	began       time.Duration
	results     []storedResult
	successes   []string      // the members whose success is on their own disk
	recordedAt  time.Duration // when the last of those was
	knownToWork bool          // a member has concluded that it succeeded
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
	return judge{fresh: map[string]time.Duration{}, forgot: map[string]time.Duration{}, finished: map[string]bool{}, left: map[*host]bool{}}
}

func (w *world) violated(p Promise, format string, args ...any) {
	if w.violation == nil {
		w.violation, w.log = &Violation{p, w.now, fmt.Sprintf(format, args...)}, nil
	}
}

func describe(p *plan.Plan) string {
	var names []string
	for c := range hypergraph.CommitteeID(p.Graph.NumCommittees()) {
		names = append(names, p.Graph.CommitteeName(c))
	}
	return fmt.Sprintf("%s; %v, every %v, retries %d, on_doubt %s, stop_within %v, absent_after %v, servers %v",
		strings.Join(names, " "), p.Policy, p.Schedule.Every, p.Retries, p.OnDoubt, p.StopWithin, p.Cluster.AbsentAfter, p.Cluster.Servers)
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

func (w *world) once() bool { return w.plans[0].Schedule.Every == 0 }

func (w *world) started(p *process, fresh bool) {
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
func (w *world) wants(m *member, committee *wire.Committee) {
	for _, n := range w.obeyed {
		known := n.by == m.p.host || n.at < m.p.born && !w.doubled && slices.ContainsFunc(committee.Members, func(name string) bool { return w.hostOf(name) == n.by })
		if !n.On || !known {
			continue
		}
		for _, name := range committee.Members {
			covers := func(n result.Note) bool { return n.Subject == name || n.Subject == result.Everybody }
			if covers(n.Note) && !slices.ContainsFunc(w.orders, func(o result.Note) bool { return !o.On && covers(o) && o.Version >= n.Version }) {
				w.violated(PauseHolds, "%s wants %s, though %s is paused", m.Name, committee.Name, name)
			}
		}
	}
}

// begins checks that a committee does not run again once a member knows of its success, or
// must have learnt of it on starting.
func (w *world) begins(m *member) {
	if w.attemptOf(m.key) == nil {
		w.attempts = append(w.attempts, &attempt{committee: m.key.Committee, meeting: m.key.Meeting, name: m.committee.Name, members: m.committee.Members, began: m.met})
	}
	w.note("%s begins %s, fence %d", m.Name, m.committee.Name, m.key.Fence)
	for _, a := range w.attempts {
		known := a.knownToWork || a.succeeded() && a.recordedAt < m.p.born
		if known && a.committee == m.key.Committee && a.meeting != m.key.Meeting && !a.before(w.forgot) && w.once() && !w.doubled {
			w.violated(NotTwice, "%s runs again, though it succeeded at %v", a.name, a.recordedAt)
		}
	}
}

func (w *world) runs(m *member) {
	w.counts.Jobs++
	w.jobs = slices.DeleteFunc(w.jobs, func(j *job) bool { return j.ends <= w.now })
	for _, j := range w.jobs {
		if j.key.Meeting != m.key.Meeting && !w.doubled && slices.ContainsFunc(j.members, func(name string) bool { return slices.Contains(m.job.members, name) }) {
			w.violated(NoOverlap, "%s starts a job of %v while %s's job of %v runs", m.Name, m.job.members, j.key.Member, j.members)
		}
	}
	w.jobs = append(w.jobs, m.job)
}

// recorded is told when the runner has been told that a result is stored.
func (w *world) recorded(m *member, r result.Record) {
	a, h := w.attemptOf(r.Key), m.p.host
	w.note("%s has recorded that its part in %s %s", m.Name, a.name, r.Outcome)
	if r.Outcome == result.Interrupted {
		w.counts.Interrupted++
	}
	if h.copyOf != nil {
		return
	}
	a.results = append(a.results, storedResult{r.Key, h})
	if (w.mustKeep(a) || w.punctual(a, h)) && !h.disk.has(r.Key) {
		w.violated(NothingLost, "%s's result of %s is not on its disk", m.Name, a.name)
	}
}

func (w *world) concluded(m *member, verdict result.Outcome) {
	a := w.attemptOf(m.key)
	a.knownToWork = a.knownToWork || verdict == result.Succeeded
}

// mustKeep reports whether an attempt's results are neither void nor of a plan that forgets.
func (w *world) mustKeep(a *attempt) bool { return w.once() && !a.before(w.forgot) && !w.doubled }

// punctual reports whether an attempt of a repeating plan is too young for a host to forget:
// no clock has been wrong, and it began in this period.
func (w *world) punctual(a *attempt, h *host) bool {
	return !w.skewed && !w.doubled && !a.before(w.forgot) && h.plan.Schedule.Period(origin.Add(a.began)) == h.plan.Schedule.Period(h.wall())
}

// stores checks a write to a journal.
func (w *world) stores(h *host, b *result.Batch) {
	for _, k := range b.Drop {
		if a := w.attemptOf(k); h.disk.has(k) && w.mustKeep(a) {
			w.violated(NothingLost, "%s drops %s's result of %s", h.name, k.Member, a.name)
		}
	}
	for _, r := range b.Records {
		if a := w.attemptOf(r.Key); r.Outcome == result.Succeeded && !slices.Contains(a.successes, r.Member) {
			a.successes, a.recordedAt = append(a.successes, r.Member), w.now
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
		name := in.Graph.CommitteeName(c)
		if !slices.ContainsFunc(w.attempts, func(a *attempt) bool { return a.name == name && a.succeeded() && a.began >= since }) {
			return false
		}
	}
	return true
}
