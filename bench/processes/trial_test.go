package processes

import (
	"testing"
	"time"

	"github.com/convene-go/convene/hypergraph"
)

func TestASampleCountsItsSlowestMemberAndTheShareCountsEachOnce(t *testing.T) {
	g, err := hypergraph.FromLists([][]string{{"a", "b"}, {"b", "c"}, {"c", "d"}})
	if err != nil {
		t.Fatal(err)
	}
	const ms = time.Millisecond
	got := summarise(g, []outcome{
		{map[string]int{g.Committee(0).Name: 6}, map[int]time.Duration{1: 1 * ms, 2: 9 * ms, 3: 2 * ms}, 20, 3 * ms},
		{map[string]int{g.Committee(1).Name: 4}, map[int]time.Duration{1: 4 * ms, 2: 1 * ms, 3: 1 * ms}, 40, 5 * ms},
	}, 2*time.Second, 2*ms)
	if want := (result{rate: 5, share: 0.75, frames: 6, cpu: 1000, delay: 4000}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
