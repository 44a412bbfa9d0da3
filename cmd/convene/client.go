package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/convene-go/convene/cluster"
	"github.com/convene-go/convene/cluster/natsnet"
	"github.com/convene-go/convene/internal/agent"
	"github.com/convene-go/convene/internal/control"
	"github.com/convene-go/convene/internal/show/status"
)

const reachHelp = `

It works on any host that has the plan and its key, and under 'convene run'
through the state folder.`

// clientFlags adds --state, and returns the function that reaches whatever runs
// the plan at path.
func clientFlags(cmd *cobra.Command) func(path string) (_ *control.Client, closeAll func(), _ error) {
	state := cmd.Flags().String("state", "", stateUsage)
	return func(path string) (*control.Client, func(), error) {
		p, broken, err := control.LoadPlan(path, *state)
		if err != nil {
			return nil, nil, err
		}
		stateDir := cmp.Or(*state, p.StateDir)
		var transport cluster.Transport
		var reach, refused func() error
		hangUp := func() {}
		if p.OfAgents() && !control.RunsAlone(stateDir) {
			switch network, err := agent.Connect(cmd.Context(), p, true, slog.New(slog.DiscardHandler)); {
			case errors.Is(err, natsnet.ErrRefused):
				return nil, nil, err
			case err != nil: // the state folder may still tell
				reach = func() error { return err }
			default:
				transport, hangUp = network, func() { network.Close() }
				reach = func() error { return connected(cmd.Context(), network) }
				refused = refusedAtFirst(network)
			}
		}
		client, err := control.Dial(p, stateDir, transport)
		if err != nil {
			hangUp()
			return nil, nil, err
		}
		client.Reach, client.Refused, client.Broken = reach, refused, broken
		return client, func() { client.Close(); hangUp() }, nil
	}
}

// warnIfBroken is for the commands whose result has no list of problems.
func warnIfBroken(cmd *cobra.Command, c *control.Client) {
	if c.Broken != nil {
		cmd.PrintErrln("warning: going by the plan that was last in force, since its file is refused:", c.Broken)
	}
}

// connected says why no server is connected, if none is.
func connected(ctx context.Context, network *natsnet.Transport) error {
	ctx, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
	defer cancel()
	return network.Wait(ctx)
}

// refusedAtFirst reports a refusal that the first look at the fleet has met: a server
// objects to a subject only once it is used. A later one may pass, so a watcher
// goes on, and shows it among the problems.
func refusedAtFirst(network *natsnet.Transport) func() error {
	looked := false
	return func() error {
		if looked {
			return nil
		}
		looked = true
		return agent.Refusal(network)
	}
}

// controlCommand completes a command that gives one order to the plan named by
// its first argument.
func controlCommand(cmd *cobra.Command, order func(ctx context.Context, c *control.Client, names []string) (*control.Receipt, error)) *cobra.Command {
	open, asJSON := clientFlags(cmd), jsonFlag(cmd)
	cmd.GroupID, cmd.Long = groupControl, cmd.Long+reachHelp
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		client, closeAll, err := open(args[0])
		if err != nil {
			return err
		}
		defer closeAll()
		warnIfBroken(cmd, client)
		receipt, err := order(cmd.Context(), client, args[1:])
		if errors.Is(err, control.ErrNotDone) {
			return &exitError{status: statusFailed, cause: err}
		} else if err != nil {
			return err
		}
		if err := printResult(cmd, *asJSON, status.Word(receipt), status.Receipt.WriteText); err != nil || len(receipt.Refusals) == 0 && !receipt.KeptOut {
			return err
		}
		return &exitError{status: statusFailed}
	}
	return cmd
}
