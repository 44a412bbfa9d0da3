package progress

import (
	"context"
	"log/slog"
	"slices"
	"strings"
)

// plainHandler writes a record as a sentence: "warning: message (key: value, …)".
type plainHandler struct {
	display *Display
	attrs   []slog.Attr
}

func (plainHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }

func (h plainHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	h.attrs = slices.Concat(h.attrs, attrs)
	return h
}

func (h plainHandler) WithGroup(string) slog.Handler { return h }

func (h plainHandler) Handle(_ context.Context, r slog.Record) error {
	line := r.Message
	switch {
	case r.Level >= slog.LevelError:
		line = "error: " + line
	case r.Level >= slog.LevelWarn:
		line = "warning: " + line
	}
	var details []string
	for _, attr := range slices.AppendSeq(slices.Clip(h.attrs), r.Attrs) {
		details = append(details, attr.Key+": "+attr.Value.Resolve().String())
	}
	if len(details) > 0 {
		line += " (" + strings.Join(details, ", ") + ")"
	}
	h.display.println(line)
	return nil
}
