package ledger

import (
	"maps"
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/verdict"
)

// Medians returns those of this period. Nobody changes the map.
func (l *Ledger) Medians() plan.Medians { return l.medians[l.calendar.Period] }

// indexMedians makes new maps, since callers keep the old.
func (l *Ledger) indexMedians() {
	l.medians, l.current = map[int64]plan.Medians{}, false
	for _, b := range l.plan.Expect {
		if n := l.Note(result.Median, b.Number); l.medianHolds(n) {
			if l.medians[n.Period] == nil {
				l.medians[n.Period] = plan.Medians{}
			}
			l.medians[n.Period][b.Number] = n.Value
		}
	}
}

// medianHolds keeps a median from judging other committees than its own, or a run that goes on
// after a halt had cut its results short.
func (l *Ledger) medianHolds(n result.Note) bool {
	return n.On && n.Reason == l.plan.PlannedLayout().String() && (n.Epoch == 0 || n.Epoch == l.Halt().Version)
}

// PresumeMedians is for whoever reads the results while no process runs, and so may have a bound
// that none has seen. It works out the medians that no note gives, or with false forgets those.
func (l *Ledger) PresumeMedians(on bool) {
	if !l.plan.HasRelativeBounds() {
		return
	}
	l.indexMedians()
	lacks := func(b plan.Bound) bool { _, known := l.Medians()[b.Number]; return b.Relative && !known }
	if on && slices.ContainsFunc(l.plan.Expect, lacks) {
		medians := l.findMedians()
		maps.Copy(medians, l.Medians())
		l.medians[l.calendar.Period] = medians
	}
}

// tellMedians passes on those that are new. One that it has told before it tells again only if
// that was withdrawn.
func (l *Ledger) tellMedians(tell func(result.Note)) (news bool) {
	medians := l.findMedians()
	if l.told.medians == nil {
		l.told.medians = map[string]result.Note{}
	}
	for _, name := range slices.Sorted(maps.Keys(medians)) {
		n := result.Note{Period: l.calendar.Period, Value: medians[name], Reason: l.plan.PlannedLayout().String()}
		if l.Halt().On {
			n.Epoch = l.Halt().Version
		}
		value, holds := l.Medians()[name]
		if (!holds || value != n.Value) && (l.told.medians[name] != n || !l.Note(result.Median, name).On) {
			revised := l.Revise(result.Median, name, true)
			revised.Period, revised.Value, revised.Reason, revised.Epoch = n.Period, n.Value, n.Reason, n.Epoch
			tell(revised)
			news = true
		}
		l.told.medians[name] = n
	}
	return news
}

// findMedians works out those that relative bounds need, from the last attempt of each planned
// committee that gave the number.
func (l *Ledger) findMedians() plan.Medians {
	medians := plan.Medians{}
	for _, b := range l.plan.Expect {
		if _, found := medians[b.Number]; found || !b.Relative {
			continue
		}
		var values []verdict.Value
		for c := range hypergraph.CommitteeID(l.plan.Planned()) {
			before := len(values)
			for _, a := range slices.Backward(attemptsOf(l.committees[c])) {
				if len(values) == before && a.period == l.calendar.Period {
					values = a.appendValues(values, c, b.Number)
				}
			}
		}
		if values != nil {
			medians[b.Number] = verdict.Compare(l.plan, values, verdict.ScaleOf(l.plan, b.Number)).Usual
		}
	}
	return medians
}

func (a *attempt) appendValues(values []verdict.Value, c hypergraph.CommitteeID, number string) []verdict.Value {
	for i := range a.parts {
		if value, wrote := a.parts[i].value(number); wrote && result.IsNumber(value) {
			values = append(values, verdict.Value{Committee: c, X: value})
		}
	}
	return values
}
