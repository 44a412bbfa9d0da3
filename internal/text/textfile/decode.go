package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const sniffSize = 512

// containers are the binary files that people take for text, by their first bytes.
var containers = []struct{ magic, advice string }{
	{"PK\x03\x04", "a zip archive or a spreadsheet; unpack it, or save it as CSV"},
	{"\xd0\xcf\x11\xe0", "an Office document; save it as CSV"},
	{"\x1f\x8b", "gzip within gzip; unpack it first"},
	{"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it first"},
	{"\xfd7zXZ", "compressed with xz; unpack it first"},
	{"BZh91AY&SY", "compressed with bzip2; unpack it first"},
	{"%PDF-", "a PDF document, not text"},
	{`{\rtf`, "rich text; save it as plain text"},
}

// sniff returns the encoding of a file that begins with head, or nil if its
// units are bytes.
func sniff(head []byte) (encoding.Encoding, error) {
	begins := func(s string) bool { return bytes.HasPrefix(head, []byte(s)) }
	for _, c := range containers {
		if begins(c.magic) {
			return nil, errors.New("the file is " + c.advice)
		}
	}
	// Without a byte-order mark, UTF-16 shows in the zero high bytes of ASCII characters.
	var zeros [2]int
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	mostly := func(side int) bool { return zeros[side] > len(head)/8 && zeros[side] > 8*zeros[1-side] }
	switch {
	case begins("\xff\xfe\x00\x00"):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), nil
	case begins("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), nil
	case begins("\xff\xfe"), mostly(1):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), nil
	case begins("\xfe\xff"), mostly(0):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), nil
	case zeros[0]+zeros[1] > 2: // one or two zero bytes are left for decode, which names the line
		return nil, errors.New("the file is binary data, not text")
	}
	return nil, nil
}

func decode(text string, wide encoding.Encoding) (string, error) {
	if wide != nil {
		if len(text)%2 != 0 {
			return "", errors.New("the UTF-16 text is cut short or mixed with another encoding; save it as UTF-8")
		}
		var err error
		if text, err = wide.NewDecoder().String(text); err != nil {
			return "", err
		}
	}
	// Files joined end to end have a byte-order mark at the start of each.
	text = strings.ReplaceAll(text, "\ufeff", "")
	// A terminal, or a second conversion, doubles the carriage return.
	for _, end := range []string{"\r\r\n", "\r\n", "\r"} {
		text = strings.ReplaceAll(text, end, "\n")
	}
	if before, _, found := strings.Cut(text, "\x00"); found {
		return "", fmt.Errorf("line %d has a zero byte: the file is binary, damaged, or in two encodings", 1+strings.Count(before, "\n"))
	}
	return fromWindows1252(strings.TrimSuffix(text, "\x1a")), nil
}

// fromWindows1252 converts the lines that are not UTF-8, and only those, as a
// file may have been added to by two editors.
func fromWindows1252(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	for line := range strings.Lines(text) {
		if utf8.ValidString(line) {
			out.WriteString(line)
			continue
		}
		for i := range len(line) {
			out.WriteRune(charmap.Windows1252.DecodeByte(line[i]))
		}
	}
	return out.String()
}
