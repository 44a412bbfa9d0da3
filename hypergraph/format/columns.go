package format

import (
	"fmt"
	"regexp"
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
	idColumn             // "name" or "id", of whatever the other columns leave
	attributeColumn      // an attribute of the committee
	ignoredColumn
)

// maxColumns is how many get a closer look than their headings.
const maxColumns = 32

// The column names, as docs/formats.md lists them. A member could well have an ambiguous one.
const (
	memberWords      = "member|host|node|vertex|server|client|source|src|target|destination|dst|from|to"
	nameWords        = "committee|group|team|edge|hyperedge|pair"
	ambiguousMembers = "primary|secondary|backup|leader|follower|replica|peer|sender|receiver|machine|broker|osd|person|user|left|right|first|second"
	ambiguousNames   = "job|task|test|project|cluster|shard|partition"
	placeWords       = "rack|zone|pool" // attributes, but beside a single member they name its committee
	attributeWords   = "weight|priority|port|timeout|duration|bandwidth|size|value|role|type|label|status|note|comment|description"
)

var (
	columnName = regexp.MustCompile(`^(?:(` + memberWords + `|` + ambiguousMembers + `)(s?)(?:_?(?:id|name|ip|host|node))?(_\d+|\d|_?[a-c]|_[a-z])?|` +
		`(` + nameWords + `|` + ambiguousNames + `)(?:_?(?:id|name))?|(name|id)|(` + placeWords + `|` + attributeWords + `)s?)$`)
	ambiguousName = regexp.MustCompile(`^(` + ambiguousMembers + `|` + ambiguousNames + `)$`)
	placeName     = regexp.MustCompile(`^(` + placeWords + `)$`)
	// No host is called "host_a" or "member 2".
	plainIndex = regexp.MustCompile(`(?i) |_[a-z]$|^member`)

	counterKeys = wordSet("no nr row index")
	ticks       = wordSet("x ✓ ✔ 0 1 y n yes no true false")
)

type column struct {
	role      role
	indexed   bool   // like "member 2" or "host_b"
	hostlike  bool   // like "node2" or "host-b"
	ambiguous bool   // like "primary"
	subject   string // "server", for "server_ip" and "Server Name" alike
	key       string // as an attribute
}

func (c column) holdsMembers() bool { return c.role == memberColumn || c.role == rosterColumn }

func parseColumn(text string) column {
	if len(text) > 64 || hasBracket(text) {
		return column{}
	}
	name := snake(text)
	ambiguous := ambiguousName.MatchString(name)
	switch m := columnName.FindStringSubmatch(name); {
	case m == nil:
		return column{}
	case m[2] != "":
		return column{role: rosterColumn}
	case m[1] != "":
		return column{role: memberColumn, ambiguous: ambiguous, subject: m[1], indexed: m[3] != "", hostlike: m[3] != "" && !plainIndex.MatchString(text)}
	case m[4] != "":
		return column{role: nameColumn, ambiguous: ambiguous}
	case m[5] != "":
		return column{role: idColumn}
	}
	return column{role: attributeColumn}
}

func memberHeading(i int) string { return "member " + strconv.Itoa(i+1) }

// columnsOf gives every column of a header its final role.
func columnsOf(header row, body []row) []column {
	own := header.cells[0].text == "committee" && slices.Contains(header.texts(), memberHeading(0))
	columns := make([]column, len(header.cells))
	var members []int
	name, id, marked := -1, -1, false
	for i, field := range header.cells {
		c := parseColumn(field.text)
		c.key = attributeKey(field.text)
		again := func(o column) bool { return o.role == memberColumn && o.subject == c.subject && o.key != c.key }
		switch {
		case own && i > 0 && !strings.HasPrefix(field.text, "member "):
			c = column{role: attributeColumn, key: c.key}
		case (c.key == "" || counterKeys[c.key]) && i < maxColumns && allCells(body, i, isDigits):
			c.role = ignoredColumn
		case c.role == memberColumn && !c.indexed && slices.ContainsFunc(columns[:min(i, maxColumns)], again):
			c.role = attributeColumn // "server_ip" after "server"
		case c.holdsMembers():
			members, marked = append(members, i), marked || c.indexed || c.role == rosterColumn
		case c.role == nameColumn && name < 0, len(columns) == 2 && placeName.MatchString(c.key):
			name = i
		case c.role == idColumn && id < 0:
			id = i
		}
		columns[i] = c
	}
	if members == nil && id >= 0 {
		columns[id].role, members = memberColumn, []int{id}
	} else if name < 0 {
		name = id
	}
	for i := range columns {
		switch c := &columns[i]; {
		case i == name:
			c.role = nameColumn
		case c.holdsMembers() || c.role == ignoredColumn:
		case c.role != unknownColumn:
			c.role = attributeColumn
		case c.key != "" && members != nil && (marked || name >= 0 || i < maxColumns && holdsValues(body, i, members)):
			c.role = attributeColumn
		default:
			c.role = memberColumn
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

// holdsValues reports whether a column has only numbers, or only yes and no. Beside one column
// of numbered members, numbers are members too.
func holdsValues(body []row, i int, members []int) bool {
	isAnswer := func(text string) bool { return len(text) > 1 && isTick(text) }
	return allCells(body, i, isAnswer) || allCells(body, i, isNumber) && (len(members) > 1 || !allCells(body, members[0], isNumber))
}

// isMatrix reports whether members stand along one side of a table, committees
// along the other, and ticks in between.
func isMatrix(top []cell, body []row) bool {
	if len(top) < 3 || len(body) < 2 || top[0].text != "" && parseColumn(top[0].text).role == unknownColumn {
		return false
	}
	for i := 1; i < min(len(top), maxColumns); i++ {
		if parseColumn(top[i].text).holdsMembers() || isTick(top[i].text) || !allCells(body, i, isTick) {
			return false
		}
	}
	return slices.ContainsFunc(body, row.isWide)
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
	for i, c := range columns[:min(len(columns), maxColumns)] {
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
	key := snake(text)
	if reservedKeys[key] {
		return "attr_" + key
	}
	return key
}

func snake(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }), "_")
}
