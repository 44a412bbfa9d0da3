package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/text/phrase"
)

func initCommand() *cobra.Command {
	var list strings.Builder
	var names []cobra.Completion
	for _, e := range plan.Examples {
		fmt.Fprintf(&list, "\n  %-10s %s", e.Name, e.About)
		names = append(names, cobra.CompletionWithDesc(e.Name, e.About))
	}
	cmd := &cobra.Command{
		Use:     "init [PLAN]",
		GroupID: groupFiles,
		Short:   "Write a plan to start from",
		Long: `Init writes a commented plan that runs as it is, to PLAN or else plan.yaml.
It never overwrites a file.

With --example it writes one of these instead, with its scripts and data. PLAN is
then their folder, unless it ends in .yaml or .yml.
` + list.String(),
		Example: `  convene init && convene run plan.yaml
  convene init --example iperf3
  convene init --schema > plan.schema.json`,
		Args: takes(0, 1),
	}
	schema := cmd.Flags().Bool("schema", false, "print the JSON Schema of plans, for editors, and write no plan")
	example := cmd.Flags().String("example", "", "write the example of this `name`")
	_ = cmd.RegisterFlagCompletionFunc("example", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("example") {
			if *schema {
				return errors.New("--schema writes no plan and --example writes one: give only one")
			}
			return writeExample(cmd, *example, append(args, ".")[0])
		}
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

func writeExample(cmd *cobra.Command, name, target string) error {
	example, err := plan.FindExample(name)
	if err != nil {
		return err
	}
	paths, err := example.Write(target)
	if err != nil {
		return err
	}
	next := strings.TrimSpace(phrase.Command([]string{"convene", "run", paths[0]}) + " " + example.Flags)
	cmd.PrintErrf("Wrote %s.\n%s\n  %s\n", strings.Join(paths, ", "), example.Next, next)
	return nil
}
