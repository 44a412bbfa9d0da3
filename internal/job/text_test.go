package job

import (
	"fmt"
	"maps"
	"math"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	_ "github.com/convene-go/convene/internal/testkit/seeded"
)

func TestTailReadsAsOnATerminal(t *testing.T) {
	for raw, want := range map[string]string{
		"a\r\n\tb é\r\n\n":                "a\n\tb é",
		"\x1b[1;31mred\x1b[0m\x1b[2J":     "red",
		"10%\r50%\r100%\ndone":            "100%\ndone",
		"\x1b]0;title\a":                  `\x1b]0;title\a`,
		"\x00\b\x7f\xff\u009b\u202e":      `\x00\b\x7f\xff\u009b\u202e`,
		strings.Repeat("x\n", 50) + "end": strings.Repeat("x\n", 19) + "end",
	} {
		if got := tailOf([]byte(raw)); got != want {
			t.Errorf("%q: got %q, want %q", raw, got, want)
		}
	}
}

func TestTailIsBoundedAndHarmless(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		piece := rapid.OneOf(rapid.String(), rapid.StringMatching("[\x1b\\[m\r\n€]*"), rapid.Just("\xe2\x82")).Draw(t, "piece")
		tail := tailOf([]byte(strings.Repeat(piece, rapid.IntRange(1, 300).Draw(t, "times"))))
		control := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
		if len(tail) > tailBytes || strings.Count(tail, "\n") >= tailLines || !utf8.ValidString(tail) || strings.ContainsFunc(tail, control) {
			t.Fatalf("got %q", tail)
		}
	})
}

func TestNumbersAreReadAsPeopleWriteThem(t *testing.T) {
	want := map[string]float64{"a": 1500, "b": -2}
	for _, text := range []string{
		"a=1500\nb=-2\n",
		"a 1500\r\n\r\nb\t-2",
		"a=1500\rb=-2\r",
		"\ufeff# comment\n  a = 1.5e3  # why\nb: '-2'\n",
		"a=1\nb=-2\na=+1500.0",
		`{"a": 1500, "b": "-2"}`,
		"{\n  \"a\": 1500\n}\n{\"b\": 0} {\"b\": 1}\nb=-2",
		"\xff\xfea\x00=\x001\x005\x000\x000\x00\n\x00b\x00 \x00-\x002\x00",
	} {
		if got, err := parseNumbers([]byte(text)); err != nil || !maps.Equal(got, want) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestBadNumbersAreNamedAndTheRestKept(t *testing.T) {
	for text, problem := range map[string]string{
		"x=1,234":                      `line 2: x is "1,234"`,
		"x=9 Gbit/s":                   `x is "9 Gbit/s"`,
		"x 1 234":                      `x is "1 234"`,
		"x=1 y=2":                      `x is "1 y=2"`,
		"x=":                           `x is ""`,
		"x=a\ny=b\nz=1e999":            "(and 2 more)",
		"42":                           "name=number",
		"=1":                           "the name",
		"\x1b[2J=1":                    "the name",
		strings.Repeat("n", 65) + "=1": "the name",
		`{"x": {"y": 1}}`:              "not a plain number",
		`{"x": null}`:                  "not a plain number",
		`{"x": 1`:                      "bad JSON",
	} {
		got, err := parseNumbers([]byte("ok=1\n" + text))
		if err == nil || !strings.Contains(err.Error(), problem) || !maps.Equal(got, map[string]float64{"ok": 1}) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	if got, err := parseNumbers([]byte("a=1\na=NaN\nb=-nan\nc=inf")); err == nil || !math.IsNaN(got["a"]) || !math.IsNaN(got["b"]) || !math.IsInf(got["c"], 1) {
		t.Errorf("what is no number must be kept to fail a bound, and be warned of: got %v, %v", got, err)
	}
	var many []byte
	for i := range 70 {
		many = fmt.Appendf(many, "n%d=1\n", i)
	}
	if got, err := parseNumbers(many); len(got) != maxNumbers || err == nil {
		t.Errorf("kept %d of 70 numbers: %v", len(got), err)
	}
}
