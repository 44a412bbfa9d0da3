package job

import (
	"os"
	"slices"
	"sync"
)

// trees yields the live trees.
func (s *server) trees(yield func(*tree) bool) {
	for _, t := range s.tasks {
		for _, tr := range [...]*tree{t.main, t.cleanup} {
			if tr.live() && !yield(tr) {
				return
			}
		}
	}
}

// sweep signals the trees that are ending, and notes those that are gone. All
// share one pass over the process table.
//
// Once a tree's first process has been reaped, whatever is left of it descends
// from an orphan that the supervisor has adopted. That orphan stays in the table,
// if only as a zombie, until the next reap. So no amount of forking can make a
// tree look empty.
func (s *server) sweep(now Instant) {
	orphans := sync.OnceValue(s.orphanMarks)
	mayHaveOrphans := func(t *tree) bool {
		return slices.ContainsFunc(orphans(), func(m mark) bool { return m == t.mark || !s.isLive(m) })
	}
	var ending []*tree
	due := now >= s.lookAt
	for t := range s.trees {
		switch {
		case t.killAt == 0:
		case t.exited && !mayHaveOrphans(t):
			t.gone = true
		default:
			ending = append(ending, t)
			due = due || t.signalDue(now) || t.exited && s.reaped
		}
	}
	s.reaped = false
	if len(ending) == 0 || !due {
		return
	}
	trees, err := s.census() // if this fails, process groups can still be signalled
	for _, t := range ending {
		if err == nil && t.exited && len(trees[t.mark]) == 0 {
			t.gone = true
		} else {
			t.signal(trees[t.mark], now)
		}
	}
	s.lookAt = Now().Add(pollInterval)
}

func (s *server) isLive(m mark) bool {
	t := s.tasks[m&^1]
	return t != nil && (m == t.main.mark && t.main.live() || t.cleanup.live() && m == t.cleanup.mark)
}

func (s *server) census() (map[mark][]process, error) {
	table, err := processes()
	if err != nil {
		return nil, err
	}
	self, strangers := os.Getpid(), map[int]mark{}
	o := owners{marks: map[mark]bool{}, sessions: map[int]mark{}}
	if adoptsOrphans {
		o.adopter = self
	}
	for t := range s.trees {
		o.marks[t.mark] = true
		o.sessions[t.pid] = max(o.sessions[t.pid], t.mark) // an id may have been used again
	}
	o.orphan = func(p process) mark {
		if p.parent != self {
			return 0
		}
		newest, known := s.strangers[p.pid]
		if !known {
			newest = s.newest
		}
		strangers[p.pid] = newest
		return s.heir(p, newest)
	}
	trees := o.divide(table)
	s.strangers = strangers
	return trees, nil
}

// heir picks the tree for an orphan whose job is unknown: the tree in which it was
// seen before it lost its parent. Failing that, it returns 0 until all trees that
// could have started it (marks up to newest) are ending, and then the last to be killed.
func (s *server) heir(p process, newest mark) mark {
	var last *tree
	inUse := false
	for t := range s.trees {
		if _, seen := t.warned[p.pid]; seen {
			return t.mark
		}
		if t.mark <= newest {
			inUse = inUse || t.killAt == 0
			if last == nil || t.killAt > last.killAt {
				last = t
			}
		}
	}
	if inUse || last == nil {
		return 0
	}
	return last.mark
}
