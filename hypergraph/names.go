package hypergraph

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// CompareNames orders names as people do: runs of digits compare as numbers, so
// "node2" precedes "node10". It returns 0 only for equal strings.
func CompareNames(a, b string) int {
	x, y := a, b
	for x != "" && y != "" {
		if !isDigit(x[0]) || !isDigit(y[0]) {
			if x[0] != y[0] {
				return cmp.Compare(x[0], y[0])
			}
			x, y = x[1:], y[1:]
			continue
		}
		var m, n string
		m, x = cutNumber(x)
		n, y = cutNumber(y)
		if len(m) != len(n) {
			return cmp.Compare(len(m), len(n))
		}
		if m != n {
			return strings.Compare(m, n)
		}
	}
	if len(x) != len(y) {
		return cmp.Compare(len(x), len(y))
	}
	return strings.Compare(a, b)
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// cutNumber splits off the leading digits, without their leading zeros.
func cutNumber(s string) (number, rest string) {
	start, end := 0, 0
	for end < len(s) && isDigit(s[end]) {
		end++
	}
	for start < end && s[start] == '0' {
		start++
	}
	return s[start:end], s[end:]
}

// checkName keeps out what no environment variable, terminal or line-based file
// could carry as text.
func checkName(name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return errors.New("a member's name is empty")
	case len(name) > MaxNameLength:
		return fmt.Errorf("the name %.32q… has %d bytes, over the limit of %d", name, len(name), MaxNameLength)
	}
	return checkText(name)
}

func checkText(name string) error {
	switch {
	case !utf8.ValidString(name):
		return fmt.Errorf("the name %.64q is not UTF-8", name)
	case strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("the name %.64q contains a control character", name)
	}
	return nil
}
