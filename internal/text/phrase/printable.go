package phrase

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/convene-go/convene/hypergraph"
)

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
