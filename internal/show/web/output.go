package web

import (
	"context"
	"errors"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/convene-go/convene/internal/control"
	"github.com/convene-go/convene/internal/joblog"
	"github.com/convene-go/convene/internal/text/phrase"
	"github.com/convene-go/convene/internal/text/terminal"
)

// How much the page shows of a running job's log, and of how many jobs of one committee.
const (
	outputBytes = 8 << 10
	outputLines = recordedLines
	outputJobs  = 16
)

// Output is the end of what a running job has printed.
type Output struct {
	Member  string `json:"member"`
	Attempt int    `json:"attempt"`
	Text    string `json:"output"`
	Cut     bool   `json:"cut,omitempty"`
	Remark  string `json:"remark,omitempty"`
}

// Outputs returns those of a committee's running jobs.
type Outputs func(ctx context.Context, committee string) ([]Output, error)

// OutputsOf reads the logs as "convene logs" does. It opens a client of its own when first asked,
// since listing jobs drops the records that a client has kept for its next snapshot.
func OutputsOf(open func() (*control.Client, error)) Outputs {
	var client *control.Client
	return paced(func(ctx context.Context, committee string) (_ []Output, err error) {
		if client == nil {
			if client, err = open(); err != nil {
				return nil, err
			}
		}
		return readOutputs(ctx, client, committee)
	})
}

// paced makes one call at a time, and repeats a committee's answer while it rests as [latest] does.
func paced(read Outputs) Outputs {
	type answer struct {
		outputs []Output
		rested  time.Time
	}
	var reading sync.Mutex
	answers := map[string]answer{}
	return func(ctx context.Context, committee string) ([]Output, error) {
		reading.Lock()
		defer reading.Unlock()
		began := time.Now()
		maps.DeleteFunc(answers, func(_ string, a answer) bool { return !began.Before(a.rested) })
		if a, ok := answers[committee]; ok {
			return a.outputs, nil
		}
		outputs, err := read(ctx, committee)
		if err == nil && ctx.Err() == nil {
			answers[committee] = answer{outputs, time.Now().Add(min(max(restFactor*time.Since(began), stateAge), longestRest))}
		}
		return outputs, err
	}
}

func readOutputs(ctx context.Context, client *control.Client, committee string) ([]Output, error) {
	jobs, err := client.Jobs(ctx, committee)
	if err != nil {
		return nil, err
	}
	outputs := []Output{}
	for _, j := range jobs.List {
		if !j.Running || j.Committee != committee { // a member may have the same name
			continue
		}
		out := Output{Remark: "'convene logs' shows this job's output."}
		if len(outputs) < outputJobs {
			out = readEnd(func(from int64) (joblog.Piece, error) { return jobs.Read(ctx, j, from) })
		}
		if j.Repeated && out.Remark == "" {
			out.Remark = "Its log begins with earlier runs of this attempt."
		}
		out.Member, out.Attempt = j.Member, j.Number
		outputs = append(outputs, out)
	}
	return outputs, nil
}

func readEnd(read func(from int64) (joblog.Piece, error)) Output {
	piece, err := read(0)
	if err == nil && piece.End() < piece.Size {
		piece, err = read(max(piece.Size-outputBytes, 0))
	}
	if errors.Is(err, control.ErrNoLog) { // it waits for an earlier role
		return Output{}
	} else if err != nil {
		return Output{Remark: "No output can be shown: " + err.Error() + "."}
	}
	end := piece.Data[max(len(piece.Data)-outputBytes, 0):]
	lines := strings.Split(strings.TrimRight(terminal.Tidy(string(end)), "\r\n"), "\n")
	cut := piece.Start > 0 || len(end) < len(piece.Data)
	if cut && len(lines) > 1 {
		lines = lines[1:] // which lacks its start
	}
	if len(lines) > outputLines {
		lines, cut = lines[len(lines)-outputLines:], true
	}
	for i, line := range lines {
		line = strings.TrimRight(line, "\r")
		lines[i] = phrase.Printable(line[strings.LastIndexByte(line, '\r')+1:]) // a line that was redrawn keeps its last form
	}
	return Output{Text: strings.Join(lines, "\n"), Cut: cut}
}
