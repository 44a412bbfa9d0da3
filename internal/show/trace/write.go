package trace

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"

	"github.com/convene-go/convene/hypergraph"
)

// Writer writes a trace one step at a time, in constant memory.
type Writer struct {
	out   *bufio.Writer
	steps sequence
	bytes int
}

// NewWriter begins a trace on w. The caller must call [Writer.Flush] at the end.
func NewWriter(w io.Writer, h Header) (*Writer, error) {
	g := h.Graph
	line := headerLine{
		Version: Version, Title: h.Title, Policy: h.Policy, Command: h.Command, Unit: h.Unit,
		Members: g.Members(), Committees: make([]committeeLine, g.NumCommittees()),
	}
	for c := range hypergraph.CommitteeID(g.NumCommittees()) {
		line.Committees[c] = committeeLine{g.CommitteeName(c), g.MembersOf(c)}
	}
	tw := &Writer{out: bufio.NewWriter(w), steps: sequence{graph: g}}
	if err := tw.line(json.Marshal(line)); err != nil {
		return nil, err
	}
	return tw, nil
}

// Write appends a step, and keeps no reference to it. From the first step that
// would pass a limit it returns [ErrFull] and writes nothing more.
func (w *Writer) Write(s Step) error {
	if err := w.steps.admit(s); err != nil {
		return fmt.Errorf("trace step %d: %w", w.steps.steps+1, err)
	}
	text, err := json.Marshal(s)
	if len(text) >= maxStepBytes {
		w.bytes = MaxBytes // refuse this step and all later ones, which would be wrong without it
	}
	return w.line(text, err)
}

// Flush writes what is still buffered.
func (w *Writer) Flush() error { return w.out.Flush() }

func (w *Writer) line(text []byte, err error) error {
	if err != nil {
		return err
	}
	w.bytes += len(text) + 1
	if w.bytes > MaxBytes {
		return ErrFull
	}
	_, err = w.out.Write(append(text, '\n'))
	return err
}
