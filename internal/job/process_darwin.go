package job

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	bootClock     = unix.CLOCK_MONOTONIC // here it runs on during sleep
	adoptsOrphans = false
)

func executable() (string, error) { return os.Executable() }

// Orphans go to launchd, and processes bear no mark.
func adoptOrphans() error { return nil }
func orphanMarks() []mark { return []mark{0} }
func markOf(int) mark     { return 0 }

func forkMarked(_ mark, path string, argv []string, attr *syscall.ProcAttr) (int, error) {
	attr.Sys = &syscall.SysProcAttr{Setsid: true}
	return syscall.ForkExec(path, argv, attr)
}

func processes() ([]process, error) {
	const zombie = 5 // SZOMB in sys/proc.h
	rows, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	if err != nil {
		return nil, err
	}
	table := make([]process, 0, len(rows))
	for i := range rows {
		row := &rows[i]
		p := process{
			pid: int(row.Proc.P_pid), parent: int(row.Eproc.Ppid), group: int(row.Eproc.Pgid),
			dead: row.Proc.P_stat == zombie,
		}
		if p.pid == 0 {
			continue // to getsid and kill, 0 means the caller
		}
		if p.session, err = unix.Getsid(p.pid); err != nil {
			p.session = p.group
		}
		table = append(table, p)
	}
	return table, nil
}
