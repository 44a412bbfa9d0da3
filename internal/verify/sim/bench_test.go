//go:build unix

package sim

import (
	"context"
	"fmt"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/algo/cc"
)

// BenchmarkActions reports actions per second of this process's CPU time, with the
// command's default times and the monitor on. Setting a run up is not counted.
func BenchmarkActions(b *testing.B) {
	for _, shape := range [][2]string{{"ring:1000", "ring:100000"}, {"grid:40x25", "grid:400x250"}, {"random:1000", "random:100000"}} {
		for _, description := range shape {
			graph := sync.OnceValue(func() *hypergraph.Graph { return generated(description) })
			for _, algorithm := range algorithms {
				for _, daemon := range daemons {
					if algorithm != cc.CC1 && daemon != Random {
						continue
					}
					b.Run(fmt.Sprintf("%s/%v/%v", description, algorithm, daemon), func(b *testing.B) {
						o := Options{Algorithm: algorithm, Daemon: daemon, Meet: Uniform(10, 100), For: 400}
						g := graph()
						var actions int64
						var spent time.Duration
						for b.Loop() {
							o.Seed++
							s := must(newSimulation(g, o))
							start := cpuTime(b)
							actions += s.run(context.Background()).Actions
							spent += cpuTime(b) - start
						}
						b.ReportMetric(float64(actions)/spent.Seconds()/1e6, "Mactions/s")
						b.ReportMetric(0, "ns/op")
					})
				}
			}
		}
	}
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
