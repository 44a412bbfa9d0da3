// Package chatter knows, by their form, the lines that can be split into words and yet have
// no names: titles, the messages of failed commands, and other programs' files and tables.
package chatter

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/convene-go/convene/hypergraph"
)

// MaxTitles is how many titles may stand above the data.
const MaxTitles = 5

var (
	sentence = regexp.MustCompile(`^\p{Lu}[^\s\d]*\s(.*\s)?(\p{Ll}+[.,!?]*(\s|$)|\d{4}-\d\d-\d\d)`)
	label    = regexp.MustCompile(`^"?\p{Lu}[\pL ]*:(["\s,;]|$)`)
)

// IsSentence reports whether a line is written like "Pairs to test" or "Saved 2030-01-02".
func IsSentence(line string) bool { return sentence.MatchString(line) }

// IsLabel reports whether a line begins like "Saved: Monday".
func IsLabel(line string) bool { return label.MatchString(line) }

var errorLine = regexp.MustCompile(`^((?i:error|fatal)\b[\pL ]*:(\s|$)|\w*(Error|Exception):|\[?(\d{4}[-/]\d\d[-/]\d\d[T ]|[EFIW]\d{4} |(ERROR|WARN|INFO|DEBUG) +)\d\d:\d\d:\d\d\S* +\S|\[errno \d+\] |` +
	`Connection (refused|timed out|reset by|closed by)|Permission denied|Host key verification failed|Broken pipe$|Segmentation fault|` +
	`(Killed|Terminated|Unauthorized)$|(command terminated with exit code|exit status) \d+$|context deadline exceeded$|` +
	`Killed by signal \d|No resources found|The connection to the server \S+ was refused)`)

// IsError reports whether a line is one of a log, or a message with a fixed form, as those of the
// shell, ssh and kubectl have.
func IsError(line string) bool { return errorLine.MatchString(line[:min(len(line), maxLine)]) }

var failureMark = regexp.MustCompile(`(?i:\b(error|errno|fatal|failed|unable to|denied|not found|timed out|traceback)\b)|\w(Exception|Error)\b`)

// MayBeError goes by words, and so must not decide what is data. It serves to word the refusal of a
// line that could not be read, and to warn of one beside a tool's output.
func MayBeError(line string) bool {
	return IsError(line) || failureMark.MatchString(line[:min(len(line), maxLine)])
}

// maxLine is a length that any mark fits in.
const maxLine = 1000

// SavedError refuses a line that is a failed command's message.
func SavedError(line string) error {
	return fmt.Errorf("this is an error message, not data: %.160q; run the command again and save its output", strings.TrimSpace(line))
}

// Explain replaces the fault of a line by its likely cause, if that is a failed command.
func Explain(line string, err error) error {
	if MayBeError(line) && !errors.Is(err, hypergraph.ErrTooLarge) {
		return SavedError(line)
	}
	return err
}
