package job

import (
	"bytes"
	"errors"
	"os"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	bootClock     = unix.CLOCK_BOOTTIME
	adoptsOrphans = true
)

// executable names this very binary, even after an upgrade has replaced its file.
func executable() (string, error) { return "/proc/self/exe", nil }

func init() {
	if isSupervisor() {
		runtime.LockOSThread() // keeps Main on the first thread, for orphanMarks
	}
}

func adoptOrphans() error {
	_ = os.WriteFile("/proc/self/comm", []byte("job-supervisor"), 0) // or top would show "exe"
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

// orphanMarks returns the marks of the orphans that this process has adopted,
// with zero for any that it cannot tell. The kernel hands orphans to the first
// thread, and jobs are forked from another, so asking that thread for its own
// children spares most jobs a pass over the process table.
func orphanMarks() []mark {
	if unix.Gettid() != unix.Getpid() {
		return []mark{0}
	}
	hasChild := func(idType, pid int) bool {
		var info unix.Siginfo
		err := unix.Waitid(idType, pid, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT|unix.WNOTHREAD, nil)
		return !errors.Is(err, unix.ECHILD)
	}
	if !hasChild(unix.P_ALL, 0) {
		return nil
	}
	pids, err := processIDs()
	if err != nil {
		return []mark{0}
	}
	var marks []mark
	for _, pid := range pids {
		if hasChild(unix.P_PID, pid) {
			marks = append(marks, markOf(pid))
		}
	}
	return marks
}

// forkMarked starts a process that bears m, in a session of its own. It dies
// with the calling thread.
func forkMarked(m mark, path string, argv []string, attr *syscall.ProcAttr) (int, error) {
	// Where the limit cannot be set, processes are found by session and ancestry alone.
	var own unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_LOCKS, &own) == nil {
		_ = unix.Setrlimit(unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: uint64(m), Max: own.Max})
		defer func() { _ = unix.Setrlimit(unix.RLIMIT_LOCKS, &own) }()
	}
	attr.Sys = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	return syscall.ForkExec(path, argv, attr)
}

func markOf(pid int) mark {
	var limit unix.Rlimit
	if unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) != nil {
		return 0
	}
	return mark(limit.Cur)
}

func processIDs() ([]int, error) {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	pids := make([]int, 0, len(names))
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids, err
}

func processes() ([]process, error) {
	pids, err := processIDs()
	if err != nil {
		return nil, err
	}
	table := make([]process, 0, len(pids))
	buf := make([]byte, 1024)
	for _, pid := range pids {
		fd, err := unix.Open("/proc/"+strconv.Itoa(pid)+"/stat", unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if errors.Is(err, unix.EMFILE) || errors.Is(err, unix.ENFILE) || errors.Is(err, unix.ENOMEM) {
			return nil, err
		} else if err != nil {
			continue // gone, or hidden from us
		}
		n, _ := unix.Read(fd, buf)
		unix.Close(fd)
		if p, ok := parseStat(pid, buf[:max(n, 0)]); ok {
			table = append(table, p)
		}
	}
	return table, nil
}

// parseStat reads "pid (name) state parent group session …", as proc(5) has it.
// The name may hold anything, parentheses included.
func parseStat(pid int, stat []byte) (process, bool) {
	const state, parent, group, session, threads = 0, 1, 2, 3, 17
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) <= threads {
		return process{}, false
	}
	number := func(field int) int {
		n, _ := strconv.Atoi(string(fields[field]))
		return n
	}
	return process{
		pid: pid, parent: number(parent), group: number(group), session: number(session),
		// A process shows as a zombie as soon as its first thread has ended.
		dead: bytes.ContainsAny(fields[state], "ZX") && number(threads) <= 1,
	}, true
}
