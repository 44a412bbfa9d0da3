package job

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/convene-go/convene/internal/text/phrase"
)

// A tree is one command's first process with all its descendants.
type tree struct {
	mark   mark
	pid    int // also the id of its session and group; zero if it has not started
	began  time.Time
	err    error // why it could not start
	output *output

	exited bool // the first process has been reaped
	status syscall.WaitStatus
	gone   bool // no process is left, or none will start

	killAt   Instant     // zero until the tree is ending
	killedAt Instant     // of the first KILL
	warned   map[int]int // by pid, the group that a process was in when it was signalled
	reported bool        // the log names those who survived KILL
}

// killPatience is how long a process may take to die before the log names it.
const killPatience = 2 * time.Second

// live reports whether the tree has started and is not known to be gone.
func (t *tree) live() bool { return t != nil && t.pid != 0 && !t.gone }

func (t *tree) fork(command Command, spec *Spec) error {
	out, pipe, err := capture(spec.Log)
	if err != nil {
		return err
	}
	defer syscall.Close(pipe)
	t.output = out
	if len(command) == 0 {
		return errors.New("the command is empty")
	}
	path := command[0]
	if !strings.Contains(path, "/") {
		if path, err = exec.LookPath(path); err != nil {
			return fmt.Errorf("%q is not in PATH; a program in the job's folder needs ./ before its name", command[0])
		}
	}
	// The supervisor's own standard input is /dev/null.
	attr := &syscall.ProcAttr{Dir: spec.Dir, Env: environment(spec), Files: []uintptr{0, uintptr(pipe), uintptr(pipe)}}
	if t.pid, err = forkMarked(t.mark, path, command, attr); err != nil {
		return explain(err, path, spec.Dir)
	}
	return nil
}

func environment(spec *Spec) []string {
	result := os.DevNull
	if spec.Log != "" {
		result = resultFile(spec.Log)
	}
	all := slices.Concat(os.Environ(), []string{"PWD=" + spec.Dir}, spec.Env, []string{"CONVENE_RESULT=" + result})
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
func explain(err error, path, dir string) error {
	if _, err := os.Stat(dir + "/."); err != nil {
		return fmt.Errorf("folder %q: %w", dir, errors.Unwrap(err))
	}
	file := path
	if !filepath.IsAbs(file) {
		file = filepath.Join(dir, file)
	}
	info, missing := os.Stat(file)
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
	return fmt.Errorf("%q: %w%s", path, err, hint)
}

// end asks the sweep to send the tree TERM, and KILL no later than killAt.
func (t *tree) end(killAt Instant) {
	if t.killAt == 0 || killAt < t.killAt {
		t.killAt = killAt
	}
}

func (t *tree) signalDue(now Instant) bool {
	return t.killedAt == 0 && (t.warned == nil || now >= t.killAt)
}

// signal sends TERM, or KILL once that is due. It signals the process group as a
// whole, so that a concurrent fork cannot escape, but only while the group is known
// to exist: afterwards its id may be reused.
func (t *tree) signal(procs []process, now Instant) {
	hasGroup := !t.exited || slices.ContainsFunc(procs, func(p process) bool { return p.group == t.pid })
	if now >= t.killAt {
		t.kill(procs, hasGroup, now)
		return
	}
	first := t.warned == nil
	if first {
		t.warned = map[int]int{}
		if hasGroup {
			terminate(-t.pid)
		}
	}
	self := os.Getpid()
	for _, p := range procs {
		// A process that appears after the first TERM may have been started by a
		// TERM handler, so it gets no TERM of its own until it is orphaned.
		group, warned := t.warned[p.pid]
		missed := p.parent == self && (!warned || group != p.group)
		if !first && !missed {
			continue
		}
		t.warned[p.pid] = p.group
		if !first || p.group != t.pid {
			terminate(p.pid)
		}
	}
}

func terminate(pid int) {
	_ = syscall.Kill(pid, syscall.SIGTERM)
	_ = syscall.Kill(pid, syscall.SIGCONT) // a stopped process could not act on it
}

func (t *tree) kill(procs []process, hasGroup bool, now Instant) {
	if t.killedAt == 0 {
		t.killedAt = now
	}
	if t.warned == nil {
		t.warned = map[int]int{}
	}
	if hasGroup {
		_ = syscall.Kill(-t.pid, syscall.SIGKILL)
	}
	var survivors []int
	for _, p := range procs {
		_ = syscall.Kill(p.pid, syscall.SIGKILL)
		t.warned[p.pid] = p.group
		if !p.dead {
			survivors = append(survivors, p.pid)
		}
	}
	if len(survivors) > 0 && !t.reported && now >= t.killedAt.Add(killPatience) {
		t.reported = true
		text := fmt.Sprintf("waiting for processes %v, which survive KILL: they are stuck in the kernel or run as another user", survivors)
		go func() {
			note(t.output.path, text)
			fmt.Fprintln(os.Stderr, "convene:", text)
		}()
	}
}

func (t *tree) outcome(end time.Time) Outcome {
	o := Outcome{Start: t.began, End: end, Exit: -1}
	switch {
	case t.err != nil:
		o.StartError = phrase.Printable(t.err.Error())
	case t.pid == 0:
		o.Start = end
	case t.status.Signaled():
		o.Signal = cmp.Or(unix.SignalName(t.status.Signal()), t.status.Signal().String())
	default:
		o.Exit = t.status.ExitStatus()
	}
	if t.output != nil {
		var err error
		if o.Tail, err = t.output.finish(); err != nil {
			o.Warnings = append(o.Warnings, "the log is incomplete: "+phrase.Printable(err.Error()))
		}
	}
	return o
}
