package job

import (
	"iter"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	bootClock     = unix.CLOCK_MONOTONIC // here it runs on during sleep
	adoptsOrphans = false
)

// Executable names this binary's file.
func Executable() (string, error) { return os.Executable() }

// Orphans go to launchd, processes bear no mark, and there are no cgroups.
func adoptOrphans() error        { return nil }
func adopted() ([]int, bool)     { return nil, false }
func marksOf(int) iter.Seq[mark] { return func(func(mark) bool) {} }
func lend(mark) func()           { return func() {} }
func rename(string)              {}

var cgroupHome = func() string { return "" }

func forkMarked(_ mark, path string, argv []string, attr *syscall.ProcAttr) (int, error) {
	attr.Sys = &syscall.SysProcAttr{Setsid: true}
	return syscall.ForkExec(path, argv, attr)
}

func processes() ([]process, error) {
	rows, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	if err != nil {
		return nil, err
	}
	table := make([]process, 0, len(rows))
	for i := range rows {
		if rows[i].Proc.P_pid != 0 { // to getsid and kill, 0 means the caller
			table = append(table, processOf(&rows[i]))
		}
	}
	return table, nil
}

func lookUp(pid int) (process, error) {
	row, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return process{}, err
	}
	return processOf(row), nil
}

func processOf(row *unix.KinfoProc) process {
	const zombie = 5 // SZOMB in sys/proc.h
	p := process{
		pid: int(row.Proc.P_pid), parent: int(row.Eproc.Ppid), group: int(row.Eproc.Pgid),
		name: unix.ByteSliceToString(row.Proc.P_comm[:]), born: row.Proc.P_starttime.Nano(), dead: row.Proc.P_stat == zombie,
	}
	var err error
	if p.session, err = unix.Getsid(p.pid); err != nil {
		p.session = p.group
	}
	return p
}

// charge returns how much of this user's limit on processes p takes.
func (p process) charge() int {
	if row, err := unix.SysctlKinfoProc("kern.proc.pid", p.pid); err == nil && int(row.Eproc.Pcred.P_ruid) == os.Getuid() {
		return 1
	}
	return 0
}
