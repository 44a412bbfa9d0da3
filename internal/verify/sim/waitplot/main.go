// Waitplot measures the worst wait against the number of members, and draws
// docs/waiting.svg and docs/waiting-network.svg. From the repository's root:
//
//	go run ./internal/verify/sim/waitplot > docs/waiting.svg
//	go run ./internal/verify/sim/waitplot -network > docs/waiting-network.svg
//
// The figures go to standard error.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/algo/cc"
	"github.com/convene-go/convene/internal/verify/sim"
)

// discussion is the length of the longest meeting: the paper's maxDisc.
const discussion sim.Rounds = 20

// A series is one line of the plot.
type series struct {
	name  string
	sizes []int
	worst func(members int) (sim.Rounds, error)
}

var tokenSizes = []int{18, 36, 72, 144, 288, 576, 1152}

var plotted = []series{
	{"maxDisc × n", tokenSizes, func(n int) (sim.Rounds, error) { return discussion * sim.Rounds(n), nil }},
	{"member-fair", tokenSizes, func(n int) (sim.Rounds, error) { return worstWait(cc.CC2, n) }},
	{"committee-fair", tokenSizes, func(n int) (sim.Rounds, error) { return worstWait(cc.CC3, n) }},
}

func main() {
	log.SetFlags(0)
	network := flag.Bool("network", false, "plot the protocol between machines")
	flag.Parse()
	if *network {
		plotted = networkSeries()
	}
	var lines []line
	for _, s := range plotted {
		l := line{name: s.name}
		for _, n := range s.sizes {
			worst, err := s.worst(n)
			if err != nil {
				log.Fatalf("%s, %d members: %v", s.name, n, err)
			}
			log.Printf("%-28s %6d members %8d rounds", s.name, n, worst)
			l.points = append(l.points, point{float64(n), float64(worst)})
		}
		lines = append(lines, l)
	}
	if _, err := os.Stdout.WriteString(draw(lines)); err != nil {
		log.Fatal(err)
	}
}

// cell is the number of members in one part of a contested graph.
const cell = 9

// contested returns a graph in which only fairness feeds some members, as in the
// witness of Theorem 1. In each cell, four pairs meet all the time, and the ninth
// member's only committee needs one of each pair. The cells are chained by pairs.
func contested(members int) (*hypergraph.Graph, error) {
	var lists [][]string
	for first := 0; first+cell <= members; first += cell {
		name := func(i int) string { return fmt.Sprint(first + i + 1) }
		large := []string{name(8)}
		for i := range 4 {
			large, lists = append(large, name(i)), append(lists, []string{name(i), name(4 + i)})
		}
		lists = append(lists, large)
		if first > 0 {
			lists = append(lists, []string{name(-2), name(4)})
		}
	}
	return hypergraph.FromLists(lists)
}

// contest runs an algorithm on a contested graph, for three times Theorem 6's bound.
func contest(algorithm cc.Algorithm, members int) (*sim.Report, error) {
	g, err := contested(members)
	if err != nil {
		return nil, err
	}
	return sim.Run(context.Background(), g, sim.Options{
		Algorithm: algorithm, Daemon: sim.Synchronous, Seed: 1, Circulate: true,
		Meet: sim.Uniform(discussion/2, discussion), For: 3 * discussion * sim.Rounds(members),
	})
}

// worstWait refuses a run that was too short to show it.
func worstWait(algorithm cc.Algorithm, members int) (sim.Rounds, error) {
	r, err := contest(algorithm, members)
	if err != nil {
		return 0, err
	}
	if r.Violations > 0 || r.Waiting.Worst > r.Rounds/2 {
		return 0, fmt.Errorf("%d violations, and a wait of %d in %d rounds", r.Violations, r.Waiting.Worst, r.Rounds)
	}
	return r.Waiting.Worst, nil
}
