package check

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/convene-go/convene/internal/verify/check/search"
	"github.com/convene-go/convene/internal/verify/spec"
)

// Limits bound a search. Its time is bounded by the context.
type Limits struct {
	search.Options
	// Only names the properties to decide; if it is empty, all are.
	Only []spec.Property
}

func (l Limits) choose(expectations []Expectation) ([]Expectation, error) {
	if len(l.Only) == 0 {
		return expectations, nil
	}
	var names []string
	for _, c := range expectations {
		names = append(names, string(c.Property))
	}
	for _, property := range l.Only {
		if !slices.Contains(names, string(property)) {
			return nil, fmt.Errorf("this check has no property %q: choose from %s", property, strings.Join(names, ", "))
		}
	}
	return slices.DeleteFunc(expectations, func(c Expectation) bool { return !slices.Contains(l.Only, c.Property) }), nil
}

var sizePattern = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?([KMGT])(IB|B|)$`)

// ParseBytes reads a budget of memory, such as 512MiB, 2G or 1.5GB. Only a unit
// like GB is decimal.
func ParseBytes(text string) (int64, error) {
	if parts := sizePattern.FindStringSubmatch(strings.ToUpper(text)); parts != nil {
		size, _ := strconv.ParseFloat(parts[1], 64)
		base := 1024.0
		if parts[3] == "B" {
			base = 1000
		}
		for range strings.Index(" KMGT", parts[2]) {
			size *= base
		}
		if size >= 1 {
			return int64(min(size, 1<<60)), nil
		}
	}
	return 0, fmt.Errorf("%q is not a size such as 512MiB or 4GiB", text)
}
