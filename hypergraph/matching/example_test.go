package matching_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/hypergraph/matching"
)

// Four members around a table can always hold two meetings, unless one of them
// is owed a turn with a neighbour who is busy.
func ExampleAnalyze() {
	g, err := hypergraph.Generate("ring:4")
	if err != nil {
		log.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	a := matching.Analyze(ctx, g)
	fmt.Println("exact:", a.Exact())
	fmt.Println("without fairness:", a.MinMM.Lower)
	fmt.Println("with fairness:", a.MinMMAMM.Lower)
	// Output:
	// exact: true
	// without fairness: 2
	// with fairness: 1
}
