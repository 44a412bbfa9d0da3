package format

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// This file decides which rows at the top are no committees, by the rules of docs/formats.md.
// What the rules leave open is refused.

const maxTitleRows = 5

// census is the names in some rows, and whether any has no digit, is no number, or is capitalised.
type census struct {
	names                    map[string]bool
	words, letters, capitals bool
}

func censusOf(rows []row) census {
	c := census{names: map[string]bool{}}
	for _, w := range rows {
		for _, name := range w.texts() {
			c.names[name] = true
			c.words, c.letters, c.capitals = c.words || !hasDigit(name), c.letters || !isNumber(name), c.capitals || isCapitalised(name)
		}
	}
	return c
}

func hasDigit(s string) bool { return strings.ContainsAny(s, "0123456789") }

// isNumber also takes a date or a percentage, but no address.
func isNumber(s string) bool {
	return hasDigit(s) && !strings.ContainsFunc(s, unicode.IsLetter) && !hasBracket(s) && !isAddress(s)
}

func isCapitalised(word string) bool {
	c, _ := utf8.DecodeRuneInString(word)
	return unicode.IsUpper(c) && !hasDigit(word)
}

var (
	sentenceWord = regexp.MustCompile(`^\p{Ll}+[.,!?]?$|^\d{4}-\d\d-\d\d`)
	labelLine    = regexp.MustCompile(`^\p{Lu}[\pL ]*:([\s,;]|$)`) // like "Saved: Monday"
)

// isSentence reports whether words are written like "Pairs to test" or "Saved 2030-01-02".
func isSentence(words []string) bool {
	return len(words) > 1 && isCapitalised(words[0]) && slices.ContainsFunc(words[1:], sentenceWord.MatchString)
}

// cutTitles splits the titles off the rows, leaving at least one row.
func cutTitles(rows []row, separator byte, isHeader func(row) bool) (titles, rest []row) {
	for n := min(maxTitleRows, len(rows)-1); n > 0; n-- {
		isData := func(w row) bool {
			texts := w.texts()
			switch words := strings.Fields(strings.Join(texts, " ")); {
			case labelLine.MatchString(w.line):
				return false
			case separator != anySeparator && len(texts) > 1:
				return true
			case isHeader(rows[n]):
				return separator == anySeparator && !isCapitalised(words[0])
			default:
				return !rows[n].spaced || !isSentence(words) || isSentence(strings.Fields(strings.Join(rows[n].texts(), " ")))
			}
		}
		if slices.ContainsFunc(rows[:n], isData) || labelLine.MatchString(rows[n].line) {
			continue
		}
		shared := censusOf(rows[n:]).names
		maps.DeleteFunc(shared, func(name string, _ bool) bool { return isNumber(name) }) // a title may hold a date
		if !slices.ContainsFunc(rows[:n], func(w row) bool { return slices.ContainsFunc(w.cells, func(c cell) bool { return shared[c.text] }) }) {
			return rows[:n], rows[n:]
		}
	}
	return nil, rows
}

// noteTitles reports the titles, and refuses a failed command's message among them.
func (r *reader) noteTitles(titles []row) error {
	for _, w := range titles {
		if isFailure(w.line) && labelLine.MatchString(w.line) || lastWords.MatchString(w.line) {
			return r.savedError(w.at, w.line)
		}
		r.notes.add(w.at, "skipped the title %.60q; if it is data, use --header no", strings.Join(w.texts(), " "))
	}
	return nil
}

// namesColumns reports whether a row's cells are column names: all of them or, in a table, two
// that are no attributes. One must give the members, and one be no host's name, as "node1" is.
func namesColumns(w row, separator byte) bool {
	var roles [ignoredColumn + 1]int
	sure := false
	for _, text := range w.texts() {
		c := parseColumn(text)
		roles[c.role]++
		sure = sure || c.role != unknownColumn && !c.hostlike
	}
	members := roles[memberColumn] + roles[rosterColumn] + min(roles[nameColumn], roles[labelColumn])
	return sure && members > 0 && (roles[unknownColumn] == 0 ||
		separator != anySeparator && roles[memberColumn]+roles[rosterColumn]+roles[nameColumn]+roles[labelColumn] > 1)
}

// isHeader decides whether the first of the rows names the columns, or refuses to.
func (r *reader) isHeader(rows []row, separator byte) (bool, error) {
	if r.Header == WithHeader || r.written {
		return true, nil
	}
	first, table := rows[0], separator != anySeparator
	body := slices.DeleteFunc(slices.Clone(rows[1:]), func(w row) bool { return slices.Equal(w.cells, first.cells) })
	texts, below := first.texts(), censusOf(body)
	var named, hostlike, strangers int // column names, those that a host could have, and other cells with a digit
	for _, text := range texts {
		switch c := parseColumn(text); {
		case c.hostlike:
			hostlike++
		case c.role == unknownColumn && hasDigit(text):
			strangers++
		case c.role != unknownColumn && c.role != attributeColumn:
			named++
		}
	}
	numbers := len(body) > 1 && first.isWide() && !below.letters && !slices.ContainsFunc(texts, isNumber)
	words := len(body) > 0 && !hasDigit(strings.Join(texts, ""))
	var header, doubt bool
	if table {
		header = namesColumns(first, separator) && strangers == 0 || numbers && words
		doubt = named > 1 || named > 0 && strangers == 0 && first.isWide() || words && !below.words && first.isWide() ||
			len(body) > 0 && countsColumns(texts) && (hostlike > 0 || !slices.ContainsFunc(body, func(w row) bool { return hasDigit(w.line) }))
	} else {
		header = namesColumns(first, separator) && len(body) > 0 && !below.words
		doubt = named > 1 || namesColumns(first, separator)
	}
	doubt = doubt || numbers || len(body) > 0 && isCapitalised(strings.Fields(texts[0])[0]) && !below.capitals
	switch {
	case !header && !doubt, slices.ContainsFunc(first.cells, cell.isLabel), hasSiblings(texts, below), r.recurs(first, separator):
		return false, nil
	case header:
		return true, nil
	}
	return false, r.errorAt(first.at, "%.80q is either a header or a committee; choose with --header yes or --header no", first.line)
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
	names, attributes := censusOf([]row{first}).names, map[int]bool{}
	for i, c := range first.cells[:min(len(first.cells), maxColumns)] {
		attributes[i] = separator != anySeparator && parseColumn(c.text).role == attributeColumn
	}
	for w := range r.rows(first.end, separator) {
		for i, c := range w.cells {
			if names[c.text] && !attributes[i] && !slices.Equal(w.cells, first.cells) {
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
