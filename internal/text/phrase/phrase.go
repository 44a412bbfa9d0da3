// Package phrase formats counts, lists and untrusted text for messages.
package phrase

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Count returns "1 noun" or "n nouns".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// First lists at most n items, and says how many more there are.
func First(items []string, n int) string { return SomeOf(items[:min(n, len(items))], len(items)) }

// SomeOf lists the items that are shown, and says how many more of the total there are.
func SomeOf(shown []string, total int) string {
	text := strings.Join(shown, ", ")
	if more := total - len(shown); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}

var bareWord = regexp.MustCompile(`^[\w%+,./:=@-]+$`)

// Command returns a program and its arguments as one would give them to a shell.
func Command(argv []string) string {
	words := slices.Clone(argv)
	for i, word := range words {
		if !bareWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
