package hostrange

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/convene-go/convene/hypergraph"
)

// What Slurm reads correctly. A longer number may overflow there, and become another name.
const (
	maxDigits = 18
	maxSpan   = 1 << 16
)

// Other signs are separators, operators or wildcards to Slurm or ClusterShell. At the start of a
// name, more would be: a dash begins an option, and a slash a file.
var foldable = regexp.MustCompile(`^[\pL\pN_:][\pL\pM\pN_:./+=-]*$`)

// numbered is a name that is cut before the digits at its end, if it has any.
type numbered struct{ prefix, digits string }

// Fold returns one range, such as login,node[01-03,07], that stands for just these names in
// Slurm, in ClusterShell and in [Expand]. It folds only the number at the end of a name, since
// Slurm 22.05 refuses text after the last bracket.
func Fold(names []string) (string, error) {
	all := make([]numbered, len(names))
	for i, name := range names {
		if strings.EqualFold(name, "all") {
			return "", fmt.Errorf("a host range cannot hold the name %q, which to Slurm means every node", name)
		} else if !foldable.MatchString(name) {
			return "", fmt.Errorf("a host range cannot hold the name %.64q", name)
		}
		cut := max(len(strings.TrimRight(name, digits)), len(name)-maxDigits)
		all[i] = numbered{name[:cut], name[cut:]}
	}
	slices.SortFunc(all, func(a, b numbered) int {
		return cmp.Or(hypergraph.CompareNames(a.prefix, b.prefix), cmp.Compare(len(a.digits), len(b.digits)), cmp.Compare(a.digits, b.digits))
	})
	var patterns []string
	for all = slices.Compact(all); len(all) > 0; {
		first, n := all[0], 1
		for n < len(all) && first.digits != "" && all[n].prefix == first.prefix {
			n++
		}
		if n == 1 && strings.TrimRight(first.prefix, digits) == first.prefix {
			patterns = append(patterns, first.prefix+first.digits)
		} else {
			patterns = append(patterns, first.prefix+"["+spansOf(all[:n])+"]")
		}
		all = all[n:]
	}
	return strings.Join(patterns, ","), nil
}

const digits = "0123456789"

func spansOf(names []numbered) string {
	var spans []string
	for len(names) > 0 {
		text, n := names[0].digits, 1
		first, _ := strconv.ParseInt(text, 10, 64) // maxDigits fit
		for n < min(len(names), maxSpan) && names[n].digits == fmt.Sprintf("%0*d", len(text), first+int64(n)) {
			n++
		}
		if n > 1 {
			text += "-" + names[n-1].digits
		}
		spans, names = append(spans, text), names[n:]
	}
	return strings.Join(spans, ",")
}
