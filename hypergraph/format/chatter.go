package format

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// This file knows the text that surrounds data: what terminals, shells and
// editors add, and what a command prints when it fails.

var (
	terminalCode = regexp.MustCompile(`\x1b(\[[0-9;?]*[A-Za-z]|\][^\a\n]*\a|\(B)`)
	shellPrompt  = regexp.MustCompile(`^(\(\S+\) )?(\[[\w.-]+@[^\]]+\]|[\w.-]+@[\w.-]+[: ]\S* ?)[$#%>]( |$)`)
	sessionLine  = regexp.MustCompile(`^(\$ |PS [A-Z]:\\|Warning: Permanently added |(Shared c|C)onnection to \S+ closed\.$|Last login: |Script (started|done) on |Picked up \w+_OPTIONS:|Defaulted container "|\(\d+ rows?\)$)`)
	logLine      = regexp.MustCompile(`^\[?(\d{4}[-/]\d\d[-/]\d\d[T ]|[EFIW]\d{4} |(ERROR|WARN|INFO|DEBUG) +)\d\d:\d\d:\d\d\S* +\S`)

	invisible = strings.NewReplacer("\u00a0", " ", "\u2007", " ", "\u2009", " ", "\u202f", " ", "\u3000", " ",
		"\u200b", "", "\u200e", "", "\u200f", "", "\u2060", "")
)

// tidy removes the differences that nobody can see: colours, odd spaces, and
// the two ways to write an accent.
func tidy(text string) string {
	if strings.IndexByte(text, '\x1b') >= 0 {
		text = terminalCode.ReplaceAllString(text, "")
	}
	if isASCII(text) {
		return text
	}
	return norm.NFC.String(invisible.Replace(text))
}

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] > unicode.MaxASCII {
			return false
		}
	}
	return true
}

// isFiller reports whether a trimmed line is blank, a comment, a rule, or part
// of the shell session around a command.
func isFiller(line string) bool {
	if line == "" {
		return true
	}
	switch line[0] {
	case '#':
		return !isSpreadsheetError(line)
	case '%':
		return true
	case '/':
		return strings.HasPrefix(line, "//")
	case '`':
		return strings.HasPrefix(line, "```")
	case '-', '=', '+', '|':
		return isRule(line)
	case '$', '(', 'C', 'D', 'L', 'P', 'S', 'W':
		if strings.Contains(line, " ") && sessionLine.MatchString(line) {
			return true
		}
	}
	return strings.Contains(line, "@") && shellPrompt.MatchString(line)
}

func isRule(line string) bool { return len(line) >= 3 && strings.Trim(line, "-=+|:,; \t") == "" }

// isSpreadsheetError reports whether text begins with what a failed formula shows.
func isSpreadsheetError(text string) bool {
	return strings.HasPrefix(text, "#") && slices.ContainsFunc(
		[]string{"#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!"},
		func(e string) bool { return strings.HasPrefix(text, e) })
}

var complaints = wordSet(`aborted cannot can't couldn't denied errno error exception failed failure fatal
	forbidden invalid killed panic refused segmentation terminated timeout traceback unable unauthorized unavailable
	unexpected unknown unreachable unrecognized usage
	bad_gateway bad_request could_not does_not is_not is_required must_be no_route no_such no_valid not_found
	not_permitted not_recognized timed_out too_many try_again`)

// grammar is the words that hold a sentence together, and that nobody is named.
var grammar = wordSet("are been for from has have is no not of please the there this was were with you your")

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// isComplaint reports whether text uses the words of an error message.
func isComplaint(text string) bool {
	previous := ""
	for word := range strings.FieldsSeq(text[:min(len(text), 1000)]) {
		word = strings.Trim(word, "[]().,:;!")
		if strings.HasSuffix(word, "Exception") || strings.HasSuffix(word, "Error") {
			return true
		}
		word = strings.ToLower(word)
		if complaints[word] && !strings.Contains(word, "_") || complaints[previous+"_"+word] {
			return true
		}
		previous = word
	}
	return false
}

// isLabel reports whether a word is like "bash:", which no name is. An IPv6
// address may end in two colons.
func isLabel(word string) bool { return strings.HasSuffix(word, ":") && !strings.HasSuffix(word, "::") }

func (r *reader) savedError(at int, line string) error {
	return r.errorAt(at, "this is an error message, not data: %.160q; run the command again and save its output", line)
}

// skip passes over a line beside a tool's output, unless it says that the tool failed.
func (r *reader) skip(at int, line string) {
	if isComplaint(line) {
		r.warnings.add(at, "the output may be incomplete, as it includes %.120q", line)
	}
}

// nothing explains why a file has none of what its format is about.
func (r *reader) nothing(what, remedy string) error {
	for at, line := range r.lines() {
		if at > sampleBytes {
			break
		}
		if isComplaint(line) {
			return r.savedError(at, line)
		}
	}
	return r.errorAt(0, "found no %s; %s", what, remedy)
}
