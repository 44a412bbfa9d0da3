// Bench runs convene and its peers interleaved, and prints ratios as Markdown. It is
// a module of its own, so that users never download the peers' clients.
//
//	go run -C bench . [-quick] [PART...]
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/convene-go/convene/bench/goroutines"
	"github.com/convene-go/convene/bench/processes"
)

var quick = flag.Bool("quick", false, "only show that every part runs; the figures mean little")

type part struct {
	name string
	run  func(context.Context) error
}

var parts = []part{
	{"goroutines", func(context.Context) error {
		goroutines.Report(os.Stdout, choose(5, 1), choose(300*time.Millisecond, 10*time.Millisecond))
		return nil
	}},
	{"memory", func(context.Context) error {
		goroutines.ReportMemory(os.Stdout, choose(1_000_000, 10_000))
		return nil
	}},
	{"processes", func(ctx context.Context) error {
		return processes.Report(ctx, os.Stdout, choose(3, 1), choose(600*time.Millisecond, 100*time.Millisecond))
	}},
	{"frames", frames},
	{"makespan", makespan},
	{"hand-over", handOver},
	{"run", runAllPairs},
	{"checker", checker},
	{"simulator", simulator},
	{slowPart, waiting},
}

// slowPart runs only when it is named. It takes minutes, and its figures are counts
// that do not depend on the machine.
const slowPart = "waiting"

func choose[T any](full, brief T) T {
	if *quick {
		return brief
	}
	return full
}

func main() {
	processes.WorkIfAsked()
	flag.Parse()
	var names []string
	for _, p := range parts {
		names = append(names, p.name)
	}
	for _, name := range flag.Args() {
		if !slices.Contains(names, name) {
			fmt.Fprintf(os.Stderr, "bench: there is no part %q; choose from %v\n", name, names)
			os.Exit(2)
		}
	}
	if !runParts(flag.Args()) {
		os.Exit(1)
	}
}

// runParts runs those named, or all, and reports whether none failed.
func runParts(chosen []string) (ok bool) {
	// A signal ends ctx and not the process, so that servers are stopped and their folders removed.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	ok = true
	for _, p := range parts {
		if wanted := slices.Contains(chosen, p.name) || len(chosen) == 0 && p.name != slowPart; !wanted || ctx.Err() != nil {
			continue
		}
		fmt.Printf("\n## %s\n\n", p.name)
		began := time.Now()
		if err := p.run(ctx); err != nil || ctx.Err() != nil {
			fmt.Fprintf(os.Stderr, "bench: %s: %v\n", p.name, cmp.Or(context.Cause(ctx), err))
			ok = false
		}
		fmt.Fprintf(os.Stderr, "bench: %s took %.0f s\n", p.name, time.Since(began).Seconds())
	}
	return ok
}
