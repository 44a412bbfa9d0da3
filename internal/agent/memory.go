package agent

import (
	"os"
	"runtime/debug"
	"syscall"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/convene-go/convene/hypergraph"
)

// allowance is the memory that this process may have, and what says so. It is zero if unknown.
type allowance struct {
	bytes  uint64
	source string
}

// runtimeReserve is the address space that Go takes before it has any heap.
const runtimeReserve = 1500 << 20

func memoryLimit() (least allowance) {
	consider := func(source string, bytes uint64, err error) {
		if err == nil && (least.bytes == 0 || bytes < least.bytes) {
			least = allowance{bytes, source}
		}
	}
	bytes, err := memlimit.FromSystem()
	consider("this machine has", bytes, err)
	bytes, err = memlimit.FromCgroup()
	consider("this process's cgroup allows", bytes, err)
	var space syscall.Rlimit
	err = syscall.Getrlimit(syscall.RLIMIT_AS, &space)
	consider("'ulimit -v' leaves", max(space.Cur, runtimeReserve+50<<20)-runtimeReserve, err)
	return least
}

// economize has the garbage collector keep less room if the plan is large, unless the operator
// has set it. Most of such a heap is books, which hold few pointers and cost little to collect.
func economize(g *hypergraph.Graph) {
	const large, percent = 100_000, 40
	if g.NumCommittees() >= large && os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}
