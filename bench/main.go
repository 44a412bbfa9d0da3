// Bench runs convene and its peers interleaved, and prints ratios as Markdown. It is
// a module of its own, so that users never download the peers' clients.
//
//	go run -C bench . [-quick] [PART...]
package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/convene-go/convene/bench/goroutines"
)

var quick = flag.Bool("quick", false, "only show that every part runs; the figures mean little")

type part struct {
	name string
	run  func() error
}

var parts = []part{
	{"goroutines", func() error {
		goroutines.Report(os.Stdout, choose(5, 1), choose(300*time.Millisecond, 10*time.Millisecond))
		return nil
	}},
	{"memory", func() error {
		goroutines.ReportMemory(os.Stdout, choose(1_000_000, 10_000))
		return nil
	}},
}

func choose[T any](full, brief T) T {
	if *quick {
		return brief
	}
	return full
}

func main() {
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
	for _, p := range parts {
		if flag.NArg() > 0 && !slices.Contains(flag.Args(), p.name) {
			continue
		}
		fmt.Printf("\n## %s\n\n", p.name)
		if err := p.run(); err != nil {
			fmt.Fprintf(os.Stderr, "bench: %s: %v\n", p.name, err)
			os.Exit(1)
		}
	}
}
