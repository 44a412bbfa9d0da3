package plan

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// reader turns a plan's text into a Plan. It keeps the first mistake, and values
// yield their defaults from then on, so that the code for each key needs no error
// handling of its own.
type reader struct {
	file        string // as the user wrote it
	dir         string // absolute
	text        string
	lines       []string // text, split when first needed
	maskedLines []string // what the parser counted columns in, if that came from asYAML11
	expanded    budget   // the names and bytes that host ranges have expanded to so far
	warnings    []string
	origin      origin
	interrupted string // the key of the command that a signal stopped

	variables map[string]value // each CONVENE_ variable in use, and a command that uses it
	err       *Error
}

func (r *reader) failAt(line int, remedy, cause string, args ...any) {
	if r.err == nil {
		r.err = &Error{File: r.file, Line: line, Cause: r.withoutSecrets(line, fmt.Sprintf(cause, args...)), Remedy: remedy}
	}
}

// value is a place in the plan. A scalar is always read from the text that was
// typed, never from the type that YAML would guess for 007, 1.10 or no.
type value struct {
	*reader
	node *yaml.Node // nil if the key is absent
	key  string     // such as "cluster.lease"
	at   int        // its line, or its parent's if it is absent
}

func (v value) given() bool { return v.node != nil && v.err == nil }

func (v value) is(kind yaml.Kind) bool { return v.given() && v.node.Kind == kind }

func (v value) fail(remedy, cause string, args ...any) {
	v.failAt(v.at, remedy, "%s", v.about(cause, args...))
}

func (v value) warn(cause string, args ...any) {
	v.warnings = append(v.warnings, (&Error{File: v.file, Line: v.at, Cause: v.about(cause, args...)}).Error())
}

func (v value) about(cause string, args ...any) string {
	if v.key == "" {
		return fmt.Sprintf(cause, args...)
	}
	return v.key + ": " + fmt.Sprintf(cause, args...)
}

// expect reports whether v is given and of a kind, and fails if it is of another.
func (v value) expect(kind yaml.Kind, remedy string) bool {
	if v.given() && v.node.Kind != kind {
		found := map[yaml.Kind]string{yaml.MappingNode: "keys and values", yaml.SequenceNode: "a list"}[v.node.Kind]
		v.fail(remedy, "found %s", cmp.Or(found, "the text "+strconv.Quote(clip(v.node.Value))))
	}
	return v.given()
}

func (v value) child(n *yaml.Node, key string, line int) value {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	return value{v.reader, n, key, line}
}

// items returns the items of a list, or v itself if it is no list.
func (v value) items() []value {
	if !v.given() {
		return nil
	}
	if v.node.Kind != yaml.SequenceNode {
		return []value{v}
	}
	items := make([]value, len(v.node.Content))
	for i, n := range v.node.Content {
		items[i] = v.child(n, v.key, n.Line)
	}
	return items
}

type entry struct {
	name string
	value
}

// entries returns a mapping's keys and values in order.
func (v value) entries(remedy string) []entry {
	if !v.expect(yaml.MappingNode, remedy) {
		return nil
	}
	var entries []entry
	seen := map[string]int{}
	for pair := range slices.Chunk(v.node.Content, 2) {
		key := v.child(pair[0], v.key, pair[0].Line)
		name := key.scalar(remedy)
		if first, twice := seen[name]; twice {
			key.fail("keep one of them", "%q is given twice, first on line %d", clip(name), first)
		}
		seen[name] = key.at
		entries = append(entries, entry{name, v.child(pair[1], subkey(v.key, name), key.at)})
	}
	return entries
}

func subkey(parent, name string) string { return strings.TrimPrefix(parent+"."+printable(name), ".") }

// fields reads a mapping that may have only the given keys, and returns a function
// that looks one up.
func (v value) fields(keys []string, remedy string) func(key string) value {
	entries := v.entries(remedy)
	for _, e := range entries {
		if !slices.Contains(keys, e.name) && v.err == nil {
			v.child(e.node, v.key, e.at).fail(keyRemedy(e.name, keys), "unknown key %q", clip(e.name))
		}
	}
	for _, e := range entries {
		if isNull(e.node) {
			e.fail("give it one, indented if it is on the next line, or remove the key", "there is no value")
		}
	}
	return func(key string) value {
		if i := slices.IndexFunc(entries, func(e entry) bool { return e.name == key }); i >= 0 {
			return entries[i].value
		}
		return value{v.reader, nil, subkey(v.key, key), v.at}
	}
}

// scalar returns v's text. It refuses NUL, which no argument or environment variable can hold.
func (v value) scalar(remedy string) string {
	if !v.expect(yaml.ScalarNode, remedy) {
		return ""
	}
	if strings.ContainsRune(v.node.Value, 0) {
		v.fail("remove it", "the text has a NUL character")
	}
	if first, _ := utf8.DecodeRuneInString(v.node.Value); v.node.Style == 0 && strings.ContainsRune("“”„‘’", first) {
		v.fail(`use straight quotes (" or ')`, "%q begins with a typographic quote", clip(v.node.Value))
	}
	return v.node.Value
}

// word returns a name or path: one line that is not blank, or "" if v is absent.
func (v value) word() string {
	text := v.scalar("write one name, in quotes if it contains ': ' or begins with punctuation")
	if v.given() && (strings.TrimSpace(text) == "" || strings.ContainsFunc(text, unicode.IsControl)) {
		v.fail("write one line of printable text", "%q is blank or has a control character", clip(text))
	}
	return text
}

// path returns an absolute path, or "" if v is absent.
func (v value) path() string {
	path := v.word()
	if strings.HasPrefix(path, "~/") {
		v.fail("write the whole path, or one relative to the plan", "only a shell knows what ~ stands for")
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(v.dir, path)
}

func (v value) number(fallback, least, most int) int {
	remedy := fmt.Sprintf("write a whole number from %d to %d", least, most)
	text := v.scalar(remedy)
	if !v.given() {
		return fallback
	}
	n, ok := wholeNumber(text)
	if !ok || n < least || n > most {
		v.fail(remedy, "%q is not allowed", clip(text))
		return fallback
	}
	return n
}

func (v value) duration(fallback, least time.Duration) time.Duration {
	const remedy = "write a number and a unit (ms, s, m, h, d or w), such as 90s or 1h30m, up to 3650d"
	text := v.scalar(remedy)
	if !v.given() {
		return fallback
	}
	d, ok := parseDuration(text)
	if !ok {
		v.fail(remedy, "%q is not a duration", clip(text))
	} else if d < least {
		v.fail("write "+formatDuration(least)+" or more, or remove the key", "%s is too short", clip(text))
	}
	return d
}

// choice returns one of the options, whatever its case, or fallback if v is absent.
func choice[T ~string](v value, fallback T, options ...T) T {
	names := make([]string, len(options))
	for i, option := range options {
		names[i] = string(option)
	}
	remedy := "choose from " + strings.Join(names, ", ")
	text := v.scalar(remedy)
	if !v.given() {
		return fallback
	}
	if i := slices.Index(names, strings.ToLower(text)); i >= 0 {
		return options[i]
	}
	v.fail(suggest(text, names, remedy), "unknown value %q", clip(text))
	return fallback
}

// command returns nil if v is absent.
func (v value) command() Command {
	remedy := "write a list of arguments, or a shell command: on an indented line after | it needs no quotes"
	var argv Command
	for _, item := range v.items() {
		argv = append(argv, item.scalar(remedy))
	}
	v.noteVariables(argv)
	switch {
	case !v.given():
		return nil
	case len(argv) == 0 || strings.TrimSpace(argv[0]) == "":
		v.fail(remedy, "the command is empty")
	case v.is(yaml.ScalarNode):
		if v.negated() {
			v.fail("put quotes around the command", "YAML would drop the ! at its start")
		}
		return Command{"sh", "-c", argv[0]}
	case len(argv) == 1 && strings.Contains(argv[0], " "):
		v.warn("%q is taken as the name of a program; for a shell command, write it without a list", clip(argv[0]))
	}
	return argv
}

// negated reports whether v was written "! text": the parser leaves no trace of it.
func (v value) negated() bool {
	line, column := v.line(v.node.Line), 0
	if 0 < v.node.Line && v.node.Line <= len(v.maskedLines) {
		line = v.maskedLines[v.node.Line-1]
	}
	for i := range line {
		column++
		if column == v.node.Column {
			return strings.HasPrefix(line[i:], "! ")
		}
	}
	return false
}

// check fails with err as the cause, unless it is nil.
func (v value) check(err error, remedy string) {
	if err != nil {
		v.fail(remedy, "%v", err)
	}
}
