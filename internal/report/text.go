package report

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable spells out, as Go escapes, whatever in s would make a terminal do
// more than show one line of text: control characters, the marks that reorder
// text, and bytes that are not UTF-8.
func Printable(s string) string { return escape(s, "") }

// Lines is like [Printable] for text of several lines: it keeps tabs and line breaks.
func Lines(s string) string { return escape(lineBreaks.Replace(s), "\n\t") }

var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func escape(s, keep string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' }) {
		return s
	}
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		control := unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) && !strings.ContainsRune(keep, r)
		if control || r == utf8.RuneError && size == 1 {
			quoted := strconv.QuoteToASCII(s[:size])
			b.WriteString(quoted[1 : len(quoted)-1])
		} else {
			b.WriteString(s[:size])
		}
		s = s[size:]
	}
	return b.String()
}

// text collects lines for a terminal. All that goes in passes through [Printable].
type text struct{ b strings.Builder }

func (t *text) line(format string, args ...any) {
	t.b.WriteString(Printable(strings.TrimRight(fmt.Sprintf(format, args...), " ")))
	t.b.WriteByte('\n')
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
				widths[i] = max(widths[i], min(utf8.RuneCountInString(Printable(cell)), maxColumn))
			}
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			fmt.Fprintf(&line, "%-*s  ", widths[i], Printable(cell))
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
