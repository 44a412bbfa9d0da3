package job

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A FIFO stands in for a file on a hung disk: opening it waits for a reader, and writing for reads.
func (r *rig) hungLog(script string) Spec {
	spec := r.spec(script)
	spec.Log = r.path("hung")
	r.check(syscall.Mkfifo(spec.Log, 0o600))
	return spec
}

func TestALogThatDoesNotOpenHoldsUpOnlyItsJob(t *testing.T) {
	r := newRig(t)
	spec := r.hungLog("echo ran >ran")
	hung := r.sup.Start(spec)
	other := r.start("exec " + sleeper)
	pid := r.hearPID()
	other.Renew(Now())
	r.expect(r.wait(other), "stopped: its deadline was not renewed")
	r.expectGone(pid)

	hung.Stop("enough")
	r.expect(r.wait(hung), "stopped: enough")
	reader, err := os.Open(spec.Log)
	r.check(err)
	defer reader.Close()
	r.sup.Close()
	if _, err := os.Stat(r.path("ran")); err == nil {
		t.Error("the job started after its stop")
	}
}

func TestALogThatCannotBeHadIsNotTheJobsFailure(t *testing.T) {
	t.Setenv(patienceWithDisks, "1s")
	r := newRig(t)
	hung := r.hungLog("true")
	misplaced := hung
	misplaced.Log = r.path("hung/log")
	for cause, spec := range map[string]Spec{"has not answered for 1s": hung, "not a directory": misplaced} {
		if o := r.wait(r.sup.Start(spec)); o.Stopped != Shortage || !strings.Contains(o.Reason, cause) {
			t.Errorf("want %q: %#v", cause, o)
		}
	}
}

func TestAJobWhoseLogTakesNothingStillEnds(t *testing.T) {
	t.Setenv(patienceWithDisks, "1s")
	r := newRig(t)
	spec := r.hungLog("head -c 100000 /dev/zero; echo $$ >up; exec yes")
	reader, err := os.OpenFile(spec.Log, os.O_RDWR, 0)
	r.check(err)
	defer reader.Close()
	spec.StopWithin = time.Second
	j := r.sup.Start(spec)
	pid := r.hearPID()
	j.Stop("enough")
	o := r.wait(j)
	r.expect(o, "stopped: enough")
	r.expectGone(pid)
	if !strings.Contains(strings.Join(o.Warnings, ""), "the log is incomplete") {
		t.Errorf("warnings: %q", o.Warnings)
	}
}

func TestALogLosesItsOldestPartAtItsLimit(t *testing.T) {
	r := newRig(t)
	spec := r.spec("seq 100000")
	spec.MaxLog = 200_000
	r.wait(r.sup.Start(spec))
	log := r.read(spec.Log)
	if int64(len(log)) > spec.MaxLog || !strings.HasPrefix(log, "convene: the first ") || !strings.HasSuffix(log, "\n99999\n100000\n") {
		t.Errorf("%d bytes: %.80q", len(log), log)
	}
}
