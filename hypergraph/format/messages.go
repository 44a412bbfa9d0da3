package format

import (
	"slices"
	"strings"
)

// This file knows what a command prints when it fails. Any words could be a
// list's names, so a message is told by its vocabulary and its grammar.

var complaints = wordSet(`aborted cannot can't couldn't denied didn't doesn't errno error exceeded exception expired
	failed failure fatal forbidden illegal incorrect invalid isn't killed panic refused segmentation terminated timeout
	traceback unable unauthorized unavailable unexpected unknown unreachable unrecognized unsupported usage
	authentication_required bad_gateway bad_request broken_pipe closed_by core_dumped could_not does_not exit_code
	exit_status is_not is_required missing_required must_be no_route no_such no_valid not_allowed not_found not_permitted
	not_recognized not_supported of_memory reset_by timed_out too_many try_again`)

// grammar is the words that hold a sentence together, and that nobody is named.
var grammar = wordSet("are been for from has have is no not of please the there this was were with you your")

// emptyAnswers is what tools print when they have found nothing.
var emptyAnswers = wordSet("ok null undefined health_ok")

// isMessage reports whether a row reads as a complaint or a sentence. Less will do
// if it is alone, as a file seldom holds just one committee.
func (w row) isMessage(separator byte, alone bool) bool {
	words := strings.Fields(w.line)
	switch {
	case w.cells[0].quoted:
		return false
	case len(words) == 1 && separator == anySeparator:
		return alone && (isComplaint(w.line) || emptyAnswers[strings.ToLower(w.line)])
	case separator != anySeparator && !slices.ContainsFunc(w.cells, cell.hasSpace):
		return false
	}
	small := len(slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !grammar[strings.ToLower(word)] }))
	undivided := separator == anySeparator || !w.isWide()
	switch {
	case isComplaint(w.line), undivided && small > 1:
		return true
	case len(words) < 3:
		return false
	case undivided && alone && small > 0:
		return true
	}
	ends := strings.ContainsAny(w.line[len(w.line)-1:], ".!?")
	return isSentence(words) && (ends || undivided && alone && !slices.Contains(words, strings.ToLower(words[0])))
}

// isSentence reports whether words are like "Compute nodes in Oslo": a capital
// and then plain words, which a row of hosts is not.
func isSentence(words []string) bool {
	return len(words) > 1 && shapeOf(words[0]) == capitalised && slices.ContainsFunc(words[1:], func(w string) bool { return shapeOf(w) == lowerCase })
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
