package search

// walker finds the strongly connected components of a part of the state graph,
// depth first by the path-based method, with the marks inside each.
type walker[S State] struct {
	*search[S]
	stepper Stepper[S]
	order   []uint32 // 1 + a state's place in open; 0 before that, and none after
	open    pile[id] // visited states whose component is not complete
	path    pile[frame]
	roots   pile[root]
	// recent holds the steps of the last states on the path. Those of all would
	// take more memory than the states do.
	recent [256]expansion[S]
}

type frame struct {
	state id
	next  uint32 // the first step not yet followed
}

// root stands for the part of a component found so far.
type root struct {
	order         uint32
	cyclic        bool
	inside, entry Marks // of the steps within it, and of the step that led to it
}

type expansion[S State] struct {
	of    id
	steps []Step[S]
}

// scope is a part of the state graph: the steps between some states that avoid some marks.
type scope struct {
	states      set
	care, avoid Marks
}

// newWalker returns nil if memory does not allow one.
func (s *search[S]) newWalker(stepper Stepper[S]) *walker[S] {
	if !s.memory.reserve(4 * s.store.states.len) {
		return nil
	}
	w := &walker[S]{search: s, stepper: stepper, order: make([]uint32, s.store.states.len)}
	w.open.memory, w.path.memory, w.roots.memory = &s.memory, &s.memory, &s.memory
	return w
}

// components calls found for each component that has a cycle, and reports whether
// it got to the end. During the call, members yields the component's states.
func (w *walker[S]) components(in scope, found func(marks Marks, members func(func(id) bool))) bool {
	clear(w.order)
	w.open.len, w.path.len, w.roots.len = 0, 0, 0
	for i := range w.recent {
		w.recent[i].of = none
	}
	var first int
	members := func(yield func(id) bool) {
		for i := first; i < w.open.len && yield(*w.open.at(i)); {
			i++
		}
	}
	for start := range id(len(w.order)) {
		if w.order[start] != 0 || !in.states.has(start) {
			continue
		}
		for w.enter(start, 0); w.path.len > 0; {
			if w.ctx.Err() != nil {
				return false
			}
			if w.descend(&in) || w.order[w.path.pop().state] != w.roots.top().order {
				continue
			}
			r := w.roots.pop()
			first = int(r.order) - 1
			if r.cyclic {
				found(r.inside, members)
			}
			for w.open.len > first {
				w.order[w.open.pop()] = none
			}
		}
	}
	return true
}

func (w *walker[S]) enter(state id, by Marks) {
	w.open.push(state)
	w.order[state] = uint32(w.open.len)
	w.path.push(frame{state: state})
	w.roots.push(root{order: uint32(w.open.len), entry: by})
}

// descend follows the steps of the path's last state up to the first that leads
// to an unvisited one, and reports whether there was such a step.
func (w *walker[S]) descend(in *scope) bool {
	f, e := w.path.top(), &w.recent[w.path.len%len(w.recent)]
	from := w.store.state(f.state)
	if e.of != f.state {
		e.of, e.steps = f.state, w.stepper.Steps(from, in.care, in.avoid, e.steps[:0])
	}
	for _, step := range e.steps[f.next:] {
		f.next++
		if step.Marks&in.avoid != 0 {
			continue
		}
		to := f.state
		if step.To != from {
			to, _ = w.store.find(step.To)
		}
		switch order := w.order[to]; {
		case order == none || !in.states.has(to):
		case order == 0:
			w.enter(to, step.Marks)
			return true
		default: // the step closes a cycle, which joins all the roots on it
			marks := step.Marks
			for w.roots.top().order > order {
				r := w.roots.pop()
				marks |= r.inside | r.entry
			}
			r := w.roots.top()
			r.inside, r.cyclic = r.inside|marks, true
		}
	}
	return false
}
