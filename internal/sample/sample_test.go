package sample

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// racks puts n members into groups of a size.
func racks(n, size int) []int {
	groups := make([]int, n)
	for m := range groups {
		groups[m] = m / size
	}
	return groups
}

// loads checks that the committees are distinct and belong to the space, and counts each member's.
func loads(t *testing.T, s Space, committees []Committee) []int {
	t.Helper()
	load, seen := make([]int, s.Members), map[string]bool{}
	for _, c := range committees {
		distinct := slices.Compact(slices.Sorted(slices.Values(c)))
		if len(distinct) != s.Size || !s.Admits(c) || seen[fmt.Sprint(c)] || !s.Ordered && !slices.IsSorted(c) {
			t.Fatalf("%+v: %v is repeated, or not in the space", s, c)
		}
		seen[fmt.Sprint(c)] = true
		for _, m := range c {
			load[m]++
		}
	}
	return load
}

func all(s Space) (committees []Committee) {
	for c := range s.All() {
		committees = append(committees, slices.Clone(c))
	}
	return committees
}

func TestEvenFleetsGetExactlyTheirShare(t *testing.T) {
	for name, s := range map[string]Space{
		"pairs":                {Members: 1024, Size: 2},
		"both directions":      {Members: 1024, Size: 2, Ordered: true},
		"eights":               {Members: 1024, Size: 8},
		"across 32 racks":      {Members: 1024, Size: 2, Across: racks(1024, 32)},
		"across two racks":     {Members: 1024, Size: 2, Across: racks(1024, 512), Ordered: true},
		"within racks":         {Members: 1024, Size: 2, Within: racks(1024, 32)},
		"across racks in pods": {Members: 1024, Size: 2, Within: racks(1024, 256), Across: racks(1024, 32)},
	} {
		for s.Seed = range 10 {
			for _, perMember := range []int{1, 2, 4} {
				drawn := s.Draw(perMember)
				if load := loads(t, s, drawn); slices.Min(load) != perMember || slices.Max(load) != perMember {
					t.Errorf("%s, seed %d: members have %d to %d committees, want %d", name, s.Seed, slices.Min(load), slices.Max(load), perMember)
				}
				firsts := make([]int, s.Members)
				for _, c := range drawn {
					firsts[c[0]]++
				}
				if s.Ordered && slices.Max(firsts) != (perMember+1)/2 {
					t.Errorf("%s, seed %d: a member is first in %d of its %d", name, s.Seed, slices.Max(firsts), perMember)
				}
			}
		}
	}
}

func TestNoMemberIsLeftShortWhateverTheGroups(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		s := Space{Members: 2 + r.IntN(11), Ordered: r.IntN(2) == 0, Seed: r.Uint64()}
		s.Size = 1 + r.IntN(min(s.Members, 3))
		for _, groups := range []*[]int{&s.Within, &s.Across} {
			for kinds, m := r.IntN(8)-3, 0; kinds > 0 && m < s.Members; m++ {
				*groups = append(*groups, r.IntN(kinds+1)-1)
			}
		}
		perMember, possible := 1+r.IntN(6), loads(t, s, all(s))
		load := loads(t, s, s.Draw(perMember))
		for m := range load {
			want := min(perMember, possible[m])
			if s.Size > 2 || s.Ordered { // the search is not exhaustive, or spares the other order
				want = min(want, 1)
			}
			if load[m] < want || s.Across == nil && s.Size == 2 && load[m] > perMember+2 {
				t.Fatalf("%+v: with per_member %d the members have %v of %v", s, perMember, load, possible)
			}
		}
	}
}

func TestAllIsTheFullSetWithinTheGroups(t *testing.T) {
	for want, s := range map[int]Space{
		15: {Members: 6, Size: 2}, 120: {Members: 6, Size: 3, Ordered: true},
		9: {Members: 6, Size: 2, Across: racks(6, 3)}, 6: {Members: 6, Size: 2, Within: racks(6, 3)},
		18: {Members: 6, Size: 3, Across: racks(6, 3)}, 0: {Members: 6, Size: 2, Across: racks(6, 6)},
	} {
		committees := all(s)
		if loads(t, s, committees); len(committees) != want || s.Count() < float64(want) || len(s.Draw(1000)) != want {
			t.Errorf("%+v: %d committees, counted as %v, want %d", s, len(committees), s.Count(), want)
		}
	}
}

// A different sample would make users repeat their work, and agents of two releases disagree.
func TestASampleIsTheSameInEveryRelease(t *testing.T) {
	for want, s := range map[string]Space{
		"788e946c90f6": {Members: 101, Size: 2},
		"60b2dfb5a73e": {Members: 101, Size: 2, Seed: 1},
		"58767ff8c01a": {Members: 100, Size: 3, Ordered: true, Within: racks(100, 40), Across: racks(100, 30)},
	} {
		if got := fmt.Sprintf("%.6x", sha256.Sum256(fmt.Append(nil, s.Draw(3)))); got != want {
			t.Errorf("%d of %d, seed %d: the sample's digest is %s, want %s", s.Size, s.Members, s.Seed, got, want)
		}
	}
}

func BenchmarkDraw(b *testing.B) {
	for _, n := range []int{1024, 102400} {
		for name, s := range map[string]Space{
			"even":     {Members: n, Size: 2, Across: racks(n, 32)},
			"lopsided": {Members: n, Size: 3, Across: racks(n, n-1)},
		} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				for b.Loop() {
					s.Draw(2)
				}
			})
		}
	}
}
