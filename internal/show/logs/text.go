package logs

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/convene-go/convene/internal/text/phrase"
)

// These match ECMA-48's CSI sequences, which are colours and cursor movements, and the start of one.
var (
	controlSequence = regexp.MustCompile(`\x1b\[[0-?]*[ -/]*[@-~]`)
	openSequence    = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*)?$`)
)

// maxHeld is longer than any real control sequence.
const maxHeld = 64

// plainText makes a stream of output safe for a terminal. Colours are dropped, a line that was
// redrawn keeps its last form, and other control characters are escaped.
type plainText struct {
	held     string // the start of a character or sequence, whose rest is in the next piece
	returned bool   // the last character was a carriage return
}

// convert returns the text of the next piece. midLine says that part of a line is shown already.
// If that line is redrawn, its new form goes on the next.
func (t *plainText) convert(data []byte, midLine bool) string {
	raw := t.held + string(data)
	whole := len(raw) - unfinished(raw)
	raw, t.held = raw[:whole], strings.Clone(raw[whole:])
	if strings.Contains(raw, "\x1b") {
		raw = controlSequence.ReplaceAllString(raw, "")
	}
	if t.returned {
		raw = "\r" + raw
	}
	t.returned = strings.HasSuffix(raw, "\r")

	var text strings.Builder
	for line := range strings.Lines(raw) {
		line, ended := strings.CutSuffix(line, "\n")
		line = strings.TrimRight(line, "\r")
		redrawn := strings.LastIndexByte(line, '\r')
		if redrawn >= 0 && midLine {
			text.WriteByte('\n')
		}
		text.WriteString(phrase.Printable(line[redrawn+1:]))
		if ended {
			text.WriteByte('\n')
		}
		midLine = false
	}
	return text.String()
}

// rest returns what is held back, for when no more will come.
func (t *plainText) rest() string {
	held := t.held
	t.held = ""
	return phrase.Printable(held)
}

// unfinished returns how many bytes at the end of raw cannot be judged without those that follow.
func unfinished(raw string) int {
	end := raw[max(len(raw)-maxHeld, 0):]
	if sequence := openSequence.FindString(end); sequence != "" {
		return len(sequence)
	}
	for n := 1; n < utf8.UTFMax && n <= len(end); n++ {
		if last := end[len(end)-n:]; utf8.RuneStart(last[0]) && !utf8.FullRuneInString(last) {
			return n
		}
	}
	return 0
}
