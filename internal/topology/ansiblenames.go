package topology

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/text/hostrange"
)

// ansibleLetters are in the order of Ansible's ranges.
const ansibleLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

var (
	ansibleRange = regexp.MustCompile(`\[(?:(\d*):(\d+)|([a-zA-Z]):([a-zA-Z]))(?::(\d+))?\]`)
	// ansiblePort follows a host that is in brackets, or that has colons only in its ranges.
	ansiblePort = regexp.MustCompile(`^(?:\[((?:[^\[\]]|\[[^\[\]]*\])+)\]|((?:[^:\[\]]|\[[^\[\]]*\])+)):\d+$`)
)

// ansibleWords splits a host's line as a shell would, except that # begins a comment inside a word
// too. If a quotation or an escape is not closed, the last word is as far as it got.
func ansibleWords(line string) (words []string, closed bool) {
	var word []byte
	var quote byte
	begun, escaped := false, false
	for i := 0; i < len(line) && (line[i] != '#' || quote != 0 || escaped); i++ {
		switch b := line[i]; {
		case escaped:
			word, escaped = append(word, b), false
		case b == '\\' && quote != '\'':
			escaped, begun = true, true
		case quote != 0 && b == quote:
			quote = 0
		case quote == 0 && (b == '"' || b == '\''):
			quote, begun = b, true
		case quote != 0 || b != ' ' && b != '\t':
			word, begun = append(word, b), true
		case begun:
			words, word, begun = append(words, string(word)), word[:0], false
		}
	}
	if begun {
		words = append(words, string(word))
	}
	return words, quote == 0 && !escaped
}

func cutAnsiblePort(word string) (pattern string, hasPort bool) {
	if strings.Contains(word, ":") {
		if m := ansiblePort.FindStringSubmatch(word); m != nil {
			return m[1] + m[2], true
		}
	}
	return word, false
}

// ansibleSpan is one range of a name, with the text before it.
type ansibleSpan struct {
	prefix                    string
	first, step, count, width int
	ofLetters                 bool
}

// parseAnsibleSpan takes the submatches of ansibleRange.
func parseAnsibleSpan(prefix string, m []string) (ansibleSpan, error) {
	first, err1 := strconv.Atoi(cmp.Or(m[1], "0"))
	last, err2 := strconv.Atoi(cmp.Or(m[2], "0"))
	step, err3 := strconv.Atoi(cmp.Or(m[5], "1"))
	if m[3] != "" {
		first, last = strings.Index(ansibleLetters, m[3]), strings.Index(ansibleLetters, m[4])
	}
	switch {
	case cmp.Or(err1, err2, err3) != nil:
		return ansibleSpan{}, fmt.Errorf("%w: a number in the range; write a smaller one", hypergraph.ErrTooLarge)
	case first > last:
		return ansibleSpan{}, errors.New("the range runs backwards; swap its ends")
	case step == 0:
		return ansibleSpan{}, errors.New("the step is 0; write at least 1")
	case len(m[1]) > 1 && m[1][0] == '0' && len(m[1]) != len(m[2]):
		return ansibleSpan{}, errors.New("the two ends of the range are padded differently; write them as in [001:100]")
	}
	return ansibleSpan{prefix, first, step, min((last-first)/step, hostrange.MaxNames) + 1, len(m[1]), m[3] != ""}, nil
}

// expandAnsible returns the names that a pattern stands for. The last range varies fastest.
func expandAnsible(pattern string, limits *collector) ([]string, error) {
	if err := checkName(pattern); err != nil {
		return nil, err
	}
	var spans []ansibleSpan
	count, suffix := 1, pattern
	for _, m := range ansibleRange.FindAllStringSubmatch(pattern, -1) {
		var prefix string
		prefix, suffix, _ = strings.Cut(suffix, m[0])
		span, err := parseAnsibleSpan(prefix, m)
		if err != nil {
			return nil, fmt.Errorf("%.64q: %w", pattern, err)
		}
		spans, count = append(spans, span), int(min(int64(count)*int64(span.count), hostrange.MaxNames+1))
	}
	if err := limits.charge(count, count*len(pattern)); err != nil { // no name is longer than its pattern
		return nil, err
	}
	names := make([]string, count)
	var name []byte
	for i := range names {
		name = name[:0]
		run := count
		for _, s := range spans {
			run /= s.count
			n := s.first + i/run%s.count*s.step
			name = append(name, s.prefix...)
			if s.ofLetters {
				name = append(name, ansibleLetters[n])
			} else {
				name = fmt.Appendf(name, "%0*d", s.width, n)
			}
		}
		names[i] = string(append(name, suffix...))
	}
	if slices.ContainsFunc(names, isNoAnsibleName) {
		return nil, fmt.Errorf("%.64q is not a host of an Ansible inventory; write it as web1, web1:2222, web[01:50], web[1:9:2] or web[a:f]", pattern)
	}
	return names, nil
}

// isNoAnsibleName is stricter than Ansible, which takes any word for a host.
func isNoAnsibleName(name string) bool {
	if strings.Contains(name, ":") && !hostrange.IsAddress(name) {
		return true
	}
	return name[0] == '-' || strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && !strings.ContainsRune(".-_:%@/", r)
	})
}
