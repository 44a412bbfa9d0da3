package job

import (
	"cmp"
	"slices"
)

// A stray is an orphan that bears no sign of its tree.
type stray struct {
	newest mark // that had started when it was first seen
	// mayBeKept says that a job whose leftovers are kept, or one of those, could have made it.
	mayBeKept bool
}

// resolve deals with the strays. Each is stopped only once all the trees that could have made
// it are ending, and until it is gone they all wait. One that may be a kept leftover is never
// stopped, and makes their outcomes unclean instead. resolve moves the strays that can be
// stopped to a tree's family, and returns what else each tree waits for.
func (s *server) resolve(families map[mark][]process) map[*tree][]process {
	doubts := map[*tree][]process{}
	for root, family := range families {
		if root >= leastMark {
			continue
		}
		orphan, makers := s.makers(family[slices.IndexFunc(family, func(p process) bool { return mark(p.pid) == root })])
		if len(makers) == 0 {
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
			switch {
			case t.killAt == 0:
			case t.meeting != 0 && running[t.meeting]: // that tree keeps the whole meeting's members busy
			case !orphan.mayBeKept:
				doubts[t] = append(doubts[t], family...)
			case t.exited && len(families[t.mark]) == 0:
				t.suspects = append(t.suspects, family...)
			}
		}
		if len(running) == 0 && !orphan.mayBeKept {
			last := slices.MaxFunc(makers, func(a, b *tree) int { return cmp.Or(cmp.Compare(a.killAt, b.killAt), cmp.Compare(a.mark, b.mark)) })
			families[last.mark] = append(families[last.mark], family...)
		}
	}
	return doubts
}

// makers returns the live trees that are old enough to have started an orphan, but for those
// whose leftovers are kept.
func (s *server) makers(p process) (orphan *stray, makers []*tree) {
	if orphan = s.unknown[p.pid]; orphan == nil {
		orphan = &stray{newest: s.newest, mayBeKept: len(s.spared) > 0}
		s.unknown[p.pid] = orphan
	}
	for t := range s.trees {
		switch {
		case t.mark > orphan.newest || t.born > p.born:
		case t.spared:
			orphan.mayBeKept = true
		default:
			makers = append(makers, t)
		}
	}
	return orphan, makers
}

func (s *server) spare(family []process) {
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
