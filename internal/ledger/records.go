package ledger

import (
	"cmp"
	"iter"
	"slices"
	"time"
	"unique"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

// attempt is the gist of the records of one meeting.
type attempt struct {
	meeting, fence uint64
	epoch, rerun   uint64
	period         int64 // set by date
	ended          int64 // in Unix nanoseconds, and never after now
	took           time.Duration
	parts          []part
}

// part is the gist of one record.
type part struct {
	member              unique.Handle[string]
	outcome, conclusion unique.Handle[result.Outcome]
	period, began       int64 // in Unix milliseconds, by that member's clock
	readings            *[]reading
}

// detail ranks the stages of one record: begun, ended, and concluded.
func detail(outcome, conclusion result.Outcome) int {
	switch {
	case outcome == "":
		return 0
	case conclusion == "":
		return 1
	}
	return 2
}

func (l *Ledger) find(k result.Key) (*attempt, *part) {
	e := l.lookUp(k.Committee)
	if e == nil {
		return nil, nil
	}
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

func (l *Ledger) holds(k result.Key) bool {
	_, p := l.find(k)
	return p != nil
}

func (e *entry) key(a *attempt, p *part) result.Key {
	return result.Key{Committee: e.id, Meeting: a.meeting, Fence: a.fence, Member: p.member.Value()}
}

func (e *entry) parts() iter.Seq2[*attempt, *part] {
	return func(yield func(*attempt, *part) bool) {
		for i := range attemptsOf(e) {
			for j := range e.attempts[i].parts {
				if !yield(&e.attempts[i], &e.attempts[i].parts[j]) {
					return
				}
			}
		}
	}
}

// Load enters a record that needs no storing, and reports whether it is news.
func (l *Ledger) Load(r *result.Record) bool {
	e := l.entry(r.Committee)
	a, p := l.find(r.Key)
	if p != nil && detail(r.Outcome, r.Conclusion) <= detail(p.outcome.Value(), p.conclusion.Value()) {
		return false
	}
	if a == nil {
		e.attempts = append(e.attempts, attempt{meeting: r.Meeting, fence: r.Fence})
		a = &e.attempts[len(e.attempts)-1]
	}
	if p == nil {
		a.parts = append(a.parts, part{member: unique.Make(r.Member), period: r.Period, began: r.Began.UnixMilli()})
		p = &a.parts[len(a.parts)-1]
	}
	l.logChange(e)
	p.outcome, p.conclusion = unique.Make(r.Outcome), unique.Make(r.Conclusion)
	p.readings = l.readingsOf(r)
	a.epoch, a.rerun = max(a.epoch, r.Epoch), max(a.rerun, r.Rerun)
	a.ended = max(a.ended, cmp.Or(r.Ended, r.Began).UnixNano())
	if !r.Ended.IsZero() {
		a.took = max(a.took, r.Ended.Sub(r.Began))
	}
	l.DueSince(r.Period)
	return true
}

// Merge enters a record and applies it. It reports whether that is news, and not void or old.
// Nobody may change r afterwards.
func (l *Ledger) Merge(r *result.Record) bool {
	if !l.Load(r) {
		return false
	}
	l.unwritten.Records = append(l.unwritten.Records, r)
	l.review(l.entry(r.Committee))
	return l.holds(r.Key)
}

// Empty reports whether no record has been entered.
func (l *Ledger) Empty() bool { return l.serial == 0 }

// Outcome returns what is known of the attempt that a record is part of: "" while it runs.
func (l *Ledger) Outcome(k result.Key) result.Outcome {
	if a, _ := l.find(k); a != nil {
		return l.outcome(l.lookUp(k.Committee), a)
	}
	return ""
}

func (l *Ledger) outcome(e *entry, a *attempt) result.Outcome { return l.attempt(e, a).Outcome }

// commandsOutcome takes the parts' own outcomes if all have ended, and else the conclusion that some
// member heard. So a command that failed in a meeting that broke is no failure, since
// the likely cause is the partner's death.
func (l *Ledger) commandsOutcome(e *entry, a *attempt) result.Outcome {
	var told, worst result.Outcome
	ended, doubt := 0, false
	for _, p := range a.parts {
		outcome, conclusion := p.outcome.Value(), p.conclusion.Value()
		if conclusion == result.Succeeded {
			return conclusion
		}
		doubt = doubt || outcome == result.Interrupted
		told = result.Worst(told, conclusion)
		if outcome != "" && outcome != result.Interrupted {
			worst, ended = result.Worst(worst, outcome), ended+1
		}
	}
	switch {
	case ended > 0 && ended == len(l.membersOf(e)):
		return worst.Conclusion()
	case doubt:
		return result.Worst(told, result.Interrupted).Conclusion()
	}
	return told.Conclusion()
}

// Attempt is what the records of one meeting add up to.
type Attempt struct {
	Meeting, Fence uint64
	Period         int64
	Outcome        result.Outcome // "" while it runs
	Took           time.Duration  // its longest part, by that member's own clock
	Miss           *result.Miss   // nil unless only its numbers have failed it
}

// Keys returns those that the records of an attempt of committee c have, in the committee's order.
func (a Attempt) Keys(p *plan.Plan, c hypergraph.CommitteeID) (keys []result.Key) {
	for _, m := range p.Graph.MembersOf(c) {
		keys = append(keys, result.Key{Committee: p.Identity(c), Meeting: a.Meeting, Fence: a.Fence, Member: p.Graph.MemberName(m)})
	}
	return keys
}

// attempt has the outcome of its commands, unless its numbers fail it.
func (l *Ledger) attempt(e *entry, a *attempt) Attempt {
	out := Attempt{Meeting: a.meeting, Fence: a.fence, Period: a.period, Outcome: l.commandsOutcome(e, a), Took: a.took}
	if out.Outcome == result.Succeeded {
		if out.Miss = l.miss(e, a); out.Miss != nil {
			out.Outcome = result.Failed
		}
	}
	return out
}

// Keys returns those of all the records of committee c.
func (l *Ledger) Keys(c hypergraph.CommitteeID) (keys []result.Key) {
	e := l.committees[c]
	for a, p := range e.parts() {
		keys = append(keys, e.key(a, p))
	}
	return keys
}

// Attempts yields those of committee c, oldest first.
func (l *Ledger) Attempts(c hypergraph.CommitteeID) iter.Seq[Attempt] {
	return func(yield func(Attempt) bool) {
		e := l.committees[c]
		for i := range attemptsOf(e) {
			if !yield(l.attempt(e, &e.attempts[i])) {
				return
			}
		}
	}
}

// Ended returns the keys of the records that have an outcome: those of committee c or,
// for Unplanned, of all the committees that the plan lacks.
func (l *Ledger) Ended(c hypergraph.CommitteeID) (keys []result.Key) {
	entries := l.others
	if c != Unplanned {
		entries = l.committees[c : c+1]
	}
	for _, e := range entries {
		for a, p := range e.parts() {
			if p.outcome.Value() != "" {
				keys = append(keys, e.key(a, p))
			}
		}
	}
	return keys
}

// Orphans returns the records that a journal's dead owner left without an end or a conclusion.
func (l *Ledger) Orphans(owner result.Header) (keys []result.Key) {
	for _, e := range slices.Concat(l.committees, l.others) {
		for a, p := range e.parts() {
			open := p.outcome.Value() == "" || e.c != Unplanned && l.outcome(e, a) == ""
			if open && owner.Serves(p.member.Value()) {
				keys = append(keys, e.key(a, p))
			}
		}
	}
	return keys
}
