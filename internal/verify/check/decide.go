package check

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/show/trace"
	"github.com/convene-go/convene/internal/verify/check/search"
	"github.com/convene-go/convene/internal/verify/spec"
)

// Model is a system that can be searched, and can describe its states and steps for a report.
type Model[S search.State] interface {
	search.Model[S]
	Graph() *hypergraph.Graph
	Expectations() []Expectation
	// States returns every member's state, in the members' order.
	States(S) []trace.State
	// Tell returns a step's moves and notes. The text of a violation begins with
	// the name of its property and a colon.
	Tell(search.Link[S]) trace.Step
}

// Expectation is a property in terms of a model's marks.
type Expectation struct {
	Property    spec.Property
	Promised    bool
	Never       search.Marks
	Refutations []Refutation
}

// Refutation is a kind of cycle, and a sentence on what goes wrong in it.
type Refutation struct {
	search.Cycle
	Text string
	// If the cycle starves a member or committee, Starved is its name and Callers those who want to meet.
	Starved string
	Callers []hypergraph.MemberID
}

// Decide searches a model and reports on its properties. It returns an error only if
// the limits name a property that is not among them.
func Decide[S search.State](ctx context.Context, subject string, m Model[S], limits Limits) (*Report, error) {
	expectations, err := limits.choose(m.Expectations())
	if err != nil {
		return nil, err
	}
	properties := make([]search.Property, len(expectations))
	for i, c := range expectations {
		properties[i].Never = c.Never
		for _, refutation := range c.Refutations {
			properties[i].Cycles = append(properties[i].Cycles, refutation.Cycle)
		}
	}
	result := search.Run(ctx, m, properties, limits.Options)
	r := NewReport(subject)
	r.States, r.Steps, r.Bytes, r.named = result.States, result.Steps, result.Bytes, len(limits.Only) > 0
	if result.Stopped != nil {
		r.Stopped = result.Stopped.Error()
	}
	for i, f := range result.Findings {
		r.Add(expectations[i].Property, expectations[i].Promised, f.Verdict)
		if f.Verdict == search.Fails {
			r.Counterexamples = append(r.Counterexamples, counterexample(m, expectations[i], f))
		}
	}
	return r, nil
}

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
