package web

import (
	"context"
	"errors"
	"strings"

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

// OutputsOf reads the logs as "convene logs" does.
func OutputsOf(client *control.Client) Outputs {
	return func(ctx context.Context, committee string) ([]Output, error) {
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
