package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/convene-go/convene/cluster/natsnet"
	"github.com/convene-go/convene/internal/agent"
	"github.com/convene-go/convene/internal/journal"
	"github.com/convene-go/convene/internal/node"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/show/progress"
)

const workHelp = `

Progress is kept on disk, so a second run does only what has not succeeded.

Ctrl-C stops the jobs under way. SIGTERM lets them finish and starts no more; a
second one stops them. SIGHUP reloads the plan.

Exit status: 0 if every committee succeeded, 1 if one failed or was skipped, 2 for
bad usage or input, 130 if the work was cut short.`

const stateUsage = "the `folder` for logs and progress (default .convene/NAME beside the plan)"

// work is what run and agent share: their flags, and all that follows from them.
type work struct {
	config    agent.Config
	dryRun    bool
	logFormat string
	asJSON    *bool
}

func workFlags(cmd *cobra.Command, logFormat string) *work {
	w := &work{asJSON: jsonFlag(cmd)}
	flags := cmd.Flags()
	flags.StringVar(&w.config.StateDir, "state", "", stateUsage)
	flags.BoolVar(&w.config.Fresh, "fresh", false, "forget earlier progress and start over")
	flags.BoolVar(&w.config.Keep, "keep", false, "keep earlier progress although the command has changed")
	flags.BoolVar(&w.dryRun, "dry-run", false, "show what would run, and run nothing")
	flags.StringVar(&w.logFormat, "log-format", logFormat, "the `format` of progress on standard error: plain (with a bar on a terminal), text or json")
	return w
}

func (w *work) do(cmd *cobra.Command, path string) error {
	signals := agent.CatchSignals()
	if w.config.Fresh && w.config.Keep {
		return errors.New("--fresh forgets earlier progress and --keep keeps it: give only one")
	}
	display, err := progress.New(cmd.ErrOrStderr(), w.logFormat)
	if err != nil {
		return err
	}
	config := w.config
	config.Log, config.Observe = display.Logger(), display.Observe
	if config.Plan, err = plan.Load(path); err != nil {
		return err
	}
	for _, warning := range config.Plan.Warnings {
		config.Log.Warn(warning)
	}
	if w.dryRun {
		preview, err := agent.DryRun(cmd.Context(), config)
		display.Close()
		if err != nil {
			return err
		}
		return printResult(cmd, *w.asJSON, preview, agent.Preview.WriteText)
	}

	signals.Defer()
	a, err := agent.Open(cmd.Context(), config)
	if err != nil {
		signals.Release()
		display.Close()
		if config.Networked && errors.Is(err, journal.ErrNotKept) {
			return &exitError{status: statusBroken, cause: err}
		}
		return err
	}
	display.Begin(config.Plan, a.Members(), a)
	signals.Steer(a)
	summary, err := a.Run()

	exit := w.exitStatus(summary, err)
	printed := make(chan error, 1)
	go func() {
		display.Close()
		printed <- w.conclude(cmd, summary, err, exit)
	}()
	select {
	case err := <-printed:
		return err
	case <-a.Dismissed():
	}
	select { // a process that was told to stop does not wait long for a reader
	case err := <-printed:
		return err
	case <-time.After(3 * time.Second):
		return &exitError{status: exit}
	}
}

// conclude prints the summary and the error with which the work ended, if any.
func (w *work) conclude(cmd *cobra.Command, s agent.Summary, err error, exit int) error {
	if exit != statusUsage { // else it was never let in, and has nothing to sum up
		if failure := printResult(cmd, *w.asJSON, s, agent.Summary.WriteText); failure != nil {
			err = errors.Join(err, fmt.Errorf("cannot print the summary: %w", failure))
			exit = cmp.Or(exit, statusFailed)
		}
	}
	if err != nil {
		cmd.PrintErrln("convene:", err)
	}
	return &exitError{status: exit}
}

func (w *work) exitStatus(s agent.Summary, err error) int {
	_, duplicate := errors.AsType[*node.DuplicateError](err)
	switch {
	case duplicate || errors.Is(err, natsnet.ErrRefused):
		return statusUsage
	case err != nil && w.config.Networked:
		return statusBroken
	case err != nil:
		return statusFailed
	case s.Interrupted:
		return statusInterrupted
	case s.Failed+s.Skipped+s.Waiting > 0:
		return statusFailed
	}
	return 0
}
