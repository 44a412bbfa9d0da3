package topology

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const (
	countsHeading = "NODES(A/I/O/T)"
	// plainWidth is that of a column of -O, which puts nothing between columns.
	plainWidth      = 20
	maxSinfoColumns = 100 // bounds the work on a row; %all has about 40

	partitionShape = `\S+ (up|down|drain|inact) (infinite|n/a|[\d:-]+:\d+) `
	stateShape     = `(alloc(ated)?|blocked|boot|comp(leting)?|down|drain(ed|ing)?|drng|fail(g|ing)?|fut(r|ure)|idle|inval|maint|mix(ed)?|npc|perfctrs|` +
		`planned|plnd|pow\w*_\w+|reboot\w*|resv|reserved|unk(nown)?)[*~#!%$@^+-]*`
)

var (
	// sinfoHeadings tell sinfo's tables from the user's own. A narrow column has only the start of one.
	sinfoHeadings = strings.Fields(`ACTIVE_FEATURES ALLOCMEM ALLOCNODES AVAIL_FEATURES CLUSTER COMMENT CORES CPU_LOAD
		CPUS(A/I/O/T) DEFAULTTIME EXTRA FEATURES FREE_MEM GRES_USED GROUPS HOSTNAMES JOB_SIZE MAX_CPUS_PER_NODE
		MAX_CPUS_PER_SOCKET MEMORY NODE_ADDR NODELIST NODES(A/I) NODES(A/I/O/T) OVERSUBSCRIBE PARTITION PORT PREEMPT_MODE
		PRIO_JOB_FACTOR PRIO_TIER PRIORITY REASON RESERVATION ROOT S:C:T SHARE SOCKETS STATECOMPLETE THREADS TIMELIMIT
		TIMESTAMP TMP_DISK USER VERSION WEIGHT`)
	textHeadings  = []string{"REASON", "COMMENT", "EXTRA"}
	nodeHeadings  = []string{"NODELIST", "HOSTNAMES", "NODE_ADDR"} // blank for an empty partition
	commaHeadings = []string{"NODELIST", "ACTIVE_FEATURES", "AVAIL_FEATURES", "FEATURES", "GRES", "GRES_USED", "GROUPS", "ALLOCNODES"}

	// headless has the header that -h leaves out, by the shape of a row: the default, -s, -l, -N, -Nl and -R.
	headless = []struct {
		shape  *regexp.Regexp
		header string
	}{
		{rowShape(partitionShape + `\d+ \S+( \S+)?`), "PARTITION AVAIL TIMELIMIT NODES STATE NODELIST"},
		{rowShape(partitionShape + `\d+/[\d/]+( \S+)?`), "PARTITION AVAIL TIMELIMIT NODES(A/I/O/T) NODELIST"},
		{rowShape(partitionShape + `\S+ (yes|no) \S+ \S+ \d+ \S+( \S+)?`), "PARTITION AVAIL TIMELIMIT JOB_SIZE ROOT OVERSUBS GROUPS NODES STATE NODELIST"},
		{rowShape(`\S+ \d+ \S+ ` + stateShape), "NODELIST NODES PARTITION STATE"},
		{rowShape(`\S+ \d+ \S+ \S+ \d+ \d+:\d+:\d* \d+ \d+ \d+ \S+ .+`), "NODELIST NODES PARTITION STATE CPUS S:C:T MEMORY TMP_DISK WEIGHT AVAIL_FE REASON"},
		{rowShape(`\S.{19} [a-zA-Z_]\S* \d{4}-\d\d-\d\dT\d\d:\d\d:\d\d \S+`), "REASON USER TIMESTAMP NODELIST"},
	}
)

func rowShape(shape string) *regexp.Regexp {
	return regexp.MustCompile(`^\s*` + strings.ReplaceAll(shape, " ", `\s+`) + `\s*$`)
}

// sinfoTable is how the rows of one table divide into cells.
type sinfoTable struct {
	headings  []string
	separator string         // "" for white space
	shape     *regexp.Regexp // that every row has, if there is no header
	// The columns, or -1.
	list, count, counts, state, time int
	firstLoose, lastLoose            int // of those whose cells may hold the separator

	isPlain bool // the columns are of plainWidth
	start   int  // of the list's heading, if all before it are padded
	indent  int
	width   int // from the list's heading to the next, if it is padded

	longest int    // of the lists so far
	doubt   string // a warning about that list
}

func headlessTable(row string) *sinfoTable {
	for _, form := range headless {
		if form.shape.MatchString(row) {
			t := headedTable(form.header)
			t.shape = form.shape
			return t
		}
	}
	return nil
}

// headedTable returns nil unless the line is a header of sinfo with a column of nodes.
func headedTable(header string) *sinfoTable {
	if !strings.Contains(header, "NODEL") && !strings.Contains(header, "HOSTNAMES") {
		return nil
	}
	t := &sinfoTable{firstLoose: -1}
	if i := strings.IndexAny(header, "|,;"); i >= 0 {
		t.separator = header[i : i+1]
	}
	t.headings = t.split(header)
	if len(t.headings) > maxSinfoColumns {
		return nil
	}
	for i, heading := range t.headings {
		if !slices.ContainsFunc(sinfoHeadings, func(known string) bool { return strings.HasPrefix(known, heading) }) {
			return nil
		}
		if t.isText(i) || t.separator == "," && slices.Contains(commaHeadings, heading) {
			t.lastLoose = i
			if t.firstLoose < 0 {
				t.firstLoose = i
			}
		}
	}
	t.list = t.column("NODELIST", "HOSTNAMES", "NODELIS", "NODELI", "NODEL")
	t.count, t.counts = t.column("NODES"), t.column(countsHeading)
	t.state, t.time = t.column("STATECOMPLETE", "STATE"), t.column("TIMESTAMP")
	if t.list < 0 {
		return nil
	}
	if t.separator == "" {
		t.measure(header)
	}
	return t
}

func (t *sinfoTable) measure(header string) {
	rest := strings.TrimLeftFunc(header, unicode.IsSpace)
	t.indent, t.isPlain = len(header)-len(rest), len(t.headings) > 1
	areFixed := true
	for i, heading := range t.headings {
		next := strings.TrimLeftFunc(rest[len(heading):], unicode.IsSpace)
		width := len(rest) - len(next)
		t.isPlain = t.isPlain && (width == plainWidth || next == "")
		isPadded := width > len(heading)+1
		if i == t.list && (isPadded || len(heading) < len("NODELIST")) {
			t.width = width
		}
		areFixed = areFixed && isPadded
		if areFixed && i+1 == t.list {
			t.start = len(header) - len(next)
		}
		rest = next
	}
}

// column returns the place of the first of these headings that the table has.
func (t *sinfoTable) column(headings ...string) int {
	for _, heading := range headings {
		if i := slices.Index(t.headings, heading); i >= 0 {
			return i
		}
	}
	return -1
}

func (t *sinfoTable) isText(column int) bool {
	return slices.Contains(textHeadings, t.headings[column])
}

// fills allows for the space that -o has between columns, and -O has not.
func (t *sinfoTable) fills(list string) bool {
	return t.width > 0 && (len(list) == t.width || len(list) == t.width-1 && t.list < len(t.headings)-1)
}

func (t *sinfoTable) split(line string) []string {
	if t.separator == "" {
		return strings.Fields(line)
	}
	cells := strings.Split(line, t.separator)
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
	}
	return cells
}

// cells returns one for each heading, or nil if the line does not divide so.
func (t *sinfoTable) cells(line string) []string {
	if t.shape != nil && !t.shape.MatchString(line) {
		return nil
	}
	cells := t.split(line)
	extra := len(cells) - len(t.headings)
	switch first, last := t.firstLoose, t.lastLoose; {
	case t.isPlain:
		return t.plainCells(line)
	case extra == 0:
		return cells
	case extra < 0:
		return t.emptyPartition(line, cells)
	case first < 0, first < last && first <= t.list && t.list <= last:
		return nil
	default: // count from both ends, and leave blank what lies between two loose cells
		middle := make([]string, last-first+1)
		middle[0] = strings.Join(cells[first:last+extra+1], cmp.Or(t.separator, " "))
		return slices.Concat(cells[:first], middle, cells[last+extra+1:])
	}
}

// plainCells cuts by place, since a full cell of -O runs into the next.
func (t *sinfoTable) plainCells(line string) []string {
	if strings.TrimSpace(line[:min(len(line), t.indent)]) != "" {
		return nil
	}
	line = line[min(len(line), t.indent):]
	cells := make([]string, len(t.headings))
	for i := range cells {
		width := min(len(line), plainWidth)
		if i == len(cells)-1 {
			width = len(line)
		}
		cells[i], line = strings.TrimSpace(line[:width]), line[width:]
	}
	return cells
}

// emptyPartition puts back the blank cells of a partition that has no nodes.
func (t *sinfoTable) emptyPartition(line string, cells []string) []string {
	for i, heading := range t.headings {
		if (i == t.list || slices.Contains(nodeHeadings, heading)) && i <= len(cells) {
			cells = slices.Insert(cells, i, "")
		}
	}
	if len(cells) != len(t.headings) || strings.Contains(line, "[") || t.state >= 0 && cells[t.state] != "n/a" ||
		t.column("PARTITION", "NODES", countsHeading, "STATE") < 0 {
		return nil
	}
	return cells
}
