package ledger

import (
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/verdict"
)

// A record says only how its commands ended. Its numbers are held to the plan's bounds whenever it
// is read, so a bound that is added, changed or known only later applies to all results alike.

// reading is the value that a job gave for one of the plan's bounds, by its index.
type reading struct {
	bound int
	value float64
}

// readingsOf returns a pointer, since most records have none.
func (l *Ledger) readingsOf(r *result.Record) *[]reading {
	var readings []reading
	for i, b := range l.plan.Expect {
		if value, wrote := r.Numbers[b.Number]; wrote {
			readings = append(readings, reading{i, value})
		}
	}
	if readings == nil {
		return nil
	}
	return new(readings)
}

func (p *part) values() []reading {
	if p.readings == nil {
		return nil
	}
	return *p.readings
}

// miss returns why an attempt whose commands have succeeded has failed, or nil. The first member
// with a number out of bounds is named, as the meeting does.
func (l *Ledger) miss(e *entry, a *attempt) *result.Miss {
	if l.plan.Expect == nil {
		return nil
	}
	var written uint64
	complete := e.c != Unplanned
	for _, m := range l.membersOf(e) {
		name := l.plan.Graph.MemberName(m)
		i := slices.IndexFunc(a.parts, func(p part) bool { return p.member.Value() == name && p.outcome.Value() != "" })
		if i < 0 {
			complete = false
			continue
		}
		for _, r := range a.parts[i].values() {
			written |= 1 << r.bound
			if cause := l.plan.Expect[r.bound].Miss(r.value, l.mediansIn(a.period)); cause != "" {
				return &result.Miss{Member: name, Cause: cause}
			}
		}
	}
	if cause := l.plan.Unwritten(written); complete && cause != "" {
		return &result.Miss{Cause: cause}
	}
	return nil
}

func (l *Ledger) mediansIn(period int64) plan.Medians { return l.medians[period] }

// Medians returns those of this period. Nobody changes the map.
func (l *Ledger) Medians() plan.Medians { return l.mediansIn(l.calendar.Period) }

// findMedians works out those that relative bounds need, from the last attempt of each planned
// committee that gave the number.
func (l *Ledger) findMedians() plan.Medians {
	medians := plan.Medians{}
	for i, b := range l.plan.Expect {
		if !b.Relative {
			continue
		}
		var values []verdict.Value
		for c := range hypergraph.CommitteeID(l.plan.Planned()) {
			before := len(values)
			for _, a := range slices.Backward(attemptsOf(l.committees[c])) {
				if len(values) == before && a.period == l.calendar.Period {
					values = a.appendValues(values, c, i)
				}
			}
		}
		if values != nil {
			medians[b.Number] = verdict.Compare(l.plan, values, verdict.NumberMargin).Usual
		}
	}
	return medians
}

func (a *attempt) appendValues(values []verdict.Value, c hypergraph.CommitteeID, bound int) []verdict.Value {
	for i := range a.parts {
		for _, r := range a.parts[i].values() {
			if r.bound == bound && result.IsNumber(r.value) {
				values = append(values, verdict.Value{Committee: c, X: r.value})
			}
		}
	}
	return values
}
