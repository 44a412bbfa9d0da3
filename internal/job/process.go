package job

// A process is a row of the system's process table.
type process struct {
	pid, parent, group, session int

	dead bool // a zombie
}

// owners tells which tree a process belongs to.
type owners struct {
	marks    map[mark]bool
	sessions map[int]mark

	// adopter, if set, is the pid of the parent of every tree's roots. Only its children
	// are then matched by mark or session, so a reused session id misleads nobody.
	adopter int

	// orphan, if set, is asked about a process that nothing else accounts for.
	orphan func(process) mark
}

// divide returns the processes of each tree. A process belongs where its parent
// does; failing that, its mark decides, and then its session.
func (o owners) divide(table []process) map[mark][]process {
	byPID := make(map[int]process, len(table))
	for _, p := range table {
		byPID[p.pid] = p
	}
	found := make(map[int]mark, len(table))
	var owner func(p process) mark
	owner = func(p process) mark {
		m, ok := found[p.pid]
		if ok {
			return m
		}
		found[p.pid] = 0 // ends the recursion: the table is not read atomically, so it may hold a cycle
		if parent, ok := byPID[p.parent]; ok {
			m = owner(parent)
		}
		if m == 0 && (o.adopter == 0 || p.parent == o.adopter) {
			m = o.own(p)
		}
		found[p.pid] = m
		return m
	}
	trees := map[mark][]process{}
	for _, p := range table {
		if m := owner(p); m != 0 {
			trees[m] = append(trees[m], p)
		}
	}
	return trees
}

func (o owners) own(p process) mark {
	if m := markOf(p.pid); o.marks[m] {
		return m
	}
	if m, ok := o.sessions[p.session]; ok {
		return m
	}
	if o.orphan != nil {
		return o.orphan(p)
	}
	return 0
}
