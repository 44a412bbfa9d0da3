package main

import (
	"github.com/spf13/cobra"

	"github.com/convene-go/convene/internal/plan"
)

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "run PLAN",
		GroupID: groupWork,
		Short:   "Run a plan's command for every committee, here or through ssh or Slurm",
		Long: `Run a plan's command for every committee, as many at a time as possible and never
two that share a member. Commands run on this machine or, with --via or the plan's
via, each on its member's host, which needs nothing installed. For work that must
outlive this machine, see 'convene agent'.

Status, report and the controls remember --members and --via from the last run.` + workHelp,
		Example: `  convene run examples/burn-in.yaml --fresh
  convene run iperf3.yaml --members 'node[01-06]' --via ssh
  convene run plan.yaml --dry-run`,
		Args: takes(1, 1),
	}
	w := workFlags(cmd, "plain")
	cmd.Flags().StringVar(&w.flags.Via, "via", "", "the `way` to each member's host: ssh, srun, a command that leads to a shell on $CONVENE_HOST, or \"\" to run here")
	_ = cmd.RegisterFlagCompletionFunc("via", cobra.FixedCompletions([]string{plan.ViaSSH, plan.ViaSrun}, cobra.ShellCompDirectiveNoFileComp))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		w.flags.HasVia = cmd.Flags().Changed("via")
		return w.do(cmd, args[0])
	}
	return cmd
}
