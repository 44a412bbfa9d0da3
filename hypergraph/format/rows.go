package format

import (
	"iter"
	"slices"
	"strings"

	"github.com/convene-go/convene/hypergraph"
)

// encoding/csv will not do here: it splits "node[1,3]", and knows neither spaces
// as separators, comments after data, nor which cells were quoted.

const (
	// separators are those of a table, the least likely to be in a name first.
	separators = "\t;,|"
	// anySeparator is the separator of a list: white space, commas and semicolons.
	anySeparator = ' '
)

type cell struct {
	text   string // trimmed
	quoted bool
}

// row is a line of a list or table, or several if a quoted cell spans them.
type row struct {
	at, end int
	line    string // the first, trimmed
	cells   []cell // up to the last that is not empty
	padded  bool   // empty cells followed
	spaced  bool   // a blank line or a rule came before
}

func (w row) isWide() bool { return len(w.cells) > 1 }

// texts returns the cells that are not empty.
func (w row) texts() []string {
	var texts []string
	for _, c := range w.cells {
		if c.text != "" {
			texts = append(texts, c.text)
		}
	}
	return texts
}

// rows yields the rows from an offset on. Each reuses the cells of the one before.
func (r *reader) rows(from int, separator byte) iter.Seq2[row, error] {
	return func(yield func(row, error) bool) {
		var w row
		for at := from; at < len(r.text); {
			line, _, _ := strings.Cut(r.text[at:], "\n")
			w.at, w.line, w.cells, w.padded = at, strings.TrimSpace(line), w.cells[:0], false
			if isFiller(w.line) {
				w.spaced = w.spaced || w.line == "" || isRule(w.line)
				at += len(line) + 1
				continue
			}
			if err := r.splitRow(&w, separator); err != nil {
				yield(w, err)
				return
			}
			for len(w.cells) > 0 && w.cells[len(w.cells)-1].text == "" {
				w.cells, w.padded = w.cells[:len(w.cells)-1], true
			}
			if len(w.cells) > 0 {
				w.unwrap()
			}
			if len(w.cells) > 0 && !yield(w, nil) {
				return
			}
			at, w.spaced = w.end, len(w.cells) == 0
		}
	}
}

// unwrap removes what a program prints around a tuple, set or list, and around
// each string in it: ('a', 'b').
func (w *row) unwrap() {
	first, last := &w.cells[0], &w.cells[len(w.cells)-1]
	if !first.quoted && !last.quoted && len(first.text) > 1 && encloses(first.text, last.text, w.isWide()) {
		first.text = strings.TrimSpace(first.text[1:])
		last.text = strings.TrimSpace(last.text[:len(last.text)-1])
	}
	for i, c := range w.cells {
		if n := len(c.text); !c.quoted && n > 2 && c.text[0] == '\'' && c.text[n-1] == '\'' && strings.TrimSpace(c.text[1:n-1]) != "" {
			w.cells[i] = cell{strings.TrimSpace(c.text[1 : n-1]), true}
		}
	}
}

// encloses reports whether a row's first cell opens a bracket that only its last closes.
func encloses(first, last string, wide bool) bool {
	i := strings.IndexByte("({[", first[0])
	if i < 0 || last[len(last)-1] != ")}]"[i] {
		return false
	}
	closes := strings.IndexByte(first, ")}]"[i])
	if wide {
		return closes < 0
	}
	// Alone, [1-4] is a range and [::1] an address.
	return closes == len(first)-1 && strings.TrimSpace(first[1:closes]) != "" && (first[0] != '[' || first[1] == '\'')
}

func separates(c, separator byte) bool {
	return c == separator || separator == anySeparator && (c == '\t' || c == ',' || c == ';')
}

// splitRow fills in the cells and the end of the row at w.at.
func (r *reader) splitRow(w *row, separator byte) error {
	text, i := r.text, w.at
	skipBlanks := func() {
		for i < len(text) && (text[i] == ' ' || text[i] == '\t' && separator != '\t') {
			i++
		}
	}
	for {
		skipBlanks()
		var c cell
		if i < len(text) && text[i] == '"' {
			length := quotedLength(text[i:])
			if length < 0 {
				return r.errorAt(i, `a quotation mark is never closed; inside quotes, write it twice`)
			}
			c = cell{strings.TrimSpace(strings.ReplaceAll(text[i+1:i+length-1], `""`, `"`)), true}
			i += length
			if separator != anySeparator {
				skipBlanks()
			}
			if i < len(text) && text[i] != '\n' && text[i] != '#' && !separates(text[i], separator) {
				return r.errorAt(i, "text follows a closing quotation mark; put a separator there, or quote the whole name")
			}
		} else {
			length := plainLength(text[i:], separator)
			c.text = strings.TrimSpace(text[i : i+length])
			if separator != anySeparator {
				c.text = strings.TrimRight(c.text, ",; ")
			}
			i += length
		}
		if c.text != "" || separator != anySeparator {
			w.cells = append(w.cells, c)
		}
		if len(w.cells) > hypergraph.MaxMembers {
			return r.errorAt(w.at, "%w: more than %d cells in a row", hypergraph.ErrTooLarge, hypergraph.MaxMembers)
		}
		if i == len(text) || !separates(text[i], separator) {
			rest, _, _ := strings.Cut(text[i:], "\n")
			w.end = min(i+len(rest)+1, len(text))
			return nil
		}
		i++
	}
}

// quotedLength measures the quoted text that s begins with, or returns -1.
func quotedLength(s string) int {
	for i := 1; ; i++ {
		n := strings.IndexByte(s[i:], '"')
		if n < 0 {
			return -1
		}
		i += n + 1
		if i == len(s) || s[i] != '"' {
			return i
		}
	}
}

// plainLength measures a cell up to its separator, a comment or the line's end.
func plainLength(s string, separator byte) int {
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\n', separates(c, separator):
			return i
		case c == '[':
			i += rangeLength(s[i:])
		case c == '#' && beginsComment(s, i, separator):
			return i
		}
	}
	return len(s)
}

// rangeLength returns the position of the bracket that closes a range, whose
// commas separate nothing, or 0 if s does not begin with one.
func rangeLength(s string) int {
	rest := strings.TrimLeft(s[1:], "0123456789,-/ ")
	if !strings.HasPrefix(rest, "]") {
		return 0
	}
	return len(s) - len(rest)
}

// beginsComment tells the # of "a,b # why" from that of "C#" and "Room #4".
func beginsComment(s string, i int, separator byte) bool {
	switch {
	case i > 0 && s[i-1] > ' ', isHashCell(s[i:]):
		return false
	case separator == anySeparator || i+1 == len(s):
		return true
	}
	return s[i+1] <= ' ' || i > 0 && !isDigit(s[i+1])
}

// sampleRows is how many rows decide a table's layout.
const sampleRows = 2000

// sample returns copies of the first rows. It stops at one that cannot be read.
func (r *reader) sample(from int, separator byte) []row {
	var rows []row
	for w, err := range r.rows(from, separator) {
		if err != nil || len(rows) == sampleRows || len(rows) > maxTitleRows && w.at > 32*sampleBytes {
			break
		}
		w.cells = slices.Clone(w.cells)
		rows = append(rows, w)
	}
	return rows
}

// commonSeparator returns the separator that divides most of the first lines, or
// anySeparator if none divides any.
func (r *reader) commonSeparator() byte {
	var lines [len(separators)]int
	n := 0
	for _, line := range r.lines() {
		n++
		if n > sampleRows {
			break
		}
		for i, divides := range dividers(line) {
			if divides {
				lines[i]++
			}
		}
	}
	if most := slices.Max(lines[:]); most > 0 {
		return separators[slices.Index(lines[:], most)]
	}
	return anySeparator
}

// dividers reports which of the separators stand before a cell of a line.
func dividers(line string) (found [len(separators)]bool) {
	seen := found
	for i := 0; i < len(line); i++ {
		c := line[i]
		if k := strings.IndexByte(separators, c); k >= 0 {
			seen[k] = true
			continue
		}
		switch {
		case c == ' ':
			continue
		case c == '#' && beginsComment(line, i, ','):
			return found
		case c == '"':
			i += max(quotedLength(line[i:]), 1) - 1
		case c == '[':
			i += rangeLength(line[i:])
		}
		found = seen
	}
	return found
}
