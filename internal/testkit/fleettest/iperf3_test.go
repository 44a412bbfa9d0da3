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
		l.Must(l.hub.Shape(h.Space, h.name, jobtest.LinkRate(h.name)))
	}
	for _, agent := range l.agents() {
		agent.Ends(0, proctest.Counts{Succeeded: 10})
	}
	jobtest.WantBandwidths(t, l.hosts[0].report(), 30)
}
