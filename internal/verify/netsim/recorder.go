package netsim

import (
	"strings"

	"github.com/convene-go/convene/internal/algo/wire"
	"github.com/convene-go/convene/internal/show/trace"
	"github.com/convene-go/convene/internal/verify/observe"
)

// recorder writes a trace, if one is wanted.
type recorder struct {
	trace func(trace.Step) bool
	shown map[member]trace.State
}

func (w *world) write(step trace.Step) {
	step.Time = float64(w.now)
	if !w.trace(step) {
		w.trace = nil
	}
}

func (w *world) note(kind trace.Kind, text string, hosts ...*host) {
	if w.trace == nil {
		return
	}
	note := trace.Note{Kind: kind, Text: text}
	var names []string
	for _, h := range hosts {
		note.Members, names = append(note.Members, h.id), append(names, h.Name)
	}
	if len(names) > 0 && len(names) <= 8 {
		note.Text = strings.Join(names, ", ") + ": " + text
	}
	w.write(trace.Step{Notes: []trace.Note{note}})
}

// record writes h's events and its state, if there is anything new.
func (w *world) record(h *host, events []wire.Event) {
	if w.trace == nil {
		return
	}
	s := observe.Core(w.g, h.id, &h.Core)
	s.Token, s.Locked = h.Here, h.Lock != ""
	if h.HoldLeft() > 0 {
		s.Detail = strings.TrimSuffix("holding, "+s.Detail, ", ")
	}
	if h.down {
		s = trace.State{Member: h.id, Status: trace.Down, Pointer: trace.Nowhere}
	}
	if s == w.shown[h.id] && len(events) == 0 {
		return
	}
	w.shown[h.id] = s
	step := trace.Step{Changes: []trace.State{s}}
	for _, e := range events {
		step.Moves = append(step.Moves, trace.Move{Member: h.id, Action: e.Kind.String()})
	}
	w.write(step)
}
