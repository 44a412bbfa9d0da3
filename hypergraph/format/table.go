package format

import (
	"regexp"
	"slices"
	"strings"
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
	if strings.HasPrefix(r.text, listMark) {
		r.Header = WithoutHeader
	}
	l, err := r.chooseLayout()
	if err != nil {
		return err
	}
	r.Format = CSV
	if l.separator == anySeparator {
		r.Format = List
	}
	for _, w := range l.titles {
		if isComplaint(w.line) {
			return r.savedError(w.at, w.line)
		}
		r.notes.add(w.at, titleNote, strings.Join(w.texts(), " "))
	}
	if l.header != nil {
		r.notes.add(l.header.at, "took %.80q as a header%s; if it is a committee, use --header no", l.header.line, describe(l.columns))
	}
	last, err := r.readRows(l)
	switch {
	case err != nil:
		return err
	case r.committees == 0 && l.header != nil:
		return r.errorAt(l.header.at, "nothing follows the header %.80q; if it is a committee, use --header no", l.header.line)
	case r.committees == 0:
		return r.nothingOf(List)
	case forced:
		return nil
	}
	return r.review(l, last)
}

// review looks for signs that a detected list or table is something else.
func (r *reader) review(l layout, last row) error {
	// A failed command leaves its message at the start or the end of its output.
	for _, w := range append(slices.Clip(l.body[:min(len(l.body), 5)]), last) {
		if (l.header == nil || !w.isWide()) && w.isMessage(l.separator, r.committees == 1) {
			return r.errorAt(w.at, "this looks like an error message, not committees: %.160q; run the command again, or if these are names, use --format %s", w.line, r.Format)
		}
	}
	for _, w := range l.body {
		for i, c := range w.cells {
			if !c.quoted && (i >= len(l.columns) || l.columns[i].holdsMembers()) && doubtfulName.MatchString(c.text) {
				r.warnings.add(w.at, "took %.32q as a member; remove it, or if it is one, put it in quotes", c.text)
			}
		}
	}
	wide := slices.ContainsFunc(l.body, row.isWide)
	switch {
	case !wide && (r.committees > 1 || r.expanded.names > 1):
		r.notes.add(nowhere, "took each line as a committee; for a list of hosts, use --format hosts")
	case wide && r.Format == List && r.namedAsTable():
		r.notes.add(nowhere, "took spaces as separators; if they are part of names, use --format csv")
	case r.Format == CSV && l.header == nil:
		for _, w := range l.body {
			if i := slices.IndexFunc(w.cells, cell.hasSpace); i >= 0 && (!w.isWide() || !r.namedAsTable()) {
				r.notes.add(w.at, "took %.64q as one name; to split at spaces too, use --format list", w.cells[i].text)
				break
			}
		}
	}
	return nil
}

func (r *reader) namedAsTable() bool { return r.extension == ".csv" || r.extension == ".tsv" }

// chooseLayout decides between a list and a table, which differ only in whether
// a space ends a name.
func (r *reader) chooseLayout() (layout, error) {
	if m := separatorLine.FindStringSubmatch(r.text); m != nil && r.Format != List {
		return r.layoutWith(len(m[0]), m[1][0])
	}
	separator := r.commonSeparator()
	switch {
	case r.Format == CSV && separator == anySeparator:
		return r.layoutWith(0, ',')
	case r.Format == List || separator == anySeparator:
		return r.layoutWith(0, anySeparator)
	}
	l, err := r.layoutWith(0, separator)
	if r.Format == CSV || l.header != nil || r.namedAsTable() {
		return l, err
	}
	switch isList, doubt := r.spacesSeparate(l.body); {
	case doubt != nil:
		return l, doubt
	case isList:
		return r.layoutWith(0, anySeparator)
	}
	return l, err
}

// spacesSeparate tells a list that has some commas from a table whose names
// have spaces, given the rows as a table's.
func (r *reader) spacesSeparate(rows []row) (bool, error) {
	divided := slices.DeleteFunc(slices.Clone(rows), func(w row) bool { return len(w.cells) == 1 && !w.padded })
	spaced := 0 // rows with spaces and no other separator
	for _, w := range rows {
		if len(w.cells) == 1 && !w.padded && w.cells[0].hasSpace() {
			spaced++
		}
	}
	if spaced > len(divided) {
		return true, nil
	}
	whole, spacedNames := censusOf(rows).names, false
	for _, w := range divided {
		for _, c := range w.cells {
			if !c.hasSpace() {
				continue
			}
			spacedNames = true
			if slices.ContainsFunc(strings.Fields(c.text), func(word string) bool { return whole[word] }) {
				return false, r.errorAt(w.at, "%.64q is either one name or several; choose with --format csv (one) or --format list (several)", c.text)
			}
		}
	}
	return spaced > 0 && !spacedNames, nil
}

// hasSpace reports whether a list would divide the cell at white space.
func (c cell) hasSpace() bool {
	return !c.quoted && strings.ContainsAny(c.text, " \t") && plainLength(c.text, anySeparator) < len(c.text)
}
