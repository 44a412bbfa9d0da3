package search

import (
	"iter"
	"math/bits"
	"sync"
	"sync/atomic"
)

// maxStates keeps every id, and every position in a depth-first order, below none.
const maxStates = 1<<31 - 1

// reached is what the breadth-first search learnt besides the states.
type reached struct {
	complete bool
	starts   int
	steps    int64
	seen     Marks
	first    [64]id // for each mark in seen, the first state with such a step
}

func (r *reached) note(from id, marks Marks) {
	for fresh := marks &^ r.seen; fresh != 0; fresh &= fresh - 1 {
		r.first[bits.TrailingZeros64(uint64(fresh))] = from
	}
	r.seen |= marks
}

func (r *reached) firstWith(marks Marks) (id, bool) {
	first := none
	for marks &= r.seen; marks != 0; marks &= marks - 1 {
		first = min(first, r.first[bits.TrailingZeros64(uint64(marks))])
	}
	return first, first != none
}

// share is a stretch of the queue that one goroutine expands.
type share[S State] struct {
	from, to id
	steps    int64
	marks    []Marks // of each state's steps together
	arrivals []arrival[S]
}

type arrival[S State] struct {
	state  S
	parent id
}

// stepsPerShare makes a share long enough to be worth handing out, and short
// enough that its arrivals take little memory.
const stepsPerShare = 4096

// reach finds every reachable state. The goroutines expand a batch of the queue
// while nothing is added to the store, and then what they found is added in the queue's
// order. So there are no locks, and the states are numbered as by one goroutine.
func (s *search[S]) reach(starts iter.Seq[S]) (r reached) {
	for start := range starts {
		if !s.admit(start, none) {
			return r
		}
	}
	r.starts = s.store.states.len
	shares := make([]share[S], 8*len(s.steppers))
	buffers := make([][]Step[S], len(s.steppers))
	for head, size := id(0), id(1); int(head) < s.store.states.len; {
		batch, before, steps := shares[:0], head, int64(1)
		for end := id(s.store.states.len); head < end && len(batch) < len(shares); {
			batch = batch[:len(batch)+1]
			next := &batch[len(batch)-1]
			next.from, next.to = head, min(head+size, end)
			head = next.to
		}
		s.inParallel(len(batch), func(worker, i int) { buffers[worker] = s.expand(s.steppers[worker], &batch[i], buffers[worker]) })
		for _, done := range batch {
			steps += done.steps
			if !s.merge(&done, &r) {
				return r
			}
		}
		size = max(1, min(2*size, id(stepsPerShare*int64(head-before)/steps)))
		s.explored.Store(int64(head))
	}
	r.complete = s.ctx.Err() == nil
	return r
}

// inParallel does the jobs from 0 to n-1, begun in that order.
func (s *search[S]) inParallel(n int, do func(worker, job int)) {
	var next atomic.Int64
	work := func(worker int) {
		for job := int(next.Add(1)) - 1; job < n; job = int(next.Add(1)) - 1 {
			do(worker, job)
		}
	}
	var group sync.WaitGroup
	for worker := 1; worker < min(n, len(s.steppers)); worker++ {
		group.Go(func() { work(worker) })
	}
	work(0)
	group.Wait()
}

func (s *search[S]) expand(stepper Stepper[S], job *share[S], steps []Step[S]) []Step[S] {
	done := share[S]{from: job.from, to: job.to, marks: job.marks[:0], arrivals: job.arrivals[:0]}
	for from := job.from; from < job.to && s.ctx.Err() == nil; from++ {
		state := s.store.state(from)
		steps = stepper.Steps(state, All, 0, steps[:0])
		var marks Marks
		for _, step := range steps {
			marks |= step.Marks
			if step.To == state {
				continue
			}
			if known, _ := s.store.find(step.To); known == none {
				done.arrivals = append(done.arrivals, arrival[S]{step.To, from})
			}
		}
		done.steps += int64(len(steps))
		done.marks = append(done.marks, marks)
	}
	*job = done
	return steps
}

func (s *search[S]) merge(done *share[S], r *reached) bool {
	r.steps += done.steps
	for i, marks := range done.marks {
		r.note(done.from+id(i), marks)
	}
	for _, a := range done.arrivals {
		if !s.admit(a.state, a.parent) {
			return false
		}
	}
	return s.ctx.Err() == nil
}

// admit adds a state if it is new, and reports whether the search may go on.
func (s *search[S]) admit(state S, parent id) bool {
	known, slot := s.store.find(state)
	if known != none {
		return true
	}
	if n := s.store.states.len; n == maxStates || n > 0 && n == s.options.MaxStates {
		s.stop(ErrStates)
		return false
	}
	s.store.add(state, slot, parent)
	if s.store.states.len%64 != 0 {
		return true
	}
	s.found.Store(int64(s.store.states.len))
	return s.ctx.Err() == nil
}
