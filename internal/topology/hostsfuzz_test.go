package topology

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode"
)

// FuzzHosts demands that a listing has a host, and that nothing said of it could upset a terminal.
func FuzzHosts(f *testing.F) {
	seeds := slices.Concat(ansibleOthers, etcOthers)
	for _, c := range slices.Concat(read, refused) {
		seeds = append(seeds, c.text)
	}
	for _, c := range ansibleRead {
		seeds = append(seeds, c.text)
	}
	for _, c := range etcRead {
		seeds = append(seeds, c.text)
	}
	for _, c := range slices.Concat(ansibleRefused, ansibleLists, etcRefused) {
		seeds = append(seeds, c.text)
	}
	for _, c := range hostFiles {
		seeds = append(seeds, c[0])
	}
	for _, c := range badHostFiles {
		seeds = append(seeds, c.text)
	}
	for _, c := range schedulerCases {
		seeds = append(seeds, c.text)
	}
	for _, text := range slices.Concat(seeds, slices.Sorted(maps.Values(captured(f)))) {
		f.Add(text, true)
		f.Add(text, false)
	}
	f.Fuzz(func(t *testing.T, text string, ofHosts bool) {
		listing, err := Hosts(File{Text: text, OfHosts: ofHosts})
		var said []string
		if err != nil {
			said = []string{err.Error()}
		}
		if listing != nil {
			if err != nil || len(listing.Hosts) == 0 || slices.Contains(listing.Hosts, "") {
				t.Fatalf("got %q, %v", listing, err)
			}
			said = slices.Concat(listing.Hosts, listing.Notes, listing.Warnings)
		}
		if strings.ContainsFunc(strings.Join(said, ""), unicode.IsControl) {
			t.Errorf("got %q", said)
		}
	})
}
