package format

import (
	"regexp"
	"strings"

	"github.com/convene-go/convene/internal/text/chatter"
)

// This file knows what is plainly no list of names, though it can be split into words.

func (r *reader) refuseForeign() error {
	if strings.HasPrefix(r.text, "%%MatrixMarket") {
		return r.errorAt(0, "this is a Matrix Market file, which is not read; convert it to hMETIS")
	}
	for at, line := range r.head(chatter.ForeignLines) {
		if err := chatter.Foreign(line); err != nil {
			return r.errorAt(at, "%w", err)
		}
	}
	return nil
}

// checkName refuses a cell without quotes that is a label, a setting, a section or a remark.
func (r *reader) checkName(w row, c cell) error {
	var what string
	switch text := c.text; {
	case c.quoted || r.written:
		return nil
	case c.isLabel():
		what = "a message or a label"
	case strings.Contains(text, "="):
		what = "a setting"
	case text[0] == '[' && !w.isWide() && section.MatchString(text):
		what = "a section's heading"
	case text[0] == '(' || text[0] == '<' || text[0] == '{':
		what = "text in brackets"
	default:
		return nil
	}
	return r.errorAt(w.at, "%.64q is %s, not a name; quote it if it is one, put # before a remark, or %s", c.text, what, chatter.AwkRemedy)
}

var section = regexp.MustCompile(`^\[+[\pL_][^:]*(:\w+)?\]$`)

// isLabel reports whether a cell is like "bash:" or "Saved: Monday". An IPv6 address may end in two colons.
func (c cell) isLabel() bool {
	return !c.quoted && (strings.HasSuffix(c.text, ":") && !strings.HasSuffix(c.text, "::") || strings.Contains(c.text, ": "))
}

// refuseErrors refuses a failed command's message among the rows.
func (r *reader) refuseErrors(rows ...row) error {
	for _, w := range rows {
		if chatter.IsError(w.line) {
			return r.savedError(w.at, w.line)
		}
	}
	return nil
}

// doubtfulName matches what is more often a gap, a sum or a weight than a member.
var doubtfulName = regexp.MustCompile(`^(N/?A|n/a|NaN|nan|NULL|null|None|TBD|\?+|Total|TOTAL|\d+\.\d+)$`)
