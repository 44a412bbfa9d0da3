package main

import "github.com/spf13/cobra"

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "run PLAN",
		GroupID: groupWork,
		Short:   "Run a plan's command for every committee, all from this machine",
		Long: `Run a plan's command for every committee, as many at a time as possible and never
two that share a member. Every command runs on this machine; to run each on its
member's host, see 'convene agent'.` + workHelp,
		Example: `  convene run examples/burn-in.yaml --fresh
  convene run plan.yaml --dry-run`,
		Args: takes(1, 1),
	}
	w := workFlags(cmd, "plain")
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return w.do(cmd, args[0]) }
	return cmd
}
