package search

import (
	"cmp"
	"math/bits"
	"slices"
	"sync"
)

// question is the search for the cycles that would refute one property.
type question struct {
	property int
	cycles   []Cycle
	possible []int // the cycles whose needed marks occur at all
	pending  int   // how many of those are not yet ruled out
	best     *trap
}

// trap is a component in which a fair run can stay for ever.
type trap struct {
	cycle  int
	entry  id // its state nearest to a start
	states set
	avoid  Marks
}

func newQuestion(property int, cycles []Cycle, seen Marks) *question {
	q := &question{property: property, cycles: cycles}
	for i, c := range cycles {
		if c.Need&^seen == 0 {
			q.possible = append(q.possible, i)
		}
	}
	q.pending = len(q.possible)
	return q
}

// includes reports whether every cycle of kind d is also of kind c.
func (c Cycle) includes(d Cycle) bool {
	return c.Avoid&^d.Avoid == 0 && c.Need&^d.Need == 0 && slices.Equal(c.Strong, d.Strong)
}

// findCycles answers the questions, one kind of cycle to a goroutine. The widest
// kinds go first: ruling one out rules out those that it includes.
func (s *search[S]) findCycles(questions []*question, starts int) {
	type job struct {
		*question
		index int
		Cycle
	}
	var jobs []job
	common := Cycle{Avoid: All, Need: All}
	for _, q := range questions {
		for _, i := range q.possible {
			jobs = append(jobs, job{q, i, q.cycles[i]})
			common.Avoid &= q.cycles[i].Avoid
			common.Need &= q.cycles[i].Need
		}
	}
	slices.SortStableFunc(jobs, func(a, b job) int {
		return cmp.Compare(bits.OnesCount64(uint64(a.Avoid)), bits.OnesCount64(uint64(b.Avoid)))
	})
	s.found.Store(int64(s.store.states.len))
	s.cycles.Store(int64(len(jobs)))
	walkers := make([]*walker[S], len(s.steppers))
	ready := func(worker int) bool {
		if walkers[worker] == nil {
			walkers[worker] = s.newWalker(s.steppers[worker])
		}
		return s.ctx.Err() == nil
	}
	// If most states are starts, few are on a fair cycle of any kind. One pass finds
	// those few, and the search for each kind then skips the rest.
	var live set
	if len(jobs) > 1 && 2*starts > s.store.states.len && ready(0) {
		live = walkers[0].recurrent(common)
	}
	var mu sync.Mutex
	var absent []Cycle
	s.inParallel(len(jobs), func(worker, i int) {
		j := jobs[i]
		mu.Lock()
		finished := slices.ContainsFunc(absent, func(c Cycle) bool { return c.includes(j.Cycle) })
		mu.Unlock()
		var t *trap
		if !finished && ready(worker) {
			t, finished = walkers[worker].nearestTrap(j.Cycle, live)
		}
		s.searched.Add(1)
		mu.Lock()
		defer mu.Unlock()
		switch {
		case t != nil:
			t.cycle = j.index
			if j.best == nil || cmp.Or(cmp.Compare(t.entry, j.best.entry), t.cycle-j.best.cycle) < 0 {
				j.best = t
			}
		case finished:
			j.pending--
			absent = append(absent, j.Cycle)
		}
	})
}

// recurrent returns the states that are on a cycle of kind c, strong fairness aside.
func (w *walker[S]) recurrent(c Cycle) set {
	states := newSet(len(w.order))
	w.components(scope{care: c.Avoid | c.Need, avoid: c.Avoid}, func(marks Marks, members func(func(id) bool)) {
		if c.Need&^marks == 0 {
			for i := range members {
				states.add(i)
			}
		}
	})
	return states
}

func (c Cycle) care() Marks {
	care := c.Avoid | c.Need
	for _, pair := range c.Strong {
		care |= pair.If | pair.Then
	}
	return care
}

// unfair returns the marks that a strongly fair cycle must avoid in a component
// with the given marks: the If of each pair whose Then the component lacks.
func (c Cycle) unfair(marks Marks) (forbidden Marks) {
	for _, pair := range c.Strong {
		if pair.Then&^marks != 0 {
			forbidden |= pair.If & marks
		}
	}
	return forbidden
}

// nearestTrap looks for a cycle of kind c among some states. A component that has
// all the needed marks but is not strongly fair is searched again without the
// offending steps.
func (w *walker[S]) nearestTrap(c Cycle, among set) (best *trap, finished bool) {
	scopes := []scope{{among, c.care(), c.Avoid}}
	for len(scopes) > 0 {
		in := scopes[0]
		scopes = scopes[1:]
		finished = w.components(in, func(marks Marks, members func(func(id) bool)) {
			if c.Need&^marks != 0 {
				return
			}
			var states set
			if avoid := in.avoid | c.unfair(marks); avoid != in.avoid {
				i := slices.IndexFunc(scopes, func(s scope) bool { return s.avoid == avoid })
				if i < 0 {
					i, scopes = len(scopes), append(scopes, scope{newSet(len(w.order)), in.care, avoid})
				}
				states = scopes[i].states
			} else {
				entry := none
				for i := range members {
					entry = min(entry, i)
				}
				if best != nil && best.entry < entry {
					return
				}
				states = newSet(len(w.order))
				best = &trap{entry: entry, states: states, avoid: avoid}
			}
			for i := range members {
				states.add(i)
			}
		})
		if !finished {
			break
		}
	}
	return best, finished
}
