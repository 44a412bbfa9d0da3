//go:build ci

package main

import (
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/convene-go/convene/internal/testkit/proctest"
)

// says repeats a command, such as "why NAME", until its output has text.
func (s site) says(text string, command ...string) {
	s.T.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		cmd := exec.CommandContext(s.T.Context(), "convene", append([]string{command[0], "plan.yaml"}, command[1:]...)...)
		cmd.Dir = s.Dir
		out, err := cmd.CombinedOutput()
		if strings.Contains(string(out), text) {
			return
		}
		if time.Now().After(deadline) {
			s.T.Fatalf("%v never said %q: %v\n%s", command, text, err, out)
		}
	}
}

func TestCIAnOperatorSteersAgentsFromAHostWithNoJournal(t *testing.T) {
	t.Parallel()
	s := newSite(t, `
members: [a, b, c]
committees: {combinations: 2}
run_on: first
command: 'if [ $CONVENE_COMMITTEE = a+b ] && mkdir hung; then sleep 600; fi; sh stamp.sh 0'
`+loopbackCluster(t, 1, "key: cluster.pem"))
	if out, err := exec.CommandContext(t.Context(), "convene", "keygen", s.Dir+"/cluster.pem").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	start := func(name string, flags ...string) *proctest.Process {
		return s.start(name, "agent", append(flags, "--as", name, "--state", "state-"+name)...)
	}
	a := start("a")
	s.Await("a.err", "running a server")
	b := start("b")
	s.says("c has been absent", "why", "b+c")
	s.says("a has been in a meeting with b", "why", "a")
	s.says("no agent answered for c", "pause")
	s.says("aborted the meeting of a+b", "abort", "a+b")
	s.says("1 failed", "status")

	c := start("c") // it was away for the pause
	s.Await("c.err", "msg=paused")
	c.Signal(syscall.SIGTERM)
	c.Exits(statusInterrupted)
	c = start("c")
	s.says("put a+b first", "next", "a+b")
	s.says("3 paused", "status")
	s.wantEachOnce(0)
	s.says("resumed", "resume")
	for _, w := range []*proctest.Process{a, b, c} {
		w.Ends(0, proctest.Counts{Succeeded: 2})
	}
	s.wantEachOnce(3)
	s.says("3 of 3: 3 succeeded", "status", "--state", "state-a")
	s.says("the results of a, c", "status", "--state", "state-b")

	// One member starts over, and its partners' old results do not count.
	s.Write("stamps", "")
	c = start("c", "--fresh")
	s.Await("c.err", "running a server")
	for _, w := range []*proctest.Process{start("a"), start("b"), c} {
		w.Ends(0, proctest.Counts{Succeeded: 2})
	}
	s.wantEachOnce(2)
}
