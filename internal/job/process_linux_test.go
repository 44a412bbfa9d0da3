package job

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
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

func TestUnmarkedOrphanGoesWithTheLastJobThatCouldHaveMadeIt(t *testing.T) {
	r := newRig(t)
	j := r.start(daemon + "echo 0 >up; exec sleep 600")
	orphan := max(r.hearPID(), r.hearPID())
	r.check(unix.Prlimit(orphan, unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: 1, Max: 1}, nil))
	r.run("true")
	if !r.alive(orphan) {
		t.Error("it was killed while its job ran")
	}
	r.start("exec " + sleeper) // too young to be its maker
	r.hear()
	j.Stop("")
	r.wait(j)
	r.expectGone(orphan)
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
