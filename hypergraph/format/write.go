package format

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/text/hostrange"
	"github.com/convene-go/convene/internal/text/terminal"
)

// Write writes g as a [List], [CSV], [HMETIS], [HIF] or [Graphviz]. All keep the
// committees and their members in order. CSV adds the committees' names and
// attributes, and HIF also the members that are in no committee. hMETIS numbers
// the members. If a name would not be read back as it is, nothing is written.
func Write(w io.Writer, g *hypergraph.Graph, f Format) error {
	write, ok := map[Format]func(*bufio.Writer, *hypergraph.Graph) error{
		List: writeList, CSV: writeCSV, HMETIS: writeHMETIS, "hmetis": writeHMETIS, HIF: writeHIF, Graphviz: writeGraphviz, "graphviz": writeGraphviz,
	}[Format(strings.ToLower(string(f)))]
	if !ok {
		return fmt.Errorf("cannot write the format %q; choose list, csv, hgr, hif or dot", f)
	}
	out := bufio.NewWriter(w) // keeps the first error for Flush
	if err := write(out, g); err != nil {
		return err
	}
	return out.Flush()
}

// memberCells returns each member's name as a cell of a list or table.
func memberCells(g *hypergraph.Graph, asCell func(string) string) ([]string, error) {
	cells := g.Members()
	for m, name := range cells {
		p, err := hostrange.Parse(name)
		changes := err != nil || p.IsRange() || isSpreadsheetError(name) || strings.TrimSpace(terminal.Tidy(name)) != name
		if changes && len(g.CommitteesOf(hypergraph.MemberID(m))) > 0 {
			return nil, fmt.Errorf("a list or table cannot hold the name %q; hif can", name)
		}
		cells[m] = asCell(name)
	}
	return cells, nil
}

// quote quotes text unless it is plain wherever it stands.
func quote(text string) string {
	if text == "" || !isFiller(text) && !strings.HasSuffix(text, ":") && !isOrnament(text) && !strings.ContainsAny(text, separators+" \n\"#[{") && !strings.ContainsAny(text[:1], "-=+$('") || isDigits(strings.TrimPrefix(text, "-")) {
		return text
	}
	return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
}

func writeRoster(out io.StringWriter, g *hypergraph.Graph, c hypergraph.CommitteeID, names []string, separator string) {
	for i, m := range g.MembersOf(c) {
		if i > 0 {
			_, _ = out.WriteString(separator)
		}
		_, _ = out.WriteString(names[m])
	}
	_, _ = out.WriteString("\n")
}

func writeList(out *bufio.Writer, g *hypergraph.Graph) error {
	names, err := memberCells(g, quote)
	if err != nil {
		return err
	}
	var text strings.Builder
	for c := range hypergraph.CommitteeID(g.NumCommittees()) {
		var line strings.Builder
		writeRoster(&line, g, c, names, " ")
		first, rest, _ := strings.Cut(line.String(), " ")
		if isFiller(strings.TrimSpace(line.String())) { // as "2 hosts in cluster" is
			text.WriteString(`"` + first + `" ` + rest)
		} else {
			text.WriteString(line.String())
		}
	}
	// Names can make a first line look like a header, of a table or of hMETIS.
	back, err := Read(strings.NewReader(text.String()), Options{})
	if err != nil || back.Format != List || back.Graph.NumCommittees() != g.NumCommittees() {
		fmt.Fprint(out, listMark)
	}
	_, err = out.WriteString(text.String())
	return err
}

func writeCSV(out *bufio.Writer, g *hypergraph.Graph) error {
	asCell := func(text string) string { return quote(guard(text)) }
	names, err := memberCells(g, asCell)
	if err != nil {
		return err
	}
	width, keySet := 1, map[string]bool{}
	for c := range hypergraph.CommitteeID(g.NumCommittees()) {
		committee := g.Committee(c)
		width = max(width, len(committee.Members))
		for key := range committee.Attrs {
			keySet[key] = true
		}
	}
	if len(keySet) > maxAttributeColumns {
		return fmt.Errorf("a table cannot hold %d different attributes, only %d; hif can", len(keySet), maxAttributeColumns)
	}
	// The members come last, so that a short row needs no padding.
	keys := slices.Sorted(maps.Keys(keySet))
	fmt.Fprint(out, "committee")
	for _, key := range keys {
		fmt.Fprint(out, ",", asCell(key))
	}
	for i := range width {
		fmt.Fprint(out, ",", memberHeading(i))
	}
	fmt.Fprintln(out)
	for c := range hypergraph.CommitteeID(g.NumCommittees()) {
		committee := g.Committee(c)
		fmt.Fprint(out, asCell(committee.Name), ",")
		for _, key := range keys {
			fmt.Fprint(out, asCell(committee.Attrs[key]), ",")
		}
		writeRoster(out, g, c, names, ",")
	}
	return nil
}

// maxAttributeColumns keeps a table in proportion to its graph.
const maxAttributeColumns = 256

func writeHMETIS(out *bufio.Writer, g *hypergraph.Graph) error {
	// The comment also tells the file from a list of numbers.
	fmt.Fprintln(out, "% hMETIS: a net for each committee, a vertex for each member")
	names, vertices := g.Members(), g.NumMembers()
	if !slices.ContainsFunc(names, func(name string) bool { return !isCount(name, hypergraph.MaxMembers) || name == "0" }) && vertices > 0 {
		vertices, _ = strconv.Atoi(names[vertices-1])
	} else {
		for m, name := range names {
			names[m] = strconv.Itoa(m + 1)
			fmt.Fprintf(out, "%% %d = %s\n", m+1, name)
		}
	}
	var weights []string
	for c := range hypergraph.CommitteeID(g.NumCommittees()) {
		weight := g.Committee(c).Attrs["weight"]
		if !isCount(weight, 1<<30-1) {
			weights = nil
			break
		}
		weights = append(weights, weight)
	}
	fmt.Fprint(out, g.NumCommittees(), vertices)
	if weights != nil {
		fmt.Fprint(out, " 1")
	}
	fmt.Fprintln(out)
	for c := range hypergraph.CommitteeID(g.NumCommittees()) {
		if weights != nil {
			fmt.Fprint(out, weights[c], " ")
		}
		writeRoster(out, g, c, names, " ")
	}
	return nil
}

// isCount reports whether s is a number from 0 to most, in its usual form.
func isCount(s string, most int) bool {
	n, err := strconv.Atoi(s)
	return err == nil && 0 <= n && n <= most && strconv.Itoa(n) == s
}

func writeHIF(out *bufio.Writer, g *hypergraph.Graph) error {
	separator := ""
	array := func(key string) {
		fmt.Fprintf(out, ",\n  %q: [", key)
		separator = "\n    "
	}
	item := func(parts ...string) {
		_, _ = out.WriteString(separator)
		for _, part := range parts {
			_, _ = out.WriteString(part)
		}
		separator = ",\n    "
	}
	fmt.Fprint(out, "{\n  \"network-type\": \"undirected\"")
	array("nodes")
	names := g.Members()
	for m, name := range names {
		names[m] = jsonString(name)
		item(`{"node": `, names[m], "}")
	}
	fmt.Fprint(out, "\n  ]")
	array("edges")
	for c := range hypergraph.CommitteeID(g.NumCommittees()) {
		committee := g.Committee(c)
		var weight, attrs string
		if w := committee.Attrs["weight"]; isJSONNumber(w) && json.Valid([]byte(w)) && strings.TrimSpace(w) == w {
			weight = `, "weight": ` + w
			delete(committee.Attrs, "weight")
		}
		var pairs []string
		for _, key := range slices.Sorted(maps.Keys(committee.Attrs)) {
			pairs = append(pairs, jsonString(key)+": "+jsonString(committee.Attrs[key]))
		}
		if pairs != nil {
			attrs = `, "attrs": {` + strings.Join(pairs, ", ") + "}"
		}
		item(`{"edge": `, jsonString(committee.Name), weight, attrs, "}")
	}
	fmt.Fprint(out, "\n  ]")
	array("incidences")
	for c := range hypergraph.CommitteeID(g.NumCommittees()) {
		edge := jsonString(g.CommitteeName(c))
		for _, m := range g.MembersOf(c) {
			item(`{"edge": `, edge, `, "node": `, names[m], "}")
		}
	}
	fmt.Fprint(out, "\n  ]\n}\n")
	return nil
}

// jsonString quotes s. If reading would tidy it, all but ASCII is escaped.
func jsonString(s string) string {
	quoted, _ := json.Marshal(s) // a string cannot fail
	if terminal.Tidy(s) == s {
		return string(quoted)
	}
	var escaped []byte
	for _, unit := range utf16.Encode([]rune(string(quoted))) {
		if unit < utf8.RuneSelf {
			escaped = append(escaped, byte(unit))
		} else {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	return string(escaped)
}

// dotEscaper keeps a label from being read as an escape or an HTML entity.
var dotEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

// writeGraphviz draws a pair as a line, and any other committee as a box with a
// line to each member.
func writeGraphviz(out *bufio.Writer, g *hypergraph.Graph) error {
	fmt.Fprint(out, "graph committees {\n  layout=neato\n  overlap=false\n")
	for m, name := range g.Members() {
		fmt.Fprintf(out, "  m%d [label=\"%s\"]\n", m, dotEscaper.Replace(name))
	}
	for c := range hypergraph.CommitteeID(g.NumCommittees()) {
		members, name := g.MembersOf(c), dotEscaper.Replace(g.CommitteeName(c))
		if len(members) == 2 {
			fmt.Fprintf(out, "  m%d -- m%d [tooltip=\"%s\"]\n", members[0], members[1], name)
			continue
		}
		fmt.Fprintf(out, "  c%d [label=\"%s\", shape=box, style=filled, fontsize=9, height=0.2]\n", c, name)
		for _, m := range members {
			fmt.Fprintf(out, "  c%d -- m%d\n", c, m)
		}
	}
	fmt.Fprintln(out, "}")
	return nil
}
