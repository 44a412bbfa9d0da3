package token

import (
	"slices"
	"testing"

	"github.com/convene-go/convene/hypergraph"
)

func TestListedNeighboursAreTheGraphs(t *testing.T) {
	g, err := hypergraph.Generate("replicas:30:650:3")
	if err != nil {
		t.Fatal(err)
	}
	module := New(g)
	if n := len(module.listed); n == 0 || n == g.NumMembers() {
		t.Fatalf("%d members have lists", n)
	}
	for p := range Member(g.NumMembers()) {
		if got, want := slices.Sorted(module.neighbours(p)), slices.Sorted(Neighbours(g, p)); !slices.Equal(slices.Compact(got), slices.Compact(want)) {
			t.Errorf("member %d has %v, want %v", p, got, want)
		}
	}
}
