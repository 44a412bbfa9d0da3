package report

import (
	"cmp"
	"fmt"
	"math"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/verdict"
)

// sign is what the committees of a pair come to. Of several, the greatest counts.
type sign uint8

const (
	signNone sign = iota
	signSucceeded
	signWaiting
	signRunning
	signSkipped
	signHigh
	signLow
	signFailed
)

var signs = [...]struct{ text, meaning string }{
	signNone: {" ", ""}, signSucceeded: {".", "succeeded"}, signWaiting: {"?", "waiting"}, signRunning: {"*", "running"}, signSkipped: {"-", "skipped"},
	signHigh: {"^", "high outlier"}, signLow: {"v", "low outlier"}, signFailed: {"X", "failed"},
}

var (
	stateSigns = map[ledger.State]sign{ledger.Succeeded: signSucceeded, ledger.Running: signRunning, ledger.Skipped: signSkipped, ledger.Failed: signFailed}
	sideSigns  = map[Side]sign{Low: signLow, High: signHigh}
)

// cell is the results of one pair.
type cell struct {
	sign   sign
	values []float64
}

// String returns the median with the sign, or either alone. It ends in a sign's place, so that digits line up.
func (c cell) String() string {
	if c.values != nil && c.sign == signSucceeded {
		c.sign = signNone
	}
	return shortMedian(c.values) + signs[c.sign].text
}

func shortMedian(values []float64) string {
	if values == nil {
		return ""
	}
	x := verdict.Median(values)
	if size := math.Abs(x); 100 <= size && size < 1e6 {
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%.3g", x)
}

type pair [2]hypergraph.MemberID

// pairs has the results of the committees of two, with the values of the report's first number.
type pairs struct {
	graph   *hypergraph.Graph
	cells   map[pair]cell
	ordered bool // a+b is not b+a
	others  int  // committees that are not pairs
}

func (r *Report) pairs(p *plan.Plan) *pairs {
	ps := &pairs{graph: p.Graph, cells: map[pair]cell{}, ordered: isOrdered(p)}
	add := func(id hypergraph.CommitteeID, s sign, values ...float64) {
		if members := p.Graph.MembersOf(id); len(members) == 2 {
			key := ps.key(members[0], members[1])
			ps.cells[key] = cell{max(ps.cells[key].sign, s), append(ps.cells[key].values, values...)}
		}
	}
	for id, c := range r.Committees {
		if add(hypergraph.CommitteeID(id), cmp.Or(stateSigns[ledger.State(c.State)], signWaiting)); len(c.Members) != 2 {
			ps.others++
		}
	}
	if len(r.Numbers) > 0 {
		for _, s := range r.Numbers[0].Readings {
			add(s.ID, sideSigns[s.Side], s.Value)
		}
	}
	return ps
}

func (ps *pairs) key(a, b hypergraph.MemberID) pair {
	if ps.ordered {
		return pair{a, b}
	}
	return pair{min(a, b), max(a, b)}
}

// isOrdered reports whether the order of a pair counts: the plan has permutations, or lists some pair both ways.
func isOrdered(p *plan.Plan) bool {
	seen := map[pair]bool{}
	for c := hypergraph.CommitteeID(0); p.Positions() == 0 && int(c) < p.Planned(); c++ {
		if members := p.Graph.MembersOf(c); len(members) == 2 {
			if seen[pair{members[1], members[0]}] {
				return true
			}
			seen[pair(members)] = true
		}
	}
	return p.Ordered()
}
