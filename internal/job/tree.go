package job

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A tree is one command's first process with all its descendants.
type tree struct {
	program
	mark    mark
	meeting uint64
	pid     int // also the id of its session and group; zero if it has not started
	born    int64
	began   time.Time
	output  *output

	exited bool // the first process has been reaped
	status syscall.WaitStatus
	spared bool // what it has left behind is to live on
	gone   bool // no process is left, or none will start

	killAt    Instant         // zero until the tree is ending
	killedAt  Instant         // of the first KILL
	signalled map[int]process // as each was then; nil before the first signal
	explained bool            // the log says what the tree waits for
}

// live reports whether the tree has started and is not known to be gone.
func (t *tree) live() bool { return t.pid != 0 && !t.gone }

func (t *tree) fork(w *work, log *sink) error {
	out, pipe, err := capture(log)
	if err != nil {
		return err
	}
	defer syscall.Close(pipe)
	// The supervisor's own standard input is /dev/null.
	attr := &syscall.ProcAttr{Dir: w.Dir, Env: environment(w), Files: []uintptr{0, uintptr(pipe), uintptr(pipe)}}
	if t.pid, err = forkMarked(t.mark, t.path, t.command, attr); err != nil {
		out.pipe.Close()
		return fmt.Errorf("%q: %w", t.path, err)
	}
	t.output = out
	go out.copy()
	first, _ := lookUp(t.pid) // if it is hidden, it may be of any age
	t.born = first.born
	return nil
}

func environment(w *work) []string {
	all := slices.Concat(os.Environ(), []string{"PWD=" + w.Dir}, w.Env, []string{"CONVENE_RESULT=" + cmp.Or(w.Result, os.DevNull)})
	seen := make(map[string]bool, len(all))
	kept := len(all)
	for _, entry := range slices.Backward(all) { // the last of a name wins
		if name, _, _ := strings.Cut(entry, "="); !seen[name] {
			seen[name] = true
			kept--
			all[kept] = entry
		}
	}
	return all[kept:]
}

// explain finds the cause behind the bare error number of a failed fork.
func explain(p program, dir string) error {
	err := p.err
	if p.path == "" {
		return err
	}
	if _, err := os.Stat(dir + "/."); err != nil {
		return fmt.Errorf("folder %q: %w", dir, errors.Unwrap(err))
	}
	info, missing := os.Stat(inFolder(dir, p.path))
	hint := ""
	switch {
	case errors.Is(err, syscall.EINVAL):
		hint = "; an argument or variable holds a NUL byte"
	case errors.Is(err, syscall.E2BIG):
		hint = "; the arguments or variables are too large"
	case errors.Is(err, syscall.ENOEXEC):
		hint = "; a script must begin with a line such as #!/bin/sh"
	case missing != nil:
		hint = fmt.Sprintf(" (the job's folder is %q)", dir)
	case errors.Is(err, fs.ErrNotExist):
		hint = "; its interpreter is missing, or its #! line has a Windows line ending"
	case info.Mode().IsRegular() && info.Mode()&0o111 == 0:
		hint = "; make it executable with chmod +x"
	}
	return fmt.Errorf("%w%s", err, hint)
}

// end asks the sweep to send the tree TERM, and KILL no later than killAt.
func (t *tree) end(killAt Instant) {
	if t.killAt == 0 || killAt < t.killAt {
		t.killAt = killAt
	}
}

func (t *tree) signalDue(now Instant) bool {
	return t.killedAt == 0 && (t.signalled == nil || now >= t.killAt)
}

// signal sends TERM, or KILL once that is due. It signals the process group as a
// whole, so that a concurrent fork cannot escape, but only while the group is known
// to exist: afterwards its id may be reused.
func (t *tree) signal(procs []process, now Instant) {
	hasGroup := !t.exited || slices.ContainsFunc(procs, func(p process) bool { return p.group == t.pid })
	first := t.signalled == nil
	if first {
		t.signalled = map[int]process{}
	}
	procs = slices.DeleteFunc(slices.Clone(procs), func(p process) bool { return p.dead })
	if now >= t.killAt {
		t.kill(procs, hasGroup, now)
		return
	}
	if first && hasGroup {
		_ = syscall.Kill(-t.pid, syscall.SIGTERM)
		_ = syscall.Kill(-t.pid, syscall.SIGCONT) // a stopped process could not act on it
	}
	self := os.Getpid()
	for _, p := range procs {
		// A process that appears after the first TERM may have been started by a
		// TERM handler, so it gets no TERM of its own until it is orphaned.
		then, warned := t.signalled[p.pid]
		missed := p.parent == self && (!warned || then.group != p.group)
		if !first && !missed {
			continue
		}
		t.signalled[p.pid] = p
		if !first || p.group != t.pid {
			p.signal(syscall.SIGTERM)
			p.signal(syscall.SIGCONT)
		}
	}
}

func (t *tree) kill(procs []process, hasGroup bool, now Instant) {
	t.killedAt = cmp.Or(t.killedAt, now)
	cgroupOf(t.mark).kill()
	if hasGroup {
		_ = syscall.Kill(-t.pid, syscall.SIGKILL)
	}
	for _, p := range procs {
		p.signal(syscall.SIGKILL)
		t.signalled[p.pid] = p
	}
}

// explainWait says once why the tree is not gone long after its KILL.
func (t *tree) explainWait(own, doubtful []process, now Instant) {
	if t.explained || t.killedAt == 0 || now < t.killedAt.Add(killPatience) {
		return
	}
	var text string
	switch own = slices.DeleteFunc(slices.Clone(own), func(p process) bool { return p.dead }); {
	case len(own) > 0:
		text = fmt.Sprintf("waiting for %s, which KILL does not end: it is stuck in the kernel, or runs as another user", describe(own))
	case len(doubtful) > 0:
		text = fmt.Sprintf("waiting for %s, which may belong to this job or to one that still runs", describe(doubtful))
	default:
		return
	}
	t.explained = true
	go t.output.log.write(note(text))
	go os.Stderr.Write(note(text)) // nobody may be reading
}
