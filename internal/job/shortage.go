package job

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// IsShortage reports whether err is a want of descriptors, processes or memory, which may
// pass when another job ends.
func IsShortage(err error) bool {
	errno, _ := errors.AsType[syscall.Errno](err)
	return slices.Contains([]syscall.Errno{syscall.EMFILE, syscall.ENFILE, syscall.EAGAIN, syscall.ENOMEM}, errno)
}

// What one job is taken to need, and what convene keeps for itself. A job has a log and a
// pipe, and its probe and its cleanup a pipe each. Its processes are a guess.
const (
	descriptorsPerJob, spareDescriptors = 4, 24
	processesPerJob, spareProcesses     = 4, 32
)

// Room returns how many things fit under a limit of this process, beside what is taken already.
func Room(resource, taken, each int) int {
	var most unix.Rlimit
	if unix.Getrlimit(resource, &most) != nil || most.Cur > math.MaxInt32 {
		return math.MaxInt32
	}
	return (int(most.Cur) - taken) / each
}

// Capacity returns how many jobs this process's limits let it run at once, at least 1, and
// the command that shows the tightest of them.
func Capacity() (jobs int, limit string) {
	room := func(resource, taken, each int) int { return max(Room(resource, taken, each), 1) }
	jobs, limit = room(unix.RLIMIT_NOFILE, spareDescriptors, descriptorsPerJob), "ulimit -n"
	if os.Getuid() == 0 { // root has no limit on processes
		return jobs, limit
	}
	taken := spareProcesses
	table, _ := processes()
	for _, p := range table {
		taken += p.charge()
	}
	if n := room(unix.RLIMIT_NPROC, taken, processesPerJob); n < jobs {
		return n, "ulimit -u"
	}
	return jobs, limit
}

// A job that meets a shortage is tried again after shortagePause. It gives up after
// shortagePatience in which nothing ran whose end could have helped.
const (
	shortagePause    = 100 * time.Millisecond
	shortagePatience = 2 * time.Second
)

// postpone deals with a task that could not start for a reason that is not its own.
func (s *server) postpone(t *task, err error) {
	now := Now()
	if t.giveUpAt == 0 || s.reliefInSight() {
		t.giveUpAt = now.Add(shortagePatience)
	}
	if !IsShortage(err) || now >= t.giveUpAt {
		t.stop(Shortage, err.Error(), now)
		return
	}
	t.retryAt = now.Add(shortagePause)
	if sink := t.sink; sink != nil {
		t.sink = nil
		go sink.Close() // or the tasks that wait would hold all the descriptors
	}
}

// reliefInSight reports whether some job runs that does not depend on one that waits.
func (s *server) reliefInSight() bool {
	waiting := map[uint64]bool{}
	for _, t := range s.tasks {
		if t.main.pid == 0 && t.work.Meeting != 0 {
			waiting[t.work.Meeting] = true
		}
	}
	for t := range s.trees {
		if !waiting[t.meeting] {
			return true
		}
	}
	return false
}

// diskShortage returns why a job may have been unable to write its result to path, if the
// disk is the reason. The other jobs' results may have filled it then and be gone now, so
// there must be room for as many results as there have been jobs at once.
func diskShortage(path string, jobs int) error {
	var fs unix.Statfs_t
	if unix.Statfs(filepath.Dir(path), &fs) == nil && fs.Bavail > uint64(jobs) && (fs.Files == 0 || fs.Ffree > uint64(jobs)) {
		jobs = 1 // only a quota can be in the way
	}
	for i := range jobs {
		trial := path + "." + strconv.Itoa(i)
		defer os.Remove(trial)
		if err := os.WriteFile(trial, []byte{'\n'}, 0o600); errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
			return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
		}
	}
	return nil
}
