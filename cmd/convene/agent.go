package main

import "github.com/spf13/cobra"

func agentCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "agent PLAN",
		GroupID: groupWork,
		Short:   "Do this host's part of a plan, together with the other hosts' agents",
		Long: `Do this host's part of a plan. Copy the plan and its key to every host and start
an agent on each, in any order: they arrange the meetings among themselves.

An agent serves the members that the plan's hosts key gives this machine, or else
the member that has this machine's name or one of its addresses. Its summary and
exit status cover the committees of those members. It ignores via and files.` + workHelp + `
An agent that cannot go on, as with a full disk, exits 4: start it again.`,
		Example: `  convene agent plan.yaml
  convene agent plan.yaml --as node01,node02`,
		Args: takes(1, 1),
	}
	w := workFlags(cmd, "text")
	w.config.Networked, w.flags.Agent = true, true
	cmd.Flags().StringArrayVar(&w.config.As, "as", nil, "serve these `members` or hosts, such as a,b or node[01-04]")
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return w.do(cmd, args[0]) }
	return cmd
}
