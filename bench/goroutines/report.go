package goroutines

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/convene-go/convene"
	"github.com/convene-go/convene/hypergraph"
)

// Report measures every contender on every shape, interleaved, and writes the
// medians of the rounds as Markdown.
func Report(w io.Writer, rounds int, d time.Duration) {
	contenders := []Contender{
		Hall(convene.Concurrent), Mutex, Cond, Coordinator, Select, Hall(convene.MemberFair), Hall(convene.CommitteeFair),
	}
	const firstFair = 5
	fmt.Fprintln(w, "| Shape | `Concurrent`, meetings/s | ÷ mutex | ÷ `sync.Cond` | ÷ coordinator | ÷ `select` | `MemberFair` ÷ it | `CommitteeFair` ÷ it |")
	fmt.Fprintln(w, "| --- | --: | --: | --: | --: | --: | --: | --: |")
	logs, shapes := make([]float64, len(contenders)), make([]float64, len(contenders))
	shares, allocs := slices.Repeat([]float64{1}, len(contenders)), 0.0
	for _, shape := range Shapes {
		medians := measureAll(contenders, must(hypergraph.Generate(shape.Generator)), rounds, d)
		fmt.Fprintf(w, "| %s | %.0f |", shape.Name, medians[0].Rate)
		for i, r := range medians {
			if r.Rate == 0 {
				fmt.Fprint(w, " |")
				continue
			}
			ratio := medians[0].Rate / r.Rate
			if i >= firstFair {
				ratio = 1 / ratio
			}
			shares[i] = min(shares[i], r.Share)
			if i == 0 || i >= firstFair {
				allocs = max(allocs, r.Allocs)
			}
			logs[i], shapes[i] = logs[i]+math.Log(ratio), shapes[i]+1
			if i > 0 {
				fmt.Fprintf(w, " %.2f |", ratio)
			}
		}
		fmt.Fprintln(w)
	}
	fmt.Fprint(w, "| geometric mean | |")
	for i := 1; i < len(contenders); i++ {
		fmt.Fprintf(w, " %.2f |", math.Exp(logs[i]/shapes[i]))
	}
	fmt.Fprint(w, "\n| least share of members that met |")
	for _, share := range shares {
		fmt.Fprintf(w, " %.0f%% |", math.Floor(100*share))
	}
	fmt.Fprintf(w, "\n\nMost allocations per meeting, under any policy and shape: %.4f\n", allocs)
}

// measureAll returns each contender's round of median rate, or zero if it does not apply.
func measureAll(contenders []Contender, g *hypergraph.Graph, rounds int, d time.Duration) []Result {
	results := make([][]Result, len(contenders))
	for range rounds {
		for i, c := range contenders {
			if !c.PairsOnly || len(g.MembersOf(0)) == 2 {
				results[i] = append(results[i], Measure(c, g, d))
			}
		}
	}
	medians := make([]Result, len(contenders))
	for i, rs := range results {
		if slices.SortFunc(rs, func(a, b Result) int { return cmp.Compare(a.Rate, b.Rate) }); len(rs) > 0 {
			medians[i] = rs[len(rs)/2]
		}
	}
	return medians
}

// ReportMemory writes what a Hall of n members takes.
func ReportMemory(w io.Writer, n int) {
	fmt.Fprintf(w, "Heap per member of a ring of %d, graph included, after every committee has met: %.0f bytes\n", n, bytesPerMember(n))
}
