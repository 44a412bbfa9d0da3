package job

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/convene-go/convene/internal/testkit/proctest"
)

// daemon leaves an orphan in a session of its own, with an empty environment.
const daemon = "(env -i setsid " + sleeper + " &); "

func TestEachJobTakesItsOwnOrphansAlong(t *testing.T) {
	r := newRig(t)
	older := r.start(daemon + "exec sleep 600")
	olders := r.hearPID()
	j := r.start(daemon + "read x <down")
	own := r.hearPID()
	r.start(daemon + "exec sleep 600")
	newers := r.hearPID()

	r.release()
	r.expect(r.wait(j), "exit status 0")
	r.expectGone(own)
	if !r.alive(olders) || !r.alive(newers) {
		t.Error("another job's orphan was killed")
	}
	older.Stop("")
	r.wait(older)
	r.expectGone(olders)
	if !r.alive(newers) {
		t.Error("another job's orphan was killed")
	}
}

// hearUnmarked takes the mark from the process that tells its id, as su does.
func (r *rig) hearUnmarked() int {
	pid := r.hearPID()
	r.check(unix.Prlimit(pid, unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: 1, Max: 1}, nil))
	r.Cleanup(func() { r.kill(pid) })
	return pid
}

// unmarkedOrphan starts a job that makes one, and ends when it is released.
func (r *rig) unmarkedOrphan(change func(*Spec)) (_ *Job, orphan int) {
	spec := r.spec(daemon + "echo >ready; read x <down")
	change(&spec)
	ready := r.fifo("ready")
	j := r.sup.Start(spec)
	orphan = r.hearUnmarked()
	_, err := ready.Read(make([]byte, 1))
	r.check(err)
	return j, orphan
}

func asItIs(*Spec) {}

// older starts a job that runs until it is stopped.
func (r *rig) older(meeting uint64) *Job {
	spec := r.spec("exec " + sleeper)
	spec.Meeting = meeting
	j := r.sup.Start(spec)
	r.hear()
	return j
}

func TestUnmarkedOrphanHoldsEveryJobThatCouldHaveMadeIt(t *testing.T) {
	r := newRigWithoutCgroups(t)
	other := r.older(0)
	flag := r.path("flag")
	j, orphan := r.unmarkedOrphan(func(s *Spec) { s.Flag, s.Meeting, s.StopWithin = flag, 7, 10*time.Millisecond })
	r.outlive(orphan)
	r.release()
	r.expectRunning(j)
	if !proctest.Eventually(patience, func() bool { f, _ := ReadFlag(flag, 0); return f.Meeting == 7 }) {
		t.Error("an agent that had lost this supervisor would take the job for dead")
	}
	if !r.alive(orphan) {
		t.Error("it was killed while a job ran that may have made it")
	}
	r.older(0) // too young to be its maker
	other.Stop("")
	r.expect(r.wait(j), "exit status 0")
	r.expectGone(orphan)
	r.wait(other)
	if f, _ := ReadFlag(flag, 0); f != (Flag{}) {
		t.Errorf("the flag stays: %+v", f)
	}
}

func TestAnUnmarkedOrphanHoldsItsMakersUntilItIsDeadAndNotJustSignalled(t *testing.T) {
	r := newRigWithoutCgroups(t)
	other := r.older(0)
	j, orphan := r.unmarkedOrphan(func(s *Spec) { s.Command[2] = "trap '' TERM; " + s.Command[2] })
	r.outlive(orphan)
	r.release()
	other.Stop("")
	for range 20 {
		r.run("sleep 600 &") // stopping its leftover takes a sweep
	}
	r.expectRunning(j)
	r.expectRunning(other)
	r.kill(orphan)
	r.wait(j)
	r.wait(other)
}

func TestAnOrphanThatMayBeKeptIsNeitherKilledNorForgotten(t *testing.T) {
	r := newRigWithoutCgroups(t)
	keep := func(s *Spec) { s.KeepLeftovers = true }
	other := r.older(0)
	j, orphan := r.unmarkedOrphan(keep)
	r.release()
	if o := r.wait(j); o.Unclean != "" {
		t.Errorf("the job that succeeded: %#v", o)
	}
	other.Stop("")
	if o := r.wait(other); !strings.Contains(o.Unclean, fmt.Sprintf("(pid %d)", orphan)) || !r.alive(orphan) {
		t.Errorf("the other job that could have made it: %#v", o)
	}
}

// outlive waits until the system's clock for births has moved on from a process's.
func (r *rig) outlive(pid int) {
	p, err := lookUp(pid)
	r.check(err)
	for born := p.born; born == p.born; {
		later := exec.Command("true")
		r.check(later.Start())
		q, err := lookUp(later.Process.Pid)
		r.check(cmp.Or(err, later.Wait()))
		born = q.born
	}
}

func TestAClientDoesNotWaitForTheServerThatWaitsForIt(t *testing.T) {
	r := newRigWithoutCgroups(t)
	server := r.older(7)
	client, orphan := r.unmarkedOrphan(func(s *Spec) { s.Meeting = 7 })
	r.release()
	r.expect(r.wait(client), "exit status 0")
	server.Dismiss()
	r.wait(server)
	r.expectGone(orphan)
}

func TestRescueWaitsForAnOrphanThatItCannotProveToBeAJobs(t *testing.T) {
	r := newRigWithoutCgroups(t)
	j, orphan := r.unmarkedOrphan(asItIs)
	r.outlive(orphan)
	r.check(syscall.Kill(r.supervisorPID(), syscall.SIGKILL))
	r.awaitRescue()
	r.expectRunning(j)
	if !r.alive(orphan) {
		t.Error("it was killed on a guess")
	}
	r.kill(orphan)
	r.expect(r.wait(j), "stopped: the supervisor died")
}

func (r *rig) awaitRescue() {
	for dying := true; dying; runtime.Gosched() {
		r.sup.mu.Lock()
		dying = r.sup.child != nil
		r.sup.mu.Unlock()
	}
}

// The ids have come round: a stranger leads the session that was once a job's.
func TestRescueSparesAStrangerWithAJobsSessionID(t *testing.T) {
	const job, id = leastMark, 1 << 30
	c := &child{link: link{jobs: map[mark]*Job{job: {}}}, leaders: map[mark]identity{job: {id, 100}}}
	for name, test := range map[string]struct {
		leader process
		killed bool
	}{
		"the job itself":            {process{pid: id, parent: os.Getpid(), session: id, born: 100}, true},
		"somebody else's":           {process{pid: id, parent: 1 << 29, session: id, born: 900}, false},
		"one that we have adopted":  {process{pid: id, parent: os.Getpid(), session: id, born: 900}, false},
		"what is left of a session": {process{pid: id + 2, parent: os.Getpid(), session: id, born: 900}, false},
	} {
		table := []process{test.leader, {pid: id + 1, parent: test.leader.pid, session: id, born: 901}}
		families := divide(table, func(p process) mark { return c.claim(p, table, marks{job, job + 1}) })
		if killed := len(families[job]) > 0; killed != test.killed {
			t.Errorf("%s: %v", name, families)
		}
	}
}

func TestKeptLeftoversOutliveLaterJobsAndTheSupervisor(t *testing.T) {
	r := newRigWithoutCgroups(t)
	spec := r.spec(`sh -c 'echo $$ >up; read x <later; echo chatter; echo still here >up' &`)
	spec.KeepLeftovers = true
	later := r.fifo("later")
	if o := r.wait(r.sup.Start(spec)); !o.Succeeded() || o.Warnings != nil {
		t.Errorf("got %#v", o)
	}
	r.hear()
	j, unmarked := r.unmarkedOrphan(func(s *Spec) { s.KeepLeftovers = true })
	r.release()
	r.wait(j)

	spec.Command = Shell(sleeper + " & read x <down; exit 1")
	failing := r.sup.Start(spec)
	stray := r.hearPID()
	r.release()
	if o := r.wait(failing); len(o.Warnings) != 1 || strings.Contains(o.Warnings[0], "leftovers") {
		t.Errorf("a failed job's leftovers: %q", o.Warnings)
	}
	r.expectGone(stray)
	r.sup.Close()
	if !r.alive(unmarked) {
		t.Error("the leftover without a mark was killed")
	}
	_, err := later.WriteString("\n")
	r.check(err)
	r.hear() // printing has not killed it
}

func TestWantOfDescriptorsQueuesJobsAndFailsNone(t *testing.T) {
	r := newRig(t)
	r.run("true")
	open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", r.supervisorPID()))
	r.check(err)
	limit := func(n int) {
		r.check(unix.Prlimit(r.supervisorPID(), unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: uint64(n), Max: uint64(n)}, nil))
	}
	limit(len(open) + 12)
	var jobs []*Job
	for range 20 {
		jobs = append(jobs, r.start("sleep 0.05"))
	}
	for _, j := range jobs {
		r.expect(r.wait(j), "exit status 0")
	}
	limit(1)
	if o := r.run("true"); o.Stopped != Shortage || !strings.Contains(o.Reason, "too many open files") {
		t.Errorf("with no descriptor to be had: %#v", o)
	}
}

func TestProcessThatKeepsForkingIsCaught(t *testing.T) {
	r := newRig(t)
	// Each generation holds the FIFO "held" open, starts the next and exits.
	r.check(unix.Mkfifo(r.path("held"), 0o600))
	held, err := unix.Open(r.path("held"), unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	r.check(err)
	defer unix.Close(held)
	r.check(os.WriteFile(r.path("hop"), []byte(`[ -e hop ] && setsid sh hop &`), 0o600))
	spec := r.spec(`trap "" TERM; exec 5>held; sh hop`)
	spec.StopWithin = 30 * time.Millisecond
	r.expect(r.wait(r.sup.Start(spec)), "exit status 0")
	if n, err := unix.Read(held, make([]byte, 1)); n != 0 {
		t.Errorf("some process still holds the FIFO: %v", err)
	}
}

func TestOutcomeDoesNotWaitForAnOutsiderThatHoldsTheOutput(t *testing.T) {
	r := newRig(t)
	j := r.start("echo $$ >up; read x <down; echo bye")
	f, err := os.OpenFile(fmt.Sprintf("/proc/%d/fd/2", r.hearPID()), os.O_WRONLY, 0)
	r.check(err)
	defer f.Close()
	r.release()
	if o := r.wait(j); o.Tail != "bye" {
		t.Errorf("got %#v", o)
	}
}

func TestFullDiskCostsOnlyTheLog(t *testing.T) {
	r := newRig(t)
	r.check(os.Symlink("/dev/full", r.path("full")))
	spec := r.spec("head -c 200000 /dev/zero; echo; echo end")
	spec.Log = r.path("full")
	o := r.wait(r.sup.Start(spec))
	if !o.Succeeded() || !strings.HasSuffix(o.Tail, "\nend") || !strings.Contains(strings.Join(o.Warnings, ""), "no space left") {
		t.Errorf("got %v with warnings %q", o, o.Warnings)
	}
}

func TestHundredsOfJobsLeakNothing(t *testing.T) {
	const n = 200
	r := newRig(t)
	count := func(pid int, what string) int {
		entries, err := os.ReadDir(fmt.Sprintf("/proc/%d/%s", pid, what))
		r.check(err)
		return len(entries)
	}
	r.run("true")
	supervisor := r.supervisorPID()
	theirs, ours := count(supervisor, "fd"), count(os.Getpid(), "fd")
	var jobs []*Job
	var pids []int
	for range n {
		jobs = append(jobs, r.start("echo $$ >up; read x <down"))
	}
	for range n {
		pids = append(pids, r.hearPID())
	}
	if threads := count(supervisor, "task"); threads > n/4 {
		t.Errorf("%d threads for %d jobs", threads, n)
	}
	for _, j := range jobs {
		j.Stop("")
	}
	for _, j := range jobs {
		r.expect(r.wait(j), "stopped: on request")
	}
	r.expectGone(pids...)
	if count(supervisor, "fd") > theirs || count(os.Getpid(), "fd") > ours {
		t.Errorf("descriptors: the supervisor had %d and has %d, the agent had %d and has %d",
			theirs, count(supervisor, "fd"), ours, count(os.Getpid(), "fd"))
	}
}

func TestProcessNameCannotForgeItsStat(t *testing.T) {
	const rest = " 7 8 9 0 -1 0 0 0 0 0 0 0 0 0 20 0 "
	for stat, want := range map[string]process{
		"5 (a) Z 1 1 1) S" + rest + "1 0 44": {5, 7, 8, 9, "a) Z 1 1 1", 44, 1, false},
		"5 (a) Z" + rest + "1 0 44":          {5, 7, 8, 9, "a", 44, 1, true},
		"5 (a) Z" + rest + "3 0 44":          {5, 7, 8, 9, "a", 44, 3, false}, // other threads still run
	} {
		if got, err := parseStat(5, []byte(stat)); err != nil || got != want {
			t.Errorf("%q: got %+v", stat, got)
		}
	}
}
