package token

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/convene-go/convene/hypergraph"
)

// settle runs a random distributed daemon until nothing is enabled.
func settle(t *testing.T, m *Module, r *rand.Rand, wants []bool) {
	for range 100_000 {
		next, enabled := slices.Clone(m.State), false
		for p := range Member(len(next)) {
			if action, s := m.Next(p, wants[p]); action != None {
				enabled = true
				if r.IntN(2) == 0 {
					next[p] = s
				}
			}
		}
		m.State = next
		if !enabled {
			return
		}
	}
	t.Fatalf("never silent: %+v", m.State)
}

// The checker searches the smallest graphs in full. This samples larger ones.
func TestProperty1FromCorruptStarts(t *testing.T) {
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 0))
		g, err := hypergraph.Generate(fmt.Sprintf("random:%d:%d:3:%d", 3+seed%9, 2+seed%11, seed+1))
		if err != nil {
			t.Fatal(err)
		}
		m, n := New(g), g.NumMembers()
		wants := make([]bool, n)
		for p := range Member(n) {
			m.State[p], wants[p] = m.Arbitrary(p, r), r.IntN(3) > 0
		}

		// Clause 3 is that settle returns, with nobody releasing. Then clause 2.
		turns := make([]int, n)
		for range 2*n + 1 {
			settle(t, m, r, wants)
			for _, part := range g.Components() {
				holders := slices.DeleteFunc(slices.Clone(part), func(p Member) bool { return !m.Token(p) })
				if len(holders) > 1 {
					t.Fatalf("seed %d: %v all hold a token", seed, holders)
				}
				for _, p := range holders {
					turns[p]++
					m.State[p] = m.State[p].Released()
				}
			}
		}
		for p := range n {
			if wants[p] && turns[p] < 2 {
				t.Fatalf("seed %d: turns %v for wants %v", seed, turns, wants)
			}
		}

		// With no demand it parks, in the very state that New computes directly.
		settle(t, m, r, make([]bool, n))
		if !slices.Equal(m.State, New(g).State) {
			t.Fatalf("seed %d: parked as %+v, want %+v", seed, m.State, New(g).State)
		}
	}
}
