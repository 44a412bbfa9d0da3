package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/convene-go/convene/cluster/natsnet"
	"github.com/convene-go/convene/internal/agent"
	"github.com/convene-go/convene/internal/fleet"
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
		if err != nil {
			return err
		}
		return printResult(cmd, *w.asJSON, preview, agent.Preview.WriteText)
	}

	signals := agent.CatchSignals()
	defer signals.Release()
	a, err := agent.Open(cmd.Context(), config)
	if err != nil {
		return err
	}
	display.Begin(config.Plan, a.Members(), a.Fleet())
	signals.Steer(a)
	summary, err := a.Run()
	display.Close()
	if _, twin := errors.AsType[*fleet.TwinError](err); twin || errors.Is(err, natsnet.ErrRefused) {
		return err // it was never let in, so it has nothing to sum up
	}
	if err := printResult(cmd, *w.asJSON, summary, agent.Summary.WriteText); err != nil {
		return &exitError{status: statusFailed, cause: fmt.Errorf("cannot print the summary: %w", err)}
	}
	return workStatus(summary, err)
}

// workStatus turns the end of the work into an exit status.
func workStatus(s agent.Summary, err error) error {
	switch {
	case err != nil:
		return &exitError{status: statusFailed, cause: err}
	case s.Interrupted:
		return &exitError{status: statusInterrupted}
	case s.Failed+s.Skipped+s.Waiting > 0:
		return &exitError{status: statusFailed}
	}
	return nil
}
