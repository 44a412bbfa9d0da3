//go:build ci && linux

package job

import (
	"os"
	"syscall"
	"testing"
)

func newRigWithCgroups(t *testing.T) *rig {
	if cgroupHome() == "" {
		t.Fatal("this test needs a cgroup v2 that it may write to")
	}
	return newRig(t)
}

func (r *rig) expectNoCgroup(j *Job) {
	if _, err := os.Stat(string(cgroupOf(j.mark))); err == nil {
		r.Errorf("%s is left", cgroupOf(j.mark))
	}
}

func TestCICgroupTellsWhoseAnUnmarkedOrphanIs(t *testing.T) {
	r := newRigWithCgroups(t)
	other := r.older(0)
	j, orphan := r.unmarkedOrphan(asItIs)
	r.release()
	r.expect(r.wait(j), "exit status 0")
	r.expectGone(orphan)
	r.expectNoCgroup(j)
	r.expectRunning(other)
}

func TestCIRescueKillsAnUnmarkedOrphanThroughItsCgroup(t *testing.T) {
	r := newRigWithCgroups(t)
	j, orphan := r.unmarkedOrphan(asItIs)
	r.check(syscall.Kill(r.supervisorPID(), syscall.SIGKILL))
	r.expect(r.wait(j), "stopped: the supervisor died")
	r.expectGone(orphan)
	r.expectNoCgroup(j)
}
