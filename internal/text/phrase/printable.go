package phrase

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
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
