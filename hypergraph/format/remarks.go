package format

import (
	"fmt"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/convene-go/convene/hypergraph"
)

// nowhere is the offset of a remark about the whole file.
const nowhere = -1

// remarks keeps the first note or warning of each kind and counts the rest.
type remarks []remark

type remark struct {
	kind, text  string
	at, further int
}

func (rs *remarks) add(at int, format string, args ...any) {
	for i := range *rs {
		if old := &(*rs)[i]; old.kind == format {
			old.further++
			return
		}
	}
	*rs = append(*rs, remark{kind: format, text: fmt.Sprintf(format, args...), at: at})
}

func (rs *remarks) list(r *reader) []string {
	var texts []string
	for _, m := range *rs {
		if m.at != nowhere {
			m.text = fmt.Sprintf("line %d: %s", r.lineAt(m.at), m.text)
		}
		if m.further > 0 {
			m.text += fmt.Sprintf(" (and %d more like it)", m.further)
		}
		texts = append(texts, m.text)
	}
	return texts
}

// warnOfLookalikes reports members that are probably one: they would be in two
// meetings at once.
func (r *reader) warnOfLookalikes(g *hypergraph.Graph) {
	spelt := map[string]string{} // only for names that are not their own plain form
	for m := range hypergraph.MemberID(g.NumMembers()) {
		name := g.MemberName(m)
		plain := strings.ReplaceAll(strings.ToLower(norm.NFKC.String(name)), " ", "")
		plain = strings.TrimSuffix(plain, ".")
		if plain == name {
			continue
		}
		twin, found := spelt[plain]
		if !found {
			spelt[plain] = name
			twin = plain
			_, found = g.FindMember(plain)
		}
		if found {
			r.warnings.add(nowhere, "%q and %q differ only in case, spacing or a final dot, and count as two members", twin, name)
		}
	}
}
