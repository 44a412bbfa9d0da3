package format

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/text/hostrange"
)

// readRows adds the committees, and returns the last row without its cells, which are reused.
func (r *reader) readRows(l layout) (last row, err error) {
	if err := r.checkSize(l); err != nil {
		return last, err
	}
	var found memberships
	var c hypergraph.Committee
	for w, err := range r.rows(l.from, l.separator) {
		if err != nil {
			return last, err
		}
		if l.header != nil && slices.Equal(w.cells, l.header.cells) {
			continue // files joined end to end
		}
		c = hypergraph.Committee{Members: c.Members[:0]}
		if err := r.readCells(w, l, &c); err != nil {
			return last, r.explain(w.at, err)
		}
		switch {
		case len(c.Members) == 0:
			return last, r.errorAt(w.at, "the row %.80q has no member; fill it in or remove it", w.line)
		case l.memberships && c.Name == "":
			return last, r.errorAt(w.at, "the row %.80q names no committee; fill it in on every row", w.line)
		case l.memberships:
			found.add(w.at, c.Name, c.Members...)
		default:
			if err := r.add(w.at, c); err != nil {
				return last, err
			}
		}
		last = row{at: w.at, line: w.line}
	}
	return last, r.addAll(found)
}

// checkSize refuses too many rows, or ranges that are too large together, before
// anything is built. Any other fault is left for readRows to find in its order.
func (r *reader) checkSize(l layout) error {
	if !hasBracket(r.text) && strings.Count(r.text, "\n") < hypergraph.MaxCommittees {
		return nil
	}
	total := hostrange.Allowance{FileSize: len(r.text)}
	rows := 0
	for w := range r.rows(l.from, l.separator) {
		rows++
		if rows > hypergraph.MaxCommittees && !l.memberships {
			return r.errorAt(w.at, "%w: more than %d committees", hypergraph.ErrTooLarge, hypergraph.MaxCommittees)
		}
		for _, field := range w.cells {
			if !hasBracket(field.text) {
				continue
			}
			for _, word := range hostrange.Split(field.text) {
				if _, err := total.Parse(word); errors.Is(err, hypergraph.ErrTooLarge) {
					return r.errorAt(w.at, "%w", err)
				}
			}
		}
	}
	return nil
}

func (r *reader) readCells(w row, l layout, c *hypergraph.Committee) (err error) {
	for i, field := range w.cells {
		col := column{role: memberColumn}
		if i < len(l.columns) {
			col = l.columns[i]
		} else if n := len(l.columns); n > 0 && (!l.columns[n-1].holdsMembers() || l.memberships) {
			return r.errorAt(w.at, "the row has %d cells, but the header has %d; quote a cell that holds the separator", len(w.cells), n)
		}
		text := field.text
		if l.separator != anySeparator {
			text = unguard(text)
		}
		switch {
		case text == "" || col.role == ignoredColumn:
		case col.role == attributeColumn:
			if c.Attrs == nil {
				c.Attrs = map[string]string{}
			}
			c.Attrs[col.key] = text
		case isSpreadsheetError(field.text):
			return r.errorAt(w.at, "the cell %.32q is a spreadsheet's error, not a name; fix the formula and save again", text)
		case col.role == nameColumn:
			c.Name = text
		case !field.quoted && isOrnament(field.text):
			r.notes.add(w.at, "skipped %q; if it is a name, put it in quotes", text)
		case col.role == rosterColumn:
			c.Members, err = r.expandRoster(w.at, c.Members, text)
		default:
			if l.header == nil && l.separator != anySeparator && field.hasComma() {
				r.warnings.add(w.at, "took %.64q as one name; to split at every comma, semicolon and space, use --format list", text)
			}
			if err := r.checkName(w, field); err != nil {
				return err
			}
			c.Members, err = r.expand(w.at, c.Members, text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// expandRoster appends the members of a cell that lists several: between commas
// or semicolons if it has any, and otherwise between spaces.
func (r *reader) expandRoster(at int, members []string, text string) (_ []string, err error) {
	text = tuple.ReplaceAllString(rangeText.ReplaceAllStringFunc(text, hideRange.Replace), "$1$2$3")
	between := " \t\n"
	if strings.ContainsAny(text, ",;|") {
		between = ",;|"
	}
	for name := range strings.FieldsFuncSeq(text, func(c rune) bool { return strings.ContainsRune(between, c) }) {
		if name = strings.Trim(name, `"' `); name != "" && err == nil {
			members, err = r.expand(at, members, showRange.Replace(name))
		}
	}
	return members, err
}

// A spreadsheet runs a cell that begins like a formula, unless an apostrophe
// comes first. One that splits at semicolons or tabs finds more cells than we wrote.
var (
	formula        = regexp.MustCompile(`(^|[;\t\n]["\s]*)('*[-=+@])`)
	guardedFormula = regexp.MustCompile(`(^|[;\t\n]["\s]*)'('*[-=+@])`)
)

func guard(text string) string {
	if text == "" || isDigits(strings.TrimPrefix(text, "-")) || !strings.ContainsAny(text[:1], "-=+@'") && !strings.ContainsAny(text, ";\t\n") {
		return text
	}
	return formula.ReplaceAllString(text, "$1'$2")
}

func unguard(text string) string {
	if !strings.Contains(text, "'") {
		return text
	}
	return guardedFormula.ReplaceAllString(text, "$1$2")
}
