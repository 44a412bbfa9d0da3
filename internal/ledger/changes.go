package ledger

import (
	"iter"
	"slices"
	"sort"

	"github.com/convene-go/convene/hypergraph"
)

// change is one to the records of an entry. It is void once the entry has a later one.
type change struct {
	serial uint64
	entry  *entry
}

func (r change) void() bool { return r.serial != r.entry.serial || len(r.entry.attempts) == 0 }

func (l *Ledger) logChange(e *entry) {
	l.serial++
	e.serial = l.serial
	if len(l.changeLog) == cap(l.changeLog) {
		l.changeLog = slices.DeleteFunc(l.changeLog, change.void)
		l.changeLog = slices.Grow(l.changeLog, len(l.changeLog)/4)
	}
	l.changeLog = append(l.changeLog, change{l.serial, e})
}

// Serial returns the number of the latest change to a record. They count from 1.
func (l *Ledger) Serial() uint64 { return l.serial }

// Since yields the plan's committees whose records have changed after a serial, each with
// that of its latest change, and in the order of those.
func (l *Ledger) Since(after uint64) iter.Seq2[uint64, hypergraph.CommitteeID] {
	return func(yield func(uint64, hypergraph.CommitteeID) bool) {
		first := sort.Search(len(l.changeLog), func(i int) bool { return l.changeLog[i].serial > after })
		for _, r := range l.changeLog[first:] {
			if !r.void() && r.entry.c != Unplanned && !yield(r.serial, r.entry.c) {
				return
			}
		}
	}
}
