package format

import (
	"encoding/json"
	"errors"
	"iter"
	"math"
	"strconv"
	"strings"

	"github.com/convene-go/convene/hypergraph"
)

// maxDepth is the deepest nesting of JSON that is read.
const maxDepth = 100

// value is a piece of JSON that encoding/json has found valid. Walking it in
// place keeps every offset for messages, and builds no tree of a large dump.
// The zero value stands for one that is absent.
type value struct {
	text string
	at   int
}

// findJSON returns the JSON documents among the lines of the text.
func (r *reader) findJSON() ([]value, error) {
	if !strings.Contains(r.text, "{") && !strings.Contains(r.text, "[") {
		return nil, nil
	}
	var documents []value
	for at := 0; at < len(r.text); {
		// Only a line's beginning is looked at, as one line may hold many documents.
		rest := strings.TrimLeft(r.text[at:], " \t\n")
		at = len(r.text) - len(rest)
		if !beginsJSON(rest) {
			line, _, _ := strings.Cut(rest, "\n")
			i := embeddedJSON(line)
			if i < 0 {
				at += len(line) + 1
				continue
			}
			at += i
		}
		document, err := r.cutJSON(at)
		if err != nil {
			return nil, err
		}
		documents = append(documents, document)
		at += len(document.text)
		if rest := skipSpace(r.text[at:]); rest != "" && strings.IndexByte(`,]}"`, rest[0]) >= 0 {
			return nil, r.errorAt(len(r.text)-len(rest), "bad JSON: %q follows its end; its beginning is missing or a bracket is misplaced", rest[0])
		}
	}
	return documents, nil
}

// beginsJSON tells JSON from a range, an IPv6 address, a log's "[time]" and the
// set "{a, b}".
func beginsJSON(s string) bool {
	if strings.HasPrefix(s, "{") {
		i := strings.IndexAny(s, "\":}\n")
		return i < 0 || s[i] != '}' || skipSpace(s[1:i]) == ""
	}
	if !strings.HasPrefix(s, "[") {
		return false
	}
	s = skipSpace(s[1:])
	return s == "" || strings.IndexByte(`{["]`, s[0]) >= 0
}

// embeddedJSON finds a document that a tool printed after a message, or returns -1.
func embeddedJSON(line string) int {
	if strings.HasPrefix(line, "Successfully started") || strings.HasPrefix(line, "dumped ") ||
		strings.HasPrefix(line, currentMark) || strings.HasPrefix(line, "Proposed partition") {
		return strings.IndexAny(line, "{[")
	}
	return -1
}

// cutJSON returns the object or array at an offset, once it is known to be valid.
func (r *reader) cutJSON(at int) (value, error) {
	length, deep := nestedLength(r.text[at:])
	if deep {
		return value{}, r.errorAt(at+length, "%w: JSON nested more than %d deep", hypergraph.ErrTooLarge, maxDepth)
	}
	document := value{r.text[at : at+length], at}
	data := []byte(document.text)
	if json.Valid(data) {
		return document, nil
	}
	zeroNonNumbers(data, document.text)
	if bad, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, &struct{}{})); ok {
		if strings.HasPrefix(bad.Error(), "unexpected end") {
			return value{}, r.errorAt(at+len(strings.TrimSpace(document.text)), "the JSON is cut short; save the whole output again")
		}
		return value{}, r.errorAt(at+max(int(bad.Offset)-1, 0), "bad JSON: %w", bad)
	}
	return document, nil
}

// zeroNonNumbers overwrites, in a copy of text, what Ceph and Python print for
// infinity and NaN. JSON has no such numbers, but we need none of those values.
func zeroNonNumbers(data []byte, text string) {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i += stringLength(text[i:]) - 1
		case 'n', 'N', 'i', 'I':
			for _, word := range []string{"nan", "NaN", "inf", "Infinity"} {
				if strings.HasPrefix(text[i:], word) {
					copy(data[i:i+len(word)], "0       ")
				}
			}
		}
	}
}

// nestedLength measures the object or array that s begins with, or all of s if
// it never closes. It stops early where the nesting is too deep.
func nestedLength(s string) (length int, deep bool) {
	depth := 0
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '"':
			i += stringLength(s[i:]) - 1
		case '{', '[':
			depth++
			if depth > maxDepth {
				return i, true
			}
		case '}', ']':
			depth--
			if depth == 0 {
				return i + 1, false
			}
		}
	}
	return len(s), false
}

func stringLength(s string) int {
	for i := 1; i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(s)
}

func skipSpace(s string) string {
	for s != "" && s[0] <= ' ' {
		s = s[1:]
	}
	return s
}

func (v value) exists() bool   { return v.text != "" }
func (v value) isObject() bool { return strings.HasPrefix(v.text, "{") }
func (v value) isArray() bool  { return strings.HasPrefix(v.text, "[") }
func (v value) isString() bool { return strings.HasPrefix(v.text, `"`) }
func (v value) isNumber() bool { return v.exists() && (v.text[0] == '-' || isDigit(v.text[0])) }

// next returns the first value or key inside v from position i on, and the
// position after it. At the end the value is absent.
func (v value) next(i int) (value, int) {
	for v.text[i] <= ' ' || v.text[i] == ',' || v.text[i] == ':' {
		i++
	}
	var length int
	switch rest := v.text[i:]; rest[0] {
	case '{', '[':
		length, _ = nestedLength(rest)
	case '"':
		length = stringLength(rest)
	default:
		length = strings.IndexAny(rest, ",]} \t\n")
	}
	return value{v.text[i : i+length], v.at + i}, i + length
}

// items yields the elements of an array, and nothing for any other value.
func (v value) items() iter.Seq[value] {
	return func(yield func(value) bool) {
		if !v.isArray() {
			return
		}
		for item, i := v.next(1); item.exists() && yield(item); {
			item, i = v.next(i)
		}
	}
}

// fields yields the keys and values of an object, and nothing for any other value.
func (v value) fields() iter.Seq2[string, value] {
	return func(yield func(string, value) bool) {
		if !v.isObject() {
			return
		}
		for key, i := v.next(1); key.exists(); key, i = v.next(i) {
			var field value
			field, i = v.next(i)
			if !yield(key.String(), field) {
				return
			}
		}
	}
}

func (v value) field(name string) value {
	for key, field := range v.fields() {
		if key == name {
			return field
		}
	}
	return value{}
}

// String returns a string's content, and any other value as it is written.
func (v value) String() string {
	if !v.isString() {
		return v.text
	}
	if !strings.Contains(v.text, `\`) {
		return v.text[1 : len(v.text)-1]
	}
	var s string
	_ = json.Unmarshal([]byte(v.text), &s) // valid, so it cannot fail
	return s
}

// id returns a string, or a whole number in its usual form.
func (v value) id() (id string, ok bool) {
	if v.isString() || isDigits(strings.TrimPrefix(v.text, "-")) {
		return v.String(), true
	}
	f, err := strconv.ParseFloat(v.text, 64)
	if err != nil || f != math.Trunc(f) || math.Abs(f) > 1<<53 {
		return "", false
	}
	return strconv.FormatInt(int64(f), 10), true
}
