//go:build ci

package sim

import (
	"testing"

	"github.com/convene-go/convene/hypergraph/format"
	"github.com/convene-go/convene/internal/algo/cc"
)

func TestCIACircuitOfTwelveThousandMembers(t *testing.T) {
	g := must(format.ReadFile("../../../../shared/data/hgr/ibm01.hgr", format.Options{})).Graph
	for _, algorithm := range algorithms {
		r := simulate(g, Options{Algorithm: algorithm, Seed: 1, Meet: Uniform(10, 100), Once: true})
		if r.Members != 12752 || r.Meetings != 14111 || r.Violations > 0 || r.Once.Makespan == nil {
			t.Errorf("%v: %d members had %d meetings, with %v", algorithm, r.Members, r.Meetings, r.FirstViolations)
		}
	}
}

func TestCIAHundredThousandMembersMeetRightAfterAFault(t *testing.T) {
	r := simulate(generated("ring:100000"), Options{Algorithm: cc.CC3, Seed: 1, Meet: Uniform(10, 100), For: 20, Faults: []Fault{{0, 1}}})
	if r.Violations > 0 || r.Concurrency.Peak < 25_000 {
		t.Errorf("%d meetings at once, with %v", r.Concurrency.Peak, r.FirstViolations)
	}
}
