package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/control"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/text/textfile"
)

// maxEarlier bounds the bytes in a saved report.
const maxEarlier = 256 << 20

// Earlier is a saved report, with which [Report.Compare] compares.
type Earlier struct {
	saved
	graph   *hypergraph.Graph
	numbers []Number
}

// saved is what a comparison needs of a report's JSON. The first release wrote no verdicts.
type saved struct {
	Plan       string      `json:"plan"`
	Taken      time.Time   `json:"taken"`
	Verdicts   *Verdicts   `json:"verdicts"`
	Committees []Committee `json:"committees"`
	Logs       *string     `json:"logs"` // only a run's summary has it
}

// ReadEarlier reads what "convene report --json" wrote, in any release.
func ReadEarlier(path string) (*Earlier, error) {
	text, err := textfile.ReadFile(path, maxEarlier)
	if errors.Is(err, hypergraph.ErrTooLarge) {
		return nil, fmt.Errorf("%s: %w; take out the jobs' output with jq -c 'del(.committees[].attempts[].jobs[].output)'", path, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	e, err := parseEarlier(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; a baseline is what 'convene report PLAN --json' printed earlier, in a file of its own", path, err)
	}
	return e, nil
}

func parseEarlier(text string) (*Earlier, error) {
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("the file is empty, as when '>' has sent this command's output to it")
	}
	lineAt := func(offset int64) int { return 1 + strings.Count(text[:max(offset-1, 0)], "\n") }
	e := new(Earlier)
	err := json.Unmarshal([]byte(text), &e.saved)
	syntax, malformed := errors.AsType[*json.SyntaxError](err)
	mistyped, wrongType := errors.AsType[*json.UnmarshalTypeError](err)
	date, misdated := errors.AsType[*time.ParseError](err)
	switch {
	case malformed:
		return nil, fmt.Errorf("line %d: this is not JSON: %w", lineAt(syntax.Offset), err)
	case misdated:
		return nil, fmt.Errorf("line %d: %.40q is not a time such as 2030-03-04T10:00:00Z", lineAt(int64(strings.Index(text, `"`+date.Value+`"`)+1)), date.Value)
	case err != nil && !wrongType:
		return nil, err
	case e.Logs != nil && e.Committees == nil:
		return nil, errors.New("this is the summary of a run, which has no results")
	case e.Taken.IsZero() || len(e.Committees) == 0:
		return nil, errors.New(`this JSON is not a report, which has "taken" and a list of "committees"`)
	case wrongType:
		key := mistyped.Field[strings.LastIndexByte(mistyped.Field, '.')+1:]
		return nil, fmt.Errorf("line %d: %q cannot be the %.40s that is there", lineAt(mistyped.Offset), key, mistyped.Value)
	}
	s, err := e.snapshot()
	if err != nil {
		return nil, err
	}
	a := Assess(s)
	if e.Verdicts == nil {
		e.Verdicts = &a.Verdicts
	}
	e.graph, e.numbers, e.Committees = s.Plan.Graph, a.Numbers, nil
	return e, nil
}

// snapshot has as much as [Assess] needs, so that both reports are read by the same rules.
func (e *saved) snapshot() (*control.Snapshot, error) {
	var b hypergraph.Builder
	s := new(control.Snapshot)
	for i, c := range e.Committees {
		if err := b.Add(hypergraph.Committee{Name: c.Name, Members: c.Members}); err != nil {
			return nil, fmt.Errorf("committee %d: %w", i+1, err)
		}
		if _, known := stateSigns[ledger.State(c.State)]; !known && c.State != "waiting" {
			return nil, fmt.Errorf("committee %d: %.40q is not a state", i+1, c.State)
		}
		committee := &control.Committee{Status: ledger.Status{State: ledger.State(c.State)}}
		for _, a := range c.Attempts {
			h := control.History{Attempt: ledger.Attempt{Outcome: a.Outcome, Took: max(a.Ended.Sub(a.Began), 0)}}
			for _, job := range a.Jobs {
				h.Parts = append(h.Parts, &result.Record{Key: result.Key{Member: job.Member}, Result: result.Result{Numbers: job.Numbers}})
			}
			committee.Attempts = append(committee.Attempts, h)
		}
		s.Committees = append(s.Committees, committee)
		s.Tally.Add(committee.Status, 1)
	}
	s.Plan = &plan.Plan{Graph: b.Graph()}
	return s, nil
}
