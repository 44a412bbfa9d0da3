// Package lookalike finds names that probably spell one member in two ways. Such a
// member could be in two meetings at once.
package lookalike

import (
	"fmt"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/convene-go/convene/hypergraph"
)

// Warning names the first such pair in g and counts the rest, or returns "".
func Warning(g *hypergraph.Graph) string {
	return Among("members", g.Members(), func(name string) bool {
		_, found := g.FindMember(name)
		return found
	})
}

// Among is [Warning] for any distinct names. The noun what is their plural in the
// message, and has reports whether a name is among them.
func Among(what string, names []string, has func(string) bool) string {
	var warning string
	further := 0
	spelt := map[string]string{} // only for names that are not their own plain form
	for _, name := range names {
		plain := strings.TrimSuffix(strings.ReplaceAll(strings.ToLower(norm.NFKC.String(name)), " ", ""), ".")
		if plain == name {
			continue
		}
		other, found := spelt[plain]
		if !found {
			spelt[plain], other = name, plain
			found = has(plain)
		}
		if found && warning == "" {
			warning = fmt.Sprintf("%q and %q differ only in case, spacing or a final dot, and count as two %s", other, name, what)
		} else if found {
			further++
		}
	}
	if further > 0 {
		warning += fmt.Sprintf(" (and %d more like it)", further)
	}
	return warning
}
