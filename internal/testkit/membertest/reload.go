package membertest

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/convene-go/convene/hypergraph"
)

// ReloadOften gives reload a thousand graphs in which member "a" has ever new partners, and
// fails if the heap grows.
func ReloadOften(t *testing.T, reload func(*hypergraph.Graph) error) {
	var heap [2]runtime.MemStats
	for i := range 1010 {
		var committees strings.Builder
		for j := range 20 {
			fmt.Fprintf(&committees, "a p%d.%d, ", i, j)
		}
		if err := reload(Graph(t, committees.String()+"a b")); err != nil {
			t.Fatal(err)
		}
		if i%1000 == 9 {
			runtime.GC()
			runtime.ReadMemStats(&heap[i/1000])
		}
	}
	grown := int64(heap[1].HeapAlloc - heap[0].HeapAlloc)
	t.Logf("the heap grew by %d bytes", grown)
	if grown > 256<<10 {
		t.Error("reloads leak")
	}
}
