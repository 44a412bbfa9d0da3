package plan

import (
	"strings"
	"testing"
)

// Beginnings of plans. The parser refuses yaml12 until it is masked.
const (
	yaml12   = "%YAML 1.2\n---\n"
	jsonPair = `{"committees": {"list": [["a", "b"]]}, `
)

// spellings are plans, with their command's arguments between bars, less "sh -c".
var spellings = []struct{ text, want string }{
	{jsonPair + `"command": ".\/probe.sh \\/ \\\/"}`, `./probe.sh \/ \/`},
	{jsonPair + `"command": "\ud83d\uDE00 \uFFFD` + "\uFFFD\"}", "😀 \uFFFD\uFFFD"},
	{"\t" + jsonPair + "\n\t\"command\"\n\t:\n\t\"x\"\n}\n\t", "x"},
	{jsonPair + "\"command\": \"\x7f\u0080\uffff a \u0085 b \u2028 c\"}", "\x7f\u0080\uffff a \u0085 b \u2028 c"},
	{jsonPair + `"command": ["x", 1.10, 1E+2, -0, true, null, "n[1,2]"]}`, "x|1.10|1E+2|-0|true|null|n[1,2]"},
	{jsonPair + `"command": "x", "hosts": {"h"` + strings.Repeat(" ", 1100) + `: ["a", "b"]}}`, "x"},
	{jsonPair + `"$schema": "plan.schema.json", "command": "x"}`, "x"},

	{yaml12 + pair + "command: x\n...\n", "x"},
	{"# a\n\n%YAML\t1.2 # b\n%TAG !c! tag:yaml.org,2002:\n%OTHER d e\n--- # f\n" + pair + "command: !c!str x", "x"},
	{"---\n...\n" + yaml12 + pair + "command: x\n---\n", "x"},
	{yaml12 + pair + "command: |\n  %YAML 1.2\n  ---\n", "%YAML 1.2\n---\n"},

	{pair + `command: ["\/ \\/ \\\/", 'a\/b', a\/b]`, `/ \/ \/|a\/b|a\/b`},
	{pair + `command: ["\ud83d\ude00", "\\ud83d\\ude00", '\ud83d\ude00']`, `😀|\ud83d\ude00|\ud83d\ude00`},
	{pair + `name: "a\/b"` + "\ncommand: sed 's/a\\/b/c/' \"\\/\"", `sed 's/a\/b/c/' "\/"`},
	{pair + `name: "a\/b"` + "\ncommand: >-\n  sed \"s/a\\/b/c/\"\n  x", `sed "s/a\/b/c/" x`},
	{"# a\u2028b\n" + pair + "command: [a\u0085b, 'c \u2029 d']", "a\u0085b|c \u2029 d"},

	{pair + "command: [curl, http://h:80/?a=b&c.d=e, -?, ??, a ? b]", "curl|http://h:80/?a=b&c.d=e|-?|??|a ? b"},
	{pair + "command: [ping, ::1,::2, fe80::1, :80, n[1,2]]", "ping|::1|::2|fe80::1|:80|n[1,2]"},
	{yaml12 + `{"committees":{"list":[[a,b]]}, "command" :x}`, "x"},
	{yaml12 + "? committees\n: {? list : [[a, b]]}\n?\tcommand\n:\tx", "x"},

	{pair + "\t\n\t# a\ncommand:\t# b\n  -\tx\n  \t\n  - \ty\tz\t\n", "x|y\tz"},
	{"\t\ncommand: |\n  a\n  \t\n  \t# b\n  -\tc\n\t# d\n" + pair, "a\n\t\n\t# b\n-\tc\n"},
	{"\t\ncommand: |1-\n   a\n -\tb\n" + pair, "  a\n-\tb"},

	{pair + "command: [&rack.1 x, *rack.1, &é y, *é, &a:b z, *a:b, '&rack.1 *rack.1']", "x|x|y|y|z|z|&rack.1 *rack.1"},
	{"!!map\n" + pair + `command: !!seq [!!str x, !!int "1", !!float 1.0, !!bool true]`, "x|1|1.0|true"},
}

func commandOf(p *Plan) string { return strings.TrimPrefix(strings.Join(p.Command, "|"), "sh|-c|") }

func TestJSONAndYAML12AreRead(t *testing.T) {
	for _, s := range spellings {
		p, err := Parse("/plans/test.yaml", []byte(s.text))
		if err != nil {
			t.Errorf("%q: %v", s.text, err)
			continue
		}
		same(t, s.text, commandOf(p), s.want)
		same(t, s.text, rosters(p), "a,b")
		warns(t, p)
	}
}

func TestMaskingChangesNoOrdinaryPlan(t *testing.T) {
	for _, text := range []string{everyKey, starter} {
		got, want := mustParse(t, yaml12+text), mustParse(t, text)
		same(t, "rosters", rosters(got), rosters(want))
		got.Graph, want.Graph = nil, nil // each has a random seed
		same(t, "plan", got, want)
	}
}

// Stored plans are parsed again, so these must not take their meaning in YAML 1.2.
func TestWhatYAML11AcceptsKeepsItsMeaning(t *testing.T) {
	for _, c := range []struct {
		text, want string
		warnings   []string
	}{
		{pair + "command: 'a\u0085b'", "a b", []string{":2: U+0085"}},
		{jsonPair + "\"command\": \"a \u2028 b\"}", "a\u2028b", []string{":1: U+0085, U+2028"}},
		{"{?command: x, committees: {list: [a]}}", "x", nil},
		{pair + "command: &a:b x", ":b x", nil},
		{pair + "command: \uFDD3", "\uFDD3", nil},
	} {
		p := mustParse(t, c.text)
		same(t, c.text, commandOf(p), c.want)
		warns(t, p, c.warnings...)
	}
}
