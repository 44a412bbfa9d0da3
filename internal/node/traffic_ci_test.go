//go:build ci

package node_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/convene-go/convene/internal/node"
	"github.com/convene-go/convene/internal/result"
)

// Each agent is in a meeting throughout, and has work waiting with all the others.
func TestCITrafficPerAgentIsBounded(t *testing.T) {
	for _, n := range []int{16, 64} {
		simulate(t, fmt.Sprintf("members: n[1-%d]\ncommittees: {combinations: 2}\n", n)+servers, func(r *rig) {
			r.startAll("n1", "n2", "n3")
			r.pass(2 * lease)
			linking := r.sent()
			var parts []*node.Part
			for i := 1; i < n; i += 2 {
				parts = append(parts, r.begin(fmt.Sprintf("n%d+n%d", i, i+1))...)
			}
			const seconds = 300
			r.pass(seconds * time.Second)
			probing := r.sent() - linking
			for _, p := range parts {
				must(r, p.End(resultOf(result.Succeeded)))
				r.pass(0)
			}
			telling := r.sent() - linking - probing
			r.Logf("%d agents: %d frames per link to start, %.2f a second per agent while work waits, %d per result",
				n, linking/(n*(n-1)/2), float64(probing)/float64(n*seconds), telling/n)
			if probing > 2*n*seconds || telling > 24*n {
				r.Error("too many frames")
			}
		})
	}
}
