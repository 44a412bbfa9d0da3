package goroutines

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/convene-go/convene/hypergraph"
)

// table is the bookkeeping that the peers share: a counter for each committee. It
// passes values, and lets a call be withdrawn. It has no fairness, offers, fences,
// checks for misuse or recovery.
type table struct {
	g       *hypergraph.Graph
	missing []int32 // per committee: members that are not calling
	done    []int   // per committee: members that are done
	values  [][]int // per committee
	value   []int
	in      []committee // per member, or calling, or idle
}

const (
	idle    committee = -1
	calling committee = -2
)

func newTable(g *hypergraph.Graph) *table {
	t := &table{g: g, done: make([]int, g.NumCommittees()), value: make([]int, g.NumMembers())}
	for c := range committee(g.NumCommittees()) {
		size := len(g.MembersOf(c))
		t.missing, t.values = append(t.missing, int32(size)), append(t.values, make([]int, size))
	}
	for range g.NumMembers() {
		t.in = append(t.in, idle)
	}
	return t
}

// call returns the committee that p's call completes, or calling.
func (t *table) call(p member) committee {
	full := calling
	t.in[p], t.value[p] = calling, int(p)
	for _, c := range t.g.CommitteesOf(p) {
		t.missing[c]--
		if t.missing[c] == 0 && full == calling {
			full = c
		}
	}
	if full != calling {
		for i, q := range t.g.MembersOf(full) {
			t.endCall(q, full)
			t.values[full][i] = t.value[q]
		}
	}
	return full
}

func (t *table) endCall(p member, in committee) {
	t.in[p] = in
	for _, c := range t.g.CommitteesOf(p) {
		t.missing[c]++
	}
}

// finish reports whether the caller is the last of c to be done.
func (t *table) finish(c committee) bool {
	t.done[c]++
	if t.done[c] < len(t.values[c]) {
		return false
	}
	t.done[c] = 0
	return true
}

func wakeChannels(g *hypergraph.Graph) []chan committee {
	wake := make([]chan committee, g.NumMembers())
	for p := range wake {
		wake[p] = make(chan committee, 1)
	}
	return wake
}

// Mutex is the one to beat: one lock around the table, and a channel to wake each
// member. It wakes others after unlocking, and whoever comes last never parks. The
// closing barrier is an atomic counter, so a member locks once for each meeting.
var Mutex = Contender{Name: "mutex", prepare: func(_ context.Context, g *hypergraph.Graph) func(member) meetFunc {
	var mu sync.Mutex
	t, wake := newTable(g), wakeChannels(g)
	done := make([]atomic.Uint64, g.NumCommittees()) // over all of a committee's meetings
	wakeOthers := func(p member, c committee) {
		for _, q := range g.MembersOf(c) {
			if q != p {
				wake[q] <- c
			}
		}
	}
	return func(p member) meetFunc {
		return func(ctx context.Context) int {
			mu.Lock()
			c := t.call(p)
			mu.Unlock()
			if c != calling {
				wakeOthers(p, c)
			} else {
				select {
				case c = <-wake[p]:
				case <-ctx.Done():
					mu.Lock()
					defer mu.Unlock()
					if t.in[p] == calling {
						t.endCall(p, idle)
					}
					return 0
				}
			}
			if done[c].Add(1)%uint64(len(t.values[c])) == 0 {
				wakeOthers(p, c)
			} else {
				select {
				case <-wake[p]:
				case <-ctx.Done():
					return 0
				}
			}
			return len(t.values[c])
		}
	}
}}

// Cond is the same lock with a condition variable for each member.
var Cond = Contender{Name: "sync.Cond", prepare: func(ctx context.Context, g *hypergraph.Graph) func(member) meetFunc {
	var mu sync.Mutex
	t, conds, ended := newTable(g), make([]sync.Cond, g.NumMembers()), false
	for p := range conds {
		conds[p].L = &mu
	}
	// A Cond cannot watch a context, so this peer cannot cancel one call, only all.
	context.AfterFunc(ctx, func() {
		mu.Lock()
		defer mu.Unlock()
		ended = true
		for p := range conds {
			conds[p].Signal()
		}
	})
	return func(p member) meetFunc {
		return func(context.Context) int {
			mu.Lock()
			if c := t.call(p); c != calling {
				for _, q := range g.MembersOf(c) {
					conds[q].Signal()
				}
			}
			for t.in[p] == calling && !ended {
				conds[p].Wait()
			}
			c := t.in[p]
			mu.Unlock() // the meeting's work would go here

			mu.Lock()
			defer mu.Unlock()
			if !ended && t.finish(c) {
				for _, q := range g.MembersOf(c) {
					t.in[q] = idle
					conds[q].Signal()
				}
			}
			for t.in[p] != idle && !ended {
				conds[p].Wait()
			}
			if ended {
				return 0
			}
			return len(t.values[c])
		}
	}
}}

// Coordinator is a goroutine that owns the table and takes requests on a channel.
var Coordinator = Contender{Name: "coordinator", prepare: func(ctx context.Context, g *hypergraph.Graph) func(member) meetFunc {
	type request struct {
		from   member
		doneIn committee // or calling
	}
	t, wake := newTable(g), wakeChannels(g)
	requests := make(chan request, g.NumMembers()+1) // so that a send never blocks
	context.AfterFunc(ctx, func() { requests <- request{doneIn: idle} })
	go func() {
		for r := <-requests; r.doneIn != idle; r = <-requests {
			c := r.doneIn
			if c == calling {
				c = t.call(r.from)
			} else if !t.finish(c) {
				continue
			}
			if c != calling {
				for _, q := range g.MembersOf(c) {
					wake[q] <- c
				}
			}
		}
	}()
	return func(p member) meetFunc {
		return func(ctx context.Context) int {
			c := calling
			for range 2 {
				requests <- request{p, c}
				select {
				case c = <-wake[p]:
				case <-ctx.Done():
					return 0
				}
			}
			return len(t.values[c])
		}
	}
}}
