package agent

import (
	"context"
	"log/slog"

	"github.com/convene-go/convene/internal/node"
)

// memberLog returns the log for the members, which would blame their partners for a refusal.
func (a *Agent) memberLog() *slog.Logger {
	return slog.New(unlessKeptOut{a.config.Log.Handler(), a.node})
}

type unlessKeptOut struct {
	slog.Handler
	node *node.Node
}

func (h unlessKeptOut) Enabled(ctx context.Context, level slog.Level) bool {
	return (level >= slog.LevelError || h.node.KeptOut.Load() == nil) && h.Handler.Enabled(ctx, level)
}

func (h unlessKeptOut) WithAttrs(attrs []slog.Attr) slog.Handler {
	return unlessKeptOut{h.Handler.WithAttrs(attrs), h.node}
}
