package topology

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const sinfoRemedy = "use 'command: sinfo -h -o %N'"

var (
	// sinfoCaption is what -M and -l print above a header.
	sinfoCaption = regexp.MustCompile(`^\s*(CLUSTER: \S+|[A-Z][a-z]{2} [A-Z][a-z]{2} +\d+ \d\d:\d\d:\d\d \d{4})\s*$`)
	squeueHeader = regexp.MustCompile(`^[A-Z_\s|,;]*NODELIST\(REASON\)`)
	sinfoTime    = regexp.MustCompile(`^(\d|Unknown|None|N/A)`)
)

// sinfoReader reads the tables that sinfo prints: one, or one for each cluster.
type sinfoReader struct {
	*nodeSet
	table *sinfoTable // nil above the first
}

func sinfoHosts(f File) (*Listing, error) {
	top := slices.DeleteFunc(f.topLines(), sinfoCaption.MatchString)
	if len(top) == 0 {
		return nil, nil
	}
	table := headlessTable(top[0])
	if table == nil && !slices.ContainsFunc(top, func(line string) bool { return isSqueue(line) || headedTable(line) != nil }) {
		return nil, nil
	}
	r := sinfoReader{newNodeSet(), table}
	for number, line := range numberedLines(f.Text) {
		if err := r.readLine(number, line); err != nil {
			return nil, onLine(number, err)
		}
	}
	r.endTable()
	return r.listing("check the partitions and states that sinfo was asked for")
}

func isSqueue(line string) bool {
	return strings.Contains(line, "NODELIST(") && squeueHeader.MatchString(line)
}

func (r *sinfoReader) readLine(number int, line string) error {
	if isSqueue(line) {
		return errors.New("this is squeue's table of jobs, which mixes nodes with reasons; use 'command: squeue -h -o %N'")
	}
	switch next := headedTable(line); {
	case next != nil:
		r.endTable()
		r.table = next
	case strings.Contains(line, ":") && sinfoCaption.MatchString(line):
	case isComment(line) && (r.table == nil || !r.table.isText(0)): // a reason may begin with "#"
	case r.table == nil:
		return r.title(number, line)
	default:
		return r.readRow(number, line)
	}
	return nil
}

func (r *sinfoReader) readRow(number int, line string) error {
	t := r.table
	cells := t.cells(line)
	if cells == nil || t.isMessage(cells) || t.isShifted(line, cells[t.list]) {
		return fmt.Errorf("%.64q does not fit sinfo's columns; remove it if it is a message, or %s", strings.TrimSpace(line), sinfoRemedy)
	}
	list := cells[t.list]
	if strings.Count(list, "[") > strings.Count(list, "]") || strings.HasSuffix(list, ",") {
		return fmt.Errorf("the list %.64q is cut short; widen its column, or %s", list, sinfoRemedy)
	}
	count, err := r.add(list)
	if err != nil {
		return err
	}
	total := t.total(cells)
	if total != "" && total != strconv.Itoa(count) {
		return fmt.Errorf("NODES is %.16q, but the list %.64q has %d; widen its column if it is cut short, or %s", total, list, count, sinfoRemedy)
	}
	isWhole := total != "" && strings.HasSuffix(list, "]")
	if len(list) > t.longest || len(list) == t.longest && !isWhole {
		t.longest, t.doubt = len(list), ""
		if !isWhole && t.fills(list) {
			t.doubt = fmt.Sprintf("line %d: %.64q fills its column, and may be cut short; widen the column, or %s", number, list, sinfoRemedy)
		}
	}
	return nil
}

// endTable warns only now, since a later and longer list shows that the column has no fixed width.
func (r *sinfoReader) endTable() {
	if r.table != nil && r.table.doubt != "" && len(r.Warnings) == 0 {
		r.Warnings = append(r.Warnings, r.table.doubt)
	}
}

// isMessage reports whether a line that has enough words for a row is something else.
func (t *sinfoTable) isMessage(cells []string) bool {
	switch {
	case strings.ContainsAny(cells[t.list], " \t"):
		return true
	case t.time >= 0 && cells[t.time] != "":
		return !sinfoTime.MatchString(cells[t.time])
	case t.isText(0): // a count, if there is one, tells a message from a reason
		return t.count < 0 && strings.HasPrefix(cells[0], "sinfo: ")
	}
	return strings.HasSuffix(cells[0], ":") || strings.Contains(cells[0], ": ")
}

// isShifted reports whether a list is not under its heading. With widths of the user's, -O may run
// two cells together, and the words of a reason then make up the number.
func (t *sinfoTable) isShifted(line, list string) bool {
	switch end := t.start + len(t.headings[t.list]); {
	case t.isPlain, t.firstLoose < 0, t.time >= 0, list == "":
		return false
	case t.width > 0 && t.firstLoose == t.list+1 && len(list) > t.width:
		return true
	case t.start > 0:
		return !strings.HasPrefix(line[min(t.start, len(line)):], list) && !strings.HasSuffix(line[:min(end, len(line))], list)
	}
	return false
}

// total returns a row's number of nodes, or "" if it does not show.
func (t *sinfoTable) total(cells []string) string {
	switch {
	case t.count >= 0:
		return cells[t.count]
	case t.counts >= 0 && len(cells[t.counts]) < len(countsHeading): // -s cuts the counts of a large cluster
		return cells[t.counts][strings.LastIndexByte(cells[t.counts], '/')+1:]
	}
	return ""
}
