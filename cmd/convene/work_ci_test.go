//go:build ci

package main

import (
	"fmt"
	"net"
	"strings"
	"syscall"
	"testing"

	"github.com/convene-go/convene/internal/testkit/proctest"
	"github.com/convene-go/convene/internal/verify/spec"
)

// site is a folder with a plan, on which real processes work.
type site struct{ proctest.Site }

func newSite(t *testing.T, plan string) site {
	s := site{proctest.New(t)}
	s.Write("plan.yaml", plan)
	// A job that runs "sh stamp.sh SECONDS" takes that long, and says when it ran.
	s.Write("stamp.sh", `start=$(date +%s%N); sleep "$1"
echo "$CONVENE_MEETING $CONVENE_COMMITTEE $CONVENE_MEMBERS $start $(date +%s%N)" >> stamps`)
	return s
}

// stamped checks that no jobs overlapped, and returns how often each committee met.
func (s site) stamped() map[string]int {
	s.T.Helper()
	var spans []spec.Span
	meetings, seen := map[string]int{}, map[string]bool{}
	for line := range strings.Lines(s.Read("stamps")) {
		var span spec.Span
		var committee, members string
		if _, err := fmt.Sscan(line, &span.Meeting, &committee, &members, &span.Start, &span.End); err != nil {
			s.T.Fatalf("%q: %v", line, err)
		}
		span.Members = strings.Split(members, ",")
		spans = append(spans, span)
		if !seen[span.Meeting] {
			seen[span.Meeting] = true
			meetings[committee]++
		}
	}
	if err := spec.CheckSpans(spans); err != nil {
		s.T.Error(err)
	}
	return meetings
}

func (s site) wantEachOnce(committees int) {
	s.T.Helper()
	meetings := s.stamped()
	if len(meetings) != committees {
		s.T.Errorf("%d committees met, want %d", len(meetings), committees)
	}
	for committee, n := range meetings {
		if n != 1 {
			s.T.Errorf("%s met %d times", committee, n)
		}
	}
}

// wantGone checks that the process whose id a job wrote to a file has ended.
func (s site) wantGone(pidFile string) {
	s.T.Helper()
	var pid int
	if _, err := fmt.Sscan(s.Read(pidFile), &pid); err != nil {
		s.T.Fatal(err)
	}
	if syscall.Kill(pid, 0) == nil {
		s.T.Errorf("process %d is still there", pid)
	}
}

// start starts a run or an agent. Its output is in the files NAME.out and NAME.err.
func (s site) start(name, command string, flags ...string) *proctest.Process {
	s.T.Helper()
	s.Write(name+".err", "")
	return s.Start(name, append([]string{"convene", command, "plan.yaml", "--json"}, flags...)...)
}

func (s site) run(flags ...string) *proctest.Process { return s.start("run", "run", flags...) }

func (s site) agent(as string) *proctest.Process { return s.start(as, "agent", "--as", as) }

// freeAddresses returns loopback addresses whose ports are free now.
func freeAddresses(t *testing.T, n int) (addresses []string) {
	for range n {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer l.Close()
		addresses = append(addresses, l.Addr().String())
	}
	return addresses
}

// loopbackCluster returns a plan's cluster key, with servers on free ports.
func loopbackCluster(t *testing.T, servers int, more string) string {
	return fmt.Sprintf("\ncluster: {servers: ['%s'], %s}\n", strings.Join(freeAddresses(t, servers), "', '"), more)
}
