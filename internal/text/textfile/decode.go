package textfile

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// decoderFor goes by the byte-order mark. Without one, what is not UTF-8 is Windows-1252.
func decoderFor(raw string) transform.Transformer {
	switch {
	case strings.HasPrefix(raw, "\xff\xfe\x00\x00"), strings.HasPrefix(raw, "\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.LittleEndian, utf32.ExpectBOM).NewDecoder()
	case utf8.ValidString(raw):
		return unicode.BOMOverride(transform.Nop)
	}
	return unicode.BOMOverride(charmap.Windows1252.NewDecoder())
}

func decode(raw string) (string, error) {
	text, _, err := transform.String(decoderFor(raw), raw)
	if err != nil {
		return "", err
	}
	// Files joined end to end have a byte-order mark at the start of each.
	text = strings.ReplaceAll(text, "\ufeff", "")
	// A terminal, or a second conversion, doubles the carriage return.
	for _, end := range []string{"\r\r\n", "\r\n", "\r"} {
		text = strings.ReplaceAll(text, end, "\n")
	}
	at := strings.IndexByte(text, 0)
	if at < 0 && !utf8.ValidString(raw) {
		at = strings.IndexRune(text, utf8.RuneError) // what could not be decoded
	}
	if at >= 0 {
		return "", fmt.Errorf("line %d is not text: the file is binary, cut short, or UTF-16 without a byte-order mark; "+
			"unpack an archive, save a spreadsheet as CSV, and text as UTF-8", 1+strings.Count(text[:at], "\n"))
	}
	return strings.TrimSuffix(text, "\x1a"), nil
}
