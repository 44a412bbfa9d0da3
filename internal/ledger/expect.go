package ledger

import (
	"slices"

	"github.com/convene-go/convene/internal/result"
)

// A record says only how its commands ended. Its numbers are held to the plan's bounds whenever it
// is read, so a bound that is added, changed or known only later applies to all results alike.

// reading is the value that a job gave for a number that has a bound.
type reading struct {
	number string
	value  float64
}

// readingsOf returns a pointer, since most records have none.
func (l *Ledger) readingsOf(r *result.Record) *[]reading {
	var readings []reading
	for _, b := range l.plan.Expect {
		if value, wrote := r.Numbers[b.Number]; wrote {
			readings = append(readings, reading{b.Number, value})
		}
	}
	if readings == nil {
		return nil
	}
	return new(readings)
}

func (p *part) value(number string) (value float64, wrote bool) {
	for i := 0; p.readings != nil && i < len(*p.readings); i++ {
		if r := (*p.readings)[i]; r.number == number {
			return r.value, true
		}
	}
	return 0, false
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
		for j, b := range l.plan.Expect {
			value, wrote := a.parts[i].value(b.Number)
			if !wrote {
				continue
			}
			written |= 1 << j
			if cause := b.Miss(value, l.medians[a.period]); cause != "" {
				return &result.Miss{Member: name, Cause: cause}
			}
		}
	}
	if cause := l.plan.Unwritten(written); complete && cause != "" {
		return &result.Miss{Cause: cause}
	}
	return nil
}
