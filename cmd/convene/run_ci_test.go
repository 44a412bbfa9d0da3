//go:build ci

package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/convene-go/convene/internal/testkit/proctest"
)

func TestCIRunDoesEachKafkaPartitionOnceWithNoOverlap(t *testing.T) {
	t.Parallel()
	partitions, err := filepath.Abs("../../../shared/data/kafka/map-256.json")
	if err != nil {
		t.Fatal(err)
	}
	for _, policy := range []string{"concurrent", "member-fair", "committee-fair", "local-fair"} {
		t.Run(policy, func(t *testing.T) {
			s := newSite(t, fmt.Sprintf("committees: {file: %q}\ncommand: [sh, stamp.sh, '0.005']\npolicy: %s", partitions, policy))
			s.run().Ends(0, proctest.Counts{Succeeded: 256})
			s.wantEachOnce(256)
		})
	}
}

func TestCIRunAgainDoesTheOneTaskIn20000ThatFailed(t *testing.T) {
	t.Parallel()
	s := newSite(t, `
committees: {file: tasks.txt}
run_on: first
command: test "$CONVENE_COMMITTEE" != "a7+b7#321" || test -e mended`)
	var tasks strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&tasks, "a%d b%d\n", i%20, i%20)
	}
	s.Write("tasks.txt", tasks.String())
	s.run().Ends(1, proctest.Counts{Succeeded: 19_999, Failed: 1})
	s.Write("mended", "")
	s.run().Ends(0, proctest.Counts{Succeeded: 20_000})
	if log := s.Read("run.err"); strings.Count(log, " started\n") != 1 || !strings.Contains(log, "a7+b7#321 started") {
		t.Errorf("the second run said:\n%.2000s", log)
	}
}

func TestCIRunKillsAHungAttemptWithItsGrandchildAndTriesAgain(t *testing.T) {
	s := newSite(t, `
committees: {list: [[a, b]]}
run_on: first
timeout: 1s
retries: 1
backoff: 10ms
cleanup: echo "after $CONVENE_ATTEMPT" >> cleaned
command: |
  if [ "$CONVENE_ATTEMPT" = 1 ]; then sh -c 'sleep 600 & echo $! > pid; wait'; fi
  ! kill -0 "$(cat pid)"`)
	s.run().Ends(0, proctest.Counts{Succeeded: 1})
	s.Await("run.err", "a: timed out after 1s")
	if got := s.Read("cleaned"); got != "after 1\n" {
		t.Errorf("cleanups: %q", got)
	}
}

func TestCIRunWaitsForALateServerAndBlamesOneThatNeverListens(t *testing.T) {
	s := newSite(t, `
committees: {list: [[late, a], [never, b]]}
roles:
  - name: server
    command: echo $$ > "pid.$CONVENE_MEMBER"; sleep 0.4; [ "$CONVENE_MEMBER" = never ] || touch "up.$CONVENE_MEMBER"; exec sleep 600
    ready: test -e "up.$CONVENE_MEMBER"
    ready_within: 2s
  - name: client
    command: echo "$CONVENE_MEMBER" >> clients; test -e "up.$CONVENE_PEERS"`)
	s.run().Ends(1, proctest.Counts{Succeeded: 1, Failed: 1})
	s.Await("run.err", "never: not ready within 2s")
	if got := s.Read("clients"); got != "a\n" {
		t.Errorf("clients: %q", got)
	}
	s.wantGone("pid.late")
	s.wantGone("pid.never")
}

func TestCIRunNamesOneBadHostInNine(t *testing.T) {
	s := newSite(t, `
members: node[1-9]
committees: {combinations: 2}
run_on: first
command: case $CONVENE_MEMBERS in *node7*) exit 1; esac`)
	s.run().Ends(1, proctest.Counts{Succeeded: 28, Failed: 8})
	if out := strings.Join(strings.Fields(s.Read("run.out")), ""); !strings.Contains(out, `"suspects":[{"member":"node7","bad":8,"total":8`) {
		t.Errorf("the summary is %s", out)
	}
}

// gatedJobs run until the file "go" exists.
const gatedJobs = `
run_on: first
command: sleep 600 & echo $! > pid; until [ -e go ]; do sleep 0.02; done; sh stamp.sh 0.01
`

func TestCIRunObeysSignals(t *testing.T) {
	begin := func(t *testing.T) (site, *proctest.Process) {
		s := newSite(t, "committees: {list: [[a, b], [b, c]]}"+gatedJobs)
		w := s.run()
		s.Await("pid", "\n")
		return s, w
	}
	t.Run("SIGINT stops the jobs", func(t *testing.T) {
		s, w := begin(t)
		w.Signal(syscall.SIGINT)
		w.Ends(130, proctest.Counts{Waiting: 2})
		s.wantGone("pid")
		s.Write("go", "")
		s.run().Ends(0, proctest.Counts{Succeeded: 2})
	})
	t.Run("SIGTERM drains", func(t *testing.T) {
		s, w := begin(t)
		w.Signal(syscall.SIGTERM)
		time.Sleep(time.Millisecond) // or the kernel would merge the two
		w.Signal(syscall.SIGTERM)    // an echo, as from timeout(1)
		s.Await("run.err", "draining")
		s.Write("go", "")
		w.Ends(130, proctest.Counts{Succeeded: 1, Waiting: 1})
	})
	t.Run("a second SIGTERM stops the jobs", func(t *testing.T) {
		s, w := begin(t)
		w.Signal(syscall.SIGTERM)
		s.Await("run.err", "draining")
		for !strings.Contains(w.Log(), "stopping") && w.Signal(syscall.SIGTERM) {
			time.Sleep(100 * time.Millisecond)
		}
		w.Ends(130, proctest.Counts{Waiting: 2})
		s.wantGone("pid")
	})
	t.Run("SIGHUP reloads, unless the plan is bad", func(t *testing.T) {
		s, w := begin(t)
		s.Write("plan.yaml", "comittees: {list: [[a]]}"+gatedJobs)
		w.Signal(syscall.SIGHUP)
		s.Await("run.err", "the old one runs on")
		s.Write("plan.yaml", "committees: {list: [[d, b], [a, b], [b, c], [c, d]]}"+gatedJobs)
		w.Signal(syscall.SIGHUP)
		s.Await("run.err", "reloaded")
		s.Write("go", "")
		w.Ends(0, proctest.Counts{Succeeded: 4})
		s.wantEachOnce(4)
	})
}

func TestCIARunAfterAKilledOneWaitsUntilItsJobsAreGone(t *testing.T) {
	t.Parallel()
	s := newSite(t, `
committees: {list: [[a]]}
command: |
  [ -e pid ] || { trap '' TERM; echo $$ > pid; exec sleep 600; }
  ! kill -0 "$(cat pid)"`)
	killed := s.run()
	s.Await("pid", "\n")
	killed.Signal(syscall.SIGKILL)
	killed.Exits(-1)
	s.run().Ends(0, proctest.Counts{Succeeded: 1})
}

func TestCIRunThatIsSuspendedForManyLeasesKeepsItsJobs(t *testing.T) {
	t.Parallel()
	s := newSite(t, `
committees: {list: [[a, b]]}
policy: local-fair
cluster: {servers: ["127.0.0.1:7400"], lease: 300ms}
command: echo $CONVENE_MEMBER >> began; until [ -e resumed ]; do sleep 0.05; done`)
	run := s.run()
	s.Await("began", "a\n")
	s.Await("began", "b\n")
	run.Signal(syscall.SIGSTOP)
	time.Sleep(2 * time.Second)
	run.Signal(syscall.SIGCONT)
	time.Sleep(time.Second)
	s.Write("resumed", "")
	run.Ends(0, proctest.Counts{Succeeded: 1})
	if began, log := s.Read("began"), run.Log(); len(began) != 4 || strings.Contains(log, "does not answer") {
		t.Errorf("jobs began for %q, and the log is\n%s", began, log)
	}
}

func TestCIAPlanThatNeedsMoreMemoryThanThereIsIsRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t, "members: n[1-280]\ncommittees: {combinations: 3}\ncommand: x")
	for _, flag := range []string{"--dry-run", "--fresh"} {
		p := s.Start("limited", "sh", "-c", `ulimit -v 3000000; exec convene run plan.yaml "$0"`, flag)
		p.Exits(2)
		if log := p.Log(); !strings.Contains(log, "GB of memory, and 'ulimit -v' leaves 1.5 GB") {
			t.Errorf("with %s:\n%s", flag, log)
		}
	}
}
