package format

import (
	"bytes"
	"encoding/json"
	"errors"
	"iter"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/convene-go/convene/hypergraph"
)

// maxDepth is the deepest nesting of JSON that is read.
const maxDepth = 100

// jsonStart tells JSON from a range, an IPv6 address, a log's "[time]" and the set "{a, b}".
// It begins a line, or follows a message of Ceph or Kafka.
var jsonStart = regexp.MustCompile(`(?m)^[ \t]*(?:(?:dumped|Current partition|Proposed partition) [^\n{[]*)?(\{\s*(?:["}]|\z)|\[\s*(?:[][{]|\z))`)

// document is valid JSON, read one record at a time so that a large dump builds no tree.
type document struct {
	*json.Decoder
	text string
	base int // its offset in the text
}

func newDocument(text string, base int) document {
	return document{json.NewDecoder(strings.NewReader(text)), text, base}
}

// cutJSON returns the object or array at an offset, once it is known to be valid.
func (r *reader) cutJSON(at int) (document, error) {
	text, deep := nested(r.text[at:])
	end := at + len(text)
	if deep {
		return document{}, r.errorAt(end, "%w: JSON nested more than %d deep", hypergraph.ErrTooLarge, maxDepth)
	}
	if bad, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(unread))); ok {
		if strings.HasPrefix(bad.Error(), "unexpected end") {
			return document{}, r.errorAt(at+len(strings.TrimSpace(text)), "the JSON is cut short; save the whole output again")
		}
		return document{}, r.errorAt(at+max(int(bad.Offset)-1, 0), "bad JSON: %w", bad)
	}
	if rest := strings.TrimLeft(r.text[end:], " \t\n"); rest != "" && strings.IndexByte(`,]}"`, rest[0]) >= 0 {
		return document{}, r.errorAt(len(r.text)-len(rest), "bad JSON: %q follows its end; its beginning is missing or a bracket is misplaced", rest[0])
	}
	return newDocument(text, at), nil
}

// nested returns the object or array that s begins with, or all of s if it never closes. It stops
// where the nesting is too deep.
func nested(s string) (text string, deep bool) {
	depth := 0
	for i, c := range outsideStrings(s) {
		switch c {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		if depth == 0 || depth > maxDepth {
			return s[:i+1], depth > maxDepth
		}
	}
	return s, false
}

var nonNumber = regexp.MustCompile(`^-?(nan|NaN|inf|Infinity)\b`)

// quoteNonNumbers makes strings of what Ceph and Python print for infinity and NaN, which JSON lacks.
func quoteNonNumbers(s string) string {
	var out strings.Builder
	from := 0
	for i, c := range outsideStrings(s) {
		if i >= from && strings.IndexByte("-nNiI", c) >= 0 && nonNumber.MatchString(s[i:]) {
			word := nonNumber.FindString(s[i:])
			out.WriteString(s[from:i] + `"` + word + `"`)
			from = i + len(word)
		}
	}
	return out.String() + s[from:]
}

// outsideStrings yields the bytes that are in no string of JSON, which a line's end would close.
func outsideStrings(s string) iter.Seq2[int, byte] {
	return func(yield func(int, byte) bool) {
		for i, quoted := 0, false; i < len(s); i++ {
			switch c := s[i]; {
			case c == '"' || c == '\n':
				quoted = c == '"' && !quoted
			case quoted && c == '\\':
				i++
			case !quoted && !yield(i, c):
				return
			}
		}
	}
}

// unread is a value that is passed over.
type unread struct{}

func (*unread) UnmarshalJSON([]byte) error { return nil }

// next returns the offset in the text and the first byte of the value that comes next.
func (d document) next() (at int, first byte) {
	rest := strings.TrimLeft(d.text[d.InputOffset():], " \t\n,:")
	return d.base + len(d.text) - len(rest), rest[0]
}

// each has visit read every value in the object or array that comes next. An array's have no key.
func (d document) each(visit func(key string) error) error {
	open, err := d.Token()
	if _, nested := open.(json.Delim); !nested {
		return err
	}
	for err == nil && d.More() {
		var key string
		if open == json.Delim('{') {
			token, _ := d.Token() // valid, so it is a string
			key, _ = token.(string)
		}
		err = visit(key)
	}
	if err == nil {
		_, err = d.Token()
	}
	return err
}

func isJSONNumber(text string) bool { return text != "" && (text[0] == '-' || isDigit(text[0])) }

// scalar returns a string's content, and any other value as it is written.
func scalar(v json.RawMessage) string {
	if len(v) == 0 || v[0] != '"' {
		return string(v)
	} else if bytes.IndexByte(v, '\\') < 0 {
		return string(v[1 : len(v)-1])
	}
	var s string
	_ = json.Unmarshal(v, &s) // valid, so it cannot fail
	return s
}

// asID returns a string, or a whole number in its usual form.
func asID(v json.RawMessage) (id string, ok bool) {
	id = scalar(v)
	if v == nil || v[0] == '"' || isDigits(strings.TrimPrefix(id, "-")) {
		return id, v != nil
	}
	f, err := strconv.ParseFloat(id, 64)
	return strconv.FormatInt(int64(f), 10), err == nil && f == math.Trunc(f) && math.Abs(f) <= 1<<53
}
