package main

import (
	"context"
	"errors"
	"math"

	"github.com/spf13/cobra"

	"github.com/convene-go/convene/internal/control"
)

func pauseCommand() *cobra.Command {
	return controlCommand(&cobra.Command{
		Use:   "pause PLAN [MEMBER...]",
		Short: "Start no more jobs, on any member or on some",
		Long: `Pause keeps the members named, or everybody, from starting jobs. Jobs under way
finish. The pause survives restarts and reaches agents that are away, and a paused
member may be taken down without its committees being skipped.`,
		Args: takes(1, math.MaxInt),
	}, func(ctx context.Context, c *control.Client, members []string) (*control.Receipt, error) {
		return c.Pause(ctx, true, members...)
	})
}

func resumeCommand() *cobra.Command {
	return controlCommand(&cobra.Command{
		Use:   "resume PLAN [MEMBER...]",
		Short: "End a pause, a halt or a write-off",
		Long: `Resume ends the pause of the members named, and takes back give_up_after's decision
on them. With none, it does so for everybody and also ends a halt by max_failures,
but not the pauses that convene itself has made, as after a failed cleanup.`,
		Args: takes(1, math.MaxInt),
	}, func(ctx context.Context, c *control.Client, members []string) (*control.Receipt, error) {
		return c.Pause(ctx, false, members...)
	})
}

func abortCommand() *cobra.Command {
	return controlCommand(&cobra.Command{
		Use:   "abort PLAN NAME",
		Short: "Stop the meeting of a committee or member",
		Long: `Abort stops the jobs of one meeting, named by its committee, or of every meeting
that a member is in. Each attempt counts as failed, and is repeated if retries are
left.`,
		Args: takes(2, 2),
	}, func(ctx context.Context, c *control.Client, names []string) (*control.Receipt, error) {
		return c.Abort(ctx, names[0])
	})
}

func nextCommand() *cobra.Command {
	return controlCommand(&cobra.Command{
		Use:   "next PLAN COMMITTEE",
		Short: "Put a committee first",
		Long: `Next makes a committee the next meeting of its members. It stops no job. It also
ends the committee's backoff and renews its retries, so one that has failed runs
again. Given a member, it does so for all its committees that have not succeeded.`,
		Args: takes(2, 2),
	}, func(ctx context.Context, c *control.Client, names []string) (*control.Receipt, error) {
		return c.Next(ctx, names[0])
	})
}

func reloadCommand() *cobra.Command {
	return controlCommand(&cobra.Command{
		Use:   "reload PLAN",
		Short: "Have every process read its plan again",
		Long: `Reload has every process that runs the plan read its own copy again, as SIGHUP
does: copy the new plan to the hosts first. A process that refuses it goes on with
the old one, and the exit status is then 1.`,
		Args: takes(1, 1),
	}, func(ctx context.Context, c *control.Client, _ []string) (*control.Receipt, error) {
		if c.Broken != nil {
			return nil, errors.New("mend the plan before you reload it")
		}
		return c.Reload(ctx)
	})
}
