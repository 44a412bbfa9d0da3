package main

import (
	"context"
	"fmt"

	"github.com/convene-go/convene"
	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/verify/netsim"
	"github.com/convene-go/convene/internal/verify/sim"
)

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
