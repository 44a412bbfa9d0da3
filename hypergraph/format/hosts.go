package format

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/convene-go/convene/internal/text/hostrange"
	"github.com/convene-go/convene/internal/topology"
)

var (
	// A column under hostHeading has hosts wherever it stands. One under firstHeadings must come
	// first: beside others, "nodes" may count them.
	hostHeading   = regexp.MustCompile(`(?i)^(host|host[ _]?names?|node[ _]?name|nodelist)$`)
	firstHeadings = wordSet("hosts node nodes name member members machines servers ip address fqdn")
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
		if !topology.IsHost(name) {
			return r.errorAt(at, "%.64q is not a host's name or address; %s", name, awkRemedy)
		}
		if err := r.addMember(at, name); err != nil {
			return err
		}
		seen[name], r.hosts = true, append(r.hosts, strings.Clone(name))
	}
	return nil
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
	var lines, mixed int // the latter begin with two kinds of name, as "node1 idle" does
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
		lines++
		if len(words) > 1 && kindOf(words[0]) != kindOf(words[1]) && (!hasBracket(w.line) || !strings.Contains(w.line, ",")) {
			mixed++
		}
		for _, text := range words {
			text, excluded := strings.CutPrefix(text, "^") // Open MPI
			p, err := r.parse(&r.expanded, text)
			if err != nil {
				return r.explain(w.at, r.errorAt(w.at, "%w", err))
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
	} else if mixed > 1 && mixed == lines {
		return r.errorAt(last.at, "%.80q is either several hosts, or a row of a table; write one host on each line, head its column \"host\", or %s", last.line, awkRemedy)
	}
	r.warnOfSentence(last)
	return r.refuseErrors(last)
}

// hostsColumn returns the column that a row heads as the hosts', or -1.
func hostsColumn(w row) int {
	if hasDigit(w.line) || strings.Contains(w.line, "=") || sentence.MatchString(w.line) && !strings.ContainsAny(w.line, separators) {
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
	l.separator, l.from = r.separator()
	l.body, column = r.sample(l.from, l.separator), -1
	isHeader := func(rows []row) bool { return hostsColumn(rows[0]) >= 0 }
	if r.Header != WithoutHeader && len(l.body) > 0 {
		l.titles, l.body = cutTitles(l.body, l.separator, isHeader)
		first := l.body[0]
		l.from = first.at
		switch {
		case r.Header == WithHeader || isHeader(l.body):
			l.header, l.body, l.from = &first, l.body[1:], first.end
			if first.isWide() {
				column = hostsColumn(first)
			}
			if first.isWide() && column < 0 {
				column = max(0, slices.IndexFunc(first.cells, func(c cell) bool { return parseColumn(c.text).holdsMembers() }))
			}
		case len(l.body) > 1 && r.mayHeadHosts(l):
			err = r.errorAt(first.at, "%.80q is either a header or hosts; choose with --header yes or --header no", first.line)
		}
	}
	if column < 0 {
		l.separator = anySeparator
	}
	if l.separator == anySeparator && (column < 0 || !hostHeading.MatchString(l.header.cells[column].text)) {
		err = cmp.Or(r.refuseForeign(), err)
	}
	err = cmp.Or(r.refuseErrors(l.body...), err, r.noteTitles(l.titles))
	if l.header != nil && r.Header == "" {
		r.notes.add(l.header.at, "took %.60q as a header; if it names a host, use --header no", l.header.line)
	}
	return l, column, err
}

// mayHeadHosts asks more than [reader.firstRow] does, as "login" or "server" above numbered hosts is usual.
func (r *reader) mayHeadHosts(l layout) bool {
	first := l.body[0]
	if strings.ContainsAny(first.line, "=:#") || !first.isWide() && headingsOf(first).others > 0 && !sentence.MatchString(first.line) {
		return false
	}
	return (isCapitalised(first.line) || first.isWide() && !hasDigit(first.line)) && r.firstRow(l.body, l.separator) != committee
}
