// Convene runs a command once for every committee of members, as many at a time
// as possible and never two that share a member. See "convene help".
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/convene-go/convene/internal/job"
)

func main() {
	job.Main()
	os.Exit(execute(os.Args[1:]))
}

// The groups in which "convene help" lists the commands.
const (
	groupWork    = "work"
	groupControl = "control"
	groupFiles   = "files"
	groupStudy   = "study"
)

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "convene",
		Short: "Run work on overlapping groups of members, never two groups that share one",
		Long: `Members belong to overlapping committees. convene runs a command once for every
committee, as many at a time as possible and never two that share a member, on
one machine or on many, with no coordinator.`,
		Version:       thisBuild().String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("convene {{.Version}}\n")
	root.AddGroup(
		&cobra.Group{ID: groupWork, Title: "Do the work:"},
		&cobra.Group{ID: groupControl, Title: "Watch and steer it:"},
		&cobra.Group{ID: groupFiles, Title: "Plans and input files:"},
		&cobra.Group{ID: groupStudy, Title: "Size it and trust it:"},
	)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	cobra.EnableCommandSorting = false
	root.AddCommand(commands()...)
	return root
}

func execute(args []string) int {
	root := newRoot()
	root.SetArgs(args)
	err := root.Execute()
	if err == nil {
		return 0
	}
	exit := &exitError{status: statusUsage, cause: err}
	errors.As(err, &exit)
	if exit.cause != nil {
		fmt.Fprintln(root.ErrOrStderr(), "convene:", err)
	}
	return exit.status
}
