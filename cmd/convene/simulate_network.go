package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/convene-go/convene"
	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/show/trace"
	"github.com/convene-go/convene/internal/verify/netsim"
	"github.com/convene-go/convene/internal/verify/sim"
)

// networkFlags are the flags of "convene simulate --network".
type networkFlags struct {
	on                              bool
	options                         netsim.Options
	loss, duplication, lease, chaos string
	runs                            int
}

func (n *networkFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&n.on, "network", false, "run the protocol between machines; local-fair implies it")
	flags.TextVar(&n.options.Delay, "delay", sim.Fixed(1), "with --network: the `distribution` of a frame's time on the way")
	flags.StringVar(&n.loss, "loss", "0%", "with --network: the `percentage` of frames that are lost")
	flags.StringVar(&n.duplication, "duplicate", "0%", "with --network: the `percentage` of frames that arrive twice")
	flags.StringVar(&n.lease, "lease", netsim.DefaultLease.Clock(), "with --network: the `time` of silence after which a partner is suspected")
	flags.StringVar(&n.chaos, "chaos", "", "with --network: crash, freeze, partition or heal something once in this `time`, on average")
	flags.IntVar(&n.options.Breadth, "offers", 0, "with --network --once: offer only the next `N` committees (default: all)")
	flags.IntVar(&n.runs, "runs", 0, "with --network: try `N` random schedules of faults, with seeds from --seed up")
}

// resolve turns the flags into options.
func (n *networkFlags) resolve(cmd *cobra.Command, files int) error {
	given := cmd.Flags().Changed
	if err := refuseWithoutNetwork(cmd, n.on, "delay", "loss", "duplicate", "lease", "chaos", "offers", "runs"); err != nil {
		return err
	}
	conflicts := [][]string{{"runs", "delay", "loss", "duplicate", "lease", "chaos", "offers", "meet", "think", "once", "for", "corrupt"}}
	switch err := refuseTogether(cmd, conflicts); {
	case err != nil:
		return fmt.Errorf("%w, since each schedule draws its own", err)
	case n.on && (given("daemon") || given("circulate")):
		return errors.New("--daemon and --circulate mean nothing on a network, where --delay says who moves when")
	case given("offers") && !given("once"):
		return errors.New("--offers needs --once")
	case given("runs") && n.runs < 1:
		return errors.New("--runs must be at least 1")
	case given("trace") && n.runs > 1:
		return errors.New("a trace holds one run: give --trace --runs 1, and that run's --seed")
	case files == 0 && n.runs == 0:
		return fmt.Errorf("give a FILE, such as ring:8; see '%s --help'", cmd.CommandPath())
	}
	o := &n.options
	var errs [4]error
	o.Loss, errs[0] = parsePercentage("loss", n.loss)
	o.Duplication, errs[1] = parsePercentage("duplicate", n.duplication)
	o.Lease, errs[2] = parseLength("lease", n.lease)
	if given("chaos") {
		o.Chaos, errs[3] = parseLength("chaos", n.chaos)
	}
	return errors.Join(errs[:]...)
}

func parsePercentage(flag, text string) (share float64, err error) {
	number, marked := strings.CutSuffix(strings.TrimSpace(text), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !marked && percent != 0 || !(percent >= 0 && percent < 100) {
		return 0, fmt.Errorf("--%s: write a percentage below 100 with its sign, such as 5%%, not %.40q", flag, text)
	}
	return percent / 100, nil
}

// soak is "convene simulate --network --runs N". The graph may be nil.
func (f *simulateFlags) soak(ctx context.Context, cmd *cobra.Command, asJSON bool, g *hypergraph.Graph, policies []convene.Policy) error {
	if g != nil {
		if err := netsim.Fits(g); err != nil {
			return err
		}
	}
	o := netsim.SoakOptions{Graph: g, Policies: policies, Seed: f.options.Seed, Runs: f.network.runs}
	recording := f.recording(policies[0])
	if f.trace != "" {
		o.Trace = func(g *hypergraph.Graph) func(trace.Step) bool {
			recording.Header.Graph = g
			return recording.Write
		}
	}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		o.Progress = func(done int) {
			if done%100 == 0 {
				cmd.PrintErrf("%d of %d schedules\r", done, o.Runs)
			}
		}
	}
	report := netsim.Soak(ctx, o)
	if o.Progress != nil {
		cmd.PrintErr("\x1b[K")
	}
	for i := range report.Failures {
		failure := &report.Failures[i]
		failure.Replay = replayWith("--runs", "1", "--seed", strconv.FormatUint(failure.Seed, 10), "--policy", failure.Policy.String())
	}
	switch err := errors.Join(printResult(cmd, asJSON, report, (*netsim.SoakReport).WriteText), recording.Close(cmd.ErrOrStderr())); {
	case err != nil:
		return err
	case report.Violations > 0:
		return &exitError{status: statusFailed}
	case report.Interrupted:
		return &exitError{status: statusInterrupted}
	}
	return nil
}
