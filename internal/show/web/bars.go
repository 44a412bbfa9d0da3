package web

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/convene-go/convene/internal/control"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

// bar is an attempt on the timeline. The page works out earlier moments from these alone.
type bar struct {
	committee  int
	start, end float64
	look       string
	final      bool    // it left the committee failed, with no retry to come
	lapses     float64 // when its period ends, if the plan repeats
}

// MarshalJSON writes a list, since keys would be most of the page's data.
func (b bar) MarshalJSON() ([]byte, error) {
	text := fmt.Appendf(nil, "[%d,%.4f,%.4f,%q", b.committee, b.start, b.end, b.look)
	if b.final || b.lapses != 0 {
		text = fmt.Appendf(text, ",%t,%.3f", b.final, b.lapses)
	}
	return append(text, ']'), nil
}

func (v view) appendBars(bars []bar, c int) []bar {
	s := v.snapshot
	for i, a := range s.Committees[c].Attempts {
		if a.Began.IsZero() {
			continue
		}
		b := bar{committee: c, start: unix(a.Began), end: unix(a.Ended), look: "failed", final: isFinal(s.Plan, s.Committees[c], i)}
		switch a.Outcome {
		case "":
			b.look, b.end = "running", unix(s.Taken)
		case result.Succeeded, result.Interrupted:
			b.look = string(a.Outcome)
		}
		if _, ends := s.Plan.Schedule.Bounds(time.UnixMilli(a.Period)); !ends.IsZero() {
			b.lapses = unix(ends)
		}
		b.end = max(b.end, b.start)
		bars = append(bars, b)
	}
	return bars
}

// isFinal reports whether c stood as failed after its attempt i. A rerun, "convene next" and a new
// period all count the attempts from 1 again.
func isFinal(p *plan.Plan, c *control.Committee, i int) bool {
	a, last := c.Attempts[i], i == len(c.Attempts)-1
	switch {
	case last && c.State == ledger.Failed:
		return true
	case a.Outcome == "", a.Outcome == result.Succeeded:
		return false
	case a.Outcome == result.Interrupted:
		return p.OnDoubt == plan.OnDoubtFail
	}
	return a.Number > p.Retries && (last || c.Attempts[i+1].Number <= a.Number)
}

func sortBars(bars []bar) {
	slices.SortStableFunc(bars, func(a, b bar) int { return cmp.Compare(a.start, b.start) })
}
