//go:build ci

package main

import (
	"fmt"
	"syscall"
	"testing"
)

func TestCISixteenAgentsSkipTheOneThatNeverStarts(t *testing.T) {
	t.Parallel()
	s := newWorksite(t, "members: n[1-16]\ncommittees: {combinations: 2}\ncommand: [sh, stamp.sh, '0.02']"+loopbackCluster(t, 3, "absent_after: 5s"))
	var agents []worker
	for i := range 15 {
		agents = append(agents, s.agent(fmt.Sprint("n", i+1)))
	}
	for _, a := range agents {
		a.ends(1, workCounts{Succeeded: 14, Skipped: 1})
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
			s := newWorksite(t, "members: [a, b, c, d]\ncommittees: {combinations: 3}\n"+work+loopbackCluster(t, 1, ""))
			ab, c, d := s.agent("a,b"), s.agent("c"), s.agent("d")
			ab.ends(0, workCounts{Succeeded: 4})
			c.ends(0, workCounts{Succeeded: 3})
			d.ends(0, workCounts{Succeeded: 3})
			s.wantEachOnce(4)
		})
	}
}

func TestCIAgentThatIsKilledOrFrozenLosesItsJobBeforeAPartnerMovesOn(t *testing.T) {
	t.Parallel()
	for _, fault := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP} {
		t.Run(fault.String(), func(t *testing.T) {
			t.Parallel()
			s := newWorksite(t, `
committees: {list: [[a, b], [b, c]]}
priority: {a+b: 1}
run_on: first
stop_within: 500ms
command: |
  [ -e pid ] || { echo $$ > pid; exec sleep 600; }
  ! kill -0 "$(cat pid)" && sh stamp.sh 0.01`+loopbackCluster(t, 1, "lease: 1s"))
			b := s.agent("b")
			s.await("b.err", "msg=started")
			a := s.agent("a")
			s.await("pid", "\n")
			c := s.agent("c")
			a.signal(fault)
			c.ends(0, workCounts{Succeeded: 1})
			if fault == syscall.SIGKILL {
				a.exits(-1)
				a = s.agent("a")
			} else {
				a.signal(syscall.SIGCONT)
			}
			a.ends(0, workCounts{Succeeded: 1})
			b.ends(0, workCounts{Succeeded: 2})
			s.wantEachOnce(2)
		})
	}
}

func TestCIAgentsTakeANewPlanOneByOne(t *testing.T) {
	rest := gatedJobs + loopbackCluster(t, 1, "")
	s := newWorksite(t, "committees: {list: [[a, b], [b, c], [a, x]]}\nhosts: {one: [a], two: [b, c]}"+rest)
	one, two := s.agent("one"), s.agent("two")
	s.await("pid", "\n")
	s.write("plan.yaml", "committees: {list: [[d, b], [a, b], [b, c], [a, d]]}\nhosts: {one: [a, d], two: [b, c]}"+rest)
	one.signal(syscall.SIGHUP)
	s.await("one.err", "reloaded")
	two.signal(syscall.SIGHUP)
	s.await("two.err", "reloaded")
	s.write("go", "")
	one.ends(0, workCounts{Succeeded: 3})
	two.ends(0, workCounts{Succeeded: 3})
	s.wantEachOnce(4)
}

func TestCIASecondAgentForOneMemberGivesWayAndDisturbsNothing(t *testing.T) {
	s := newWorksite(t, "committees: {list: [[a, b]]}\non_doubt: fail"+gatedJobs+loopbackCluster(t, 1, ""))
	a, b := s.agent("a"), s.agent("b")
	s.await("pid", "\n")
	s.start("twin", "agent", "--as", "a", "--state", "elsewhere").exits(2)
	s.start("twin", "agent", "--as", "b", "--state", "elsewhere").exits(2)
	s.write("go", "")
	a.ends(0, workCounts{Succeeded: 1})
	b.ends(0, workCounts{Succeeded: 1})
	s.wantEachOnce(1)
}
