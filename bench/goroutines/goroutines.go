// Package goroutines measures the Hall beside what a Go programmer would write instead.
package goroutines

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/convene-go/convene/hypergraph"
)

type (
	member    = hypergraph.MemberID
	committee = hypergraph.CommitteeID
)

// meetFunc takes one member through one empty meeting, closing barrier included. It
// returns the committee's size, or 0 once ctx has ended.
type meetFunc func(ctx context.Context) (size int)

// Contender is one way to hold meetings.
type Contender struct {
	Name string
	// PairsOnly is set if it cannot convene a committee of another size.
	PairsOnly bool
	// prepare returns a meetFunc for each member. All that it starts ends with ctx.
	prepare func(ctx context.Context, g *hypergraph.Graph) func(member) meetFunc
}

// Shape is a graph to measure on.
type Shape struct{ Name, Generator string }

// Shapes go from no choice at all to much of it, and from two members to many.
var Shapes = []Shape{
	{"one pair", "ring:2"}, {"one committee of 8", "ring:8:8"}, {"ring of 64 pairs", "ring:64"},
	{"ring of 64 triples", "ring:64:3"}, {"all pairs of 16", "pairs:16"}, {"ring of 10,000", "ring:10000"},
}

// Result is one measurement.
type Result struct {
	Rate   float64 // meetings per second
	Share  float64 // of the members, those that met at all
	Allocs float64 // per meeting
}

// Measure lets every member meet as often as it can for the given time, after a
// warm-up. Members yield between meetings, or a few of them would keep both cores.
func Measure(c Contender, g *hypergraph.Graph, d time.Duration) Result {
	ctx, cancel := context.WithCancel(context.Background())
	meetAs := c.prepare(ctx, g)
	counts := make([]struct {
		seats atomic.Int64
		size  atomic.Int64
		_     [48]byte
	}, g.NumMembers())
	var wg sync.WaitGroup
	for p := range counts {
		meet, count := meetAs(member(p)), &counts[p]
		wg.Go(func() {
			for size := meet(ctx); size > 0; size = meet(ctx) {
				if count.seats.Add(1) == 1 {
					count.size.Store(int64(size))
				}
				runtime.Gosched()
			}
		})
	}
	read := func() (seats []int64, mallocs uint64, at time.Time) {
		var mem runtime.MemStats
		runtime.ReadMemStats(&mem)
		seats = make([]int64, len(counts))
		for p := range counts {
			seats[p] = counts[p].seats.Load()
		}
		return seats, mem.Mallocs, time.Now()
	}
	time.Sleep(d/4 + time.Duration(len(counts))*80*time.Microsecond)
	before, mallocs, start := read()
	time.Sleep(d)
	after, mallocsAfter, end := read()
	cancel()
	wg.Wait()

	var meetings, met float64
	for p := range counts {
		if n := after[p] - before[p]; n > 0 {
			meetings += float64(n) / float64(counts[p].size.Load())
			met++
		}
	}
	return Result{meetings / end.Sub(start).Seconds(), met / float64(len(counts)), float64(mallocsAfter-mallocs) / meetings}
}
