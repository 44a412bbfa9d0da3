//go:build ci && linux

package viatest

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// batch is a job of Slurm's that has all the lab's hosts. Its output is in batch.out.
type batch struct {
	lab
	id string
}

func (l lab) sbatch(args ...string) batch {
	l.T.Helper()
	argv := append([]string{"sbatch", "--parsable", "--output=batch.out", fmt.Sprint("--nodes=", len(l.Hosts))}, args...)
	return batch{l, strings.TrimSpace(l.do(argv...))}
}

// awaitState returns once the job is in one of some states, with Slurm's account of it.
func (b batch) awaitState(states ...string) (account string) {
	b.T.Helper()
	b.await(fmt.Sprint("job ", b.id, " to be ", states), func() bool {
		time.Sleep(250 * time.Millisecond) // asking is not cheap
		account = b.do("scontrol", "show", "job", b.id)
		return slices.ContainsFunc(states, func(state string) bool { return strings.Contains(account, "JobState="+state+" ") })
	})
	return account
}

// exits waits for the script's end, and checks its status. A job stays COMPLETING
// while one of its hosts is unreachable.
func (b batch) exits(status int) {
	b.T.Helper()
	if account := b.awaitState("COMPLETING", "COMPLETED", "FAILED"); !strings.Contains(account, fmt.Sprintf(" ExitCode=%d:0", status)) {
		b.T.Fatalf("want exit status %d:\n%s%s", status, account, b.Read("batch.out"))
	}
}
