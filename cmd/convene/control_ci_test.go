//go:build ci

package main

import (
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

// says repeats a command, such as "why NAME", until its output has text.
func (s worksite) says(text string, command ...string) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		cmd := exec.CommandContext(s.t.Context(), "convene", append([]string{command[0], "plan.yaml"}, command[1:]...)...)
		cmd.Dir = s.dir
		out, err := cmd.CombinedOutput()
		if strings.Contains(string(out), text) {
			return
		}
		if time.Now().After(deadline) {
			s.t.Fatalf("%v never said %q: %v\n%s", command, text, err, out)
		}
	}
}

func TestCIAnOperatorSteersAgentsFromAHostWithNoJournal(t *testing.T) {
	t.Parallel()
	s := newWorksite(t, `
members: [a, b, c]
committees: {combinations: 2}
run_on: first
command: 'if [ $CONVENE_COMMITTEE = a+b ] && mkdir hung; then sleep 600; fi; sh stamp.sh 0'
`+loopbackCluster(t, 1, "key: cluster.pem"))
	if out, err := exec.CommandContext(t.Context(), "convene", "keygen", s.dir+"/cluster.pem").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	start := func(name string, flags ...string) worker {
		return s.start(name, "agent", append(flags, "--as", name, "--state", "state-"+name)...)
	}
	a := start("a")
	s.await("a.err", "running a server")
	b := start("b")
	s.says("c has been absent", "why", "b+c")
	s.says("a has been in a meeting with b", "why", "a")
	s.says("no agent answered for c", "pause")
	s.says("aborted the meeting of a+b", "abort", "a+b")
	s.says("1 failed", "status")

	c := start("c") // it was away for the pause
	s.await("c.err", "msg=paused")
	c.signal(syscall.SIGTERM)
	c.exits(statusInterrupted)
	c = start("c")
	s.says("put a+b first", "next", "a+b")
	s.says("3 paused", "status")
	s.wantEachOnce(0)
	s.says("resumed", "resume")
	for _, w := range []worker{a, b, c} {
		w.ends(0, workCounts{Succeeded: 2})
	}
	s.wantEachOnce(3)
	s.says("3 of 3: 3 succeeded", "status", "--state", "state-a")
	s.says("the results of a, c", "status", "--state", "state-b")

	// One member starts over, and its partners' old results do not count.
	s.write("stamps", "")
	c = start("c", "--fresh")
	s.await("c.err", "running a server")
	for _, w := range []worker{start("a"), start("b"), c} {
		w.ends(0, workCounts{Succeeded: 2})
	}
	s.wantEachOnce(2)
}
