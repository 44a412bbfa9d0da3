package format

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/convene-go/convene/internal/text/chatter"
	"github.com/convene-go/convene/internal/text/hostrange"
)

// This file decides which rows at the top are no committees, by the rules of docs/formats.md.
// What the rules leave open is refused.

func hasDigit(s string) bool { return strings.ContainsAny(s, "0123456789") }

func isNumber(s string) bool { return hostrange.KindOf(s) == hostrange.Number }

// census is the names in some rows.
type census struct {
	names       map[string]bool
	kinds       hostrange.Kind
	capitalised bool // some name is
}

func censusOf(rows ...row) census {
	c := census{names: map[string]bool{}}
	for _, w := range rows {
		for _, name := range w.texts() {
			c.names[name], c.kinds, c.capitalised = true, c.kinds|hostrange.KindOf(name), c.capitalised || isCapitalised(name)
		}
	}
	return c
}

// isCapitalised reports whether the first word begins with a capital and has no digit.
func isCapitalised(text string) bool {
	text, _, _ = strings.Cut(text, " ")
	c, _ := utf8.DecodeRuneInString(text)
	return unicode.IsUpper(c) && !hasDigit(text)
}

func (w row) isSentence(separator byte) bool {
	return chatter.IsSentence(strings.Join(w.texts(), " ")) && (separator != anySeparator || !w.cells[0].quoted)
}

// cutTitles splits the titles off the rows, leaving at least one row.
func cutTitles(rows []row, separator byte, isHeader func([]row) bool) (titles, rest []row) {
	table := separator != anySeparator
	for n := min(chatter.MaxTitles, len(rows)-1); n > 0; n-- {
		next, headed := rows[n], isHeader(rows[n:])
		setOff := (next.afterGap || table && next.isWide()) && !next.isSentence(separator) &&
			slices.ContainsFunc(rows[:n], func(w row) bool { return w.isSentence(separator) })
		isData := func(w row) bool {
			texts := w.texts()
			switch {
			case chatter.IsLabel(w.line):
				return false
			case table && len(texts) > 1:
				return true
			case headed:
				return !table && !isCapitalised(texts[0])
			}
			return !setOff || !isCapitalised(texts[0])
		}
		if slices.ContainsFunc(rows[:n], isData) || chatter.IsLabel(next.line) {
			continue
		}
		below := censusOf(rows[n:]...)
		recurs := func(c cell) bool { return below.names[c.text] && !isNumber(c.text) } // a title may hold a date
		if !slices.ContainsFunc(rows[:n], func(w row) bool { return slices.ContainsFunc(w.cells, recurs) }) {
			return rows[:n], rows[n:]
		}
	}
	return nil, rows
}

// headings counts the cells of a row by what they would head.
type headings struct {
	members, names, attributes int // column names that no host would have
	ambiguous, hostlike        int // like "primary"; like "node1"
	others, othersWithDigit    int
	indexed                    bool // some cell is like "host_a"
}

func headingsOf(w row) (h headings) {
	for _, text := range w.texts() {
		c := parseColumn(text)
		h.indexed = h.indexed || c.indexed
		switch {
		case c.hostlike:
			h.hostlike++
		case c.ambiguous:
			h.ambiguous++
		case c.holdsMembers():
			h.members++
		case c.role == attributeColumn:
			h.attributes++
		case c.role != unknownColumn:
			h.names++
		case hasDigit(text):
			h.othersWithDigit++
		default:
			h.others++
		}
	}
	return h
}

// namesColumns reports whether a row has only column names or, in a table, two that are no
// attributes. One of them must be unambiguous.
func (h headings) namesColumns(separator byte) bool {
	named := h.members + h.names + h.ambiguous + h.hostlike
	return h.members+h.names > 0 && h.othersWithDigit == 0 &&
		(h.others == 0 && (h.members > 0 || named > 1) || separator != anySeparator && named > 1)
}

// reading is what a first row is.
type reading uint8

const (
	committee reading = iota
	header
	either
)

// firstRow has a case for each line of the table in docs/formats.md.
func (r *reader) firstRow(rows []row, separator byte) reading {
	first, table := rows[0], separator != anySeparator
	body := slices.DeleteFunc(slices.Clone(rows[1:]), func(w row) bool { return slices.Equal(w.cells, first.cells) })
	h, above, below := headingsOf(first), censusOf(first), censusOf(body...)
	named, unlike := h.members+h.names+h.ambiguous, len(body) > 0 && above.kinds&below.kinds == 0
	overNumbers := unlike && below.kinds == hostrange.Number && first.isWide() && len(body) > 1
	namesColumns := h.namesColumns(separator)
	var is reading
	switch {
	case slices.ContainsFunc(first.cells, cell.isLabel): // which is refused for that
	case table && (namesColumns || overNumbers && above.kinds == hostrange.Word && h.ambiguous == 0),
		!table && namesColumns && !h.indexed && len(body) > 0 && below.kinds&hostrange.Word == 0:
		is = header
	case namesColumns, named > 1, overNumbers, len(body) > 0 && isCapitalised(first.texts()[0]) && !below.capitalised:
		is = either
	case !table || !first.isWide() || h.othersWithDigit > 0 && !unlike:
	case named > 0 && h.othersWithDigit == 0, h.hostlike > 1 && h.attributes > 0, unlike && above.kinds == hostrange.Word,
		len(body) > 0 && countsColumns(first.texts()) && (unlike || h.hostlike > 0):
		is = either
	}
	switch {
	case is == committee || !hasSiblings(first.texts(), below) && !r.recurs(first, separator):
		return is
	case table && h.hostlike > 1 && h.names+h.attributes > 0: // "node1,node2,weight" above node3
		return either
	}
	return committee
}

// countsColumns reports whether cells are like "V1,V2,V3", "0,1,2" or "hostA,hostB".
func countsColumns(texts []string) bool {
	stem, from := texts[0][:len(texts[0])-1], texts[0][len(texts[0])-1]
	for i, text := range texts {
		if text != stem+string(rune(int(from)+i)) {
			return false
		}
	}
	return len(texts) > 1 && !hasDigit(stem) && (from == '0' || from == '1' || stem != "" && (from == 'a' || from == 'A'))
}

// recurs reports whether a cell of the first row is in another, anywhere in the file. Under a
// heading such as "role", the word "member" is no member.
func (r *reader) recurs(first row, separator byte) bool {
	names, attributes := censusOf(first).names, map[int]bool{}
	for i, c := range first.cells[:min(len(first.cells), maxColumns)] {
		attributes[i] = separator != anySeparator && parseColumn(c.text).role == attributeColumn
	}
	for w := range r.rows(first.end, separator) {
		if slices.Equal(w.cells, first.cells) {
			continue // files joined end to end
		}
		for i, c := range w.cells {
			if names[c.text] && !attributes[i] {
				return true
			}
		}
	}
	return false
}

// hasSiblings reports whether "node1" above has a "node3" below, or "host_a" a "host_c".
func hasSiblings(texts []string, below census) bool {
	stems := map[string]bool{}
	for _, text := range texts {
		if parseColumn(text).indexed {
			stems[stemOf(text)] = true
		}
	}
	for name := range below.names {
		if stems[stemOf(name)] {
			return true
		}
	}
	return false
}

// stemOf replaces a name's final number or character by a mark of its kind.
func stemOf(name string) string {
	name, _, ranged := strings.Cut(name, "[")
	stem := strings.TrimRight(name, "0123456789")
	switch {
	case stem == name && !ranged:
		return name[:len(name)-1] + "?"
	case strings.HasPrefix(name[len(stem):], "0") && len(name) > len(stem)+1:
		return stem + "0#"
	}
	return stem + "#"
}
