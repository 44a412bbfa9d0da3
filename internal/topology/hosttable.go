package topology

import (
	"encoding/csv"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/convene-go/convene/internal/text/chatter"
)

// This file finds the titles and the header of a host file, and the hosts' column under it.

var (
	// A column under hostHeading has hosts wherever it stands. One under firstHeading must come
	// first: beside others, "nodes" may count them. One under likelyHeading needs the user's word.
	hostHeading   = regexp.MustCompile(`(?i)^(host|host[ _]?names?|node[ _]?name|nodelist)$`)
	firstHeading  = regexp.MustCompile(`(?i)^(hosts|nodes?|name|members?|machines|servers|ip|address|fqdn)$`)
	likelyHeading = regexp.MustCompile(`(?i)^(node|server|machine|member|client|source|src|sender|committee|group|user)s?$`)
	capitalised   = regexp.MustCompile(`^\p{Lu}[^\s\d]*(\s|$)`)
)

// hostTable says where the hosts are. If it has fewer than two headings, they are whole lines.
type hostTable struct {
	from      int  // the number of the first line after titles and header
	separator rune // ' ' for any white space
	headings  []string
	column    int
}

// asHeader splits a line at a tab, semicolon, comma or |, whichever it has in that order, or else at spaces.
// The column is -1 if no heading names it.
func asHeader(line string) (t hostTable) {
	t.separator, t.headings = ' ', strings.Fields(line)
	for _, separator := range "|,;\t" {
		if strings.ContainsRune(line, separator) {
			t.separator, t.headings = separator, strings.Split(strings.TrimRight(line, "|,;\t "), string(separator))
		}
	}
	for i, heading := range t.headings {
		t.headings[i] = strings.Trim(heading, `" `)
	}
	t.column = slices.IndexFunc(t.headings, hostHeading.MatchString)
	switch {
	case strings.ContainsAny(line, "0123456789="), t.separator == ' ' && chatter.IsSentence(line):
		t.column = -1
	case t.column < 0 && firstHeading.MatchString(t.headings[0]):
		t.column = 0
	}
	return t
}

// readTop passes over the titles, decides whether a header follows, and refuses what is no host file.
func (r *hostFile) readTop(f File) (hostTable, error) {
	var numbers []int
	var top []string
	for number, line := range hostLines(f.Text, 0) {
		if len(top) == chatter.ForeignLines {
			break
		}
		numbers, top = append(numbers, number), append(top, line)
	}
	n := 0
	if !f.NoHeader {
		n = countTitles(top, numbers)
	}
	if n == len(top) {
		return hostTable{}, nil
	}
	t, first := asHeader(top[n]), strings.TrimSpace(top[n])
	headed := f.Header || t.column >= 0 && !f.NoHeader
	// A column headed "host" has hosts, whatever is beside it.
	trusted := headed && (t.separator != ' ' || t.column >= 0 && hostHeading.MatchString(t.headings[t.column]))
	for i, line := range top {
		line = strings.TrimSpace(line)
		if err := chatter.Foreign(line); err != nil && !trusted {
			return t, onLine(numbers[i], err)
		} else if i <= n && chatter.IsError(line) {
			return t, onLine(numbers[i], chatter.SavedError(line))
		} else if i < n {
			r.Notes = append(r.Notes, fmt.Sprintf("line %d: skipped the title %.60q; if it is data, use --header no", numbers[i], line))
		}
	}
	switch {
	case f.Header && t.column < 0:
		t.column = max(0, slices.IndexFunc(t.headings, likelyHeading.MatchString))
	case !headed && !f.NoHeader && mayBeHeader(t, top[n:]):
		return t, onLine(numbers[n], fmt.Errorf("%.80q is either a header or hosts; choose with --header yes or --header no", first))
	case !headed:
		return hostTable{from: numbers[n]}, nil
	case !f.Header:
		r.Notes = append(r.Notes, fmt.Sprintf("line %d: took %.60q as a header; if it names a host, use --header no", numbers[n], first))
	}
	if t.separator == ' ' && chatter.IsSentence(first) {
		t.headings, t.column = nil, 0 // the words of a title name no columns
	}
	t.from = numbers[n] + 1
	return t, nil
}

// countTitles counts the labels at the top, and the capitalised lines before a header, or before a gap
// if one of them is a sentence.
func countTitles(top []string, numbers []int) (titles int) {
	sentence := false
	for i, line := range top[:max(0, min(len(top)-1, chatter.MaxTitles))] {
		line = strings.Trim(line, ",;\t ")
		if strings.HasSuffix(line, `"`) {
			line = strings.Trim(line, `",;`) // a spreadsheet's cell
		}
		isLabel := chatter.IsLabel(line)
		if !isLabel && (!capitalised.MatchString(line) || asHeader(top[i]).column >= 0 || strings.ContainsAny(line, "=;\t")) {
			break
		}
		sentence = sentence || chatter.IsSentence(line)
		isSetOff := isLabel && titles == i || sentence && numbers[i+1] > numbers[i]+1
		if asHeader(top[i+1]).column >= 0 || isSetOff && !chatter.IsSentence(top[i+1]) {
			titles = i + 1
		}
	}
	return titles
}

// mayBeHeader reports whether the first line is a sentence, or has headings such as "Server",
// "server,client", or "box,owner" above a name with a digit. Alone, "login" or "server" is a usual host.
func mayBeHeader(t hostTable, lines []string) bool {
	first := strings.TrimSpace(lines[0])
	switch isLikely := slices.ContainsFunc(t.headings, likelyHeading.MatchString); {
	case len(lines) == 1 || strings.ContainsAny(first, "=:#"):
		return false
	case chatter.IsSentence(first):
		return true
	case strings.ContainsAny(first, "0123456789"):
		return false
	case len(t.headings) == 1:
		return isLikely && capitalised.MatchString(first)
	default:
		return isLikely || strings.ContainsAny(lines[1], "0123456789")
	}
}

// hostLines yields the lines that say something, from a number on.
func hostLines(text string, from int) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for number, line := range numberedLines(text) {
			if number >= from && !isComment(line) && !separatorLine.MatchString(line) && !yield(number, line) {
				return
			}
		}
	}
}

// separatorLine is how a file tells Excel its separator.
var separatorLine = regexp.MustCompile(`^"?sep=[\t;,|]`)

// eachRow hands visit the part of each row that has hosts.
func (t hostTable) eachRow(text string, visit func(number int, hosts string) error) error {
	var row strings.Reader
	table := csv.NewReader(&row)
	table.Comma, table.FieldsPerRecord, table.LazyQuotes, table.TrimLeadingSpace = t.separator, -1, true, t.separator != '\t'
	opened := 0 // the line in which a quoted cell began that has not ended
	for number, line := range hostLines(text, t.from) {
		cells, odd := []string{line}, strings.Count(line, `"`)%2 == 1
		switch {
		case opened > 0 && odd:
			opened = 0
			continue
		case opened > 0:
			continue
		case len(t.headings) < 2:
		case t.separator == ' ':
			cells = strings.Fields(line)
		default:
			row.Reset(strings.TrimRight(line, " "))
			cells, _ = table.Read() // with lazy quotes, any line can be read
			if odd && strings.Contains(line, string(t.separator)+`"`) {
				opened = number
			}
		}
		var err error
		if t.column >= len(cells) || t.separator == ' ' && t.column > 0 && len(cells) != len(t.headings) {
			err = fmt.Errorf("the row has %d cells, but the header has %d; put the hosts in the first column", len(cells), len(t.headings))
		} else if hosts := strings.TrimSpace(cells[t.column]); t.headings == nil || hosts != t.headings[t.column] { // files may be joined end to end
			err = visit(number, hosts)
		}
		if err != nil {
			return onLine(number, chatter.Explain(line, err))
		}
	}
	if opened > 0 {
		return onLine(opened, errors.New("a quotation mark is never closed; inside quotes, write it twice"))
	}
	return nil
}
