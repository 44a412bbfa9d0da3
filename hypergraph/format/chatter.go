package format

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/convene-go/convene/hypergraph"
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

// failureMark matches how programs mark an error. It decides nothing: it words the
// refusal of a line that could not be read, and warns of one beside a tool's output.
var failureMark = regexp.MustCompile(`(?i:\b(error|errno|fatal|failed|unable to|denied|not found|timed out|traceback)\b)|\w(Exception|Error)\b`)

func isFailure(line string) bool {
	return failureMark.MatchString(line[:min(len(line), 1000)]) || errorLine.MatchString(line)
}

// errorLine matches a line of a log, and the messages that the shell, ssh and kubectl
// print with no label before them.
var errorLine = regexp.MustCompile(`^(\[?(\d{4}[-/]\d\d[-/]\d\d[T ]|[EFIW]\d{4} |(ERROR|WARN|INFO|DEBUG) +)\d\d:\d\d:\d\d\S* +\S|\[errno \d+\] |` +
	`Connection (refused|timed out|reset by|closed by)|Permission denied|Host key verification failed|Broken pipe$|Segmentation fault|` +
	`(Killed|Terminated|Unauthorized)$|(command terminated with exit code|exit status) \d+$|context deadline exceeded$|` +
	`Killed by signal \d|No resources found|The connection to the server \S+ was refused)`)

func (r *reader) savedError(at int, line string) error {
	return r.errorAt(at, "this is an error message, not data: %.160q; run the command again and save its output", line)
}

// explain replaces the fault of a line by its likely cause, if that is a failed command.
func (r *reader) explain(at int, err error) error {
	if line, _, _ := strings.Cut(r.text[at:], "\n"); isFailure(line) && !errors.Is(err, hypergraph.ErrTooLarge) {
		return r.savedError(at, strings.TrimSpace(line))
	}
	return err
}

// skip passes over a line beside a tool's output, unless it says that the tool failed.
func (r *reader) skip(at int, line string) {
	if isFailure(line) {
		r.warnings.add(at, "the output may be incomplete, as it includes %.120q", line)
	}
}

// nothing explains why a file has none of what its format is about.
func (r *reader) nothing(what, remedy string) error {
	for at, line := range r.head(headLines) {
		if isFailure(line) {
			return r.savedError(at, line)
		}
	}
	return r.errorAt(0, "found no %s; %s", what, remedy)
}
