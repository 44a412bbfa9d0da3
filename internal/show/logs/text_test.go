package logs

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/convene-go/convene/internal/testkit/seeded"
	"github.com/convene-go/convene/internal/text/phrase"
)

func onTerminal(pieces ...string) string {
	var t plainText
	var shown strings.Builder
	for _, piece := range pieces {
		shown.WriteString(t.convert([]byte(piece), shown.Len() > 0 && !strings.HasSuffix(shown.String(), "\n")))
	}
	return shown.String() + t.rest()
}

func TestATerminalGetsPlainText(t *testing.T) {
	for raw, want := range map[string]string{ // "|" parts the pieces
		"\x1b[31mred\x1b[0m\tok\n": "red\tok\n",
		"\x1b|[3|1mred\n":          "red\n",
		"\x1b]0;title\a\n":         `\x1b]0;title\a` + "\n",
		"dos\r|\nline\r\n":         "dos\nline\n",
		"10%\r50%\r100%\n":         "100%\n",
		"10%\r|50%|\r100%\n":       "10%\n50%\n100%\n",
		"\xe2|\x82|\xac\n":         "€\n",
		"cut \xe2\x82":             `cut \xe2\x82`,
		"cut \x1b[3":               `cut \x1b[3`,
	} {
		if got := onTerminal(strings.Split(raw, "|")...); got != want {
			t.Errorf("%q gives %q, want %q", raw, got, want)
		}
	}
}

func TestNoControlReachesATerminalHoweverTheOutputIsCut(t *testing.T) {
	atom := rapid.SampledFrom([]string{"\x1b", "[", "31", "m", "]", "\r", "\n", "\a", "\xc2", "\x9b", "\xe2", "\x80", "\xae", "x"})
	piece := rapid.Map(rapid.SliceOf(atom), func(atoms []string) string { return strings.Join(atoms, "") })
	rapid.Check(t, func(t *rapid.T) {
		for line := range strings.SplitSeq(onTerminal(rapid.SliceOf(piece).Draw(t, "pieces")...), "\n") {
			if phrase.Printable(line) != line {
				t.Fatalf("it shows %q", line)
			}
		}
	})
}
