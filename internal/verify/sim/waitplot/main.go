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

	"github.com/convene-go/convene"
	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/algo/cc"
	"github.com/convene-go/convene/internal/verify/netsim"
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

// meanMeeting is the mean length of a meeting on the network, where a frame takes a round.
const meanMeeting sim.Rounds = 100

// networkSeries compares local-fair with the token. The token's line stops at 1,000
// members: its waits grow with the fleet, so ten times as many cost a hundred times
// as much to simulate.
func networkSeries() []series {
	local, token := []int{100, 1000, 10_000}, []int{100, 300, 1000}
	reports := map[int]*sim.Report{} // local-fair's, which two lines share
	return []series{
		{"one meeting", local, func(int) (sim.Rounds, error) { return meanMeeting, nil }},
		{"local-fair, a committee", local, func(n int) (gap sim.Rounds, err error) {
			reports[n], err = saturate(convene.LocalFair, n, 64*meanMeeting)
			if err != nil {
				return 0, err
			}
			return reports[n].Network.WorstGap, nil
		}},
		{"committee-fair, a committee", token, func(n int) (sim.Rounds, error) {
			r, err := saturate(convene.CommitteeFair, n, sim.Rounds(n+n/2+50)*meanMeeting)
			if err != nil {
				return 0, err
			}
			return r.Network.WorstGap, nil
		}},
		{"local-fair, a member", local, func(n int) (sim.Rounds, error) { return reports[n].Waiting.Worst, nil }},
	}
}

// saturate has every member call again at once, on random pairs of which each is in
// about four. It refuses a run that was too short to show the worst wait.
func saturate(policy convene.Policy, members int, length sim.Rounds) (*sim.Report, error) {
	g, err := hypergraph.Generate(fmt.Sprintf("replicas:%d:%d:2", members, 2*members))
	if err != nil {
		return nil, err
	}
	r, err := netsim.Run(context.Background(), g, netsim.Options{
		Options: sim.Options{Seed: 1, Meet: sim.Uniform(meanMeeting/2, 3*meanMeeting/2), For: length},
		Policy:  policy,
	})
	if err == nil && (r.Violations > 0 || r.Network.WorstGap > 3*length/4) {
		err = fmt.Errorf("%d violations, and a wait of %d in %d rounds", r.Violations, r.Network.WorstGap, length)
	}
	return r, err
}
