package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"time"

	"github.com/spf13/cobra"

	"github.com/convene-go/convene/hypergraph/matching"
)

func analyzeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "analyze FILE",
		GroupID: groupStudy,
		Short:   "Compute how many meetings are sure to run at once, with and without fairness",
		Long: `Analyze computes the degree of fair concurrency. Let every member call and no
meeting end: how few meetings can be running when no more can start? It answers
for the policies concurrent, member-fair and committee-fair, and shows such a
state for each. These are worst cases; 'convene simulate' gives typical ones.

The problem is NP-hard. A number that is not settled within --timeout is given
as proved lower and upper bounds, and the exit status is 3. In JSON it is then
null, and its bounds are under "bounds".

Each connected part has its own token, so the parts' meetings are added up.
Committees with the same members count as one.

` + inputHelp,
		Example: "  convene analyze pairs:16\n  convene analyze plan.yaml --timeout 1m --json",
		Args:    takes(1, 1),
	}
	in, asJSON := inputFlags(cmd), jsonFlag(cmd)
	timeout := cmd.Flags().Duration("timeout", 10*time.Second, "settle for bounds after this long")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *timeout <= 0 {
			return errors.New("--timeout must be more than zero, such as 30s")
		}
		g, err := in.load(cmd, args[0])
		if err != nil {
			return err
		}
		interruptible, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
		defer stop()
		ctx, cancel := context.WithTimeout(interruptible, *timeout)
		defer cancel()
		notice := time.AfterFunc(2*time.Second, func() {
			cmd.PrintErrf("Searching for up to %v; Ctrl-C shows the bounds so far.\n", *timeout)
		})
		a := matching.Analyze(ctx, g)
		notice.Stop()

		switch err := printResult(cmd, *asJSON, newAnalysisResult(g, a), analysisResult.writeText); {
		case err != nil || a.Exact():
			return err
		case interruptible.Err() != nil:
			return &exitError{status: statusInterrupted}
		}
		return &exitError{status: statusUnknown}
	}
	return cmd
}
