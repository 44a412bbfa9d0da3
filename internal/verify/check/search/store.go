package search

import (
	"math"
	"sync/atomic"
	"unsafe"
)

// id numbers the states in the order of their discovery, and so by their distance
// from a start.
type id = uint32

const none id = math.MaxUint32

// meter counts the bytes of everything that grows with the number of states.
type meter struct {
	used, peak atomic.Int64
	limit      int64
	exceeded   func()
}

// take counts n bytes more and reports whether they are within the budget.
func (m *meter) take(n int) bool {
	used := m.used.Add(int64(n))
	for peak := m.peak.Load(); used > peak && !m.peak.CompareAndSwap(peak, used); {
		peak = m.peak.Load()
	}
	return m.limit == 0 || used <= m.limit || m.refuse()
}

// reserve is take for a large block, which is not counted if it would not fit.
func (m *meter) reserve(n int) bool {
	if m.limit != 0 && m.used.Load()+int64(n) > m.limit {
		return m.refuse()
	}
	return m.take(n)
}

func (m *meter) refuse() bool {
	m.exceeded()
	return false
}

const pageLen = 1 << 10

// pile is a stack that grows without copying, so without doubling its memory.
type pile[T any] struct {
	pages  []*[pageLen]T
	len    int
	memory *meter
}

func (p *pile[T]) at(i int) *T { return &p.pages[uint(i)/pageLen][uint(i)%pageLen] }
func (p *pile[T]) top() *T     { return p.at(p.len - 1) }

func (p *pile[T]) push(v T) {
	if p.len == len(p.pages)*pageLen {
		p.memory.take(pageLen * int(unsafe.Sizeof(v)))
		p.pages = append(p.pages, new([pageLen]T))
	}
	p.len++
	*p.top() = v
}

func (p *pile[T]) pop() T {
	p.len--
	return *p.at(p.len)
}

// set is a set of states. The nil set has them all.
type set []uint64

func newSet(states int) set { return make(set, states/64+1) }
func (s set) add(i id)      { s[i/64] |= 1 << (i % 64) }
func (s set) has(i id) bool { return s == nil || s[i/64]>>(i%64)&1 != 0 }

// store numbers states. Any number of goroutines may find while none adds.
type store[S State] struct {
	states  pile[S]
	parents pile[id] // the state from which each was first reached; none for a start
	slots   []id     // open addressing, at most half full; holds id+1, so that zero is empty
	memory  *meter
}

func (t *store[S]) init(m *meter) {
	t.states.memory, t.parents.memory, t.memory = m, m, m
	t.slots = make([]id, pageLen)
	m.take(4 * len(t.slots))
}

func (t *store[S]) state(i id) S { return *t.states.at(int(i)) }

// find returns the number of s, or none and the slot that it would take.
func (t *store[S]) find(s S) (i id, slot int) {
	mask := len(t.slots) - 1
	for slot = int(s.Hash()) & mask; ; slot = (slot + 1) & mask {
		i = t.slots[slot] - 1
		if i == none || t.state(i) == s {
			return i, slot
		}
	}
}

// add numbers a new state, whose slot find has just returned.
func (t *store[S]) add(s S, slot int, parent id) {
	t.states.push(s)
	t.parents.push(parent)
	t.slots[slot] = id(t.states.len)
	if old := len(t.slots); 2*t.states.len > old && t.memory.reserve(8*old) {
		t.slots = make([]id, 2*old)
		t.memory.used.Add(-4 * int64(old))
		for i := range id(t.states.len) {
			_, slot := t.find(t.state(i))
			t.slots[slot] = i + 1
		}
	}
}
