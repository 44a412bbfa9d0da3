package hypergraph

import (
	"strconv"
	"testing"
)

// An arranged graph is searched at first and has a table later. Both must agree with a graph
// that was built from the same lists.
func TestEveryNameLeadsBackToItsCommittee(t *testing.T) {
	var plain []string
	for i := range 12 {
		plain = append(plain, "n"+strconv.Itoa(i*7%12))
	}
	for _, members := range [][]string{plain, {"a", "b+c", "a+b", "c", "c#2", "a+b+c"}} {
		for _, arrange := range []func([]string, int) (*Graph, error){Combinations, Permutations} {
			for size := 1; size <= 3; size++ {
				g, _ := arrange(members, size)
				var lists [][]string
				for c := range CommitteeID(g.NumCommittees()) {
					lists = append(lists, g.memberNames(c))
				}
				built, _ := FromLists(lists)
				for c := range CommitteeID(g.NumCommittees()) {
					name := built.CommitteeName(c)
					if found, ok := g.FindCommittee(name); !ok || found != c || g.CommitteeName(c) != name {
						t.Fatalf("%s is committee %d, but %s is found as %d, %v", name, c, g.CommitteeName(c), found, ok)
					}
					if g.naming.rank == nil {
						continue
					}
					if found, ok := g.search(name); !ok || found != c {
						t.Fatalf("a search for %s gives %d, %v", name, found, ok)
					}
					for _, wrong := range []string{"", name + "+", "+" + name, name + "+" + lists[c][0], name + "#2"} {
						if _, ok := g.search(wrong); ok {
							t.Fatalf("%q is found", wrong)
						}
					}
				}
			}
		}
	}
}
