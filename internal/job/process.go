package job

import (
	"fmt"
	"math"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/convene-go/convene/internal/text/phrase"
)

// A process is a row of the system's process table.
type process struct {
	pid, parent, group, session int

	name    string
	born    int64 // in the system's own unit; only ever compared
	threads int
	dead    bool // a zombie
}

// hidden is the birth of a process that the table does not show. It may be of any age.
const hidden = math.MaxInt64

// An identity tells a process from any other that has had its id.
type identity struct {
	PID  int
	Born int64
}

// signal reaches p, and never a successor to its id: the handle is taken before the check.
func (p process) signal(sig syscall.Signal) {
	handle, err := os.FindProcess(p.pid)
	if err != nil {
		return
	}
	defer handle.Release() //nolint:errcheck // it cannot fail
	// A hidden process is our own child, whose id lasts until we reap it.
	if now, err := lookUp(p.pid); p.born == hidden || err == nil && now.born == p.born {
		_ = handle.Signal(sig)
	}
}

// processesWith returns the process table, with a row for each of these children of ours
// that it hides, as hidepid does with those of other users.
func processesWith(children []int) ([]process, error) {
	table, err := processes()
	shown := make(map[int]bool, len(table))
	for _, p := range table {
		shown[p.pid] = true
	}
	for _, pid := range children {
		if session, err := unix.Getsid(pid); err == nil && !shown[pid] {
			group, _ := unix.Getpgid(pid)
			table = append(table, process{pid: pid, parent: os.Getpid(), group: group, session: session, name: "hidden", born: hidden})
			shown[pid] = true
		}
	}
	return table, err
}

// marks are those that one supervisor has been given.
type marks struct{ first, last mark }

// borneBy returns the one that a process bears, or 0.
func (r marks) borneBy(pid int) mark {
	for m := range marksOf(pid) {
		if r.first <= m && m <= r.last {
			return m
		}
	}
	return 0
}

// divide sorts processes into families. A process belongs where its parent does; failing
// that, claim decides, with 0 for nowhere.
func divide(table []process, claim func(process) mark) map[mark][]process {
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
		if parent, ok := byPID[p.parent]; ok && parent.born <= p.born || parent.born == hidden {
			m = owner(parent)
		}
		if m == 0 {
			m = claim(p)
		}
		found[p.pid] = m
		return m
	}
	families := map[mark][]process{}
	for _, p := range table {
		if m := owner(p); m != 0 {
			families[m] = append(families[m], p)
		}
	}
	return families
}

// describe names some processes for a message.
func describe(some []process) string {
	var names []string
	for _, p := range some {
		names = append(names, fmt.Sprintf("%s (pid %d)", phrase.Printable(p.name), p.pid))
	}
	return phrase.First(slices.Compact(slices.Sorted(slices.Values(names))), 4)
}
