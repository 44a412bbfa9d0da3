package convene_test

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/convene-go/convene"
	"github.com/convene-go/convene/hypergraph"
)

// Two pairs take turns so that 1 and 3 are never free together, and 5, who needs
// both, starves. A fair policy cures that by keeping one of them waiting.
func Example_starvation() {
	g := must(hypergraph.FromLists([][]string{{"1", "2"}, {"3", "4"}, {"1", "3", "5"}}))
	for _, policy := range []convene.Policy{convene.Concurrent, convene.MemberFair, convene.CommitteeFair} {
		hall := must(convene.New[int](g, convene.WithPolicy(policy), convene.WithLinger(time.Minute)))
		meetings := map[string]chan convene.Meeting[int]{}

		// call makes members call, and returns when each of them waits or meets.
		call := func(names ...string) {
			for _, name := range names {
				met := make(chan convene.Meeting[int], 1)
				meetings[name] = met
				go func() {
					m, _ := must(hall.Member(name)).Meet(context.Background(), 0)
					met <- m
				}()
				for s := must(hall.Status(name)); !s.Calling && s.Meeting == ""; s = must(hall.Status(name)) {
					runtime.Gosched()
				}
			}
		}
		// again ends a pair's meeting, if it has one, and makes both call again.
		again := func(x, y string) {
			if must(hall.Status(x)).Meeting == x+"+"+y {
				a, b := <-meetings[x], <-meetings[y]
				_ = a.Done()
				_, _ = b.Leave(context.Background()), a.Leave(context.Background())
				call(y, x)
			}
		}

		call("1", "2", "3", "4", "5")
		starving := func() bool { return must(hall.Status("5")).Calling }
		for i := 0; starving() && (policy != convene.Concurrent || i < 1000); i++ {
			again("1", "2")
			again("3", "4")
			runtime.Gosched()
		}
		fmt.Printf("%v: 5 has met: %v\n", policy, !starving())
		_ = hall.Close()
	}
	// Output:
	// concurrent: 5 has met: false
	// member-fair: 5 has met: true
	// committee-fair: 5 has met: true
}
