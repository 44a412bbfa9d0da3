package format

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/convene-go/convene/internal/text/hostrange"
	"github.com/convene-go/convene/internal/topology"
)

var (
	// A column under hostHeading has hosts wherever it stands. One under firstHeadings must come
	// first: beside others, "nodes" may count them.
	hostHeading   = regexp.MustCompile(`(?i)^(host|host[ _]?names?|node[ _]?name|nodelist)$`)
	firstHeadings = wordSet("hosts node nodes name members machines servers")
	stateLine     = regexp.MustCompile(`^[^\s,]*\d[^\s,]*\s+\pL+(\s+[^=\s]|$)`) // like "node1 idle"
)

// readListing reads the text if package topology knows its tool.
func (r *reader) readListing() (known bool, err error) {
	listing, err := topology.Hosts(topology.File{Text: r.text, Path: r.path, OfHosts: r.Format == Hosts})
	if bad, ok := errors.AsType[*topology.LineError](err); ok {
		return true, &Error{Line: bad.Line, Err: bad.Err}
	} else if err != nil {
		return true, r.errorAt(0, "%w", err)
	} else if listing == nil {
		return false, nil
	}
	r.Format = Hosts
	for _, text := range listing.Notes {
		r.notes = append(r.notes, remark{text: text, at: nowhere})
	}
	for _, text := range listing.Warnings {
		r.warnings = append(r.warnings, remark{text: text, at: nowhere})
	}
	return true, r.addHosts(0, listing.Hosts, map[string]bool{})
}

// addHosts adds those that were not seen: MPI lists a host once for each process.
func (r *reader) addHosts(at int, names []string, seen map[string]bool) error {
	for _, name := range names {
		if seen[name] {
			continue
		}
		if name == "" || strings.ContainsFunc(name, isNotInHost) && !isAddress(name) {
			return r.errorAt(at, "%.64q is not a host's name or address; %s", name, awkRemedy)
		}
		if err := r.addMember(at, name); err != nil {
			return err
		}
		seen[name], r.hosts = true, append(r.hosts, strings.Clone(name))
	}
	return nil
}

func isNotInHost(c rune) bool {
	return !unicode.In(c, unicode.Letter, unicode.Digit, unicode.Mark) && !strings.ContainsRune(".-_", c)
}

// readHosts counts every range before it expands any.
func (r *reader) readHosts() error {
	r.Format = Hosts
	if known, err := r.readListing(); known {
		return err
	}
	r.text = topology.BlankComments(r.text)
	l, column, err := r.hostsLayout()
	if err != nil {
		return err
	}
	type pattern struct {
		hostrange.Pattern
		at int
	}
	var found []pattern
	var last row
	seen := map[string]bool{}
	for w, err := range r.rows(l.from, l.separator) {
		if err != nil {
			return err
		} else if l.header != nil && slices.Equal(w.cells, l.header.cells) {
			continue // files joined end to end
		} else if n := len(w.cells); column >= n || column > 0 && l.separator == anySeparator && n != len(l.header.cells) {
			return r.errorAt(w.at, "the row has %d cells, but the header has %d; put the hosts in the first column", n, len(l.header.cells))
		} else if column >= 0 {
			w.line = w.cells[column].text
		}
		words, err := topology.HostLine(w.line)
		if err != nil {
			return r.explain(w.at, r.errorAt(w.at, "%w", err))
		}
		for _, word := range words {
			word, excluded := strings.CutPrefix(word, "^") // Open MPI
			p, err := r.parse(w.at, &r.expanded, word)
			if err != nil {
				return r.explain(w.at, err)
			} else if !excluded {
				found = append(found, pattern{p, w.at})
				continue
			}
			for _, name := range p.Append(nil) {
				seen[name] = true
			}
		}
		last = w
	}
	for _, p := range found {
		if err := r.addHosts(p.at, p.AppendAsSlurm(nil), seen); err != nil {
			return r.explain(p.at, err)
		}
	}
	if r.hosts == nil {
		return r.nothing("hosts", "write one on each line, or a range such as node[01-16]")
	}
	return r.checkEnd(last)
}

// hostsColumn returns the column that a row heads as the hosts', or -1.
func hostsColumn(w row) int {
	if hasDigit(w.line) || strings.Contains(w.line, "=") || isSentence(strings.Fields(w.line)) && !strings.ContainsAny(w.line, separators) {
		return -1
	}
	i := slices.IndexFunc(w.cells, func(c cell) bool { return hostHeading.MatchString(c.text) })
	if i < 0 && firstHeadings[strings.ToLower(w.cells[0].text)] {
		return 0
	}
	return i
}

// hostsLayout returns the column of the hosts if the file is a table, and else -1.
func (r *reader) hostsLayout() (l layout, column int, err error) {
	separator, from := r.separator()
	l, column = layout{separator: anySeparator, from: from}, -1
	for _, s := range []byte{separator, anySeparator} {
		if l.body = r.sample(from, s); r.Header == WithoutHeader || len(l.body) == 0 {
			continue
		}
		l.titles, l.body = cutTitles(l.body, s, func(w row) bool { return hostsColumn(w) >= 0 })
		first := l.body[0]
		if l.from = first.at; hostsColumn(first) >= 0 || r.Header == WithHeader {
			l.header, l.body, l.from = &first, l.body[1:], first.end
			if first.isWide() {
				l.separator, column = s, max(hostsColumn(first), 0)
			}
			break
		}
	}
	if l.separator == anySeparator && (column < 0 || !hostHeading.MatchString(l.header.cells[column].text)) {
		err = r.refuseForeign()
	}
	if err = cmp.Or(err, r.noteTitles(l.titles)); err != nil || len(l.body) == 0 {
		return l, column, err
	}
	switch first := l.body[0]; {
	case lastWords.MatchString(first.line):
		err = r.savedError(first.at, first.line)
	case l.header != nil && r.Header == "":
		r.notes.add(l.header.at, "took %.60q as a header; if it names a host, use --header no", l.header.line)
	case l.header != nil || len(l.body) == 1:
	case r.Header == "" && first.isWide() && !strings.ContainsAny(first.line, "0123456789=:#") && !censusOf(l.body[1:]).words:
		err = r.errorAt(first.at, "%.80q is either a header or hosts; choose with --header yes or --header no", first.line)
	case stateLine.MatchString(first.line) && stateLine.MatchString(l.body[1].line):
		err = r.errorAt(first.at, "%.80q is either several hosts, or one with its state; put commas between hosts, or %s", first.line, awkRemedy)
	}
	return l, column, err
}
