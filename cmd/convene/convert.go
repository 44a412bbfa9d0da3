package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/convene-go/convene/hypergraph/format"
)

func convertCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "convert FILE --to FORMAT",
		GroupID: groupFiles,
		Short:   "Write a file's committees as a list, CSV, hMETIS, HIF or Graphviz",
		Long: `Write the committees to standard output. Every format keeps them and their
members in order.

  list  a committee per line
  csv   also the committees' names and attributes
  hif   also the members that are in no committee
  hgr   hMETIS, which numbers the members
  dot   a drawing for Graphviz

` + inputHelp,
		Example: `  convene convert pg-dump.json --to csv > pgs.csv
  convene convert ring:8 --to dot | dot -Tsvg > ring.svg`,
		Args: takes(1, 1),
	}
	in, asJSON := inputFlags(cmd), jsonFlag(cmd)
	cmd.Flags().Lookup("json").Usage = "the same as --to hif"
	to := cmd.Flags().String("to", "", "the `format` to write: list, csv, hgr, hif or dot")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		target := format.Format(*to)
		switch {
		case *asJSON && target != "" && target != format.HIF:
			return fmt.Errorf("--json writes hif, not %q; give only one of --json and --to", *to)
		case *asJSON:
			target = format.HIF
		case target == "":
			return errors.New("say what to write: --to list, csv, hgr, hif or dot")
		}
		file, err := in.read(cmd, args[0])
		if err != nil {
			return err
		}
		printRemarks(cmd, args[0], file)
		if file.Graph.NumCommittees() == 0 && (target == format.List || target == format.CSV) {
			return fmt.Errorf("%s has no committees to write as %s; --to hif keeps its members", inputName(args[0]), target)
		}
		return format.Write(cmd.OutOrStdout(), file.Graph, target)
	}
	return cmd
}
