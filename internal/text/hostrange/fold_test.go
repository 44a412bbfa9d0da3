package hostrange

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestNamesFoldAtTheirEnd(t *testing.T) {
	for names, want := range map[string]string{
		"":                               "",
		"n3 n1 n2 n7 n2 n login":         "login,n,n[1-3,7]",
		"node9 node10 node010":           "node[9-10,010]",
		"n099 n100 n09 n9":               "n[9,09,099-100]",
		"r2n1 r10n1 r2n2":                "r2n[1-2],r10n1",
		"n1-ib n2-ib":                    "n1-ib,n2-ib",
		"10.0.0.9 10.0.0.10 fe80::1 7 8": "[7-8],10.0.0.[9-10],fe80::1",
		"n99999999999999999999":          "n99[999999999999999999]",
	} {
		if got, err := Fold(strings.Fields(names)); err != nil || got != want {
			t.Errorf("%s: got %q, %v", names, got, err)
		}
	}
}

func TestNamesThatARangeWouldChangeAreRefused(t *testing.T) {
	for _, name := range []string{"", "a b", "a,b", "n[1]", "[::1]:7", "a!b", "a&b", "a^b", "n*", "n?", "@rack", "-a", "/etc/hosts", "ALL", "a\n", "\xff", "$(x)"} {
		if got, err := Fold([]string{"n1", name}); err == nil {
			t.Errorf("%q: got %q", name, got)
		}
	}
}

// foldsBack demands that expand gives back each of many sets, in which numbers crowd around the
// places where their width changes.
func foldsBack(t *testing.T, sets int, expand func(string) ([]string, error)) {
	t.Helper()
	prefixes := []string{"", "n", "node", "r1n", "r01n", "10.0.0.", "fe80::", "ip-10-0-11-", "né", "n18446744073709551"}
	suffixes := []string{"", "", "", "", "-worker", ".lan", "x2"}
	starts := []int64{0, 7, 97, 997, 1<<32 - 3, 1e18 - 3, 1<<63 - 9}
	for seed := range uint64(sets) {
		random := rand.New(rand.NewPCG(seed, 0))
		var names []string
		for range 1 + random.IntN(12) {
			prefix, suffix, width := prefixes[random.IntN(len(prefixes))], suffixes[random.IntN(len(suffixes))], random.IntN(5)
			start := starts[random.IntN(len(starts))]
			for range 1 + random.IntN(8) {
				names = append(names, fmt.Sprintf("%s%0*d%s", prefix, width, start+random.Int64N(6), suffix))
			}
		}
		text, err := Fold(names)
		if err != nil {
			t.Fatal(err)
		}
		got, err := expand(text)
		slices.Sort(got)
		slices.Sort(names)
		if names = slices.Compact(names); err != nil || !slices.Equal(got, names) {
			t.Fatalf("seed %d: %s\n got %q, %v\nwant %q", seed, text, got, err, names)
		}
	}
}

func TestExpandUndoesFold(t *testing.T) { foldsBack(t, 2000, Expand) }
