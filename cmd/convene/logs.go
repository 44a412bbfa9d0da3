package main

import (
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/convene-go/convene/internal/show/logs"
)

func logsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "logs PLAN NAME",
		GroupID: groupControl,
		Short:   "Show the output of a member's or committee's jobs",
		Long: `Logs shows what the jobs of a member or a committee have printed, oldest first
and each under a heading. If nothing runs, it reads the state folder. On a
terminal the output is made plain text; a pipe or file gets it unchanged.` + reachHelp,
		Example: `  convene logs plan.yaml node01+node02
  convene logs -f plan.yaml node01`,
		Args: takes(2, 2),
	}
	open := clientFlags(cmd)
	follow := cmd.Flags().BoolP("follow", "f", false, "go on showing output, until its committees are settled or nothing runs")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		client, closeAll, err := open(args[0])
		if err != nil {
			return err
		}
		defer closeAll()
		file, isFile := cmd.OutOrStdout().(*os.File)
		return logs.Show(cmd.Context(), client, args[1], logs.Options{
			Follow: *follow, Terminal: isFile && term.IsTerminal(int(file.Fd())), Out: cmd.OutOrStdout(), Err: cmd.ErrOrStderr(),
		})
	}
	return cmd
}
