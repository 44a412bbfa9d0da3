package search

import (
	"math/bits"
	"slices"
)

func (s *search[S]) links(from id) []Link[S] {
	state := s.store.state(from)
	var links []Link[S]
	for i, step := range s.steppers[0].Steps(state, All, 0, nil) {
		links = append(links, Link[S]{state, step, i})
	}
	return links
}

// firstLink returns the first step from a state that fits. There must be one.
func (s *search[S]) firstLink(from id, fits func(Link[S]) bool) Link[S] {
	links := s.links(from)
	return links[slices.IndexFunc(links, fits)]
}

// stemTo returns a shortest run from a start to a state.
func (s *search[S]) stemTo(to id) (stem []Link[S]) {
	for from := *s.store.parents.at(int(to)); from != none; to, from = from, *s.store.parents.at(int(from)) {
		stem = append(stem, s.firstLink(from, func(l Link[S]) bool { return l.To == s.store.state(to) }))
	}
	slices.Reverse(stem)
	return stem
}

func (s *search[S]) stemThrough(last id, marks Marks) []Link[S] {
	return append(s.stemTo(last), s.firstLink(last, func(l Link[S]) bool { return l.Marks&marks != 0 }))
}

// lasso builds a counterexample: a stem to the trap's entry, then a loop that keeps
// going to the nearest step with a mark that it still needs, and ends at the entry.
func (s *search[S]) lasso(t *trap, c Cycle) Finding[S] {
	f := Finding[S]{Verdict: Fails, Stem: s.stemTo(t.entry), Cycle: t.cycle}
	home := s.store.state(t.entry)
	var have Marks
	for at := home; ; at = f.Loop[len(f.Loop)-1].To {
		need := c.Need
		for _, pair := range c.Strong {
			if pair.If&have != 0 {
				need |= pair.Then
			}
		}
		need &^= have
		if need == 0 && at == home && f.Loop != nil {
			return f
		}
		for _, l := range s.pathWithin(t, at, func(l Link[S]) int {
			if need == 0 && l.To == home {
				return 1
			}
			return bits.OnesCount64(uint64(l.Marks & need))
		}) {
			f.Loop, have = append(f.Loop, l), have|l.Marks
		}
	}
}

// pathWithin returns a shortest path inside a trap whose last step has a positive
// worth, preferring the highest. There must be one.
func (s *search[S]) pathWithin(t *trap, from S, worth func(Link[S]) int) []Link[S] {
	start, _ := s.store.find(from)
	parents := map[id]id{start: none}
	var path []Link[S]
	for level, most := []id{start}, 0; path == nil; {
		var next []id
		for _, at := range level {
			for _, l := range s.links(at) {
				to, _ := s.store.find(l.To)
				if l.Marks&t.avoid != 0 || !t.states.has(to) {
					continue
				}
				if w := worth(l); w > most {
					path, most = []Link[S]{l}, w
				}
				if _, seen := parents[to]; !seen {
					parents[to], next = at, append(next, to)
				}
			}
		}
		level = next
	}
	for to, _ := s.store.find(path[0].From); to != start; to = parents[to] {
		path = append(path, s.firstLink(parents[to], func(l Link[S]) bool {
			return l.To == s.store.state(to) && l.Marks&t.avoid == 0
		}))
	}
	slices.Reverse(path)
	return path
}
