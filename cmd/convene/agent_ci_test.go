//go:build ci

package main

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/convene-go/convene/internal/testkit/proctest"
)

func TestCISixteenAgentsSkipTheOneThatNeverStarts(t *testing.T) {
	t.Parallel()
	s := newSite(t, "members: n[1-16]\ncommittees: {combinations: 2}\ncommand: [sh, stamp.sh, '0.02']"+loopbackCluster(t, 3, "absent_after: 5s"))
	var agents []*proctest.Process
	for i := range 15 {
		agents = append(agents, s.agent(fmt.Sprint("n", i+1)))
	}
	for _, a := range agents {
		a.Ends(1, proctest.Counts{Succeeded: 14, Skipped: 1})
	}
	s.wantEachOnce(105)
}

func TestCIAgentsShareRolesAndElections(t *testing.T) {
	for name, work := range map[string]string{
		"elected": "run_on: elected\ncommand: [sh, stamp.sh, '0.01']",
		"roles": `
roles:
  - {name: server, command: 'touch "up.$CONVENE_MEETING"; exec sleep 600', ready: 'test -e "up.$CONVENE_MEETING"'}
  - {name: client, command: 'test -e "up.$CONVENE_MEETING" && sh stamp.sh 0.01'}`,
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, "members: [a, b, c, d]\ncommittees: {combinations: 3}\n"+work+loopbackCluster(t, 1, ""))
			ab, c, d := s.agent("a,b"), s.agent("c"), s.agent("d")
			ab.Ends(0, proctest.Counts{Succeeded: 4})
			c.Ends(0, proctest.Counts{Succeeded: 3})
			d.Ends(0, proctest.Counts{Succeeded: 3})
			s.wantEachOnce(4)
		})
	}
}

func TestCIAgentThatIsKilledOrFrozenLosesItsJobBeforeAPartnerMovesOn(t *testing.T) {
	t.Parallel()
	for _, fault := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP} {
		t.Run(fault.String(), func(t *testing.T) {
			t.Parallel()
			s := newSite(t, `
committees: {list: [[a, b], [b, c]]}
priority: {a+b: 1}
run_on: first
stop_within: 500ms
command: |
  [ -e pid ] || { echo $$ > pid; exec sleep 600; }
  ! kill -0 "$(cat pid)" && sh stamp.sh 0.01`+loopbackCluster(t, 1, "lease: 1s"))
			b := s.agent("b")
			s.Await("b.err", "msg=started")
			a := s.agent("a")
			s.Await("pid", "\n")
			c := s.agent("c")
			a.Signal(fault)
			c.Ends(0, proctest.Counts{Succeeded: 1})
			if fault == syscall.SIGKILL {
				a.Exits(-1)
				a = s.agent("a")
			} else {
				a.Signal(syscall.SIGCONT)
			}
			a.Ends(0, proctest.Counts{Succeeded: 1})
			b.Ends(0, proctest.Counts{Succeeded: 2})
			s.wantEachOnce(2)
		})
	}
}

func TestCIAgentsTakeANewPlanOneByOne(t *testing.T) {
	rest := gatedJobs + loopbackCluster(t, 1, "")
	s := newSite(t, "committees: {list: [[a, b], [b, c], [a, x]]}\nhosts: {one: [a], two: [b, c]}"+rest)
	one, two := s.agent("one"), s.agent("two")
	s.Await("pid", "\n")
	s.Write("plan.yaml", "committees: {list: [[d, b], [a, b], [b, c], [a, d]]}\nhosts: {one: [a, d], two: [b, c]}"+rest)
	one.Signal(syscall.SIGHUP)
	s.Await("one.err", "reloaded")
	two.Signal(syscall.SIGHUP)
	s.Await("two.err", "reloaded")
	s.Write("go", "")
	one.Ends(0, proctest.Counts{Succeeded: 3})
	two.Ends(0, proctest.Counts{Succeeded: 3})
	s.wantEachOnce(4)
}

func TestCIASecondAgentForOneMemberGivesWayAndDisturbsNothing(t *testing.T) {
	s := newSite(t, "committees: {list: [[a, b]]}\non_doubt: fail"+gatedJobs+loopbackCluster(t, 1, ""))
	a, b := s.agent("a"), s.agent("b")
	s.Await("pid", "\n")
	s.start("twin", "agent", "--as", "a", "--state", "elsewhere").Exits(2)
	s.start("twin", "agent", "--as", "b", "--state", "elsewhere").Exits(2)
	s.Write("go", "")
	a.Ends(0, proctest.Counts{Succeeded: 1})
	b.Ends(0, proctest.Counts{Succeeded: 1})
	s.wantEachOnce(1)
}

func TestCIASecondAgentWithFreshVoidsNothing(t *testing.T) {
	s := newSite(t, "committees: {list: [[a, b], [a, late]]}\ncommand: [sh, stamp.sh, '0.01']"+loopbackCluster(t, 1, ""))
	b := s.agent("b")
	s.Await("b.err", "msg=started")
	a := s.agent("a")
	s.Await("a.err", "attempt ended")
	twin := s.start("twin", "agent", "--as", "a", "--state", "elsewhere", "--fresh")
	twin.Exits(2)
	if twin.Output() != "" || s.Read("elsewhere/journal/agent-a.db") != "" {
		t.Errorf("the twin left a journal or a summary: %s", twin.Output())
	}
	s.agent("late").Ends(0, proctest.Counts{Succeeded: 1})
	a.Ends(0, proctest.Counts{Succeeded: 2})
	b.Ends(0, proctest.Counts{Succeeded: 1})
	s.wantEachOnce(2)
}

func TestCIRunAndAgentsDoNotWorkInOneFolderAtOnce(t *testing.T) {
	for _, order := range [][2][]string{{{"run"}, {"agent", "--as=a,b"}}, {{"agent", "--as=a,b"}, {"run"}}} {
		first, second := order[0], order[1]
		s := newSite(t, "committees: {list: [[a, b]]}"+gatedJobs+loopbackCluster(t, 1, ""))
		working := s.start("first", first[0], first[1:]...)
		s.Await("pid", "\n")
		s.start("second", second[0], second[1:]...).Exits(2)
		s.Write("go", "")
		working.Ends(0, proctest.Counts{Succeeded: 1})
		s.wantEachOnce(1)
	}
}
