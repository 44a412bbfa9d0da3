package format

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Titles and headers are told from committees by being unlike the rows below.
// Above all, a name that occurs again is a member.

const (
	maxTitleRows = 5
	titleNote    = "skipped the title %.60q; if it is data, use --header no"
)

var titleWords = wordSet("committees groups teams pairs sets edges hyperedges list report export")

// layoutWith finds the titles and the header, given the separator.
func (r *reader) layoutWith(from int, separator byte) (layout, error) {
	l := layout{separator: separator, from: from, body: r.sample(from, separator)}
	if r.Header == WithoutHeader || len(l.body) == 0 {
		return l, nil
	}
	rows := l.body
	n := countTitles(rows, separator)
	l.titles, l.body, l.from = rows[:n], rows[n:], rows[n].at
	if separator != anySeparator && isMatrix(l.body) {
		return l, r.errorAt(rows[n].at, "this is a matrix of ticks, which is not read; save the columns committee and member, with a row for each tick, or if these are names, use --header no")
	}
	isHeader, err := r.isHeader(l.body, separator)
	if isHeader {
		l.header, l.body, l.from = &rows[n], rows[n+1:], rows[n].end
		l.columns = columnsOf(*l.header, l.body)
		l.memberships = isMembershipTable(l.columns)
		if slices.ContainsFunc(l.columns, func(c column) bool { return c.key == "first_name" && c.role == memberColumn }) && len(l.columns) > 2 {
			err = r.errorAt(rows[n].at, "first names may not tell members apart; put whole names in a column headed member")
		}
	}
	return l, err
}

// isMatrix reports whether members stand along one side of a table, committees
// along the other, and ticks in between.
func isMatrix(rows []row) bool {
	top, body := rows[0].cells, rows[1:]
	if len(top) < 3 || len(body) < 2 || top[0].text != "" && parseColumn(top[0].text).role == unknownColumn {
		return false
	}
	for i := 1; i < min(len(top), leadingColumns); i++ {
		if parseColumn(top[i].text).holdsMembers() || isTick(top[i].text) || !allCells(body, i, isTick) {
			return false
		}
	}
	return !isOwnHeader(rows[0].texts()) && slices.ContainsFunc(body, row.isWide)
}

// shape is how a word is written.
type shape uint8

const (
	lowerCase   shape = 1 << iota // letters, the first small
	capitalised                   // letters, the first not small
	numeric                       // a number or an address
	numbered                      // anything else with a digit
)

func shapeOf(word string) shape {
	switch {
	case !strings.ContainsFunc(word, unicode.IsDigit):
		if c, _ := utf8.DecodeRuneInString(word); unicode.IsLetter(c) && !unicode.IsLower(c) {
			return capitalised
		}
		return lowerCase
	case !strings.ContainsFunc(word, unicode.IsLetter) || isAddress(word):
		return numeric
	}
	return numbered
}

// census is the names in some rows, and their shapes.
type census struct {
	names  map[string]bool
	shapes shape
	spaces bool // some name has one
}

func censusOf(rows []row) census {
	c := census{names: map[string]bool{}}
	for _, w := range rows {
		c.add(w)
	}
	return c
}

func (c *census) add(w row) {
	for _, field := range w.cells {
		if field.text != "" && !c.names[field.text] {
			c.names[field.text] = true
			c.shapes |= shapeOf(field.text)
			c.spaces = c.spaces || strings.Contains(field.text, " ")
		}
	}
}

// countTitles returns how many rows stand above the table, leaving at least one.
func countTitles(rows []row, separator byte) int {
	most := min(maxTitleRows, len(rows)-1)
	below := censusOf(rows[most+1:])
	for n := most; n > 0; n-- {
		aboveHeader := len(rows[n].texts()) > 1 && knownColumns(rows[n]) == len(rows[n].texts()) && !below.names[rows[n].texts()[0]]
		if !aboveHeader {
			below.add(rows[n])
		}
		if !rows[n].hasLabel() && !slices.ContainsFunc(rows[:n], func(w row) bool { return !isTitle(w, separator, below, rows[n].spaced, aboveHeader) }) {
			return n
		}
		below.add(rows[n])
	}
	return 0
}

// hasLabel reports whether a row is like "Exported: Monday".
func (w row) hasLabel() bool {
	return slices.ContainsFunc(w.cells, func(c cell) bool { return !c.quoted && (isLabel(c.text) || strings.Contains(c.text, ": ")) })
}

// isTitle judges a row by the rows below it, and by whether a gap or a header
// comes between.
func isTitle(w row, separator byte, below census, gap, header bool) bool {
	texts := w.texts()
	words := strings.Fields(strings.Join(texts, " "))
	recurs := func(s string) bool { return below.names[s] && !isDigits(s) } // a title may hold a date
	switch {
	case w.hasLabel():
		return !slices.ContainsFunc(words, recurs)
	case separator == anySeparator && len(words) > 3 && words[0] == words[2] && parseColumn(words[0]+" "+words[1]).indexed:
		return !recurs(words[0]) // "member 1 member 2", which spaces cannot divide into columns
	case separator != anySeparator && len(texts) > 1, slices.ContainsFunc(texts, recurs):
		return false
	case len(texts) > 1 && knownColumns(w) == len(texts) && (len(texts) == 2 || !isSentence(texts)), isDigits(words[0]) && len(words) == 1:
		return false
	case header && separator != anySeparator:
		return true
	case slices.ContainsFunc(words, recurs):
		return false
	case (gap || len(words) == 1) && slices.ContainsFunc(words, func(s string) bool { return titleWords[strings.ToLower(s)] }):
		return true
	}
	var shapes shape
	for _, word := range words {
		shapes |= shapeOf(word)
	}
	unlike := shapes&(lowerCase|capitalised)&^below.shapes != 0
	prose := shapeOf(words[0]) == capitalised && len(words[0]) > 1
	if separator != anySeparator && len(words) > 1 && !below.spaces && (prose || gap || w.padded) {
		return shapes&(lowerCase|capitalised) != 0
	}
	if gap {
		return unlike && (prose || below.shapes&(lowerCase|capitalised) == 0 && len(words) > 1) || w.padded && isSentence(words)
	}
	return prose && (header || unlike && isSentence(words))
}

// isHeader decides whether the first of the rows names the columns.
func (r *reader) isHeader(rows []row, separator byte) (bool, error) {
	first, texts := rows[0], rows[0].texts()
	if r.Header == WithHeader || isOwnHeader(texts) {
		return true, nil
	}
	body := slices.DeleteFunc(slices.Clone(rows[1:]), func(w row) bool { return slices.Equal(w.cells, first.cells) })
	below, above := censusOf(body), censusOf(rows[:1])
	known := knownColumns(first)
	unlike := len(body) > 0 && above.shapes&(numeric|numbered) == 0 && below.shapes&(lowerCase|capitalised) == 0
	counted := separator != anySeparator && countsColumns(texts) && below.shapes&above.shapes == 0
	switch {
	case known == 0 && !unlike && !counted, first.hasLabel(), r.recurs(first, separator):
		return false, nil
	case len(body) == 0:
		// Alone, "node1 node2" is a committee, and "member 1,member 2" an empty table.
		return known == len(texts) && (above.shapes&numbered == 0 || above.spaces), nil
	case hasSiblings(texts, below):
		return false, nil
	case known == len(texts), unlike && (known > 0 || below.shapes == numeric && len(body) > 1 && len(body[0].cells) <= len(first.cells)):
		return true, nil
	case counted: // in words that are not known here
	case slices.ContainsFunc(texts, func(s string) bool { return parseColumn(s).role == unknownColumn && shapeOf(s)&(numeric|numbered) != 0 }):
		return false, nil
	case known > 1:
		return true, nil
	case separator == anySeparator && (!unlike || len(body) < 3), len(texts) == 1:
		return false, nil // lists seldom have headers
	}
	return false, r.errorAt(first.at, "%.80q is either a header or a committee; choose with --header yes or --header no", first.line)
}

// countsColumns reports whether cells are like "V1,V2,V3" or "0,1,2".
func countsColumns(texts []string) bool {
	stem, from := strings.TrimRight(texts[0], "01"), 1
	if stem == "" {
		from = 0
	}
	for i, text := range texts {
		if text != stem+strconv.Itoa(from+i) {
			return false
		}
	}
	return len(texts) > 1
}

// recurs reports whether a cell of the first row is in another, anywhere in the file.
func (r *reader) recurs(first row, separator byte) bool {
	names := censusOf([]row{first}).names
	for w, err := range r.rows(first.end, separator) {
		if err == nil && slices.ContainsFunc(w.cells, func(c cell) bool { return names[c.text] }) && !slices.Equal(w.cells, first.cells) {
			return true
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
