package cluster_test

import (
	"context"
	"fmt"
	"log"
	"sync"

	"github.com/convene-go/convene/cluster"
	"github.com/convene-go/convene/hypergraph"
)

// Each goroutine here could be a process on its own machine, with a transport from
// package natsnet.
func Example() {
	g := must(hypergraph.FromLists([][]string{{"primary", "replica"}}))
	transport := cluster.NewMemory()

	ctx := context.Background()
	var wg sync.WaitGroup
	for name, checksum := range map[string]string{"primary": "9f2c", "replica": "41d7"} {
		wg.Go(func() {
			me, err := cluster.Join(g, name, transport, cluster.JSON[string](), cluster.WithCleanStart())
			if err != nil {
				log.Fatal(err)
			}
			defer me.Close()

			m, err := me.Meet(ctx, checksum)
			if err != nil {
				log.Fatal(err)
			}
			if name == "replica" {
				fmt.Println(m.Members(), m.Values())
			}
			if err := m.Leave(ctx); err != nil {
				log.Fatal(err)
			}
		})
	}
	wg.Wait()
	// Output: [primary replica] [9f2c 41d7]
}
