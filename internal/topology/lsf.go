package topology

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	lsfHeader = regexp.MustCompile(`^\s*HOST_NAME(?:\s+(STATUS|status|type)(?:\s|$)|\s*$)`)
	lsfStatus = regexp.MustCompile(`^\s*\S+\s+-?(ok|closed|unavail|unreach|unlicensed|busy|lock)\w*(\s|$)`)
	// lsfRows has the shape of a row by the second heading: of bhosts, lsload, lshosts, and of names alone.
	lsfRows = map[string]*regexp.Regexp{
		"STATUS": lsfStatus,
		"status": lsfStatus,
		"type":   regexp.MustCompile(`^\s*\S*[^\s:]\s.*\s(Yes|No|Dyn)(\s|$)`),
		"":       regexp.MustCompile(`^\s*\S+\s*$`),
	}
	// lsfWidths has the length to which names are cut, by the spacing of the header without -w.
	lsfWidths = map[string]int{
		"HOST_NAME          STATUS       JL/U": 18,
		"HOST_NAME       status":               15,
		"HOST_NAME      type":                  11,
	}
	lsfAnyRow = regexp.MustCompile(`^\s*\S*[^\s:]\s+\S`)
	lsfGroup  = regexp.MustCompile(`\s\d+/\d+/\d+/\d+\s`)
)

// lsfReader reads the tables of bhosts, lshosts and lsload.
type lsfReader struct {
	*nodeSet
	row   *regexp.Regexp // nil above the header
	width int
	full  map[string]bool // the names in this table that fill the column
}

func lsfHosts(f File) (*Listing, error) {
	if !slices.ContainsFunc(f.topLines(), lsfHeader.MatchString) {
		return nil, nil
	}
	r := lsfReader{nodeSet: newNodeSet()}
	for number, line := range numberedLines(f.Text) {
		if err := r.readLine(number, line); err != nil {
			return nil, onLine(number, err)
		}
	}
	return r.listing("check the hosts and resources that LSF was asked for")
}

func (r *lsfReader) readLine(number int, line string) error {
	switch header := lsfHeader.FindStringSubmatch(line); {
	case header != nil:
		r.row, r.width, r.full = lsfRows[header[1]], 0, map[string]bool{}
		if header[1] == "type" && !strings.Contains(line, "server") { // lshosts -o
			r.row = lsfAnyRow
		}
		for start, width := range lsfWidths {
			if strings.HasPrefix(strings.TrimSpace(line), start) {
				r.width = width
			}
		}
	case isComment(line):
	case r.row == nil:
		return r.title(number, line)
	case !r.row.MatchString(line):
		return notOf("LSF's table", line)
	default:
		return r.readRow(number, line)
	}
	return nil
}

func (r *lsfReader) readRow(number int, line string) error {
	name := strings.Fields(line)[0]
	switch {
	case name == "lost_and_found": // where LSF keeps the jobs of hosts that were removed
		return nil
	case strings.Contains(line, "/") && lsfGroup.MatchString(line):
		return fmt.Errorf("%.64q is a group of hosts; use bhosts -w -X", name)
	case len(name) != r.width:
	case r.full[name], strings.HasSuffix(name, "-"), strings.HasSuffix(name, "."):
		return fmt.Errorf("the name %.64q is cut short; run the command with -w", name)
	default:
		r.full[name] = true
		if len(r.Warnings) == 0 {
			r.Warnings = append(r.Warnings, fmt.Sprintf("line %d: %.64q fills its column, and may be cut short; run the command with -w", number, name))
		}
	}
	_, err := r.add(name)
	return err
}
