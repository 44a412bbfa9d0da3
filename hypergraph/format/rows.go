package format

import (
	"encoding/csv"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/text/chatter"
)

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
	at, end  int
	line     string // the first, trimmed
	cells    []cell // up to the last that is not empty
	padded   bool   // empty cells followed
	afterGap bool   // a blank line or a rule came before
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
		s := newSplitter(separator)
		for w := (row{end: from}); w.end < len(r.text); {
			line, _, _ := strings.Cut(r.text[w.end:], "\n")
			w = row{at: w.end, end: min(w.end+len(line)+1, len(r.text)), line: strings.TrimSpace(line), cells: w.cells[:0], afterGap: w.afterGap}
			if isFiller(w.line) {
				w.afterGap = w.afterGap || w.line == "" || isRule(w.line)
				continue
			}
			if err := s.split(&w, r.text); err != nil {
				yield(w, r.errorAt(w.at, "%w", err))
				return
			}
			if len(w.cells) > 0 && !yield(w, nil) {
				return
			}
			w.afterGap = len(w.cells) == 0
		}
	}
}

// sampleRows is how many rows decide a table's layout.
const sampleRows = 2000

// sample returns copies of the first rows. It stops at one that cannot be read, and however long
// they are, it has room for titles, a header and a row.
func (r *reader) sample(from int, separator byte) []row {
	var rows []row
	for w, err := range r.rows(from, separator) {
		if err != nil || len(rows) == sampleRows || len(rows) > chatter.MaxTitles+1 && w.at > from+4*headBytes {
			break
		}
		w.cells = slices.Clone(w.cells)
		rows = append(rows, w)
	}
	return rows
}

var (
	rangeText = regexp.MustCompile(`\[[\d,/ -]*\]`)
	// tuple matches a set, tuple or list as a program prints it.
	tuple = regexp.MustCompile(`^(?:\(([^()]+)\)|\{([^{}]+)\}|\[([^][]*["',][^][]*)\])[,;]?$`)

	// The commas and spaces of a range separate nothing, so they are hidden while a row is split.
	// No text holds a zero byte or a byte-order mark.
	hideRange = strings.NewReplacer(",", "\x00", " ", "\ufeff")
	showRange = strings.NewReplacer("\x00", ",", "\ufeff", " ")

	errUnclosed   = errors.New("a quotation mark is never closed; inside quotes, write it twice")
	errTooWide    = fmt.Errorf("%w: more than %d cells in a row", hypergraph.ErrTooLarge, hypergraph.MaxMembers)
	errAfterQuote = errors.New("text follows a closing quotation mark; put a separator there, or quote the whole name")
)

// splitter cuts rows into cells.
type splitter struct {
	separator byte
	opening   *regexp.Regexp // a quoted cell's start
	padded    *regexp.Regexp // quoted text with the blanks around it
	record    strings.Reader
	table     *csv.Reader
}

func newSplitter(separator byte) *splitter {
	blanks := "[" + strings.ReplaceAll(" \t", string(separator), "") + "]*"
	s := &splitter{separator: separator, opening: regexp.MustCompile(`(^|[` + string(separator) + `])` + blanks + `"`), padded: regexp.MustCompile(blanks + `("[^"]*")` + blanks)}
	s.table = csv.NewReader(&s.record)
	s.table.Comma, s.table.FieldsPerRecord, s.table.ReuseRecord = rune(separator), -1, true
	return s
}

// split fills in the cells of a row that holds its first line so far.
func (s *splitter) split(w *row, text string) (err error) {
	line := strings.Trim(cutComment(text[w.at:w.end], s.separator), " \n")
	s.table.LazyQuotes = !strings.Contains(line, `"`) || !s.opening.MatchString(line) // as in 19" rack
	for quotes := strings.Count(line, `"`); quotes%2 == 1 && !s.table.LazyQuotes && s.separator != anySeparator; {
		if w.end == len(text) {
			return errUnclosed
		}
		next, _, _ := strings.Cut(text[w.end:], "\n")
		quotes += strings.Count(next, `"`)
		line, w.end = text[w.at:w.end+len(next)], min(w.end+len(next)+1, len(text))
	}
	ranged := strings.Contains(line, "[")
	if ranged {
		line = rangeText.ReplaceAllStringFunc(line, hideRange.Replace)
	}
	if line != "" && strings.IndexByte("({[", line[0]) >= 0 {
		line = tuple.ReplaceAllString(line, "$1$2$3")
	}
	if s.separator == anySeparator {
		w.cells, err = splitList(w.cells, line)
	} else {
		w.cells, err = s.splitRecord(w.cells, line)
	}
	for i := range w.cells {
		c := &w.cells[i]
		if ranged {
			c.text = showRange.Replace(c.text)
		}
		if n := len(c.text); !c.quoted && n > 2 && c.text[0] == '\'' && c.text[n-1] == '\'' {
			*c = cell{c.text[1 : n-1], true}
		}
		c.text = strings.TrimSpace(c.text)
	}
	for len(w.cells) > 0 && w.cells[len(w.cells)-1].text == "" {
		w.cells, w.padded = w.cells[:len(w.cells)-1], true
	}
	return err
}

func (s *splitter) splitRecord(cells []cell, line string) ([]cell, error) {
	if !s.table.LazyQuotes && strings.ContainsAny(line, " \t") {
		line = s.padded.ReplaceAllString(line, "$1")
	}
	if line == "" {
		return cells, nil
	} else if strings.Count(line, string(s.separator)) > hypergraph.MaxMembers {
		return nil, errTooWide
	}
	s.record.Reset(line)
	fields, err := s.table.Read()
	if errors.Is(err, csv.ErrBareQuote) {
		return nil, errors.New("a quotation mark is inside a cell; quote the whole cell, and write the mark twice")
	} else if err != nil {
		return nil, errAfterQuote
	}
	first, _ := s.table.FieldPos(0)
	for i, field := range fields {
		number, column := s.table.FieldPos(i)
		c := cell{field, number > first || strings.HasPrefix(line[column-1:], `"`)}
		if !c.quoted {
			c.text = strings.TrimRight(strings.TrimSpace(field), ",;")
		}
		cells = append(cells, c)
	}
	return cells, nil
}

func splitList(cells []cell, line string) ([]cell, error) {
	const between = " \t,;"
	for line = strings.TrimLeft(line, between); line != ""; line = strings.TrimLeft(line, between) {
		from := 0
		for from < len(line) && line[from] == '"' { // again after each doubled mark
			length := strings.IndexByte(line[from+1:], '"')
			if length < 0 {
				return nil, errUnclosed
			}
			from += length + 2
		}
		end := strings.IndexAny(line[from:], between) + from
		if end < from {
			end = len(line)
		}
		switch {
		case len(cells) == hypergraph.MaxMembers:
			return nil, errTooWide
		case from == 0:
			cells = append(cells, cell{text: line[:end]})
		case from == end:
			cells = append(cells, cell{strings.ReplaceAll(line[1:end-1], `""`, `"`), true})
		default:
			return nil, errAfterQuote
		}
		line = line[end:]
	}
	return cells, nil
}

// cutComment tells the # of "a,b # why" from that of "C#" and, in a table, "Room #4".
func cutComment(line string, separator byte) string {
	if !strings.Contains(line, "#") {
		return line
	}
	quoted := false
	for i := range len(line) {
		quoted = quoted != (line[i] == '"')
		if line[i] == '#' && !quoted && i > 0 && line[i-1] <= ' ' && !isHashCell(line[i:]) &&
			(separator == anySeparator || i+1 == len(line) || !isDigit(line[i+1])) {
			return line[:i]
		}
	}
	return line
}
