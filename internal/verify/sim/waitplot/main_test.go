package main

import (
	"encoding/xml"
	"strings"
	"testing"

	"github.com/convene-go/convene/internal/algo/cc"
	"github.com/convene-go/convene/internal/verify/sim"
)

// Theorem 6 gives no constant. On these graphs it measures 0.7 to 1.3, so 1.5 leaves
// room for chance.
func TestTheorem6WaitingIsLinearInMembers(t *testing.T) {
	for _, algorithm := range []cc.Algorithm{cc.CC2, cc.CC3} {
		var waits []sim.Rounds
		for _, n := range []int{18, 36, 72} {
			worst, err := worstWait(algorithm, n)
			if bound := 3 * discussion * sim.Rounds(n) / 2; err != nil || worst > bound {
				t.Fatalf("%v, %d members: waited %d rounds, want at most %d; error %v", algorithm, n, worst, bound, err)
			}
			waits = append(waits, worst)
		}
		if waits[2] < 2*waits[0] {
			t.Errorf("%v: the waits %v hardly grow, so this graph does not test the bound", algorithm, waits)
		}
	}
	if worst, err := worstWait(cc.CC1, 72); err == nil {
		t.Errorf("CC1 promises no bound, yet waited only %d rounds", worst)
	}
}

func TestThePlotPutsPointsOnLogarithmicAxes(t *testing.T) {
	svg := draw([]line{{"a<b", []point{{10, 10}, {1000, 1000}}}, {"c", []point{{100, 100}}}})
	if err := xml.Unmarshal([]byte(svg), new(struct{})); err != nil {
		t.Error(err)
	}
	if middle := `<circle cx="346.0" cy="164.0"`; !strings.Contains(svg, middle) || strings.Contains(svg, "%!") {
		t.Errorf("want %s in\n%s", middle, svg)
	}
}
