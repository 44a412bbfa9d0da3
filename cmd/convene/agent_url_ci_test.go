//go:build ci

package main

import (
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/convene-go/convene/internal/testkit/proctest"
)

func TestCIAgentsWorkThroughAnExistingNATSServer(t *testing.T) {
	address := freeAddresses(t, 1)[0]
	plan := func(password string) string {
		return fmt.Sprintf("members: [a, b, c, d]\ncommittees: {combinations: 2}%scluster: {url: 'nats://u:%s@%s'}\n", gatedJobs, password, address)
	}
	s := newSite(t, plan("secret"))
	if out, err := exec.Command("go", "build", "-o", s.Path("nats-server"), "github.com/nats-io/nats-server/v2").CombinedOutput(); err != nil {
		t.Fatalf("building nats-server: %v\n%s", err, out)
	}
	// These are the permissions that the manual asks for.
	s.Write("nats.conf", fmt.Sprintf(`listen: %q
authorization { users = [{user: u, password: secret, permissions: {publish: "convene.>", subscribe: "convene.>"}}] }`, address))
	serve := func(name string) *proctest.Process {
		server := s.Start(name, s.Path("nats-server"), "-c", "nats.conf")
		s.Await(name+".err", "Server is ready")
		return server
	}

	ab := s.agent("a,b") // before there is a server
	s.Await("pid", "\n")
	server := serve("server")
	c, d := s.agent("c"), s.agent("d")
	s.Await("c.err", "attempt started")

	stranger := newSite(t, plan("secret2")).agent("a")
	stranger.Exits(2)

	// Another host needs only the plan.
	elsewhere := newSite(t, plan("secret"))
	elsewhere.start("why", "why", "d").Exits(0)
	if why := elsewhere.Read("why.out"); !strings.Contains(why, `"cause": "meeting"`) {
		t.Errorf("why d: %s", why)
	}

	server.Signal(syscall.SIGKILL)
	server.Exits(-1)
	serve("restarted")
	s.Write("go", "")
	ab.Ends(0, proctest.Counts{Succeeded: 5})
	c.Ends(0, proctest.Counts{Succeeded: 3})
	d.Ends(0, proctest.Counts{Succeeded: 3})
	s.wantEachOnce(6)
	s.start("report", "report").Ends(0, proctest.Counts{Succeeded: 6})
	for _, p := range []*proctest.Process{ab, c, d, stranger} {
		if strings.Contains(p.Log(), "secret") {
			t.Errorf("a log has the password:\n%s", p.Log())
		}
	}

	// No agent embeds a server, so those of the first three members draw the retests. One is never started.
	burnIn := newSite(t, fmt.Sprintf(`{name: burn-in, members: a b c d e f g h, committees: {combinations: 2, per_member: 1}, retest: 2,
		command: "test $CONVENE_MEMBER != f", cluster: {url: 'nats://u:secret@%s', absent_after: 10s}}`, address))
	for _, agent := range []*proctest.Process{burnIn.agent("b"), burnIn.agent("c,d"), burnIn.agent("e,f"), burnIn.agent("g,h")} {
		agent.Wait()
	}
	burnIn.start("report", "report").Exits(1)
	if report := strings.Join(strings.Fields(burnIn.Read("report.out")), ""); !strings.Contains(report, `"bad":["f"],"unknown":["a"]`) {
		t.Errorf("report: %s", report)
	}
}
