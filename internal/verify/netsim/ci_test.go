//go:build ci

package netsim

import (
	"testing"

	"github.com/convene-go/convene/internal/verify/sim"
)

func TestCINoScheduleOfFaultsBreaksAGuarantee(t *testing.T) {
	const batch = 100
	for seed := uint64(1); seed < 40*batch && !t.Failed(); seed += batch {
		soak(t, SoakOptions{Policies: allPolicies, Seed: seed, Runs: batch})
	}
}

func TestCIANarrowOfferKeepsFramesPerMeetingFlat(t *testing.T) {
	cost := func(graph string, breadth int) float64 {
		r := measure(t, graph, Options{Options: sim.Options{Seed: 1, Once: true, Meet: sim.Uniform(250, 750)}, Breadth: breadth})
		return float64(r.Network.Frames) / float64(r.Meetings)
	}
	if small, large, open := cost("pairs:32", 8), cost("pairs:64", 8), cost("pairs:32", 0); large > 1.2*small || open < 1.5*small {
		t.Errorf("frames per meeting: %.0f among 32 and %.0f among 64, and %.0f among 32 with everything offered", small, large, open)
	}
}

func TestCIANarrowOfferIsSafeAndFinishesUnderFaults(t *testing.T) {
	for seed := range uint64(8) {
		r := measure(t, "pairs:16", Options{
			Options: sim.Options{Seed: seed, Once: true, Meet: sim.Uniform(250, 750), Faults: []sim.Fault{{At: 2000, Share: 0.25}}},
			Policy:  allPolicies[seed%4], Breadth: 8, Loss: 0.05, Duplication: 0.05, Delay: sim.Uniform(1, 20), Lease: 1200, Chaos: 500,
		})
		if r.Once.Unfinished > 0 || r.Network.Lost == 0 {
			t.Errorf("seed %d: %d committees are unfinished, and %d meetings were lost", seed, r.Once.Unfinished, r.Network.Lost)
		}
	}
}
