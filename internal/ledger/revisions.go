package ledger

import (
	"iter"
	"slices"
	"sort"

	"github.com/convene-go/convene/hypergraph"
)

// revision is a change to an entry. It is void once the entry has a later one.
type revision struct {
	serial uint64
	entry  *entry
}

func (r revision) void() bool { return r.serial != r.entry.serial || len(r.entry.attempts) == 0 }

func (l *Ledger) revise(e *entry) {
	l.serial++
	e.serial = l.serial
	if len(l.revisions) == cap(l.revisions) {
		l.revisions = slices.DeleteFunc(l.revisions, revision.void)
		l.revisions = slices.Grow(l.revisions, len(l.revisions)/4)
	}
	l.revisions = append(l.revisions, revision{l.serial, e})
}

// Serial returns the number of the latest change to a record. They count from 1.
func (l *Ledger) Serial() uint64 { return l.serial }

// Since yields the plan's committees whose records have changed after a serial, each with
// that of its latest change, and in the order of those.
func (l *Ledger) Since(after uint64) iter.Seq2[uint64, hypergraph.CommitteeID] {
	return func(yield func(uint64, hypergraph.CommitteeID) bool) {
		first := sort.Search(len(l.revisions), func(i int) bool { return l.revisions[i].serial > after })
		for _, r := range l.revisions[first:] {
			if !r.void() && r.entry.c != Unplanned && !yield(r.serial, r.entry.c) {
				return
			}
		}
	}
}
