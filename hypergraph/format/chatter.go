package format

import (
	"errors"
	"slices"
	"strings"

	"github.com/convene-go/convene/internal/text/chatter"
	"github.com/convene-go/convene/internal/text/terminal"
)

// This file knows the text that surrounds data: what terminals, shells, typists
// and failed commands add.

// isFiller reports whether a trimmed line is blank, a comment, a rule, or part
// of the shell session around a command.
func isFiller(line string) bool {
	if line == "" {
		return true
	}
	switch line[0] {
	case '#':
		return !isHashCell(line)
	case '%':
		return !strings.HasPrefix(line, "%{") // as Logstash names an index by mistake
	case '/':
		return strings.HasPrefix(line, "//")
	case '`':
		return strings.HasPrefix(line, "```")
	case '-', '=', '+', '|':
		return isRule(line)
	}
	return terminal.IsShell(line)
}

func isRule(line string) bool { return len(line) >= 3 && strings.Trim(line, "-=+|:,; \t") == "" }

// isSpreadsheetError reports whether text begins with what a failed formula shows.
func isSpreadsheetError(text string) bool {
	return strings.HasPrefix(text, "#") && slices.ContainsFunc(
		[]string{"#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!"},
		func(e string) bool { return strings.HasPrefix(text, e) })
}

// isHashCell reports whether text begins with a # that is a spreadsheet's cell and
// no comment: an error, or the heading of a column that numbers the rows.
func isHashCell(text string) bool {
	if len(text) < 3 || strings.IndexByte(separators, text[1]) < 0 {
		return isSpreadsheetError(text)
	}
	next, _, wide := strings.Cut(text[2:min(len(text), 80)], text[1:2])
	return wide && parseColumn(next).role != unknownColumn
}

// ornaments are bullets, connectors and the marks of an empty cell.
var ornaments = wordSet("- -- – — * • + & | -> <- <-> => → ↔ ... … { } {}")

// isOrnament reports whether a cell is one of them, or an ordinal such as "1.".
func isOrnament(text string) bool {
	last := len(text) - 1
	if last < 0 || last > 7 || isDigit(text[last]) {
		return false
	}
	return ornaments[text] || (text[last] == '.' || text[last] == ')') && isDigits(text[:last])
}

func (r *reader) savedError(at int, line string) error {
	return r.errorAt(at, "%w", chatter.SavedError(line))
}

// explain is [chatter.Explain] for the line at an offset.
func (r *reader) explain(at int, err error) error {
	line, _, _ := strings.Cut(r.text[at:], "\n")
	if cause := chatter.Explain(line, err); !errors.Is(cause, err) {
		return r.errorAt(at, "%w", cause)
	}
	return err
}

// skip passes over a line beside a tool's output, unless it says that the tool failed.
func (r *reader) skip(at int, line string) {
	if chatter.MayBeError(line) {
		r.warnings.add(at, "the output may be incomplete, as it includes %.120q", line)
	}
}

// nothing explains why a file has none of what its format is about.
func (r *reader) nothing(what, remedy string) error {
	for at, line := range r.head(headLines) {
		if chatter.MayBeError(line) {
			return r.savedError(at, line)
		}
	}
	return r.errorAt(0, "found no %s; %s", what, remedy)
}
