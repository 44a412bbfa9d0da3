package hypergraph_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/convene-go/convene/hypergraph"
	_ "github.com/convene-go/convene/internal/testkit/seeded"
)

func ExampleFromLists() {
	g, _ := hypergraph.FromLists([][]string{{"n10", "n2"}, {"n10", "n2", "n10"}, {"n1"}})
	fmt.Println(g.Members())
	for c := range hypergraph.CommitteeID(g.NumCommittees()) {
		fmt.Println(g.CommitteeName(c), g.MembersOf(c))
	}
	fmt.Println(g.Components())
	// Output:
	// [n1 n2 n10]
	// n10+n2 [2 1]
	// n10+n2#2 [2 1]
	// n1 [0]
	// [[0] [1 2]]
}

var names = rapid.StringMatching(`[a019+#]{1,4}`)

func TestNamesAreTotallyOrdered(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		list := slices.SortedFunc(slices.Values(rapid.SliceOfDistinct(names, rapid.ID).Draw(t, "names")), hypergraph.CompareNames)
		for i, a := range list {
			for _, b := range list[i+1:] {
				if hypergraph.CompareNames(a, b) >= 0 || hypergraph.CompareNames(b, a) <= 0 {
					t.Fatalf("%q and %q are out of order in %q", a, b, list)
				}
			}
		}
	})
}

func TestAGraphKeepsItsListsAndNamesEachCommitteeOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lists := rapid.SliceOf(rapid.SliceOfNDistinct(names, 1, 3, rapid.ID)).Draw(t, "lists")
		g, err := hypergraph.FromLists(lists)
		if err != nil {
			t.Fatal(err)
		}
		for i, want := range lists {
			c := g.Committee(hypergraph.CommitteeID(i))
			if id, _ := g.FindCommittee(c.Name); int(id) != i || !slices.Equal(c.Members, want) {
				t.Fatalf("committee %d is %+v, found as %d", i, c, id)
			}
			for _, name := range want {
				if m, ok := g.FindMember(name); !ok || !slices.Contains(g.CommitteesOf(m), hypergraph.CommitteeID(i)) {
					t.Fatalf("%q is not in committee %d", name, i)
				}
			}
		}
	})
}

func TestABadCommitteeIsRefusedWhole(t *testing.T) {
	var b hypergraph.Builder
	for _, members := range [][]string{nil, {"a", ""}, {"a", " "}, {"a", "b\x1b"}, {"a", "\xff"}, {"a", strings.Repeat("x", 513)}} {
		if b.Add(hypergraph.Committee{Members: members}) == nil {
			t.Errorf("%q was accepted", members)
		}
	}
	if g := b.Graph(); g.NumMembers()+g.NumCommittees() != 0 {
		t.Errorf("%q were left behind", g.Members())
	}
}

func TestGenerators(t *testing.T) {
	for description, want := range map[string][2]int{
		"ring:64": {64, 64}, "ring:5:3": {5, 5}, "ring:2": {2, 1}, "pairs:16": {16, 120}, "grid": {16, 24}, "grid:3x2": {6, 7},
		"grid:1x3": {3, 2}, "random": {16, 32}, "random:9:5:3:7": {9, 5}, "replicas:6": {6, 24},
	} {
		g, err := hypergraph.Generate(description)
		if err != nil || [2]int{g.NumMembers(), g.NumCommittees()} != want {
			t.Errorf("%s: want %v members and committees; error %v", description, want, err)
		}
	}
	for description, want := range map[string]error{
		"plan.yaml": hypergraph.ErrNoGenerator, "pairs:100000": hypergraph.ErrTooLarge, "ring:99999999999": hypergraph.ErrTooLarge,
		"grid:2000000000": hypergraph.ErrTooLarge, "ring:0": nil, "ring:": nil, "ring:3:4": nil, "pairs:3:1": nil, "ring:x": nil,
	} {
		if _, err := hypergraph.Generate(description); err == nil || want != nil && !errors.Is(err, want) {
			t.Errorf("%s gave %v, want %v", description, err, want)
		}
	}
}

func TestArrangements(t *testing.T) {
	list := func(g *hypergraph.Graph, _ error) (names []string) {
		for c := range hypergraph.CommitteeID(g.NumCommittees()) {
			names = append(names, g.CommitteeName(c))
		}
		return names
	}
	members := []string{"c", "a", "b", "a"}
	if got := fmt.Sprint(list(hypergraph.Combinations(members, 2)), list(hypergraph.Permutations(members, 2))); got != "[c+a c+b a+b] [c+a c+b a+c a+b b+c b+a]" {
		t.Error(got)
	}
	ring, _ := hypergraph.Generate("ring:1000")
	if _, err := hypergraph.Combinations(ring.Members(), 10); !errors.Is(err, hypergraph.ErrTooLarge) {
		t.Errorf("every 10 of 1,000 gave %v", err)
	}
}
