package spec

import (
	"cmp"
	"fmt"
	"slices"
)

// Span is a stretch of work by its own timestamps, in any one unit.
type Span struct {
	Meeting    string   // spans of one meeting may overlap
	Members    []string // everybody in that meeting, not only who ran this span
	Start, End int64
}

// CheckSpans is Exclusion for work that is seen only from outside: it returns a
// violation if spans of two meetings with a common member overlap.
func CheckSpans(spans []Span) error {
	spans = slices.SortedFunc(slices.Values(spans), func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	latest := map[string]Span{} // per member, the span that ends last
	for _, s := range spans {
		for _, name := range s.Members {
			last, seen := latest[name]
			if seen && last.Meeting != s.Meeting && s.Start < last.End {
				return &Violation{Exclusion, fmt.Sprintf("%s was in %s until %d, but %s began at %d",
					name, last.Meeting, last.End, s.Meeting, s.Start)}
			}
			if !seen || s.End > last.End {
				latest[name] = s
			}
		}
	}
	return nil
}
