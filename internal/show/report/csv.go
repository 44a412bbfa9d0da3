package report

import (
	"bufio"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/convene-go/convene/hypergraph"
)

// csvColumns come before a column "number:NAME" for each number.
var csvColumns = []string{
	"committee", "state", "attempt", "member", "role", "outcome", "began", "ended", "seconds",
	"exit_status", "signal", "summary", "outliers", "output", "log",
}

// WriteCSV writes a row for each job of each attempt, and one for each committee
// that has had no attempt.
func (r *Report) WriteCSV(w io.Writer) error {
	out := bufio.NewWriter(w)
	write := func(cells []string) { _, _ = out.WriteString(strings.Join(cells, ",") + "\r\n") } // Flush tells of an error
	names, header := r.numberNames(), slices.Clone(csvColumns)
	for _, name := range names {
		header = append(header, textCell("number:"+name))
	}
	write(header)

	sides := r.outliers()
	for id, c := range r.Committees {
		if len(c.Attempts) == 0 {
			row := make([]string, len(header))
			row[0], row[1], row[slices.Index(csvColumns, "summary")] = textCell(c.Name), c.State, textCell(c.Cause)
			write(row)
		}
		for i, a := range c.Attempts {
			for _, job := range a.rows() {
				var outliers []string
				values := make([]string, len(names))
				for k, name := range names {
					if x, ok := job.Numbers[name]; ok {
						values[k] = strconv.FormatFloat(x, 'g', -1, 64)
					}
					if sides[place{hypergraph.CommitteeID(id), i, job.Member, name}] != "" {
						outliers = append(outliers, name)
					}
				}
				write(append(jobCells(c, a, job, outliers), values...))
			}
		}
	}
	return out.Flush()
}

// numberNames also has the names that only earlier attempts wrote.
func (r *Report) numberNames() []string {
	seen := map[string]bool{}
	for _, c := range r.Committees {
		for _, a := range c.Attempts {
			for _, job := range a.Jobs {
				for name := range job.Numbers {
					seen[name] = true
				}
			}
		}
	}
	return slices.SortedFunc(maps.Keys(seen), hypergraph.CompareNames)
}

func jobCells(c Committee, a Attempt, job Job, outliers []string) []string {
	var seconds, status string
	if job.Seconds != nil {
		seconds = strconv.FormatFloat(*job.Seconds, 'f', 3, 64)
	}
	if job.ExitStatus != nil {
		status = strconv.Itoa(*job.ExitStatus)
	}
	return []string{
		textCell(c.Name), c.State, strconv.Itoa(a.Number), textCell(job.Member), textCell(job.Role), textCell(string(job.Outcome)),
		timeCell(job.Began), timeCell(job.Ended), seconds, status, textCell(job.Signal), textCell(job.Summary),
		textCell(strings.Join(outliers, " ")), textCell(strings.TrimRight(job.Output, "\r\n")), textCell(job.Log),
	}
}

func timeCell(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02T15:04:05.000Z")
}

// textCell keeps text from becoming a formula, by an apostrophe before whatever
// would begin one. A spreadsheet set to split at semicolons, as in much of
// Europe, ignores our quotes, so a cell may also begin after one or a line break.
// Package csv would leave such text unquoted.
func textCell(s string) string {
	var b strings.Builder
	atStart := true
	for _, r := range Lines(s) {
		if atStart && strings.ContainsRune("=+-@＝＋－＠", r) {
			b.WriteByte('\'')
		}
		atStart = r == ';' || r == '\n' || r == '\t' || atStart && (r == '"' || unicode.IsSpace(r))
		b.WriteRune(r)
	}
	s = b.String()
	if !strings.ContainsAny(s, "\",;\n\t") {
		return s
	}
	return `"` + strings.ReplaceAll(s, `"`, `""`) + `"`
}
