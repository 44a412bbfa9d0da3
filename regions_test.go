package convene

import (
	"fmt"
	"slices"
	"testing"

	"github.com/convene-go/convene/hypergraph"
)

func TestAMoveTakesFewLocksAndDistantMembersShareNone(t *testing.T) {
	var hubs [][]string
	for client := range 400 {
		for server := range 16 {
			hubs = append(hubs, []string{fmt.Sprint("client", client), fmt.Sprint("server", server)})
		}
	}
	star, _ := hypergraph.FromLists(hubs)
	ring, _ := hypergraph.Generate("ring:64")
	for _, g := range []*hypergraph.Graph{star, ring} {
		_, all := partition(g)
		if most := slices.MaxFunc(all, func(a, b *guards) int { return len(*a) - len(*b) }); len(*most) > 2 {
			t.Errorf("one of %d members takes %d locks", g.NumMembers(), len(*most))
		}
		if g == ring && slices.ContainsFunc(*all[0], func(r *region) bool { return slices.Contains(*all[32], r) }) {
			t.Error("opposite members of a ring share a lock")
		}
	}
}
