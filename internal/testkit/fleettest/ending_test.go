//go:build ci && linux

package fleettest

import (
	"fmt"
	"testing"
	"time"

	"github.com/convene-go/convene/internal/testkit/proctest"
)

// Random faults seldom strike at the very end, when agents decide whether they may
// leave. If one leaves too soon, another waits for it and lacks its results.
func TestCIHostThatIsAwayAtTheEndIsNotLeftBehind(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name   string
		victim int
		strike func(*storm, fault) (heal func())
	}{
		{"the last worker is cut off", 3, (*storm).partition},
		{"a finished server is cut off", 0, (*storm).partition},
		{"a finished server is killed", 0, (*storm).kill},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := &storm{lab: newLab(t, 4)}
			s.deploy("plan.yaml", fmt.Sprintf(`
committees: {list: [[node01, node02, node03], [node04]]}
command: test $CONVENE_MEMBER != node04 || until [ -e go ]; do sleep 0.05; done
stop_within: %v%s  lease: %v
  absent_after: 0`, stopWithin, cluster, lease))
			s.agents = s.lab.agents("--log-format", "json")
			last := s.hosts[3]
			last.Await("agent.err", "attempt started")
			for _, h := range s.hosts[:servers] {
				h.Await("agent.err", `"outcome":"succeeded"`)
			}
			time.Sleep(lease / 2) // for all to hear who has finished

			heal := c.strike(s, fault{victim: c.victim, side: []int{c.victim}})
			last.Write("go", "")
			last.Await("agent.err", `"outcome":"succeeded"`)
			time.Sleep(3 * lease)
			heal()
			for _, agent := range s.agents {
				agent.Ends(0, proctest.Counts{Succeeded: 1})
			}
			for _, h := range s.hosts[:servers] {
				if r := h.report(); r.Succeeded != 2 {
					t.Errorf("%s has %+v", h.name, r.Tally)
				}
			}
		})
	}
}
