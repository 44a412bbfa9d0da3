// Package check decides the properties of the committee algorithms and the token
// module on one small graph, by exploring every run under the distributed weakly
// fair daemon. It drives packages cc and token as they ship.
//
//	model.go       a configuration as one packed state, and the starts
//	stepper.go     every move under every input; daemon.go combines them
//	judge.go       safety, by the monitor of package spec
//	properties.go  liveness, as the fair cycles that would refute it
//	printed.go     the algorithms without our repairs
//	tokenmodel.go  the token module alone
//	decide.go      from any model to a report, within limits; report.go prints it
package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/algo/cc"
	"github.com/convene-go/convene/internal/algo/token"
	"github.com/convene-go/convene/internal/verify/check/search"
)

// Start says where runs begin.
type Start uint8

// The starts.
const (
	Clean Start = iota // as the program starts
	Any                // with any value in any variable, as after a fault
)

// Options say what to check.
type Options struct {
	Algorithm cc.Algorithm
	Start     Start
	// Without undoes some of the algorithm's [Repairs].
	Without []Repair
	// RealToken runs the token module, parked until a member is passed over, in
	// place of a token that does whatever its contract allows.
	RealToken bool
	// Extensions lets members offer any subset at either of two urgencies, withdraw
	// and lapse. Fairness is then owed to steady committees.
	Extensions bool
	Limits

	// Smaller searches, for tests.
	soundTree   bool // even with Start Any, the token module's tree starts correct
	sameUrgency bool
	wakeUp      func(*stepper, packed, []search.Step[packed]) // sets PassedOver, which otherwise may be set at any time

	// Deliberately broken code, for tests.
	mutation      func(altered) rules
	tokenMutation func(*token.Module, token.Member, bool) (token.Action, token.State)
}

// Committees checks a committee algorithm. It returns an error only for options
// that make no sense; a search that cannot finish reports Unknown.
func Committees(ctx context.Context, g *hypergraph.Graph, o Options) (*Report, error) {
	own := Repairs(o.Algorithm)
	for _, r := range o.Without {
		if !slices.Contains(own, r) {
			return nil, fmt.Errorf("%v has no repair %q; its repairs are %s", o.Algorithm, r, listRepairs(own))
		}
	}
	if o.Extensions && len(o.Without) > 0 {
		return nil, errors.New("the extensions build on the repairs, so they cannot be checked without them")
	}
	m := newModel(g, o)
	if m == nil {
		return tooLarge(o.subject(), newModel(smallest(), o).Expectations(), o.Limits)
	}
	return Decide(ctx, o.subject(), m, o.Limits)
}

// TokenModule checks the token module alone against Property 1. Of the options it
// reads Start and the limits.
func TokenModule(ctx context.Context, g *hypergraph.Graph, o Options) (*Report, error) {
	subject := "the token module alone, " + o.Start.describe()
	m := newTokenModel(g, o)
	if m == nil {
		return tooLarge(subject, newTokenModel(smallest(), o).Expectations(), o.Limits)
	}
	return Decide(ctx, subject, m, o.Limits)
}

// smallest is a graph for learning which properties a model has.
func smallest() *hypergraph.Graph {
	g, _ := hypergraph.FromLists([][]string{{"1"}})
	return g
}

// tooLarge reports on a graph whose states do not fit into 64 bits. Hardly any such
// graph could be searched within a budget.
func tooLarge(subject string, expectations []Expectation, limits Limits) (*Report, error) {
	expectations, err := limits.choose(expectations)
	if err != nil {
		return nil, err
	}
	r := NewReport(subject)
	r.Stopped = "the graph is too large to search; try about 5 members in a few committees each, or 'convene simulate'"
	for _, c := range expectations {
		r.Add(c.Property, c.Promised, search.Unknown)
	}
	return r, nil
}

func (s Start) describe() string {
	return [...]string{Clean: "from a clean start", Any: "from any start"}[s]
}

func (o *Options) subject() string {
	words := []string{o.Algorithm.String()}
	if len(o.Without) > 0 {
		words = append(words, "without", listRepairs(o.Without))
	}
	if o.Extensions {
		words = append(words, "with the extensions,")
	}
	if o.RealToken {
		words = append(words, "on the token module,")
	} else {
		words = append(words, "on the token's contract,")
	}
	return strings.Join(append(words, o.Start.describe()), " ")
}
