package job

import (
	"cmp"
	"os"
	"sync"
)

// census is what the supervisor remembers between two looks at the process table.
type census struct {
	lookAt Instant // of the next one, if it is needed
	reaped bool    // a child has exited since the last sweep

	unknown map[int]*stray  // by id
	newest  mark            // that has started
	spared  map[int]process // the leftovers that are kept
}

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
	var ending []*tree
	due := now >= s.lookAt
	for t := range s.trees {
		switch {
		case t.killAt == 0:
		case t.exited && !orphans()[t.mark] && !orphans()[0]:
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
	families, err := s.families() // if this fails, process groups can still be signalled
	doubts := s.resolve(families)
	pause := slowPoll
	for _, t := range ending {
		switch family := families[t.mark]; {
		case t.spared:
			s.spare(family)
			t.gone = true
			go removeSpentCgroups()
		case err == nil && t.exited && len(family)+len(doubts[t]) == 0:
			t.gone = true
		default:
			t.signal(family, now)
			t.explainWait(family, doubts[t], now)
		}
		if !t.explained {
			pause = pollInterval
		}
	}
	s.lookAt = Now().Add(pause)
}

// orphanMarks returns the marks of the orphans that the supervisor has adopted, with 0 for
// any that it cannot tell.
func (s *server) orphanMarks() map[mark]bool {
	pids, known := adopted()
	found := map[mark]bool{0: !known}
	for _, pid := range pids {
		if _, spared := s.spared[pid]; !spared && s.leaders[pid] == nil {
			found[s.given.borneBy(pid)] = true
		}
	}
	return found
}

// families returns the processes of each tree, and under its own id each orphan's whose tree is unknown.
func (s *server) families() (map[mark][]process, error) {
	own, _ := adopted()
	sessions := map[int]mark{}
	for t := range s.trees {
		sessions[t.pid] = max(sessions[t.pid], t.mark) // an id may have been used again
		if !t.exited {
			own = append(own, t.pid)
		}
	}
	table, err := processesWith(own)
	if err != nil {
		return nil, err
	}
	sparedSessions := s.stillSpared(table)
	self := os.Getpid()
	return divide(table, func(p process) mark {
		// Where orphans are adopted, every tree descends from children of ours, and so
		// a session id that a stranger has got misleads nobody.
		if adoptsOrphans && p.parent != self {
			return 0
		}
		if t := s.leaders[p.pid]; t != nil {
			return t.mark
		}
		if m := cmp.Or(s.given.borneBy(p.pid), sessions[p.session]); m != 0 || p.parent != self || sparedSessions[p.session] {
			return m
		}
		// A stray stays one though some tree has signalled it, since all its makers must wait for its end.
		for t := range s.trees {
			if seen, ok := t.signalled[p.pid]; ok && seen.born == p.born && s.unknown[p.pid] == nil {
				return t.mark // it was in this tree before it lost its parent
			}
		}
		return mark(p.pid)
	}), nil
}
