package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/hypergraph/format"
)

// inputHelp ends the long help of every command that takes a FILE.
const inputHelp = `FILE is a file of committees in any known format, a plan, - for standard input,
or a generator: ring:64, pairs:16, grid:8x4, random:100 or replicas:12.`

// formatGenerated stands for the format of a graph that came from no file.
const formatGenerated format.Format = "generated"

// input is a command's FILE argument, with the flags that say how to read it.
type input struct{ options format.Options }

// inputFlags adds --format, --header and --assignment.
func inputFlags(cmd *cobra.Command) *input {
	in := new(input)
	flags := cmd.Flags()
	flags.StringVar((*string)(&in.options.Format), "format", "", "read FILE as this `format`: list, csv, hosts, hgr, hif, describering, ceph, kafka or plan (default: by its content)")
	flags.StringVar((*string)(&in.options.Header), "header", "", "whether a table's first row names its columns, `yes|no` (default: by its content)")
	flags.StringVar((*string)(&in.options.Assignment), "assignment", "", "which to read if Kafka printed both, `current|proposed`")
	return in
}

// load returns the graph of FILE, which has at least one committee. Notes and
// warnings go to standard error.
func (in *input) load(cmd *cobra.Command, file string) (*hypergraph.Graph, error) {
	result, err := in.read(cmd, file)
	if err != nil {
		return nil, err
	}
	printRemarks(cmd, file, result)
	if result.Graph.NumCommittees() == 0 {
		return nil, fmt.Errorf("%s has no committees; see 'convene inspect'", inputName(file))
	}
	return result.Graph, nil
}

// read is load without the printing, and allows a graph with no committee.
func (in *input) read(cmd *cobra.Command, file string) (*format.Result, error) {
	if file == "-" {
		result, err := format.Read(cmd.InOrStdin(), in.options)
		if bad, ok := errors.AsType[*format.Error](err); ok {
			bad.File = inputName(file)
		}
		return result, err
	}
	if info, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir() {
		if g, err := hypergraph.Generate(file); !errors.Is(err, hypergraph.ErrNoGenerator) {
			return &format.Result{Graph: g, Format: formatGenerated}, err
		}
	}
	return format.ReadFile(file, in.options)
}

func printRemarks(cmd *cobra.Command, file string, result *format.Result) {
	for _, note := range result.Notes {
		fmt.Fprintf(cmd.ErrOrStderr(), "note: %s: %s\n", inputName(file), note)
	}
	for _, warning := range result.Warnings {
		fmt.Fprintf(cmd.ErrOrStderr(), "warning: %s: %s\n", inputName(file), warning)
	}
}

func inputName(file string) string {
	if file == "-" {
		return "standard input"
	}
	return file
}
