//go:build ci && linux

package fleettest

import (
	"os"
	"strings"
	"testing"

	"github.com/convene-go/convene/internal/testkit/proctest"
)

func TestCIWrongKeyOrNoneGetsAMessageAndNoAccess(t *testing.T) {
	t.Parallel()
	const work = "committees: {list: [[node01, node04]]}\ncommand: [touch, ran]"
	l := newLab(t, 4)
	l.deploy("plan.yaml", work+cluster)
	l.Start("keygen", convene, "keygen", "other.pem").Exits(0)
	server, outsider := l.hosts[0], l.hosts[3]
	agent := server.convene("agent")
	server.Await("agent.err", "msg=started")

	for _, c := range []struct {
		name, plan, key, says string
	}{
		{"a wrong key", work + cluster, l.Read("other.pem"), "access refused: its key is not the one in"},
		{"a missing file", work + cluster, "", "copy it from another host"},
		{"no key in the plan", work + "\ncluster: {servers: [node01:7400]}", "", "convene keygen"},
		{"the server taken for a NATS cluster", work + "\ncluster: {url: 'nats://node01:7400'}", "", "access refused"},
	} {
		outsider.Write("plan.yaml", c.plan)
		outsider.Write("cluster.pem", c.key)
		if c.key == "" {
			os.Remove(outsider.Path("cluster.pem"))
		}
		for _, command := range []string{"agent", "status", "pause", "report"} {
			// Those that only look may fall back on the state folder, if they say why.
			// On a busy machine, any but an agent may give up before the server has answered.
			var status int
			var said string
			told := proctest.Eventually(proctest.Patience/4, func() bool {
				os.Remove(outsider.Path(command + ".err"))
				p := outsider.convene(command, "--state", t.TempDir())
				status = p.Wait()
				said = p.Log() + p.Output()
				return !strings.Contains(said, "no answer yet")
			})
			if !told || !strings.Contains(said, c.says) || strings.Contains(said, `"live": true`) || command == "agent" && status != 2 || command == "pause" && status == 0 {
				t.Errorf("%s: %s exits %d; want a message with %q and no access:\n%s", c.name, command, status, c.says, said)
			}
		}
	}
	if _, err := os.Stat(server.Path("ran")); err == nil || strings.Contains(agent.Log(), "paused") {
		t.Errorf("the outsider had an effect:\n%s", agent.Log())
	}

	// Nothing but the key was in the way.
	outsider.Write("plan.yaml", work+cluster)
	outsider.Write("cluster.pem", l.Read("cluster.pem"))
	outsider.convene("agent").Ends(0, proctest.Counts{Succeeded: 1})
	agent.Ends(0, proctest.Counts{Succeeded: 1})
}
