package job

import (
	"cmp"
	"os"
	"slices"
	"sync"
	"time"
)

// census is what the supervisor remembers between two looks at the process table.
type census struct {
	lookAt Instant // of the next one, if it is needed
	reaped bool    // a child has exited since the last sweep

	// unknown has the orphans that bear no sign of their job, each with the
	// newest mark that had started when it was first seen.
	unknown map[int]mark
	newest  mark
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
		for t := range s.trees {
			if seen, ok := t.signalled[p.pid]; ok && seen.born == p.born {
				return t.mark // it was in this tree before it lost its parent
			}
		}
		return mark(p.pid)
	}), nil
}

// resolve deals with the orphans whose tree is unknown. Each is stopped only once all the
// trees that could have made it are ending, and until it is gone they all wait. It moves
// those that can be stopped to a tree's family, and returns what else each tree waits for.
func (s *server) resolve(families map[mark][]process) map[*tree][]process {
	doubts := map[*tree][]process{}
	for root, family := range families {
		if root >= leastMark {
			continue
		}
		makers := s.makers(family[slices.IndexFunc(family, func(p process) bool { return mark(p.pid) == root })])
		if len(makers) == 0 || slices.ContainsFunc(makers, func(t *tree) bool { return t.spared }) {
			s.spare(family)
			continue
		}
		running := map[uint64]bool{} // by meeting
		for _, t := range makers {
			if t.killAt == 0 {
				running[t.meeting] = true
			}
		}
		for _, t := range makers {
			// A tree that still runs keeps the members of its whole meeting busy.
			if t.meeting == 0 || !running[t.meeting] {
				doubts[t] = append(doubts[t], family...)
			}
		}
		if len(running) == 0 {
			last := slices.MaxFunc(makers, func(a, b *tree) int { return cmp.Or(cmp.Compare(a.killAt, b.killAt), cmp.Compare(a.mark, b.mark)) })
			families[last.mark] = append(families[last.mark], family...)
		}
	}
	return doubts
}

// makers returns the live trees that are old enough to have started an orphan.
func (s *server) makers(orphan process) (makers []*tree) {
	if s.unknown == nil {
		s.unknown = map[int]mark{}
	}
	newest := cmp.Or(s.unknown[orphan.pid], s.newest)
	s.unknown[orphan.pid] = newest
	for t := range s.trees {
		if t.mark <= newest && t.born <= orphan.born {
			makers = append(makers, t)
		}
	}
	return makers
}

func (s *server) spare(family []process) {
	if s.spared == nil {
		s.spared = map[int]process{}
	}
	for _, p := range family {
		s.spared[p.pid] = p
	}
}

// stillSpared forgets the kept leftovers that have gone, and returns the sessions of the rest.
func (s *server) stillSpared(table []process) map[int]bool {
	before, sessions := s.spared, map[int]bool{}
	s.spared = map[int]process{}
	for _, p := range table {
		if old, ok := before[p.pid]; ok && old.born == p.born {
			s.spared[p.pid], sessions[p.session] = p, true
		}
	}
	return sessions
}

// killPatience is how long a process may take to die before the log names it.
const killPatience = 2 * time.Second
