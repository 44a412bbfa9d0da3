//go:build ci && linux

package fleettest

import (
	"testing"

	"github.com/convene-go/convene/internal/testkit/jobtest"
	"github.com/convene-go/convene/internal/testkit/proctest"
)

// The example runs as it stands. One host's link is slower than the others', which
// shows that each number in the report belongs to its pair.
func TestCIIperf3OnAllPairsOfSixHosts(t *testing.T) {
	t.Parallel()
	l := newLab(t, 6)
	l.deploy("plan.yaml", read(t, "../../../examples/iperf3.yaml"))
	for _, h := range l.hosts {
		h.env = []string{"TEST_SECONDS=1"}
		l.Must(l.hub.Shape(h.Space, h.name, jobtest.LinkRate(h.name, "node05")))
	}
	for i, agent := range l.agents() {
		counts := proctest.Counts{Succeeded: 8, Failed: 2}
		if l.hosts[i].name == "node05" {
			counts = proctest.Counts{Failed: 10}
		}
		agent.Ends(1, counts)
	}
	jobtest.WantBandwidths(t, l.hosts[0].reportWith(1), 30, "node05")
}
