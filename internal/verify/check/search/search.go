// Package search explores every state of a finite model. It knows nothing of
// committees: a model puts [Marks] on its steps, and a property says which marks
// no step, or no cycle, may have.
//
// States are kept whole, never as hashes, so a verdict is exact. Steps are not
// kept at all but computed again when needed. The result, witnesses included,
// does not depend on the number of processors.
package search

import (
	"context"
	"errors"
	"iter"
	"runtime"
	"sync/atomic"
	"time"
)

// State is a model's state, as a small value.
type State interface {
	comparable
	// Hash is well mixed in all its bits.
	Hash() uint64
}

// Packed is a [State] of at most 64 bits.
type Packed uint64

// Hash multiplies and folds twice, since neighbouring states differ in few bits.
func (p Packed) Hash() uint64 {
	h := uint64(p) * 0x9e3779b97f4a7c15
	h = (h ^ h>>32) * 0xd6e8feb86659fd93
	return h ^ h>>32
}

// Marks is a set of facts about a step. A fact about a state goes on every step
// from that state.
type Marks uint64

// All has every mark.
const All = ^Marks(0)

// Step leads to a state.
type Step[S State] struct {
	To    S
	Marks Marks
}

// Model is a finite transition system.
type Model[S State] interface {
	Starts() iter.Seq[S]
	// NewStepper is called once for each goroutine of a search.
	NewStepper() Stepper[S]
}

// Stepper computes a model's steps.
type Stepper[S State] interface {
	// Steps appends the steps from a state, always in the same order. A run may
	// rest in a state only if a step leads from it to itself.
	//
	// To save work, it may leave out marks that are not in care, and steps that
	// have a mark in avoid.
	Steps(from S, care, avoid Marks, steps []Step[S]) []Step[S]
}

// Property holds unless a reachable step has a mark in Never, or there is a
// reachable cycle of one of the given kinds.
type Property struct {
	Never  Marks
	Cycles []Cycle
}

// Cycle describes the endless runs that would refute a property.
//
// To be weakly fair to an action, mark the steps that take it or find it disabled,
// and put that mark in Need.
type Cycle struct {
	Avoid  Marks  // no step of the cycle has any of these
	Need   Marks  // each of these is on some step
	Strong []Pair // strong fairness
}

// Pair demands that a cycle with any mark in If has every mark in Then.
type Pair struct{ If, Then Marks }

// Verdict says whether a property holds.
type Verdict string

// A verdict is Unknown if the search ended before it was settled.
const (
	Holds   Verdict = "holds"
	Fails   Verdict = "fails"
	Unknown Verdict = "unknown"
)

// Finding is the verdict on a property and, if it fails, a run that shows so.
type Finding[S State] struct {
	Verdict Verdict
	// Stem is a shortest run from a start: through a step with a mark in Never, or
	// else to a state on a refuting cycle.
	Stem []Link[S]
	// Loop is that cycle, pieced together from shortest paths, and Cycle its index
	// in [Property.Cycles].
	Loop  []Link[S]
	Cycle int
}

// Link is a step of a run.
type Link[S State] struct {
	From S
	Step[S]
	Index int // among Steps(From, All, 0, nil)
}

// Options are the budgets of a search, where zero means none, and its observer.
// Time is limited by the context.
type Options struct {
	MaxStates int
	MaxBytes  int64
	// Progress, if set, is called a few times a second, from one goroutine.
	Progress func(Progress)
}

// Progress tells how far a search has come.
type Progress struct {
	States, Explored int // found, and expanded
	Cycles, Searched int // kinds of cycle in all, and done; zero until all states are known
	Bytes            int64
}

// Result is what a search found.
type Result[S State] struct {
	Findings []Finding[S] // one for each property
	States   int
	Steps    int64
	Seen     Marks // on any reachable step
	Bytes    int64 // the most that the search's tables and stacks held at once
	// Stopped is ErrStates, ErrMemory or the context's cause if the search ended early.
	Stopped error
}

// The budgets that may run out.
var (
	ErrStates = errors.New("the budget of states ran out")
	ErrMemory = errors.New("the budget of memory ran out")
)

type search[S State] struct {
	ctx      context.Context
	stop     context.CancelCauseFunc
	options  Options
	steppers []Stepper[S]
	store    store[S]
	memory   meter

	found, explored, cycles, searched atomic.Int64
}

// Run decides the properties on every processor. If a budget runs out or ctx ends,
// it returns soon, and whatever has not been settled is Unknown.
func Run[S State](ctx context.Context, model Model[S], properties []Property, options Options) Result[S] {
	s := &search[S]{options: options}
	s.ctx, s.stop = context.WithCancelCause(ctx)
	defer s.stop(nil)
	s.memory.limit, s.memory.exceeded = options.MaxBytes, func() { s.stop(ErrMemory) }
	s.store.init(&s.memory)
	for range runtime.GOMAXPROCS(0) {
		s.steppers = append(s.steppers, model.NewStepper())
	}
	defer s.reportProgress()()

	reached := s.reach(model.Starts())
	result := Result[S]{
		Findings: make([]Finding[S], len(properties)),
		States:   s.store.states.len, Steps: reached.steps, Seen: reached.seen,
	}
	var open []*question
	for i, p := range properties {
		result.Findings[i].Verdict = Unknown
		if id, ok := reached.firstWith(p.Never); ok {
			result.Findings[i] = Finding[S]{Verdict: Fails, Stem: s.stemThrough(id, p.Never)}
		} else if reached.complete {
			open = append(open, newQuestion(i, p.Cycles, reached.seen))
		}
	}
	s.findCycles(open, reached.starts)
	for _, q := range open {
		if q.best != nil {
			result.Findings[q.property] = s.lasso(q.best, q.cycles[q.best.cycle])
		} else if q.pending == 0 {
			result.Findings[q.property].Verdict = Holds
		}
	}
	result.Bytes, result.Stopped = s.memory.peak.Load(), context.Cause(s.ctx)
	return result
}

// reportProgress calls the observer until the returned function is called.
func (s *search[S]) reportProgress() (stop func()) {
	if s.options.Progress == nil {
		return func() {}
	}
	quit := make(chan struct{})
	go func() {
		tick := time.NewTicker(250 * time.Millisecond)
		defer tick.Stop()
		for {
			select {
			case <-quit:
				return
			case <-tick.C:
				s.options.Progress(Progress{
					States: int(s.found.Load()), Explored: int(s.explored.Load()),
					Cycles: int(s.cycles.Load()), Searched: int(s.searched.Load()),
					Bytes: s.memory.used.Load(),
				})
			}
		}
	}()
	return func() { quit <- struct{}{} }
}
