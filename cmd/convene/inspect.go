package main

import (
	"github.com/spf13/cobra"

	"github.com/convene-go/convene/internal/show/inspect"
)

func inspectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "inspect FILE",
		GroupID: groupFiles,
		Short:   "Count a file's members and committees, and say what looks wrong",
		Long: `Show how a file is understood: its format, members, committees, distinct sets of
members, and components (parts that share no member). Notes on how it was read,
and warnings, go to standard error.

` + inputHelp,
		Example: `  convene inspect pairs.csv
  ceph pg dump pgs_brief | convene inspect -
  convene inspect --format hosts hostfile`,
		Args: takes(1, 1),
	}
	in, asJSON := inputFlags(cmd), jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		file, err := in.read(cmd, args[0])
		if err != nil {
			return err
		}
		result := inspect.Of(file)
		file.Notes, file.Warnings = result.Notes, result.Warnings
		printRemarks(cmd, args[0], file)
		return printResult(cmd, *asJSON, result, inspect.Summary.WriteText)
	}
	return cmd
}
