package goroutines

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/convene-go/convene"
	"github.com/convene-go/convene/hypergraph"
)

// BenchmarkSeat is for profiling. One operation is one member's part in one meeting.
func BenchmarkSeat(b *testing.B) {
	for _, shape := range Shapes {
		for _, c := range []Contender{Mutex, Hall(convene.Concurrent), Hall(convene.MemberFair), Hall(convene.CommitteeFair)} {
			b.Run(shape.Generator+"/"+c.Name, func(b *testing.B) {
				g := must(hypergraph.Generate(shape.Generator))
				ctx, cancel := context.WithCancel(b.Context())
				defer cancel()
				meetAs := c.prepare(ctx, g)
				var seats atomic.Int64
				var wg sync.WaitGroup
				b.ResetTimer()
				for p := range member(g.NumMembers()) {
					meet := meetAs(p)
					wg.Go(func() {
						for n := 1; meet(ctx) > 0; n++ {
							if n%16 == 0 && seats.Add(16) >= int64(b.N) {
								cancel()
							}
							runtime.Gosched()
						}
					})
				}
				wg.Wait()
			})
		}
	}
}
