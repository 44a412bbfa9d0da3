// Package phrase formats counts, lists and untrusted text for messages.
package phrase

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/convene-go/convene/hypergraph"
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

// Printable makes text safe to print as part of one line. Control characters
// other than tab, marks that reorder text and invalid bytes become Go escapes.
func Printable(text string) string {
	var b strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		char := text[:size]
		if r == utf8.RuneError && size == 1 || r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			char = strings.Trim(strconv.QuoteToASCII(char), `"`)
		}
		b.WriteString(char)
		text = text[size:]
	}
	return b.String()
}

// Names lists the first few of some members or committees, in a form that is safe for a terminal.
func Names(names []string) string {
	const most = 5
	names = slices.SortedFunc(slices.Values(names), hypergraph.CompareNames)
	var shown []string
	for _, name := range names[:min(len(names), most)] {
		shown = append(shown, Printable(name))
	}
	return SomeOf(shown, len(names))
}

// Nearby shortens a path that lies under the working folder.
func Nearby(path string) string {
	here, _ := os.Getwd()
	if short, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(short) {
		return short
	}
	return path
}

// Number writes x exactly, and with an exponent only if it is very large or small.
func Number(x float64) string {
	if size := math.Abs(x); size >= 1e15 || size < 1e-6 {
		return strconv.FormatFloat(x, 'g', -1, 64)
	}
	return strconv.FormatFloat(x, 'f', -1, 64)
}

// Rounded is [Number] to six digits, but drops none before the point.
func Rounded(x float64) string {
	if size := math.Abs(x); 1e5 <= size && size < 1e15 {
		return Number(math.Round(x))
	}
	return strconv.FormatFloat(x, 'g', 6, 64)
}
