package topology

import (
	"fmt"
	"iter"
	"regexp"
	"strings"

	"github.com/convene-go/convene/internal/text/chatter"
)

// numberedLines yields the lines that are not filler, with their numbers.
func numberedLines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number := 0
		for line := range strings.SplitSeq(text, "\n") {
			number++
			if !isFiller(line) && !yield(number, line) {
				return
			}
		}
	}
}

func isComment(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, "#") || strings.HasPrefix(line, "%") || strings.HasPrefix(line, "//")
}

// dataLines is [numberedLines], trimmed and without comments, which may also begin with ";".
func dataLines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for number, line := range numberedLines(text) {
			if line = strings.TrimSpace(line); !isComment(line) && line[0] != ';' && !yield(number, line) {
				return
			}
		}
	}
}

// topLines returns the lines among which a table must begin.
func (f File) topLines() (lines []string) {
	for _, line := range numberedLines(f.head()) {
		if isComment(line) {
			continue
		}
		lines = append(lines, line)
		if len(lines) > chatter.MaxTitles {
			break
		}
	}
	return lines
}

// hasSetting reports whether a line of the head that has "=" and is no comment matches. That costs
// much less than a search of the whole head.
func (f File) hasSetting(mark *regexp.Regexp) bool {
	for line := range strings.Lines(f.head()) {
		if strings.Contains(line, "=") && !isComment(line) && mark.MatchString(line) {
			return true
		}
	}
	return false
}

// notOf is the error for a line that breaks a tool's grammar.
func notOf(tool, line string) error {
	return fmt.Errorf("%.64q is not a line of %s; remove it, or run the command again if it failed", strings.TrimSpace(line), tool)
}
