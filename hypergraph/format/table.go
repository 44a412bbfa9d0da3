package format

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/convene-go/convene/internal/text/chatter"
)

// listMark, as a file's first line, says that every row after it is a committee.
const listMark = "# One committee per line, and no header.\n"

// separatorLine is how a file tells Excel its separator.
var separatorLine = regexp.MustCompile(`(?i)\A\s*"?sep=([\t;,|])"?[\t;,| ]*(\n|\z)`)

// layout is how a list or table is to be read.
type layout struct {
	separator   byte
	titles      []row
	header      *row
	columns     []column // nil if every cell is a member
	memberships bool     // each row adds a member to a named committee
	body        []row    // a sample
	from        int      // the offset after titles and header
}

func (r *reader) readTable() error {
	forced := r.Format != ""
	l, err := r.chooseLayout()
	if !r.written && (l.header == nil || l.separator == anySeparator) {
		err = cmp.Or(r.refuseForeign(), err)
	}
	if !forced {
		err = cmp.Or(r.refuseErrors(l.body...), err)
	}
	if err := cmp.Or(r.refuseErrors(l.titles...), err); err != nil {
		return err
	}
	for _, w := range l.titles {
		r.notes.add(w.at, "skipped the title %.60q; if it is data, use --header no", strings.Join(w.texts(), " "))
	}
	r.Format = CSV
	if l.separator == anySeparator {
		r.Format = List
	}
	if l.header != nil && r.Header != WithHeader {
		r.notes.add(l.header.at, "took %.80q as a header%s; if it is a committee, use --header no", l.header.line, describe(l.columns))
	}
	last, err := r.readRows(l)
	if err == nil && r.committees == 0 && l.header != nil {
		return r.errorAt(l.header.at, "nothing follows the header %.80q; if it is a committee, use --header no", l.header.line)
	}
	if err := r.orNothing(err); err != nil || forced {
		return err
	}
	r.review(l, last)
	return r.refuseErrors(last)
}

// review says what is doubtful about a list or table that was detected.
func (r *reader) review(l layout, last row) {
	first, gaps := l.body[0], 0
	for i, w := range l.body {
		if i > 0 && w.afterGap {
			gaps++
		}
		for i, c := range w.cells {
			switch {
			case c.quoted || i < len(l.columns) && !l.columns[i].holdsMembers():
			case doubtfulName.MatchString(c.text):
				r.warnings.add(w.at, "took %.32q as a member; remove it, or if it is one, put it in quotes", c.text)
			case l.header == nil && c.hasSpace() && (!w.isWide() || !r.namedAsTable()):
				r.notes.add(w.at, "took %.64q as one name; to split at spaces too, use --format list", c.text)
			}
		}
	}
	if r.Header == "" && l.header == nil && len(l.body) > 2 && gaps == 1 && l.body[1].afterGap && !r.recurs(first, l.separator) {
		r.warnings.add(first.at, "took %.80q as a committee; if it is a title, put # before it", first.line)
	}
	if strings.Count(last.line, " ") > 1 && !strings.ContainsAny(last.line, separators) && chatter.IsSentence(last.line) {
		r.warnings.add(last.at, "took %.80q as names; if it is a remark, put # before it", last.line)
	}
	if !slices.ContainsFunc(l.body, row.isWide) && (r.committees > 1 || r.ranges.Names() > 1) {
		r.notes.add(nowhere, "took each line as a committee; for a list of hosts, use --format hosts")
	}
}

func (r *reader) namedAsTable() bool { return r.extension == ".csv" || r.extension == ".tsv" }

// separator returns what a first line "sep=;" says and the offset after it, or else the separator
// that divides the most rows, which is anySeparator if none divides any.
func (r *reader) separator() (separator byte, from int) {
	if m := separatorLine.FindStringSubmatch(r.text); m != nil {
		return m[1][0], len(m[0])
	}
	separator, most := anySeparator, 0
	for _, s := range []byte(separators) {
		if strings.IndexByte(r.text, s) < 0 {
			continue
		}
		if n := len(slices.DeleteFunc(r.sample(0, s), func(w row) bool { return len(w.texts()) < 2 })); n > most {
			separator, most = s, n
		}
	}
	return separator, 0
}

// chooseLayout decides between a list and a table, which differ only in what ends a name.
func (r *reader) chooseLayout() (layout, error) {
	if r.Format == List {
		return r.layoutWith(0, anySeparator)
	}
	separator, from := r.separator()
	if r.written || r.Format == CSV && separator == anySeparator {
		separator = ','
	}
	l, err := r.layoutWith(from, separator)
	if separator == anySeparator || from > 0 || r.Format == CSV || l.header != nil || r.namedAsTable() {
		return l, err
	}
	switch isList, doubt := r.isList(l.body); {
	case doubt != nil:
		return l, doubt
	case isList:
		return r.layoutWith(0, anySeparator)
	}
	return l, err
}

// layoutWith finds the titles and the header, given the separator.
func (r *reader) layoutWith(from int, separator byte) (layout, error) {
	l := layout{separator: separator, from: from, body: r.sample(from, separator)}
	if r.Header == WithoutHeader || len(l.body) == 0 {
		return l, nil
	}
	if !r.written {
		l.titles, l.body = cutTitles(l.body, separator, func(rows []row) bool {
			return headingsOf(rows[0]).namesColumns(separator) || r.Header == WithHeader && separator != anySeparator && r.firstRow(rows, separator) != committee
		})
	}
	first := l.body[0]
	l.from = first.at
	if separator != anySeparator && !r.written && isMatrix(first.cells, l.body[1:]) {
		return l, r.errorAt(first.at, "this is a matrix of ticks, which is not read; save the columns committee and member, with a row for each tick, or if these are names, use --header no")
	}
	is := header
	if r.Header != WithHeader && !r.written {
		is = r.firstRow(l.body, separator)
	}
	if is == committee {
		return l, nil
	}
	var columns []column
	if !first.isSentence(separator) || first.isWide() && separator != anySeparator || headingsOf(first).namesColumns(separator) {
		columns = columnsOf(first, l.body[1:]) // the words of a title name no columns
	}
	if is == either {
		return l, r.errorAt(first.at, "%.80q is either a header or a committee; choose with --header yes%s or --header no", first.line, describe(columns))
	}
	l.header, l.body, l.from = &first, l.body[1:], first.end
	l.columns, l.memberships = columns, isMembershipTable(columns)
	return l, nil
}

// isList tells a list that has some commas from a table whose names have spaces, given the
// rows as a table's.
func (r *reader) isList(rows []row) (bool, error) {
	divided := slices.DeleteFunc(slices.Clone(rows), func(w row) bool { return !w.isWide() && !w.padded })
	spaced := 0 // rows with spaces and no other separator
	for _, w := range rows {
		if !w.isWide() && !w.padded && w.cells[0].hasSpace() {
			spaced++
		}
	}
	if spaced > len(divided) {
		return true, nil
	}
	whole, spacedNames := censusOf(rows...).names, false
	for _, w := range rows {
		for _, c := range w.cells {
			inner := (w.isWide() || w.padded) && c.hasSpace()
			spacedNames = spacedNames || inner
			if c.hasComma() || inner && slices.ContainsFunc(strings.Fields(c.text), func(word string) bool { return whole[word] }) {
				return false, r.errorAt(w.at, "%.64q is either one name or several; choose with --format csv (one) or --format list (several), or write each committee on a line of its own", c.text)
			}
		}
	}
	return spaced > 0 && !spacedNames, nil
}

// hasSpace and hasComma report whether a list would divide the cell there.
func (c cell) hasSpace() bool { return c.has(" \t") }
func (c cell) hasComma() bool { return c.has(",;") }

func (c cell) has(chars string) bool {
	return !c.quoted && strings.ContainsAny(c.text, chars) && strings.ContainsAny(rangeText.ReplaceAllString(c.text, ""), chars)
}
