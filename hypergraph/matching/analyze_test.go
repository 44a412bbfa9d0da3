package matching

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/convene-go/convene/hypergraph"
	_ "github.com/convene-go/convene/internal/testkit/seeded"
)

// graphs draws committees of one, repeated rosters and several parts too.
func graphs(members, committees int) *rapid.Generator[*hypergraph.Graph] {
	return rapid.Custom(func(t *rapid.T) *hypergraph.Graph {
		n := rapid.IntRange(2, members).Draw(t, "members")
		m := rapid.IntRange(1, committees).Draw(t, "committees")
		names := make([]string, n)
		for i := range names {
			names[i] = strconv.Itoa(i)
		}
		var lists [][]string
		for range m {
			size := rapid.SampledFrom([]int{2, 2, 3, 2, 4, 1, 5}).Draw(t, "size")
			lists = append(lists, rapid.Permutation(names).Draw(t, "members")[:min(size, n)])
		}
		g, err := hypergraph.FromLists(lists)
		if err != nil {
			t.Fatal(err)
		}
		return g
	})
}

func generate(t testing.TB, description string) *hypergraph.Graph {
	g, err := hypergraph.Generate(description)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

// checkWitnesses verifies that each degree comes with a state that proves its upper bound.
func checkWitnesses(g *hypergraph.Graph, a Analysis) error {
	return errors.Join(
		checkWitness(g, a.MinMM, unfair),
		checkWitness(g, a.MinMMAMM, memberFair),
		checkWitness(g, a.MinMMAMMPrime, committeeFair),
	)
}

func checkWitness(g *hypergraph.Graph, d Degree, f fairness) error {
	if len(d.Meetings) != d.Upper || d.Lower > d.Upper || f == unfair && len(d.Claims) > 0 {
		return fmt.Errorf("inconsistent degree %+v", d)
	}
	busy := make([]bool, g.NumMembers())
	for _, c := range d.Meetings {
		for _, m := range g.MembersOf(c) {
			if busy[m] {
				return fmt.Errorf("member %d is in two meetings", m)
			}
			busy[m] = true
		}
	}
	taken := slices.Clone(busy)
	for _, claim := range d.Claims {
		members := g.MembersOf(claim.Committee)
		smaller := func(c hypergraph.CommitteeID) bool { return len(g.MembersOf(c)) < len(members) }
		if busy[claim.Holder] || !slices.Contains(members, claim.Holder) ||
			!slices.ContainsFunc(members, func(m hypergraph.MemberID) bool { return busy[m] }) ||
			f == memberFair && slices.ContainsFunc(g.CommitteesOf(claim.Holder), smaller) {
			return fmt.Errorf("impossible claim %+v", claim)
		}
		for _, m := range members {
			taken[m] = true
		}
	}
	for c := range hypergraph.CommitteeID(g.NumCommittees()) {
		if !slices.ContainsFunc(g.MembersOf(c), func(m hypergraph.MemberID) bool { return taken[m] }) {
			return fmt.Errorf("committee %d could still meet", c)
		}
	}
	return nil
}

func TestTheNumbersAreThoseOfTheDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := graphs(14, 18).Draw(t, "graph")
		a := Analyze(context.Background(), g)
		if got, want := upperNumbers(a), byDefinition(g); !a.Exact() || got != want {
			t.Fatalf("got %+v, want %+v", a, want)
		}
		if err := checkWitnesses(g, a); err != nil {
			t.Fatal(err)
		}
	})
}

// On small graphs the walk finds the best state first, which would hide a search that misses it.
func TestTheSearchAloneFindsTheNumbers(t *testing.T) {
	for seed := range 150 {
		g := generate(t, fmt.Sprintf("random:%d:%d:%d:%d", 10+seed%5, 10+seed%9, 2+seed%3, seed+1))
		var studies []*study
		for _, p := range split(g) {
			s := newStudy(p)
			for effort := int64(16); !s.exact(); effort *= 2 { // being cut short must prove nothing
				s.search(&budget{ctx: t.Context(), left: effort})
			}
			studies = append(studies, s)
		}
		a := Analysis{MinMM: total(studies, unfair), MinMMAMM: total(studies, memberFair), MinMMAMMPrime: total(studies, committeeFair)}
		got, want := upperNumbers(a), byDefinition(g)
		if err := checkWitnesses(g, a); err != nil || got.minMM != want.minMM || got.amm != want.amm || got.ammPrime != want.ammPrime {
			t.Fatalf("seed %d: got %+v, want %+v; %v", seed, got, want, err)
		}
	}
}

func TestBoundsHoldWheneverTheWorkStops(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	rapid.Check(t, func(t *rapid.T) {
		g := graphs(14, 18).Draw(t, "graph")
		a, want := Analyze(ended, g), byDefinition(g)
		if err := checkWitnesses(g, a); err != nil {
			t.Fatal(err)
		}
		if a.MinMM.Lower > want.minMM || a.MinMMAMM.Lower > want.amm || a.MinMMAMMPrime.Lower > want.ammPrime {
			t.Fatalf("got %+v, want %+v", a, want)
		}
		relaxed := 0
		for _, p := range split(g) {
			relaxed += new(relaxation).improve(p, &budget{ctx: context.Background(), left: 1 << 14}, len(p.committees))
		}
		if relaxed > want.minMM || relaxed-a.Components > want.ammPrime {
			t.Fatalf("the relaxation gives %d, want %+v", relaxed, want)
		}
	})
}

// The theorems are tested on the definition, since Analyze relies on them.
func TestTheorem5(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		if n := byDefinition(graphs(12, 14).Draw(t, "graph")); n.amm < n.theorem5 {
			t.Fatalf("min(MM ∪ AMM) < minMM − MaxMin + 1: %+v", n)
		}
	})
}

func TestTheorem8(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		if n := byDefinition(graphs(12, 14).Draw(t, "graph")); n.ammPrime < n.theorem8 {
			t.Fatalf("min(MM ∪ AMM′) < minMM − MaxHEdge + 1: %+v", n)
		}
	})
}

func TestFamiliesWithKnownDegrees(t *testing.T) {
	for description, want := range map[string][2]int{
		"ring:4":     {2, 1}, // both theorems are tight
		"ring:64":    {22, 21},
		"ring:66":    {22, 22},
		"ring:3001":  {1001, 1000}, // too large to search
		"pairs:16":   {8, 7},
		"pairs:65":   {32, 32},
		"grid:2x1":   {1, 1},
		"ring:100:5": {12, 11}, // a meeting blocks 9 committees
	} {
		g := generate(t, description)
		a := Analyze(t.Context(), g)
		if err := checkWitnesses(g, a); err != nil || a.MinMM.Lower != want[0] || a.MinMMAMM.Lower != want[1] || a.MinMMAMMPrime.Lower != want[1] {
			t.Errorf("%s: got %+v, want %v; %v", description, upperNumbers(a), want, err)
		}
	}
}

func TestEachPartHasItsOwnClaim(t *testing.T) {
	var b hypergraph.Builder
	for _, members := range [][]string{
		{"a", "b"}, {"b", "c"}, {"c", "d"}, {"d", "a"}, {"b", "a"},
		{"e", "f"}, {"f", "g"}, {"g", "h"}, {"h", "e"},
		{"alone"},
	} {
		if err := errors.Join(b.Add(hypergraph.Committee{Members: members}), b.AddMember("idle")); err != nil {
			t.Fatal(err)
		}
	}
	a := Analyze(t.Context(), b.Graph())
	if want := (numbers{5, 3, 3, 2, 2, 3, 3}); upperNumbers(a) != want || a.Components != 3 || len(a.MinMMAMM.Claims) != 2 {
		t.Errorf("got %+v, want %+v", a, want)
	}
	if a := Analyze(t.Context(), new(hypergraph.Builder).Graph()); !reflect.DeepEqual(a, Analysis{}) {
		t.Errorf("the empty graph gives %+v", a)
	}
}

func TestTwentyMembersInFortyCommitteesAreExactAndRepeatable(t *testing.T) {
	for seed := range 12 {
		g := generate(t, fmt.Sprintf("random:20:40:%d:%d", 2+seed%6, seed+1))
		a := Analyze(t.Context(), g)
		if err := checkWitnesses(g, a); err != nil || !a.Exact() || !reflect.DeepEqual(a, Analyze(t.Context(), g)) {
			t.Errorf("seed %d: %+v; %v", seed, a, err)
		}
	}
}

func TestBinomial(t *testing.T) {
	for _, c := range [][3]int{{5, 2, 10}, {2, 3, 0}, {40, 20, 137846528820}, {2e6, 2e6 - 1, 2e6}, {2e6, 1e6, math.MaxInt}} {
		if got := binomial(c[0], c[1]); got != min(int64(c[2]), manySets) {
			t.Errorf("%d choose %d = %d", c[0], c[1], got)
		}
	}
}

func BenchmarkAnalyze(b *testing.B) {
	for _, description := range []string{"random:20:40:2", "random:20:40:4", "random:40:80:3", "grid:6x6", "replicas:24"} {
		b.Run(description, func(b *testing.B) {
			g := generate(b, description)
			for b.Loop() {
				Analyze(b.Context(), g)
			}
		})
	}
}
