// Package lookalike finds members that are probably one, spelt in two ways. Such a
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
	var warning string
	further := 0
	spelt := map[string]string{} // only for names that are not their own plain form
	for m := range hypergraph.MemberID(g.NumMembers()) {
		name := g.MemberName(m)
		plain := strings.ReplaceAll(strings.ToLower(norm.NFKC.String(name)), " ", "")
		if plain = strings.TrimSuffix(plain, "."); plain == name {
			continue
		}
		twin, found := spelt[plain]
		if !found {
			spelt[plain], twin = name, plain
			_, found = g.FindMember(plain)
		}
		if found && warning == "" {
			warning = fmt.Sprintf("%q and %q differ only in case, spacing or a final dot, and count as two members", twin, name)
		} else if found {
			further++
		}
	}
	if further > 0 {
		warning += fmt.Sprintf(" (and %d more like it)", further)
	}
	return warning
}
