// Package hostrange expands and folds the ranges of Slurm and ClusterShell:
//
//	node[01-16]         zero padding is kept
//	node[1-3,7,10-20/2] lists and steps
//	rack[1-2]-n[1-4]    several brackets; the last varies fastest
//	login,node[1-4]     several patterns
//
// Brackets around a word or an IPv6 address are ordinary text.
package hostrange

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/convene-go/convene/hypergraph"
)

// The limits of one expansion, which are checked before it begins.
const (
	MaxNames = 1_000_000
	MaxBytes = 64 << 20
)

// Expand returns the names that text stands for, in order and with any repeats.
// Commas and white space outside brackets separate patterns. Past a limit the
// error wraps [hypergraph.ErrTooLarge].
func Expand(text string) ([]string, error) {
	var patterns []Pattern
	count, size := 0, 0
	for _, field := range Split(text) {
		p, err := Parse(field)
		if err != nil {
			return nil, err
		}
		count, size = count+p.count, size+p.Size()
		if count > MaxNames || size > MaxBytes {
			return nil, tooLarge(text)
		}
		patterns = append(patterns, p)
	}
	names := make([]string, 0, count)
	for _, p := range patterns {
		names = p.Append(names)
	}
	return names, nil
}

// Split cuts text at the commas and white space outside brackets.
func Split(text string) []string {
	var fields []string
	start, inside := 0, false
	for i, r := range text + "," {
		switch {
		case r == '[' || r == ']':
			inside = r == '['
		case i == len(text), !inside && (r == ',' || unicode.IsSpace(r)):
			if i > start {
				fields = append(fields, text[start:i])
			}
			start = i + len(string(r))
		}
	}
	return fields
}

// Pattern is one name in which brackets may stand for numbers.
type Pattern struct {
	brackets []bracket
	suffix   string
	count    int
	longest  int // bytes in the longest name
}

type bracket struct {
	prefix string
	spans  []span
}

type span struct {
	first, last, step int64
	width             int
}

// Parse reads one pattern without expanding it.
func Parse(text string) (Pattern, error) {
	p := Pattern{count: 1}
	start := 0 // of the text that no bracket has taken as its prefix
	for at := 0; ; {
		i := strings.IndexAny(text[at:], "[]")
		if i < 0 {
			break
		}
		open := at + i
		length := strings.IndexAny(text[open+1:], "[]")
		if text[open] == ']' || length < 0 || text[open+1+length] == '[' {
			return Pattern{}, fmt.Errorf("%.64q has an unmatched bracket; write a range as node[01-16]", text)
		}
		inside := strings.TrimSpace(text[open+1:][:length])
		at = open + length + 2
		if !isRange(inside) {
			continue
		}
		spans, count, width, err := parseSpans(inside)
		if err != nil {
			return Pattern{}, fmt.Errorf("%.64q: %w", text, err)
		}
		if count > MaxNames/int64(p.count) {
			return Pattern{}, tooLarge(text)
		}
		p.brackets = append(p.brackets, bracket{text[start:open], spans})
		p.count, p.longest, start = p.count*int(count), p.longest+open-start+width, at
	}
	p.suffix = text[start:]
	p.longest += len(p.suffix)
	switch {
	case !p.IsRange():
	case p.longest > hypergraph.MaxNameLength:
		return Pattern{}, fmt.Errorf("%.64q: %w: its names are longer than %d bytes", text, hypergraph.ErrTooLarge, hypergraph.MaxNameLength)
	case p.Size() > MaxBytes:
		return Pattern{}, tooLarge(text)
	case strings.ContainsAny(text, "!&^"):
		return Pattern{}, fmt.Errorf("%.64q: set operators are not read; work them out with nodeset -f", text)
	}
	return p, nil
}

// isRange reports whether the text in brackets was meant as a range, even a malformed one.
func isRange(inside string) bool {
	if strings.Contains(inside, ":") && IsAddress(inside) {
		return false
	}
	return inside == "" || strings.IndexByte("0123456789-,", inside[0]) >= 0 || len(inside) == 3 && inside[1] == '-'
}

// parseSpans also returns how many numbers there are, and the most digits.
func parseSpans(list string) (spans []span, count int64, width int, err error) {
	for item := range strings.SplitSeq(list, ",") {
		item, step, stepped := strings.Cut(item, "/")
		first, last, ranged := strings.Cut(strings.ReplaceAll(item, "–", "-"), "-")
		if !ranged {
			last = first
		}
		if !stepped {
			step = "1"
		}
		first, last = strings.TrimSpace(first), strings.TrimSpace(last)
		var n [3]int64
		for i, digits := range []string{first, last, strings.TrimSpace(step)} {
			u, err := strconv.ParseUint(digits, 10, 62)
			if errors.Is(err, strconv.ErrRange) {
				return nil, 0, 0, fmt.Errorf("%w: the number %.32q", hypergraph.ErrTooLarge, digits)
			} else if err != nil {
				return nil, 0, 0, errors.New("a range holds numbers, as in [01-16], [1,3,5] or [1-9/2]")
			}
			n[i] = int64(u)
		}
		switch {
		case n[0] > n[1]:
			return nil, 0, 0, fmt.Errorf("the range runs backwards; write %s-%s", last, first)
		case n[2] == 0:
			return nil, 0, 0, errors.New("a step is at least 1")
		case last[0] == '0' && len(last) > len(first):
			return nil, 0, 0, errors.New("the two ends of the range are padded differently")
		}
		spans = append(spans, span{n[0], n[1], n[2], len(first)})
		width = max(width, len(first), len(last))
		count += (n[1]-n[0])/n[2] + 1
		if count > MaxNames {
			break
		}
	}
	return spans, count, width, nil
}

func tooLarge(text string) error {
	return fmt.Errorf("%.64q: %w: a range may stand for at most %d names, of %d MiB in all", text, hypergraph.ErrTooLarge, MaxNames, MaxBytes>>20)
}

// IsRange reports whether p stands for anything but its own text.
func (p Pattern) IsRange() bool { return len(p.brackets) > 0 }

// Len returns the number of names.
func (p Pattern) Len() int { return p.count }

// Size returns an upper bound on the bytes in all the names.
func (p Pattern) Size() int { return p.count * p.longest }

// Append appends the names to names.
func (p Pattern) Append(names []string) []string {
	return p.extend(names, make([]byte, 0, p.longest), p.brackets)
}

// AppendAsSlurm is [Pattern.Append] in the order of "scontrol show hostnames", which differs from
// three brackets on: the last varies fastest, then the first, then the second, and so on.
func (p Pattern) AppendAsSlurm(names []string) []string {
	if len(p.brackets) < 3 {
		return p.Append(names)
	}
	sizes := make([]int, len(p.brackets))
	for i, b := range p.brackets {
		for _, s := range b.spans {
			sizes[i] += int((s.last-s.first)/s.step + 1)
		}
	}
	plain, run := p.Append(nil), sizes[len(sizes)-1]
	for n := range p.count / run {
		from := 0
		for _, size := range sizes[:len(sizes)-1] {
			from, n = from*size+n%size, n/size
		}
		names = append(names, plain[from*run:][:run]...)
	}
	return names
}

func (p Pattern) extend(names []string, name []byte, rest []bracket) []string {
	if len(rest) == 0 {
		return append(names, string(append(name, p.suffix...)))
	}
	name = append(name, rest[0].prefix...)
	for _, s := range rest[0].spans {
		for n := s.first; n <= s.last; n += s.step {
			names = p.extend(names, fmt.Appendf(name, "%0*d", s.width, n), rest[1:])
		}
	}
	return names
}
