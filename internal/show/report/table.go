package report

import (
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/text/phrase"
)

// How much of a job's output the table shows.
const (
	linesIfWrong = 5
	lineLength   = 160
	cellLength   = 60
)

var spaces = regexp.MustCompile(`[ \t]{2,}`)

// WriteTable writes the report for a terminal. The conclusions come last, where
// they stay in sight.
func (r *Report) WriteTable(w io.Writer) error {
	var t text
	r.writeAttempts(&t)
	t.gap()
	r.writeNumbers(&t)
	t.gap()
	r.Failures.write(&t)
	t.findings(r.remarks())
	t.gap()
	r.Baseline.write(&t)
	if r.Judges && r.Succeeded+r.Failed > 0 {
		for _, sentence := range r.Sentences() {
			t.line("%s", sentence)
		}
	}
	for _, sentence := range slices.Concat(r.caveats(), r.standstill) {
		t.line("%s", sentence)
	}
	unsettled := ""
	if r.Running+r.Waiting > 0 {
		unsettled = fmt.Sprintf(", %d running, %d waiting", r.Running, r.Waiting)
	}
	t.line("%s: %d succeeded, %d failed, %d skipped%s", r.Plan, r.Succeeded, r.Failed, r.Skipped, unsettled)
	return t.writeTo(w)
}

func (r *Report) writeAttempts(t *text) {
	sides := r.outliers()
	rows := [][]string{{"COMMITTEE", "ATTEMPT", "MEMBER", "BEGAN", "TOOK", "RESULT", "NUMBERS", "OUTPUT"}}
	for id, c := range r.Committees {
		for i, a := range c.Attempts {
			for _, job := range a.rows() {
				var numbers []string
				for _, name := range slices.SortedFunc(maps.Keys(job.Numbers), hypergraph.CompareNames) {
					numbers = append(numbers, name+"="+figure(job.Numbers[name], sides[place{hypergraph.CommitteeID(id), i, job.Member, name}]))
				}
				member := job.Member
				if job.Role != "" {
					member += " (" + job.Role + ")"
				}
				row := []string{c.Name, strconv.Itoa(a.Number), member, job.Began.Local().Format(time.DateTime), took(job.Span), job.Summary, strings.Join(numbers, " ")}
				if !wentWrong(job.Outcome) {
					rows = append(rows, append(row, lastLines(spaces.ReplaceAllString(job.Output, " "), 1, cellLength)...))
					continue
				}
				rows = append(rows, row)
				for _, line := range lastLines(job.Output, linesIfWrong, lineLength) {
					rows = append(rows, []string{"    | " + line})
				}
			}
		}
	}
	if len(rows) == 1 {
		t.line("No attempt is known.")
		return
	}
	if len(r.Numbers) == 0 {
		for i, row := range rows {
			if len(row) > 1 {
				rows[i] = slices.Delete(row, 6, 7)
			}
		}
	}
	t.table("", rows)
}

// rows returns the attempt's jobs or, if none is known, one that stands for it.
func (a Attempt) rows() []Job {
	if len(a.Jobs) > 0 {
		return a.Jobs
	}
	return []Job{{Outcome: a.Outcome, Summary: string(a.Outcome), Span: a.Span}}
}

func (r *Report) writeNumbers(t *text) {
	if len(r.Numbers) == 0 {
		return
	}
	rows := [][]string{{"NUMBER", "COUNT", "MIN", "MEDIAN", "MAX", "OUTLIERS", "", ""}}
	for _, n := range r.Numbers {
		row := []string{n.Name, strconv.Itoa(n.Count), figure(n.Min, ""), figure(n.Median, ""), figure(n.Max, ""), strconv.Itoa(len(n.Outliers)), "", strings.Join(n.Expect, ", ")}
		if n.Missing > 0 || n.Expect != nil {
			rows[0][6], row[6] = "MISSING", strconv.Itoa(n.Missing)
		}
		if n.Expect != nil {
			rows[0][7] = "EXPECT"
		}
		rows = append(rows, row)
	}
	t.table("", rows)
	for _, n := range r.Numbers {
		var outliers []string
		for _, s := range n.Outliers {
			outliers = append(outliers, s.Committee+" "+figure(s.Value, ""))
		}
		t.gap()
		if outliers != nil {
			t.line("Outliers of %s: %s", n.Name, phrase.First(outliers, listed))
		}
		t.findings(n.standouts())
	}
}

func figure(x float64, side Side) string {
	s := phrase.Rounded(x)
	if side != "" {
		s += " (" + strings.ToUpper(string(side)) + ")"
	}
	return s
}

func took(s Span) string {
	if s.Seconds == nil {
		return "-"
	}
	d := max(s.Ended.Sub(s.Began), 0)
	if d >= time.Minute {
		return d.Round(time.Second).String()
	}
	return d.Round(time.Millisecond).String()
}

// lastLines returns the last n lines that are not blank, each cut to length.
func lastLines(output string, n, length int) []string {
	var lines []string
	for _, line := range strings.FieldsFunc(output, func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = strings.TrimRight(strings.ReplaceAll(line, "\t", "  "), " ")
		if line != "" {
			lines = append(lines, line)
		}
	}
	lines = lines[max(len(lines)-n, 0):]
	for i, line := range lines {
		if short := fmt.Sprintf("%.*s", length, line); short != line {
			lines[i] = short + "…"
		}
	}
	return lines
}
