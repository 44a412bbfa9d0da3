package trace

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/text/textfile"
)

// ErrNotTrace is returned by [Read] for text that is something else.
var ErrNotTrace = errors.New(`not a trace: it has no key "convene_trace"`)

var versionKey = regexp.MustCompile(`"convene_trace"\s*:`)

// Read reads a whole trace, which may be compressed with gzip. An error names the
// line. A last line that was cut off, as by killing the writer, is replaced by a
// note that says so.
func Read(r io.Reader) (*Trace, error) {
	// Twice the writer's limit leaves room for a file that was saved as UTF-16.
	text, err := textfile.Read(r, 2*MaxBytes+2*MaxSteps+4)
	if err != nil {
		return nil, err
	}
	if !strings.HasPrefix(strings.TrimSpace(text), "{") || !versionKey.MatchString(text) {
		return nil, ErrNotTrace
	}

	var t Trace
	var steps sequence
	number := 0
	for line := range strings.Lines(text) {
		number++
		switch {
		case strings.TrimSpace(line) == "":
		case t.Graph == nil:
			t.Header, err = parseHeader([]byte(line))
			steps.graph = t.Graph
		case len(line) > maxStepBytes:
			err = fmt.Errorf("a step has more than %d MiB", maxStepBytes>>20)
		case !strings.HasSuffix(line, "\n") && !json.Valid([]byte(line)):
			note := Note{Kind: Remark, Text: fmt.Sprintf("The file is cut off in line %d.", number)}
			t.Steps = append(t.Steps, Step{Time: steps.time, Notes: []Note{note}})
		default:
			var s Step
			if err = json.Unmarshal([]byte(line), &s); err == nil {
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
