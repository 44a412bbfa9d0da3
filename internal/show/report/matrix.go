package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/text/phrase"
)

const (
	// So many members get their values, and so many their signs, however narrow the terminal is.
	alwaysValues = 6
	alwaysSigns  = 32
	maxSigns     = 99 // a column's heading has two digits
	// The list that stands in for a larger matrix:
	listedMembers  = 24
	listedPartners = 4
)

// matrix draws pairs.
type matrix struct {
	*pairs
	verdicts map[string]string
	number   string // empty if there is none
	shown    [len(signs)]bool
}

// WriteMatrix writes the pairs of the report's plan in the fullest form that fits so many columns:
// a matrix of values, one of signs, or a list of the members that are not good.
func (r *Report) WriteMatrix(w io.Writer, p *plan.Plan, width int) error {
	var t text
	m := &matrix{pairs: r.pairs(p), verdicts: r.Verdicts.byMember()}
	title := "states"
	if len(r.Numbers) > 0 {
		m.number = r.Numbers[0].Name
		title = fmt.Sprintf("%s, median %s", m.number, figure(r.Numbers[0].Median, ""))
	}
	if len(m.cells) == 0 {
		t.line("%s: no committee is a pair, so there is no matrix. The table of 'convene report' has them all.", r.Plan)
	} else {
		t.line("%s: %s", r.Plan, title)
		t.gap()
		m.write(&t, width)
		if m.others > 0 {
			t.line("Left out: %s of more or fewer than two members, which the verdict counts too.", phrase.Count(m.others, "committee"))
		}
	}
	t.gap()
	r.writeQualifiedVerdict(&t)
	return t.writeTo(w)
}

func (m *matrix) write(t *text, width int) {
	n := m.graph.NumMembers()
	var lines []string
	fits := func(always int) bool {
		return n <= always || !slices.ContainsFunc(lines, func(line string) bool { return utf8.RuneCountInString(line) > width })
	}
	if n <= maxSigns {
		if lines = m.grid(true); !fits(alwaysValues) {
			lines = m.grid(false)
		}
	}
	if n > maxSigns || !fits(alwaysSigns) {
		m.list(t)
		return
	}
	for _, line := range lines {
		t.line("%s", line)
	}
	m.legend(t)
	if m.ordered {
		t.line("The row is the first of a pair, and the column the second.")
	}
}

// grid numbers its columns, so that long names stand whole, and only once.
func (m *matrix) grid(withValues bool) []string {
	n := hypergraph.MemberID(m.graph.NumMembers())
	m.shown = [len(signs)]bool{}
	// The first two rows are the heading, in which a column of signs has its number downwards.
	cells, rows := make([][]string, 2+n), [][]string{{"", "", "", "", ""}, {"", "MEMBER", "", "MEDIAN", "VERDICT"}}
	for a := range n {
		tens, units := strings.TrimPrefix(strconv.Itoa(int(a+1)/10), "0"), strconv.Itoa(int(a+1)%10)
		if withValues {
			tens, units = "", tens+units+" "
		}
		cells[0], cells[1] = append(cells[0], tens), append(cells[1], units)
		var values []float64
		for b := range n {
			c := m.cells[m.key(a, b)]
			text := signs[c.sign].text
			switch {
			case a == b && withValues:
				text = `\ `
			case a == b:
				text = `\`
			case withValues:
				text = c.String()
			}
			m.note(text, c)
			cells[2+a], values = append(cells[2+a], text), append(values, c.values...)
		}
		name := m.graph.MemberName(a)
		rows = append(rows, []string{fmt.Sprintf("%2d", a+1), name, "", shortMedian(values), m.verdict(name)})
	}
	size := 0
	for _, text := range slices.Concat(cells...) {
		size = max(size, len(text))
	}
	for i, row := range cells {
		var line strings.Builder
		for k, text := range row {
			if k > 0 && (withValues || k%10 == 0) {
				line.WriteByte(' ')
			}
			fmt.Fprintf(&line, "%*s", size, text)
		}
		if rows[i][2] = line.String(); m.number == "" {
			rows[i] = slices.Delete(rows[i], 3, 4)
		}
	}
	var t text
	t.table("", rows)
	return strings.Split(strings.Trim(t.b.String(), "\n"), "\n")
}

// note keeps the legend to the signs that are in sight.
func (m *matrix) note(text string, c cell) {
	m.shown[c.sign] = m.shown[c.sign] || strings.HasSuffix(text, signs[c.sign].text)
}

func (m *matrix) legend(t *text) {
	var legend []string
	for s := signFailed; s > signNone; s-- {
		if m.shown[s] {
			legend = append(legend, signs[s].text+" "+signs[s].meaning)
		}
	}
	if t.gap(); legend != nil {
		t.line("%s", strings.Join(legend, "   "))
	}
}

func (m *matrix) verdict(member string) string {
	return strings.Replace(m.verdicts[member], bad, "BAD", 1)
}

func (m *matrix) list(t *text) {
	type line struct {
		member   hypergraph.MemberID
		name     string
		partners []pair // the most pressing first
		worst    sign
	}
	m.shown = [len(signs)]bool{}
	var lines []line
	for id, name := range m.graph.Members() {
		if m.verdicts[name] != good {
			l := line{member: hypergraph.MemberID(id), name: name, partners: m.pairsOf(hypergraph.MemberID(id))}
			if len(l.partners) > 0 {
				l.worst = m.cells[l.partners[0]].sign
			}
			lines = append(lines, l)
		}
	}
	// "bad" sorts before "unknown".
	slices.SortStableFunc(lines, func(a, b line) int {
		return cmp.Or(cmp.Compare(m.verdicts[a.name], m.verdicts[b.name]), cmp.Compare(b.worst, a.worst))
	})
	rows := [][]string{{"MEMBER", "VERDICT", "PARTNERS"}}
	for _, l := range lines[:min(len(lines), listedMembers)] {
		var partners []string
		for _, p := range l.partners[:min(len(l.partners), listedPartners)] {
			partners = append(partners, m.partner(l.member, p))
		}
		rows = append(rows, []string{l.name, m.verdict(l.name), phrase.SomeOf(partners, len(l.partners))})
	}
	if lines != nil {
		t.table("", rows)
	}
	m.legend(t)
	more := ""
	if n := len(lines) - listedMembers; n > 0 {
		more = fmt.Sprintf(", and %d more that are not", n)
	}
	t.line("A matrix of %d members does not fit. Left out: %d that are good%s.", len(m.verdicts), len(m.verdicts)-len(lines), more)
	t.line("--format html and csv have every pair.")
}

// pairsOf returns a member's pairs, the most pressing first.
func (m *matrix) pairsOf(member hypergraph.MemberID) (all []pair) {
	for _, c := range m.graph.CommitteesOf(member) {
		if members := m.graph.MembersOf(c); len(members) == 2 {
			all = append(all, m.key(members[0], members[1]))
		}
	}
	slices.SortFunc(all, func(a, b pair) int {
		return cmp.Or(cmp.Compare(m.cells[b].sign, m.cells[a].sign), slices.Compare(a[:], b[:]))
	})
	return slices.Compact(all)
}

func (m *matrix) partner(of hypergraph.MemberID, p pair) string {
	partner, direction := p[0], "from "
	if partner == of {
		partner, direction = p[1], "to "
	}
	if !m.ordered {
		direction = ""
	}
	text := strings.TrimSpace(m.cells[p].String())
	m.note(text, m.cells[p])
	return direction + m.graph.MemberName(partner) + " " + text
}
