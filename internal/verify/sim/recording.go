package sim

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/convene-go/convene/internal/show/trace"
)

// Recording is a trace file. It is created at the first step, so that a run which
// is refused overwrites nothing.
type Recording struct {
	Path   string
	Header trace.Header

	file   *os.File
	writer *trace.Writer
	until  float64
	err    error
}

// Write appends a step, and reports whether there is room for more. It suits [Options.Trace].
func (r *Recording) Write(step trace.Step) bool {
	if r.file == nil && r.err == nil {
		r.file, r.err = os.Create(r.Path)
		if r.err == nil {
			r.writer, r.err = trace.NewWriter(r.file, r.Header)
		}
	}
	if r.err == nil {
		r.until, r.err = step.Time, r.writer.Write(step)
	}
	return r.err == nil
}

// Close completes the file, if there is one, and tells the user about it. A trace
// that stopped because it was full is no error.
func (r *Recording) Close(remarks io.Writer) error {
	if r.file == nil {
		return r.err
	}
	if r.writer == nil {
		return errors.Join(r.err, r.file.Close())
	}
	if errors.Is(r.err, trace.ErrFull) {
		fmt.Fprintf(remarks, "The trace stops at time %.0f: %v.\n", r.until, r.err)
		r.err = nil
	}
	if err := errors.Join(r.err, r.writer.Flush(), r.file.Close()); err != nil {
		return err
	}
	fmt.Fprintf(remarks, "Wrote the trace; replay it with: convene view %s\n", r.Path)
	return nil
}
