//go:build ci

package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/convene-go/convene/internal/testkit/proctest"
)

// serveNATS runs a server in this process, from a file of the site.
func (s site) serveNATS(file string) *server.Server {
	s.T.Helper()
	options, err := server.ProcessConfigFile(s.Path(file))
	if err != nil {
		s.T.Fatal(err)
	}
	options.NoSigs, options.NoLog = true, true
	nats, err := server.NewServer(options)
	if err != nil {
		s.T.Fatal(err)
	}
	nats.Start()
	s.T.Cleanup(nats.Shutdown)
	if !nats.ReadyForConnections(time.Minute) {
		s.T.Fatal("the server did not start")
	}
	return nats
}

func TestCIARefusalWhileAgentsRunIsNobodysAbsence(t *testing.T) {
	t.Parallel()
	address := freeAddresses(t, 1)[0]
	// The job of c outlasts absent_after and the refusal's grace, and a+b waits all that time.
	s := newSite(t, fmt.Sprintf(`
committees: {list: [[a, b], [c]]}
run_on: first
command: 'echo > $CONVENE_MEMBER.began; until [ -e go ]; do sleep 0.1; done'
cluster: {url: 'nats://u:secret@%s', lease: 1s, absent_after: 2s}`, address))
	permit := func(permissions string) {
		s.Write("nats.conf", fmt.Sprintf("listen: %q\nauthorization { users = [{user: u, password: secret, permissions: {%s}}] }", address, permissions))
	}
	permit("")
	nats := s.serveNATS("nats.conf")
	ac, b := s.agent("a,c"), s.agent("b")
	s.Await("a.began", "\n")
	s.Await("c.began", "\n")

	permit(`publish: {deny: "convene.*.member/b"}, subscribe: {deny: "convene.*.member/b"}`)
	if err := nats.Reload(); err != nil {
		t.Fatal(err)
	}
	s.says("kept out by server nats://"+address+": access refused: Permissions Violation", "status")
	b.Exits(2)
	time.Sleep(2 * time.Second) // whatever the other agent's grace has left
	s.Write("go", "")
	ac.Exits(2)
	for _, p := range []*proctest.Process{ac, b} {
		if log := p.Log(); !strings.Contains(log, "convene: server nats://"+address+": access refused: Permissions Violation") ||
			strings.Contains(log, "absent") || strings.Contains(log, "does not answer") || strings.Contains(log, "secret") {
			t.Errorf("the log:\n%s", log)
		}
	}
	s.says("waiting    1", "status")

	permit(`publish: "other.>"`)
	if err := nats.Reload(); err != nil {
		t.Fatal(err)
	}
	for name, p := range map[string]*proctest.Process{
		"status": s.start("status", "status"), "pause": s.start("pause", "pause"), "fresh": s.start("fresh", "agent", "--as", "a,c", "--fresh"),
	} {
		if p.Exits(2); !strings.Contains(p.Log(), "Permissions Violation for Publish") {
			t.Errorf("%s: %s", name, p.Log())
		}
	}
	nats.Shutdown()
	s.says("1 succeeded", "status") // --fresh has voided nothing
}

func TestCIARollingRestartBreaksNoMeeting(t *testing.T) {
	t.Parallel()
	addresses := freeAddresses(t, 6)
	s := newSite(t, fmt.Sprintf(`
committees: {list: [[a, b]]}
command: 'echo began >> $CONVENE_MEMBER.began; until [ -e go ]; do sleep 0.1; done'
cluster: {url: 'nats://secret@%s'}`, addresses[0]))
	var servers []*server.Server
	serve := func(i int) *server.Server {
		file := fmt.Sprint(i, ".conf")
		s.Write(file, fmt.Sprintf("listen: %q\nauthorization {token: secret}\nlame_duck_grace_period: 1s\ncluster {name: c, listen: %q, routes: [nats://%s]}",
			addresses[i], addresses[3+i], strings.Join(addresses[3:], ", nats://")))
		return s.serveNATS(file)
	}
	settle := func() {
		for _, nats := range servers {
			if !proctest.Eventually(time.Minute, func() bool { return nats.NumRemotes() == 2 }) {
				t.Fatal("the cluster did not form")
			}
		}
	}
	for i := range 3 {
		servers = append(servers, serve(i))
	}
	settle()
	a, b := s.agent("a"), s.agent("b")
	s.Await("a.began", "\n")
	s.Await("b.began", "\n")
	for _, stop := range []func(*server.Server){(*server.Server).LameDuckShutdown, (*server.Server).Shutdown} {
		for i := range servers {
			stop(servers[i])
			time.Sleep(time.Second) // the whole takes longer than a lease
			servers[i] = serve(i)
			settle()
		}
	}
	s.Write("go", "")
	for _, p := range []*proctest.Process{a, b} {
		if p.Ends(0, proctest.Counts{Succeeded: 1}); strings.Contains(p.Log(), "WARN") {
			t.Errorf("the log:\n%s", p.Log())
		}
	}
	if began := s.Read("a.began") + s.Read("b.began"); began != "began\nbegan\n" {
		t.Errorf("the jobs wrote %q", began)
	}
}
