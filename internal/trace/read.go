package trace

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/convene-go/convene/hypergraph"
)

// ErrNotTrace is returned by [Read] for a file that is something else.
var ErrNotTrace = errors.New("not a trace: its first line lacks \"convene_trace\"")

// Read reads a whole trace. An error names the line. A last line that was cut
// off, as by killing the writer, is replaced by a note that says so.
func Read(r io.Reader) (*Trace, error) {
	// Redirecting output in PowerShell adds a byte-order mark or makes it UTF-16.
	text := transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	// Twice the writer's limit leaves room for a file that was reformatted.
	limited := &io.LimitedReader{R: text, N: 2 * MaxBytes}
	in := bufio.NewReader(limited)
	if start, err := in.Peek(256); !bytes.Contains(start, []byte(`"convene_trace"`)) {
		if err != nil && err != io.EOF {
			return nil, err
		}
		return nil, ErrNotTrace
	}

	var t Trace
	var steps sequence
	for number, last := 1, false; !last; number++ {
		line, err := in.ReadBytes('\n')
		if last = err == io.EOF; err != nil && !last {
			return nil, err
		}
		switch {
		case limited.N == 0:
			err = ErrFull
		case len(bytes.TrimSpace(line)) == 0:
			continue
		case t.Graph == nil:
			t.Header, err = parseHeader(line)
			steps.graph = t.Graph
		case last && !json.Valid(line):
			note := Note{Kind: Remark, Text: fmt.Sprintf("The file is cut off in line %d.", number)}
			t.Steps, err = append(t.Steps, Step{Time: steps.time, Notes: []Note{note}}), nil
		default:
			var s Step
			if err = json.Unmarshal(line, &s); err == nil {
				err = steps.admit(s)
			}
			t.Steps = append(t.Steps, s)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
	}
	return &t, nil
}

func parseHeader(line []byte) (Header, error) {
	// The version is read first, since another one may give the keys other types.
	var v struct {
		Version int `json:"convene_trace"`
	}
	if err := json.Unmarshal(line, &v); err != nil {
		return Header{}, fmt.Errorf("%w; a trace has one whole JSON object on each line", err)
	}
	if v.Version != Version {
		return Header{}, fmt.Errorf("the trace has version %d and this convene reads version %d; view it with the convene that wrote it", v.Version, Version)
	}
	var h headerLine
	if err := json.Unmarshal(line, &h); err != nil {
		return Header{}, err
	}
	g, err := h.graph()
	return Header{Graph: g, Title: h.Title, Policy: h.Policy, Command: h.Command, Unit: h.Unit}, err
}

func (h *headerLine) graph() (*hypergraph.Graph, error) {
	var b hypergraph.Builder
	for _, name := range h.Members {
		if err := b.AddMember(name); err != nil {
			return nil, err
		}
	}
	for i, c := range h.Committees {
		err := checkMembers(len(h.Members), c.Members...)
		if err == nil {
			names := make([]string, len(c.Members))
			for j, m := range c.Members {
				names[j] = h.Members[m]
			}
			err = b.Add(hypergraph.Committee{Name: c.Name, Members: names})
		}
		if err != nil {
			return nil, fmt.Errorf("committee %d: %w", i, err)
		}
	}
	g := b.Graph()
	if !slices.Equal(g.Members(), h.Members) {
		return nil, errors.New("the members are repeated or out of order")
	}
	return g, nil
}
