package fleet

import (
	"cmp"
	"slices"
	"time"
	"unique"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

// A committee keeps the attempts of its last keptPeriods periods, and its last
// success. spareAttempts bounds those that use up no retry.
const (
	keptPeriods   = 4
	spareAttempts = 64
)

// everybody is the subject of a note on all members.
const everybody = ""

// ledger is the gist of a journal in memory: enough to tell each committee's
// standing, without the output. It does no I/O and takes no lock.
type ledger struct {
	plan       *plan.Plan
	entries    map[result.Digest]*entry // also of committees that are not in the plan
	committees []*entry                 // by CommitteeID
	notes      map[noteKey]result.Note
	serial     uint64 // counts changes to parts
	earliest   int64  // the first period seen, or 0
}

type noteKey struct {
	topic   result.Topic
	subject string
}

// entry is what is known of one committee.
type entry struct {
	id       result.Digest
	c        hypergraph.CommitteeID // or unplanned
	attempts []attempt              // by period, then fence
	standing *Standing              // a Fleet keeps it for the committees of its members
}

const unplanned hypergraph.CommitteeID = -1

type attempt struct {
	meeting, fence uint64
	epoch, round   uint64
	period         int64
	ended          int64 // in Unix nanoseconds
	parts          []part
}

type part struct {
	member           unique.Handle[string]
	outcome, verdict unique.Handle[result.Outcome]
	serial           uint64
}

func newLedger(p *plan.Plan) *ledger {
	l := &ledger{entries: map[result.Digest]*entry{}, notes: map[noteKey]result.Note{}}
	l.setPlan(p)
	return l
}

func (l *ledger) setPlan(p *plan.Plan) {
	for id, e := range l.entries {
		e.c, e.standing = unplanned, nil
		if len(e.attempts) == 0 {
			delete(l.entries, id)
		}
	}
	l.plan, l.committees = p, make([]*entry, p.Graph.NumCommittees())
	for c := range hypergraph.CommitteeID(len(l.committees)) {
		l.committees[c] = l.entry(p.Identity(c))
		l.committees[c].c = c
	}
}

func (l *ledger) entry(id result.Digest) *entry {
	e := l.entries[id]
	if e == nil {
		e = &entry{id: id, c: unplanned}
		l.entries[id] = e
	}
	return e
}

func (l *ledger) roster(e *entry) []hypergraph.MemberID {
	if e.c == unplanned {
		return nil
	}
	return l.plan.Graph.MembersOf(e.c)
}

func (l *ledger) note(topic result.Topic, subject string) result.Note {
	return l.notes[noteKey{topic, subject}]
}

// outranks reports whether n is news. Every ledger breaks a tie the same way.
func (l *ledger) outranks(n result.Note) bool {
	old := l.note(n.Topic, n.Subject)
	return n.Version > old.Version || n.Version == old.Version && n.On && !old.On
}

func (l *ledger) addNote(n result.Note) bool {
	news := l.outranks(n)
	if news {
		l.notes[noteKey{n.Topic, n.Subject}] = n
	}
	return news
}

// revise returns a note that outranks the present one. Its version follows the
// clock, so that it also outranks those of a journal that was lost.
func (l *ledger) revise(topic result.Topic, subject string, on bool) result.Note {
	now := time.Now()
	version := max(l.note(topic, subject).Version+1, uint64(now.UnixMilli()))
	return result.Note{Topic: topic, Subject: subject, Version: version, On: on, Since: now}
}

// paused returns the later of the member's own pause or resumption and everybody's.
func (l *ledger) paused(member string) result.Note {
	all, own := l.note(result.Pause, everybody), l.note(result.Pause, member)
	if own.Version > all.Version {
		return own
	}
	return all
}

// era returns a committee's epoch and round. Each is a sum over its members, so
// that it grows when any one's does, whatever their clocks say; or else that of
// a record whose writer has heard more.
func (l *ledger) era(e *entry) (epoch, round uint64) {
	epoch, round = l.note(result.Epoch, everybody).Version, l.note(result.Rerun, everybody).Version
	for _, m := range l.roster(e) {
		name := l.plan.Graph.MemberName(m)
		epoch += l.note(result.Epoch, name).Version
		round += l.note(result.Rerun, name).Version
	}
	for _, a := range e.attempts {
		epoch, round = max(epoch, a.epoch), max(round, a.round)
	}
	return epoch, round
}

// detail ranks the stages of one record.
func detail(outcome, verdict result.Outcome) int {
	switch {
	case outcome == "":
		return 0
	case verdict == "":
		return 1
	}
	return 2
}

func (e *entry) find(k result.Key) (*attempt, *part) {
	i := slices.IndexFunc(e.attempts, func(a attempt) bool { return a.meeting == k.Meeting && a.fence == k.Fence })
	if i < 0 {
		return nil, nil
	}
	a := &e.attempts[i]
	if j := slices.IndexFunc(a.parts, func(p part) bool { return p.member.Value() == k.Member }); j >= 0 {
		return a, &a.parts[j]
	}
	return a, nil
}

func (e *entry) key(a *attempt, p *part) result.Key {
	return result.Key{Committee: e.id, Meeting: a.meeting, Fence: a.fence, Member: p.member.Value()}
}

// lacks reports whether r is news.
func (l *ledger) lacks(r *result.Record) bool {
	e := l.entries[r.Committee]
	if e == nil {
		return true
	}
	if _, p := e.find(r.Key); p != nil {
		return detail(r.Outcome, r.Verdict) > detail(p.outcome.Value(), p.verdict.Value())
	}
	epoch, _ := l.era(e)
	return r.Epoch >= epoch
}

// add enters r and returns its committee.
func (l *ledger) add(r *result.Record) *entry {
	e := l.entry(r.Committee)
	a, p := e.find(r.Key)
	if a == nil {
		e.attempts = append(e.attempts, attempt{meeting: r.Meeting, fence: r.Fence, period: r.Period})
		a = &e.attempts[len(e.attempts)-1]
	}
	if p == nil {
		a.parts = append(a.parts, part{member: unique.Make(r.Member)})
		p = &a.parts[len(a.parts)-1]
	}
	l.serial++
	p.outcome, p.verdict, p.serial = unique.Make(r.Outcome), unique.Make(r.Verdict), l.serial
	a.epoch, a.round, a.period = max(a.epoch, r.Epoch), max(a.round, r.Rerun), max(a.period, r.Period)
	// A partner's fast clock must not stretch the backoff.
	a.ended = max(a.ended, min(cmp.Or(r.Ended, r.Began).UnixNano(), time.Now().UnixNano()))
	slices.SortFunc(e.attempts, func(a, b attempt) int {
		return cmp.Or(cmp.Compare(a.period, b.period), cmp.Compare(a.fence, b.fence), cmp.Compare(a.meeting, b.meeting))
	})
	if r.Period > 0 && (l.earliest == 0 || r.Period < l.earliest) {
		l.earliest = r.Period
	}
	return e
}

// outcome returns what is known of an attempt of e: "" while it runs.
//
// A command that failed in a meeting that broke is no failure, since the likely
// cause is the partner's death.
func (l *ledger) outcome(e *entry, a *attempt) result.Outcome {
	var told, worst result.Outcome
	ended, doubt := 0, false
	for _, p := range a.parts {
		switch verdict := p.verdict.Value(); verdict {
		case result.Succeeded:
			return verdict
		case result.Interrupted:
			doubt = true
		default:
			told = worse(told, verdict)
		}
		switch outcome := p.outcome.Value(); outcome {
		case "":
		case result.Interrupted:
			doubt = true
		default:
			worst = worse(worst, outcome)
			ended++
		}
	}
	switch {
	case ended > 0 && ended == len(l.roster(e)):
		if worst == result.Succeeded {
			return worst
		}
		return worse(told, worst)
	case told == "" && doubt:
		return result.Interrupted
	}
	return told
}

// worse returns the outcome that better describes an attempt that had both.
func worse(a, b result.Outcome) result.Outcome {
	order := []result.Outcome{"", result.Succeeded, result.Failed, result.TimedOut, result.Aborted}
	if !slices.Contains(order, b) {
		b = result.Failed
	}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}

// prune forgets the attempts of e that are void or old, and returns their keys.
func (l *ledger) prune(e *entry, now time.Time) (dropped []result.Key) {
	epoch, _ := l.era(e)
	var stale int64
	if every := l.plan.Schedule.Every; every > 0 && e.c == unplanned {
		stale = now.UnixMilli() - keptPeriods*every.Milliseconds()
	}
	room := keptPeriods*(l.plan.Retries+1) + spareAttempts
	periods, period, succeeded := 0, int64(-1), false
	for i := range slices.Backward(e.attempts) {
		a := &e.attempts[i]
		if a.epoch == epoch && a.period >= stale {
			if a.period != period {
				periods, period = periods+1, a.period
			}
			lastSuccess := !succeeded && l.outcome(e, a) == result.Succeeded
			succeeded = succeeded || lastSuccess
			if room--; lastSuccess || room >= 0 && periods <= keptPeriods {
				continue
			}
		}
		for j := range a.parts {
			dropped = append(dropped, e.key(a, &a.parts[j]))
		}
		e.attempts = slices.Delete(e.attempts, i, i+1)
	}
	return dropped
}

// orphans returns the parts that a dead process, which served the members that
// mine accepts, left without an end or a verdict.
func (l *ledger) orphans(mine func(member string) bool) (keys []result.Key) {
	for _, e := range l.entries {
		for i := range e.attempts {
			a := &e.attempts[i]
			open := e.c != unplanned && l.outcome(e, a) == ""
			for j, p := range a.parts {
				if (open || p.outcome.Value() == "") && mine(p.member.Value()) {
					keys = append(keys, e.key(a, &a.parts[j]))
				}
			}
		}
	}
	return keys
}

// interrupt completes the record of an orphan.
func interrupt(r *result.Record) {
	if r.Outcome == "" {
		r.Outcome, r.Cause = result.Interrupted, "convene itself died"
	}
	r.Verdict = result.Interrupted
}
