package format

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// role is what a column's heading says of its cells.
type role uint8

const (
	unknownColumn   role = iota
	memberColumn         // one member
	rosterColumn         // several
	nameColumn           // the committee's name
	labelColumn          // "name" or "id", of whatever the other columns leave
	attributeColumn      // an attribute of the committee
	ignoredColumn
)

// leadingColumns is how many get a closer look than their headings.
const leadingColumns = 32

type column struct {
	role    role
	indexed bool   // like "member 2" or "host_b"
	plural  bool   // like "groups"
	subject string // "server", for "server_ip" and "Server Name" alike
	key     string // as an attribute
}

func (c column) holdsMembers() bool { return c.role == memberColumn || c.role == rosterColumn }

func (c column) listsCommittees() bool { return c.role == nameColumn && c.plural }

// places are attributes, but beside a single member they name its committee.
const places = "rack zone region site datacenter pool topic"

var (
	placeWords  = wordSet(places)
	memberWords = wordSet(`member host hostname node nodename machine server client peer partner replica broker osd
		endpoint vertex device gpu source src target destination dest dst from to sender receiver initiator responder
		primary secondary tertiary backup standby leader follower first second third left right local remote
		participant person people user player employee professor student attendee author item process worker
		chair secretary treasurer column col`)
	nameWords = wordSet(`committee group team edge hyperedge net set replicaset pair meeting job task test
		partition shard pg pgid project panel club basket transaction department board council quorum cluster`)
	attributeWords = wordSet(`weight priority duration timeout cost size count port note comment remark description
		label tag type kind role status state date time token start end value
		bandwidth rate speed latency distance length capacity score enabled ` + places)
	suffixWords = wordSet("id name ip addr address no number")
	// counterKeys head a column that numbers the rows.
	counterKeys = wordSet("no nr num number row index")
	// ticks are the cells of a yes-or-no column.
	ticks = wordSet("x ✓ ✔ 0 1 y n yes no true false")
)

// headingWords splits a heading such as "srcHost_2" into "src", "host" and "2".
func headingWords(text string) []string {
	var words []string
	var word []rune
	previous := ' '
	for _, c := range text + " " {
		inWord := unicode.IsLetter(c) || unicode.IsDigit(c)
		if len(word) > 0 && (!inWord || unicode.IsDigit(c) != unicode.IsDigit(previous) || unicode.IsUpper(c) && unicode.IsLower(previous)) {
			words, word = append(words, string(word)), word[:0]
		}
		previous = c
		if inWord {
			word = append(word, unicode.ToLower(c))
		}
	}
	return words
}

func parseColumn(text string) column {
	if len(text) > 64 || hasBracket(text) {
		return column{}
	}
	var c column
	words := headingWords(text)
	for len(words) > 1 {
		last := words[len(words)-1]
		if isDigits(last) || len(last) == 1 {
			// Columns are not numbered 01 or 117, but hosts are.
			if words[0] != "member" && (len(last) > 2 || len(last) == 2 && last[0] == '0') {
				return column{}
			}
			c.indexed = true
		} else if !suffixWords[last] {
			break
		}
		words = words[:len(words)-1]
	}
	in := func(set map[string]bool, word string) bool { return set[word] || set[strings.TrimSuffix(word, "s")] }
	if len(words) == 0 || slices.ContainsFunc(words[:len(words)-1], func(w string) bool { return !in(memberWords, w) && !in(nameWords, w) && !in(attributeWords, w) }) {
		return column{}
	}
	switch last := words[len(words)-1]; {
	case last == "people" || last == "vertices" || last == "roster" || !memberWords[last] && in(memberWords, last):
		c.role = rosterColumn
	case memberWords[last]:
		c.role, c.subject = memberColumn, strings.Join(words, " ")
	case c.indexed:
		return column{} // "team 1" is a team, not a column of them
	case in(nameWords, last):
		c.role, c.plural = nameColumn, !nameWords[last]
	case last == "name" || last == "id":
		c.role = labelColumn
	case in(attributeWords, last):
		c.role = attributeColumn
	}
	return c
}

// knownColumns counts the cells of a row that could be headings. It is 0 unless
// one could head the members.
func knownColumns(w row) int {
	known, members := 0, false
	for _, field := range w.cells {
		c := parseColumn(field.text)
		if c.role != unknownColumn {
			known++
		}
		members = members || c.holdsMembers() || c.role == nameColumn
	}
	if !members {
		return 0
	}
	return known
}

// isOwnHeader knows the header that Write gives a table with names, which holds
// whatever the rows below look like.
func isOwnHeader(texts []string) bool {
	return len(texts) > 1 && texts[0] == "committee" && slices.Contains(texts, memberHeading(0))
}

func memberHeading(i int) string { return "member " + strconv.Itoa(i+1) }

// columnsOf gives every column of a header its final role.
func columnsOf(header row, body []row) []column {
	own := isOwnHeader(header.texts())
	columns := make([]column, len(header.cells))
	for i, field := range header.cells {
		c := parseColumn(field.text)
		if own && i > 0 && !strings.HasPrefix(field.text, "member ") {
			c = column{role: attributeColumn}
		}
		c.key = attributeKey(field.text)
		if (c.key == "" || counterKeys[c.key]) && !own && i < leadingColumns && allCells(body, i, isDigits) {
			c.role = ignoredColumn
		}
		again := func(o column) bool { return o.role == memberColumn && o.subject == c.subject && o.key != c.key }
		if c.role == memberColumn && !c.indexed && slices.ContainsFunc(columns[:min(i, leadingColumns)], again) {
			c.role = attributeColumn // "server_ip" after "server"
		}
		columns[i] = c
	}
	first := func(is func(column) bool) int { return slices.IndexFunc(columns, is) }
	name := first(func(c column) bool { return c.role == nameColumn })
	label := first(func(c column) bool { return c.role == labelColumn })
	switch members := first(column.holdsMembers); {
	case len(columns) == 2 && members >= 0 && placeWords[columns[1-members].key]:
		name = 1 - members
	case name < 0 && members >= 0:
		name = label
	case members < 0 && label >= 0:
		columns[label].role = memberColumn
	}
	// Where the header marks the members' columns out, the others hold none.
	marked := first(column.holdsMembers) >= 0 && (name >= 0 || first(func(c column) bool { return c.indexed || c.role == rosterColumn }) >= 0)
	member := first(func(c column) bool { return c.role == memberColumn })
	for i := range columns {
		switch c := &columns[i]; {
		case i == name:
			c.role = nameColumn
		case c.role == unknownColumn && c.key != "" && member >= 0 && i < leadingColumns && holdsValues(body, i, member):
			c.role = attributeColumn
		case c.role == unknownColumn && (!marked || c.key == ""):
			c.role = memberColumn
		case !c.holdsMembers() && c.role != ignoredColumn:
			c.role = attributeColumn
		}
	}
	if isMembershipTable(columns) {
		for i := range columns {
			if columns[i].role == attributeColumn {
				columns[i].role = ignoredColumn // it describes a member, not the committee
			}
		}
	}
	return columns
}

// allCells reports whether every cell of a column is empty or passes a test.
func allCells(body []row, i int, is func(string) bool) bool {
	return !slices.ContainsFunc(body, func(w row) bool { return i < len(w.cells) && w.cells[i].text != "" && !is(w.cells[i].text) })
}

func isTick(text string) bool { return ticks[strings.ToLower(text)] }

// holdsValues reports whether a column has only numbers, or only yes and no, where
// a column of members has something else.
func holdsValues(body []row, i, member int) bool {
	isNumber := func(text string) bool { return shapeOf(text) == numeric && !isAddress(text) }
	isAnswer := func(text string) bool { return len(text) > 1 && isTick(text) }
	return allCells(body, i, isNumber) && !allCells(body, member, isNumber) || allCells(body, i, isAnswer)
}

// isMembershipTable reports whether each row puts one member in a named committee.
func isMembershipTable(columns []column) bool {
	named, members := false, 0
	for _, c := range columns {
		switch {
		case c.role == rosterColumn || c.indexed:
			return false
		case c.role == memberColumn:
			members++
		case c.role == nameColumn:
			named = true
		}
	}
	return named && members == 1
}

// describe says what became of the columns, but for those plainly headed as members.
func describe(columns []column) string {
	var parts []string
	for i, c := range columns[:min(len(columns), leadingColumns)] {
		switch {
		case c.role == nameColumn && isMembershipTable(columns):
			parts = append(parts, fmt.Sprintf("rows that agree in column %d are one committee", i+1))
		case c.role == nameColumn:
			parts = append(parts, fmt.Sprintf("column %d names the committee", i+1))
		case c.role == attributeColumn:
			parts = append(parts, c.key+" is an attribute")
		case c.role == memberColumn && c.subject == "" && c.key != "":
			parts = append(parts, c.key+" holds members")
		case c.role == ignoredColumn:
			parts = append(parts, fmt.Sprintf("column %d is ignored", i+1))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return " (" + strings.Join(parts, ", ") + ")"
}

// reservedKeys would pose as the variables that a job gets from convene itself.
var reservedKeys = wordSet("plan member members peers peer_hosts committee role meeting fence attempt result")

// attributeKey turns a heading into lower_snake form. It is empty if nothing is left.
func attributeKey(text string) string {
	key := strings.Join(strings.FieldsFunc(strings.ToLower(text), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }), "_")
	if reservedKeys[key] {
		return "attr_" + key
	}
	return key
}
