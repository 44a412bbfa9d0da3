package goroutines

import (
	"context"
	"fmt"
	"runtime"

	"github.com/convene-go/convene"
	"github.com/convene-go/convene/hypergraph"
)

// Hall is convene under a policy.
func Hall(policy convene.Policy) Contender {
	return Contender{Name: policy.String(), prepare: func(ctx context.Context, g *hypergraph.Graph) func(member) meetFunc {
		hall := must(convene.New[int](g, convene.WithPolicy(policy)))
		context.AfterFunc(ctx, func() { _ = hall.Close() })
		return func(p member) meetFunc {
			me := must(hall.Member(g.MemberName(p)))
			return func(ctx context.Context) int {
				m, err := me.Meet(ctx, int(p))
				if err != nil {
					return 0
				}
				size := len(m.Values())
				if m.Leave(ctx) != nil {
					return 0
				}
				return size
			}
		}
	}}
}

// bytesPerMember returns the heap that a ring of n and its Hall take, for each
// member, once every committee has met and every member has had to wait.
func bytesPerMember(n int) float64 {
	before := heap()
	ring := must(hypergraph.Generate(fmt.Sprint("ring:", n)))
	hall := must(convene.New[int](ring))
	attend := func(p member, done chan<- struct{}) {
		m := must(must(hall.Member(ring.MemberName(p))).Meet(context.Background(), 0))
		_ = m.Leave(context.Background())
		done <- struct{}{}
	}
	done := make(chan struct{})
	for c := range committee(ring.NumCommittees()) {
		for _, p := range ring.MembersOf(c) {
			go attend(p, done)
		}
		for range ring.MembersOf(c) {
			<-done
		}
	}
	defer runtime.KeepAlive(hall)
	return (heap() - before) / float64(ring.NumMembers())
}

func heap() float64 {
	var mem runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&mem)
	return float64(mem.HeapAlloc)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
