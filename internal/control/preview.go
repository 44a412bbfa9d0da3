package control

import (
	"context"
	"slices"

	"github.com/convene-go/convene/internal/journal"
	"github.com/convene-go/convene/internal/node"
)

// Preview returns the progress from which [node.Open] would go on, were it not for
// cfg.Fresh. If Open would refuse a changed command, it says so among the
// problems. It writes nothing.
func Preview(ctx context.Context, cfg node.Config) (*Snapshot, error) {
	paths, err := journal.List(cfg.StateDir)
	if err != nil {
		return nil, err
	}
	s := &rollCall{alone: cfg.Members == nil}
	// "convene run" and the agents do not take each other's results.
	paths = slices.DeleteFunc(paths, func(path string) bool { return journal.IsRun(path) != s.alone })
	s.alone = s.alone && len(paths) > 0
	c := &Client{plan: cfg.Plan, description: cfg.Plan.Describe(), stateDir: cfg.StateDir}
	s.sources = c.callSockets(ctx, paths, s)
	if !cfg.Fresh {
		if err := c.takeRetests(s); err != nil {
			return nil, err
		}
	}
	snap, err := c.gather(ctx, s, Brief)
	if err != nil {
		return nil, err
	}
	if file, read := c.read[cfg.Journal()]; read && !c.ledger.Empty() && !cfg.Fresh && !cfg.Keep {
		if err := node.CommandChange(cfg.Plan, file.header); err != nil {
			snap.Problems = append(snap.Problems, err.Error()+": running it takes --fresh to start over, or --keep to keep the results")
		}
	}
	return snap, nil
}
