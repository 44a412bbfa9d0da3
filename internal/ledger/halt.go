package ledger

import (
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/result"
)

// Halt returns the note that says whether the plan is halted, and why.
func (l *Ledger) Halt() result.Note { return *l.everybody.halt }

// HaltOrder returns the note that halts the plan or, with no reason, that lets it go on and
// forgives the failures so far. Its version does not follow the clock, so an agent that has not
// heard of a halt cannot end it.
func (l *Ledger) HaltOrder(reason result.HaltReason) result.Note {
	return result.Note{Topic: result.Halt, Version: l.Halt().Version + 1, On: reason != "", Since: l.now, Reason: reason}
}

// pardons returns what resuming these members does besides ending their pause.
func (l *Ledger) pardons(members []string) (notes []result.Note) {
	everybody := slices.Contains(members, result.Everybody)
	if everybody && l.Halt().On {
		notes = append(notes, l.HaltOrder(""))
		for _, n := range l.downs { // or its neighbours would wait for the next period
			if c, ok := l.plan.Graph.FindCommittee(n.Subject); ok && n.GivenUp && l.plan.Rolls() {
				notes = append(notes, l.NextOrder(c))
			}
		}
	}
	for _, n := range l.notes {
		if n.Topic == result.WrittenOff && n.On && (everybody || slices.Contains(members, n.Subject)) {
			notes = append(notes, l.Pardon(*n))
		}
	}
	return notes
}

// Pardon returns the note that ends one on WrittenOff or Failure.
func (l *Ledger) Pardon(n result.Note) result.Note {
	pardon := l.Revise(n.Topic, n.Subject, false)
	pardon.Fence, pardon.Meeting = n.Fence, n.Meeting
	return pardon
}

// DrawConsequences passes to tell, which must merge them, the notes that follow from what has
// happened since it was last called. It returns the committees with a local member that have failed
// for good meanwhile, or that it has not been asked about before, and whether it has halted the plan.
func (l *Ledger) DrawConsequences(tell func(result.Note)) (failed []hypergraph.CommitteeID, halted bool) {
	for ; len(l.turned) > 0; l.turned = l.turned[1:] { // a note adds more
		c := l.turned[0]
		if !l.Owns(c) {
			continue
		}
		if l.plan.Rolls() {
			if n, news := l.weighDown(hypergraph.MemberID(c)); news {
				tell(n)
			}
		}
		fails := states[l.standings[c].state] == Failed
		if n, news := l.weighFailure(c, fails); news {
			tell(n)
		}
		if !fails {
			continue
		}
		failed = append(failed, c)
		for _, m := range l.plan.Graph.MembersOf(c) {
			if n, news := l.weighStreak(m); news {
				tell(n)
			}
		}
	}
	l.turned = nil
	if halted = l.recount && !l.Halt().On && l.plan.MaxFailures > 0 && l.countFailures() >= l.plan.MaxFailures; halted {
		tell(l.HaltOrder(result.TooManyFailures))
	}
	l.recount = false
	return failed, halted
}

// weighFailure returns the note that tells all agents whether c has failed. Each failure is told once.
func (l *Ledger) weighFailure(c hypergraph.CommitteeID, fails bool) (n result.Note, news bool) {
	if _, retest := l.plan.Retested(c); retest || !l.countsFailures() {
		return n, false
	}
	old := l.Note(result.Failure, l.plan.Identity(c).String())
	if !fails {
		return l.Revise(result.Failure, old.Subject, false), old.On && old.Period == l.calendar.Period
	}
	n = l.failureOf(l.plan.Identity(c), l.plan.Graph.CommitteeName(c), l.Last(c).Meeting)
	return n, old.Meeting != n.Meeting
}

// Last returns the latest attempt that has ended, of a committee that has one.
func (l *Ledger) Last(c hypergraph.CommitteeID) Attempt {
	_, last := l.lastOutcome(c)
	return l.attempt(l.committees[c], last)
}

func (l *Ledger) countFailures() (count int) {
	for _, n := range l.notes {
		if n.Topic == result.Failure && n.On && n.Period == l.calendar.Period && n.Epoch >= l.Halt().Version {
			count++
		}
	}
	return count
}

// weighStreak returns the note that writes off local member m, if enough of its committees have
// failed since its last success, and no partner can be to blame for them all.
func (l *Ledger) weighStreak(m hypergraph.MemberID) (n result.Note, news bool) {
	g, old := l.plan.Graph, l.byMember[m].writeOff
	if l.plan.GiveUpAfter == 0 || !l.local[m] || old.On && old.Period == l.calendar.Period {
		return n, false
	}
	fence := func(c hypergraph.CommitteeID) uint64 { _, last := l.lastOutcome(c); return last.fence }
	since := old.Fence
	for _, c := range g.CommitteesOf(m) {
		if states[l.standings[c].state] == Succeeded {
			since = max(since, fence(c))
		}
	}
	n = l.Revise(result.WrittenOff, g.MemberName(m), true)
	n.Period = l.calendar.Period
	streak, with := 0, map[hypergraph.MemberID]int{}
	for _, c := range g.CommitteesOf(m) {
		if states[l.standings[c].state] == Failed && fence(c) > since {
			streak, n.Fence = streak+1, max(n.Fence, fence(c))
			for _, partner := range g.MembersOf(c) {
				with[partner]++
			}
		}
	}
	for partner, count := range with {
		if partner != m && count == streak {
			return n, false
		}
	}
	return n, streak >= l.plan.GiveUpAfter
}
