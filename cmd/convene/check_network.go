package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/verify/check"
	"github.com/convene-go/convene/internal/verify/netcheck"
)

const checkNetworkHelp = `With --network it checks the safety of the protocol between machines instead: any
frame that was ever sent may arrive at any time, and the policy is an adversary, so
the verdict is that of every policy. Runs are bounded by --calls, --attempts,
--cancels and --faults. Keep to three or four members.

`

// checkNetworkFlags are the flags of "convene check --network".
type checkNetworkFlags struct {
	on      bool
	options netcheck.Options
}

func (n *checkNetworkFlags) register(cmd *cobra.Command) {
	flags, o := cmd.Flags(), &n.options
	flags.BoolVar(&n.on, "network", false, "check the protocol between machines; local-fair implies it")
	flags.IntVar(&o.Calls, "calls", 0, "with --network: at most `N` calls in all (default: one for each member)")
	flags.IntVar(&o.Proposals, "attempts", 2, "with --network: at most `N` attempts to convene")
	flags.IntVar(&o.Cancels, "cancels", 1, "with --network: at most `N` cancelled calls")
	flags.IntVar(&o.Faults, "faults", 1, "with --network: at most `N` restarts, suspicions and abandoned meetings")
	flags.BoolVar(&o.Exchange, "exchange", false, "with --network: let the members of a meeting exchange values")
	flags.BoolVar(&o.Elect, "elect", false, "with --network: let them hold an election")
}

func (n *checkNetworkFlags) resolve(cmd *cobra.Command) error {
	given := cmd.Flags().Changed
	for _, name := range []string{"calls", "attempts", "cancels", "faults", "exchange", "elect"} {
		if given(name) && !n.on {
			return fmt.Errorf("--%s needs --network", name)
		}
	}
	for _, name := range []string{"election", "token-only", "real-token", "extensions", "as-printed", "without"} {
		if given(name) && n.on {
			return fmt.Errorf("--%s does not apply to the protocol between machines, which --network and local-fair choose", name)
		}
	}
	return nil
}

func (n *checkNetworkFlags) run(ctx context.Context, cmd *cobra.Command, g *hypergraph.Graph, common check.Options) (*check.Report, error) {
	o := n.options
	o.Start, o.Limits = common.Start, common.Limits
	if !cmd.Flags().Changed("calls") {
		o.Calls = min(max(g.NumMembers(), 1), netcheck.MaxBound)
	}
	return netcheck.Core(ctx, g, o)
}
