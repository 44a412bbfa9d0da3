package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/convene-go/convene/internal/control"
	"github.com/convene-go/convene/internal/show/report"
	"github.com/convene-go/convene/internal/show/web"
)

func reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "report PLAN",
		GroupID: groupControl,
		Short:   "Print the whole fleet's results, and who stands out",
		Long: `Report prints each attempt with its times, its exit status or signal and the end
of its output, then the numbers that jobs wrote to $CONVENE_RESULT with their
outliers, and the failures grouped by member. It works while the plan runs and
afterwards, and names any member whose results it lacks.

It exits 1 if a committee failed or was skipped, or if results are lacking.`,
		Example: `  convene report plan.yaml
  convene report plan.yaml --format html > report.html`,
		Args: takes(1, 1),
	}
	open, asJSON := clientFlags(cmd), jsonFlag(cmd)
	format := cmd.Flags().String("format", "table", "table, json, csv, or html for a page in one file")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var snapshot *control.Snapshot
		write, known := map[string]func(*report.Report, io.Writer) error{
			"table": (*report.Report).WriteTable,
			"json":  nil,
			"csv": func(r *report.Report, w io.Writer) error {
				return errors.Join(r.WriteCSV(w), r.WriteCaveats(cmd.ErrOrStderr()))
			},
			"html": func(r *report.Report, w io.Writer) error { return web.WriteReport(w, snapshot, r) },
		}[*format]
		if !known {
			return fmt.Errorf("unknown format %q: choose from table, json, csv, html", *format)
		}
		if *asJSON && *format != "json" && cmd.Flags().Changed("format") {
			return fmt.Errorf("--json and --format %s disagree: give one of them", *format)
		}
		client, closeAll, err := open(args[0])
		if err != nil {
			return err
		}
		defer closeAll()
		if snapshot, err = client.Snapshot(cmd.Context(), control.Full); err != nil {
			return err
		}
		r := report.New(snapshot)
		if err := printResult(cmd, *asJSON || *format == "json", r, write); err != nil || r.AllWell() {
			return err
		}
		return &exitError{status: statusFailed}
	}
	return cmd
}
