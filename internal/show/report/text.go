package report

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/convene-go/convene/internal/text/phrase"
)

// Lines is like [phrase.Printable] for text of several lines.
func Lines(s string) string {
	lines := strings.Split(lineBreaks.Replace(s), "\n")
	for i, line := range lines {
		lines[i] = phrase.Printable(line)
	}
	return strings.Join(lines, "\n")
}

var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// text collects lines for a terminal. All that goes in passes through [phrase.Printable].
type text struct{ b strings.Builder }

func (t *text) line(format string, args ...any) {
	t.b.WriteString(phrase.Printable(strings.TrimRight(fmt.Sprintf(format, args...), " ")))
	t.b.WriteByte('\n')
}

// findings writes the first few.
func (t *text) findings(found []Finding) {
	for _, f := range found[:min(len(found), 2*listed)] {
		t.line("%s", f.Text)
	}
	if more := len(found) - 2*listed; more > 0 {
		t.line("and %d more, which 'convene report --json' lists", more)
	}
}

// gap ends a paragraph, if one is open.
func (t *text) gap() {
	if s := t.b.String(); s != "" && !strings.HasSuffix(s, "\n\n") {
		t.b.WriteByte('\n')
	}
}

// maxColumn is the widest that a column is padded, so that one long name does
// not widen every row.
const maxColumn = 48

// table writes rows with their columns aligned. A row of one cell runs across them.
func (t *text) table(indent string, rows [][]string) {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			if len(row) > 1 {
				widths[i] = max(widths[i], min(utf8.RuneCountInString(phrase.Printable(cell)), maxColumn))
			}
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			fmt.Fprintf(&line, "%-*s  ", widths[i], phrase.Printable(cell))
		}
		t.line("%s%s", indent, line.String())
	}
}

func (t *text) writeTo(w io.Writer) error {
	s := t.b.String()
	if strings.HasSuffix(s, "\n\n") {
		s = s[:len(s)-1]
	}
	_, err := io.WriteString(w, s)
	return err
}
