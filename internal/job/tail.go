package job

import (
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/convene-go/convene/internal/text/phrase"
)

const (
	tailLines    = 20
	tailBytes    = 2 << 10
	rawTailBytes = 4 * tailBytes // of raw output, which cleaning may shrink
)

// Tail returns the end of a log: at most 20 lines and 2 KiB of valid UTF-8 that
// is safe to print on a terminal. Colours are dropped, a line that was redrawn
// keeps its last form, and other control characters are escaped.
func Tail(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return "", err
	}
	raw, err := io.ReadAll(io.NewSectionReader(f, max(info.Size()-rawTailBytes, 0), rawTailBytes))
	return tailOf(raw), err
}

// controlSequence matches ECMA-48's CSI sequences: colours and cursor movements.
var controlSequence = regexp.MustCompile(`\x1b\[[0-?]*[ -/]*[@-~]`)

func tailOf(raw []byte) string {
	text := strings.TrimRight(controlSequence.ReplaceAllString(string(raw), ""), " \t\r\n")
	lines := strings.Split(text, "\n")
	lines = lines[max(len(lines)-tailLines, 0):]
	for i, line := range lines {
		line = strings.TrimRight(line, "\r")
		lines[i] = phrase.Printable(line[strings.LastIndexByte(line, '\r')+1:])
	}
	text = strings.Join(lines, "\n")
	if len(text) <= tailBytes {
		return text
	}
	const ellipsis = "…"
	return ellipsis + strings.ToValidUTF8(text[len(text)-tailBytes+len(ellipsis):], "")
}
