//go:build ci && linux

package fleettest

import (
	"slices"
	"strings"
	"testing"

	"github.com/convene-go/convene/internal/testkit/proctest"
	"github.com/convene-go/convene/internal/verify/spec"
)

// The example runs as it stands. One host's link is slower than the others', which
// shows that each number in the report belongs to its pair.
func TestCIIperf3OnAllPairsOfSixHosts(t *testing.T) {
	t.Parallel()
	const slowHost, slow, fast = "node05", 20, 200 // Mbit/s
	l := newLab(t, 6)
	l.deploy("plan.yaml", read(t, "../../../examples/iperf3.yaml"))
	for _, h := range l.hosts {
		h.env = []string{"TEST_SECONDS=1"}
		rate := fast
		if h.name == slowHost {
			rate = slow
		}
		const shape = "tc qdisc add dev %s root tbf rate %dmbit burst 128k latency 20ms"
		h.shell(shape, "eth0", rate)
		l.hub.shell(shape, h.name, rate)
	}
	for _, agent := range l.agents() {
		agent.Ends(0, proctest.Counts{Succeeded: 10})
	}

	r := l.hosts[0].report()
	var spans []spec.Span
	measured := 0
	for _, c := range r.Committees {
		least, most := 1.5*slow, 1.5*fast
		if slices.Contains(c.Members, slowHost) {
			least, most = 1, least
		}
		for i, a := range c.Attempts {
			for _, j := range a.Jobs {
				spans = append(spans, spec.Span{Meeting: c.Name, Members: c.Members, Start: j.Began.UnixNano(), End: j.Ended.UnixNano()})
				if j.Role != "client" || i < len(c.Attempts)-1 {
					continue
				}
				measured++
				if got := j.Numbers["mbit_per_s"]; got < least || got > most || !strings.Contains(j.Output, "receiver") {
					t.Errorf("%s: %v Mbit/s, want %v to %v:\n%s", c.Name, got, least, most, j.Output)
				}
			}
		}
	}
	if err := spec.CheckSpans(spans); err != nil {
		t.Error(err)
	}
	if measured != 30 || len(r.Numbers) != 1 || r.Numbers[0].Count != 30 {
		t.Fatalf("%d pairs were measured, want 30; the numbers are %+v", measured, r.Numbers)
	}
	n := r.Numbers[0]
	t.Logf("%s: %v to %v, median %v", n.Name, n.Min, n.Max, n.Median)
	if len(n.Suspects) != 1 || n.Suspects[0].Member != slowHost {
		t.Errorf("the report suspects %+v, want %s", n.Suspects, slowHost)
	}
}
