package job

import (
	"bufio"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	if os.Getenv(withoutCgroups) != "" {
		hideCgroups()
	}
	diskPatience, _ = time.ParseDuration(cmp.Or(os.Getenv(patienceWithDisks), ample.String()))
	Main()
	if role := os.Getenv(agentRole); role != "" {
		actAsAgent(role)
	}
	os.Setenv("GORACE", "halt_on_error=1") // a race in a supervisor fails the test too
	os.Exit(m.Run())
}

// Settings that reach the supervisor process through its environment.
const (
	withoutCgroups    = "JOB_TEST_NO_CGROUPS"
	patienceWithDisks = "JOB_TEST_DISK_PATIENCE"
)

func hideCgroups() (restore func()) {
	before := cgroupHome
	cgroupHome = func() string { return "" }
	return func() { cgroupHome = before }
}

// newRigWithoutCgroups is for what must hold where none can be had.
func newRigWithoutCgroups(t *testing.T) *rig {
	t.Setenv(withoutCgroups, "1")
	t.Cleanup(hideCgroups())
	return newRig(t)
}

// Shell returns the command that runs script in sh.
func Shell(script string) Command { return Command{"/bin/sh", "-c", script} }

const (
	// patience only turns a hang into a failure.
	patience = time.Minute
	// ample is a time limit that no test reaches.
	ample = time.Hour
)

// A rig is a folder for jobs to run in, with two FIFOs: they tell the test
// something by writing a line to "up", and wait for it by reading one from "down".
type rig struct {
	*testing.T
	sup      *Supervisor
	dir      string
	up, down *os.File
	lines    *bufio.Scanner
	logs     int
}

func newRig(t *testing.T) *rig {
	t.Helper()
	r := &rig{T: t, dir: t.TempDir()}
	r.up, r.down = r.fifo("up"), r.fifo("down")
	r.lines = bufio.NewScanner(r.up)
	var err error
	r.sup, err = NewSupervisor()
	r.check(err)
	t.Cleanup(r.sup.Close)
	return r
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

func (r *rig) fifo(name string) *os.File {
	r.check(syscall.Mkfifo(r.path(name), 0o600))
	f, err := os.OpenFile(r.path(name), os.O_RDWR, 0)
	r.check(err)
	r.Cleanup(func() { f.Close() })
	return f
}

func (r *rig) read(path string) string {
	r.Helper()
	data, err := os.ReadFile(path)
	r.check(err)
	return string(data)
}

func (r *rig) spec(script string) Spec {
	r.logs++
	return Spec{Command: Shell(script), Dir: r.dir, Log: r.path("logs/" + strconv.Itoa(r.logs)), StopWithin: ample}
}

func (r *rig) start(script string) *Job { return r.sup.Start(r.spec(script)) }

func (r *rig) run(script string) Outcome { return r.wait(r.start(script)) }

func (r *rig) wait(j *Job) Outcome {
	// A panic on the test's own goroutine would run Close, which hangs as well.
	defer time.AfterFunc(patience, func() { panic(r.Name() + ": the job does not end") }).Stop()
	return j.Wait()
}

// expectRunning checks that j has no outcome, although the supervisor has looked at the
// process table several times.
func (r *rig) expectRunning(j *Job) {
	r.Helper()
	for range 3 {
		r.run(`sleep 0.03 & exit 0`)
	}
	select {
	case <-j.Done():
		r.Errorf("the job is over: %#v", j.Wait())
	default:
	}
}

func (r *rig) hear() string {
	r.Helper()
	_ = r.up.SetReadDeadline(time.Now().Add(patience)) // macOS has none for FIFOs
	if !r.lines.Scan() {
		r.Fatal("no word from the job: ", r.lines.Err())
	}
	return r.lines.Text()
}

func (r *rig) hearPID() int {
	r.Helper()
	pid, err := strconv.Atoi(r.hear())
	r.check(err)
	return pid
}

func (r *rig) release() {
	_, err := r.down.WriteString("\n")
	r.check(err)
}

func (r *rig) expect(o Outcome, outcome string) {
	r.Helper()
	if o.String() != outcome {
		r.Errorf("outcome %q, want %q: %#v", o, outcome, o)
	}
}

func (r *rig) alive(pid int) bool {
	if errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
		return false
	}
	table, err := processes()
	r.check(err)
	return slices.ContainsFunc(table, func(p process) bool { return p.pid == pid && !p.dead })
}

func (r *rig) kill(pid int) {
	if p, err := lookUp(pid); err == nil && r.alive(pid) {
		p.signal(syscall.SIGKILL)
	}
}

func (r *rig) expectGone(pids ...int) {
	r.Helper()
	for _, pid := range pids {
		if r.alive(pid) {
			r.Errorf("process %d is still there", pid)
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}

func (r *rig) supervisorPID() int {
	r.sup.mu.Lock()
	defer r.sup.mu.Unlock()
	return r.sup.child.cmd.Process.Pid
}

// Commands that tell their process id and stay.
const (
	sleeper  = `sh -c 'echo $$ >up; exec sleep 600'`
	stubborn = `sh -c 'trap "" TERM; echo $$ >up; exec sleep 600'`
)
