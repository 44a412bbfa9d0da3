package netsim

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/convene-go/convene"
	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/algo/wire"
	"github.com/convene-go/convene/internal/show/trace"
	"github.com/convene-go/convene/internal/verify/sim"
)

// SoakOptions says which schedules to run. The i-th has seed Seed+i, and the policies
// take turns.
type SoakOptions struct {
	// Graph is nil for a small random one in each schedule.
	Graph    *hypergraph.Graph
	Policies []convene.Policy
	Seed     uint64
	Runs     int
	// Trace, if set, is called with the graph of the first schedule, and returns
	// what takes its steps.
	Trace func(*hypergraph.Graph) func(trace.Step) bool
	// Progress, if set, is told the number of schedules done, after each.
	Progress func(done int)
}

// SoakReport is the sum of many schedules.
type SoakReport struct {
	Runs int `json:"runs"`
	sim.Traffic
	// Violations counts the schedules that failed. Failures holds the first ten.
	Violations  int       `json:"violations"`
	Failures    []Failure `json:"first_violations,omitempty"`
	Interrupted bool      `json:"interrupted,omitempty"`
}

// Failure is the first violation in one schedule.
type Failure struct {
	sim.Violation
	Policy convene.Policy `json:"policy"`
	Seed   uint64         `json:"seed"`
	// Replay is the command that runs this schedule alone. It is the caller's to fill in.
	Replay string `json:"replay,omitempty"`

	run uint64
}

const maxFailures = 10

// machinePolicy relies on both packages listing the policies in one order.
func machinePolicy(p convene.Policy) wire.Policy { return wire.Policy(p) }

// Soak runs schedules of faults on every processor. Each draws a network, clocks and
// programs, injects faults, heals them, and demands the policy's fairness and then
// silence. Unless ctx ends first, the report depends on the options alone.
func Soak(ctx context.Context, o SoakOptions) *SoakReport {
	var (
		report SoakReport
		mu     sync.Mutex
		next   atomic.Uint64
		group  sync.WaitGroup
	)
	for range runtime.GOMAXPROCS(0) {
		group.Go(func() {
			for i := next.Add(1) - 1; i < uint64(o.Runs); i = next.Add(1) - 1 {
				policy := o.Policies[i%uint64(len(o.Policies))]
				w := newSchedule(ctx, o.Graph, machinePolicy(policy), o.Seed+i)
				if i == 0 && o.Trace != nil {
					w.trace = o.Trace(w.g)
				}
				w.endure()
				if ctx.Err() != nil {
					return
				}
				mu.Lock()
				report.add(w, Failure{Policy: policy, Seed: o.Seed + i, run: i})
				if o.Progress != nil {
					o.Progress(report.Runs)
				}
				mu.Unlock()
			}
		})
	}
	group.Wait()
	report.Interrupted = report.Runs < o.Runs
	return &report
}

func (r *SoakReport) add(w *world, f Failure) {
	r.Runs++
	r.Add(w.counts)
	if w.violations == nil {
		return
	}
	r.Violations++
	f.Violation = w.violations[0]
	place, _ := slices.BinarySearchFunc(r.Failures, f, func(a, b Failure) int { return cmp.Compare(a.run, b.run) })
	r.Failures = slices.Insert(r.Failures, place, f)[:min(r.Violations, maxFailures)]
}

// WriteText prints the sums and the failures.
func (r *SoakReport) WriteText(w io.Writer) error {
	var b strings.Builder
	for _, row := range []struct {
		label string
		count int64
	}{
		{"schedules", int64(r.Runs)}, {"faults", r.Faults}, {"frames", r.Frames}, {"meetings", r.Meetings},
		{"answers to Exchange", r.Exchanges}, {"answers to Elect", r.Ballots}, {"in doubt or broken", r.Lost},
		{"violations", int64(r.Violations)},
	} {
		fmt.Fprintf(&b, "%-22s%d\n", row.label, row.count)
	}
	for _, f := range r.Failures {
		fmt.Fprintf(&b, "\nVIOLATION of %s in round %d: %s\nreplay it with: %s\n", f.Property, f.Round, f.Detail, f.Replay)
	}
	if r.Interrupted {
		b.WriteString("\nInterrupted before all schedules had run.\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}
