package sim

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/convene-go/convene/internal/algo/cc"
	"github.com/convene-go/convene/internal/show/trace"
	"github.com/convene-go/convene/internal/verify/observe"
)

// recorder collects the next step of the trace.
type recorder struct {
	entry   trace.Step
	changed []member
	aims    map[member]committee // with Once, what a pointer to a roster stood for when it was set
}

func (s *simulation) recordMove(p member, action string) {
	s.entry.Moves = append(s.entry.Moves, trace.Move{Member: p, Action: action})
}

func (s *simulation) recordPointer(p member, to committee) {
	if s.Trace != nil && s.Once && to != cc.Nil {
		s.aims[p] = s.backlog.head[to]
		s.recordChange(p)
	}
}

func (s *simulation) recordChange(p member) {
	if s.Trace != nil {
		s.changed = append(s.changed, p)
	}
}

func (s *simulation) note(kind trace.Kind, text string, members ...member) {
	if s.Trace != nil {
		s.entry.Notes = append(s.entry.Notes, trace.Note{Kind: kind, Text: text, Members: members})
	}
}

// flush writes the step, if there is anything in it.
func (s *simulation) flush() {
	e := &s.entry
	if s.Trace == nil || len(e.Moves)+len(e.Notes) == 0 {
		return
	}
	slices.Sort(s.changed)
	for _, p := range slices.Compact(s.changed) {
		state := observe.State(p, s.sys.State[p], s.tc.Token(p))
		if s.Once && state.Pointer != cc.Nil {
			state.Pointer = s.aims[p]
		}
		e.Changes = append(e.Changes, state)
	}
	e.Time = float64(s.now)
	if !s.Trace(*e) {
		s.Trace = nil
	}
	e.Moves, e.Changes, e.Notes, s.changed = e.Moves[:0], e.Changes[:0], nil, s.changed[:0]
}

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

// Conclude ends the trace with who has starved, if anybody has.
func (r *Recording) Conclude(report *Report) {
	if r.writer == nil || r.err != nil && !errors.Is(r.err, trace.ErrFull) {
		return
	}
	var notes []trace.Note
	g, half := r.Header.Graph, fmt.Sprintf("the second half, from round %d", report.Rounds/2)
	if starved := report.StarvedMembers; starved.Count > 0 {
		text := fmt.Sprintf("Starved members, which waited through %s: %s.", half, starved.text())
		notes = append(notes, trace.Note{Kind: trace.Remark, Overall: true, Text: text, Members: findAll(starved, g.FindMember)})
	}
	if starved := report.StarvedCommittees; starved.Count > 0 {
		text := fmt.Sprintf("Starved committees, which did not meet in %s: %s.", half, starved.text())
		notes = append(notes, trace.Note{Kind: trace.Remark, Overall: true, Text: text, Committees: findAll(starved, g.FindCommittee)})
	}
	if notes != nil {
		r.err = cmp.Or(r.writer.End(float64(report.Rounds), notes), r.err)
	}
}

func findAll[ID ~int32](n Names, find func(string) (ID, bool)) []ID {
	ids := make([]ID, len(n.Names))
	for i, name := range n.Names {
		ids[i], _ = find(name) // the report has its names from that graph
	}
	return ids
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
