package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/convene-go/convene/internal/plan"
)

func initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "init [PLAN]",
		GroupID: groupFiles,
		Short:   "Write a plan to start from",
		Long: `Init writes a commented plan that runs as it is, to PLAN or else plan.yaml.
It never overwrites a file.`,
		Example: `  convene init && convene run plan.yaml
  convene init --schema > plan.schema.json`,
		Args: takes(0, 1),
	}
	schema := cmd.Flags().Bool("schema", false, "print the JSON Schema of plans, for editors, and write no plan")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *schema {
			if len(args) > 0 {
				return errors.New("--schema prints to standard output, and takes no PLAN")
			}
			_, err := fmt.Fprint(cmd.OutOrStdout(), plan.Schema)
			return err
		}
		path, err := plan.WriteStarter(append(args, ".")[0])
		if err == nil {
			fmt.Fprintf(cmd.ErrOrStderr(), "Wrote %s. Try it with: convene run %[1]s\n", path)
		}
		return err
	}
	return cmd
}
