package job

import (
	"bytes"
	"errors"
	"iter"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	bootClock     = unix.CLOCK_BOOTTIME
	adoptsOrphans = true
)

// Executable names this very binary, even after an upgrade has replaced its file.
func Executable() (string, error) { return "/proc/self/exe", nil }

// rename changes what top shows, which would be "exe".
func rename(name string) { _ = os.WriteFile("/proc/self/comm", []byte(name), 0) }

func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// adopted returns the children of the first thread, to which the kernel hands orphans, and
// whether the kernel tells. The list has those that hidepid hides, and it spares most jobs
// a pass over the process table.
func adopted() (pids []int, known bool) {
	list, err := os.ReadFile("/proc/self/task/" + strconv.Itoa(os.Getpid()) + "/children")
	return numbers(strings.Fields(string(list))), err == nil
}

func numbers(words []string) (all []int) {
	for _, word := range words {
		if n, err := strconv.Atoi(word); err == nil {
			all = append(all, n)
		}
	}
	return all
}

// lend has the processes that are started bear m, until it is taken back. Where the limit
// cannot be set, they are found by the other signs.
func lend(m mark) (takeBack func()) {
	var own unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_LOCKS, &own) != nil {
		return func() {}
	}
	_ = unix.Setrlimit(unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: uint64(m), Max: own.Max})
	return func() { _ = unix.Setrlimit(unix.RLIMIT_LOCKS, &own) }
}

// forkMarked starts a process that bears m, in a session of its own and, where one can be
// had, a cgroup. It dies with the calling thread.
func forkMarked(m mark, path string, argv []string, attr *syscall.ProcAttr) (pid int, err error) {
	defer lend(m)()
	attr.Sys = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	if group, ok := cgroupOf(m).create(); ok {
		attr.Sys.UseCgroupFD, attr.Sys.CgroupFD = true, group
		pid, err = syscall.ForkExec(path, argv, attr)
		unix.Close(group)
		if err == nil {
			return pid, nil
		}
		// An old kernel or a container may refuse the cgroup. Any other error comes again.
		cgroupOf(m).remove()
		attr.Sys.UseCgroupFD = false
	}
	return syscall.ForkExec(path, argv, attr)
}

// marksOf yields what may be marks on a process, the cheapest to read first.
func marksOf(pid int) iter.Seq[mark] {
	return func(yield func(mark) bool) {
		var limit unix.Rlimit
		if unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) == nil && !yield(mark(limit.Cur)) {
			return
		}
		for _, m := range cgroupMarks(pid) {
			if !yield(m) {
				return
			}
		}
	}
}

func processes() ([]process, error) {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil, err
	}
	names, err := dir.Readdirnames(0)
	dir.Close()
	if err != nil {
		return nil, err
	}
	table := make([]process, 0, len(names))
	for _, pid := range numbers(names) {
		if p, err := lookUp(pid); err == nil {
			table = append(table, p)
		} else if IsShortage(err) {
			return nil, err
		}
	}
	return table, nil
}

// lookUp fails for a process that is gone, or hidden from us.
func lookUp(pid int) (process, error) {
	fd, err := unix.Open("/proc/"+strconv.Itoa(pid)+"/stat", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return process{}, err
	}
	defer unix.Close(fd)
	var stat [1024]byte
	n, _ := unix.Read(fd, stat[:])
	return parseStat(pid, stat[:max(n, 0)])
}

// parseStat reads "pid (name) state parent group session …", as proc(5) has it.
// The name may hold anything, parentheses included.
func parseStat(pid int, stat []byte) (process, error) {
	const state, parent, group, session, threads, born = 0, 1, 2, 3, 17, 19
	from, to := bytes.IndexByte(stat, '('), bytes.LastIndexByte(stat, ')')
	fields := bytes.Fields(stat[to+1:])
	if from < 0 || to < from || len(fields) <= born {
		return process{}, errors.New("it has gone")
	}
	number := func(field int) int64 {
		n, _ := strconv.ParseInt(string(fields[field]), 10, 64)
		return n
	}
	return process{
		pid: pid, parent: int(number(parent)), group: int(number(group)), session: int(number(session)),
		name: string(stat[from+1 : to]), born: number(born), threads: int(number(threads)),
		// A process shows as a zombie as soon as its first thread has ended.
		dead: bytes.ContainsAny(fields[state], "ZX") && number(threads) <= 1,
	}, nil
}

// charge returns how much of this user's limit on processes p takes.
func (p process) charge() int {
	var info unix.Stat_t
	if unix.Stat("/proc/"+strconv.Itoa(p.pid), &info) != nil || int(info.Uid) != os.Getuid() {
		return 0
	}
	return p.threads
}
