package topology

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/convene-go/convene/internal/text/chatter"
	"github.com/convene-go/convene/internal/text/hostrange"
)

// hostFile is a file of lines that [hostLine] reads. Every range is counted before any is expanded.
type hostFile struct {
	Listing
	found, excluded []hostPattern
	ranges          hostrange.Allowance
	lines, mixed    int // the latter begin with two kinds of name, as "node1 idle" does
}

type hostPattern struct {
	hostrange.Pattern
	number int
	line   string
}

func plainHosts(f File) (*Listing, error) {
	if !f.OfHosts && !f.hasSetting(mpiMark) {
		return nil, nil
	}
	r := &hostFile{ranges: hostrange.Allowance{FileSize: len(f.Text)}}
	f.Text = blankComments(f.Text)
	table, err := r.readTop(f)
	if err != nil {
		return nil, err
	}
	if err := table.eachRow(f.Text, r.readLine); err != nil {
		return nil, err
	}
	if r.mixed > 1 && r.mixed == r.lines && r.found != nil {
		return nil, onLine(r.found[0].number, fmt.Errorf(`%.80q is either several hosts, or a row of a table; write one host on each line, head its column "host", or %s`,
			r.found[0].line, chatter.AwkRemedy))
	}
	return r.expand()
}

func (r *hostFile) readLine(number int, line string) error {
	words, err := hostLine(line)
	if err != nil {
		return err
	} else if chatter.IsError(line) {
		return chatter.SavedError(line)
	}
	r.lines++
	isRangeList := strings.Contains(line, "[") && strings.Contains(line, ",")
	if len(words) > 1 && !isRangeList && hostrange.KindOf(words[0]) != hostrange.KindOf(words[1]) {
		r.mixed++
	}
	if len(words) > 2 && r.Warnings == nil && chatter.IsSentence(line) {
		r.Warnings = []string{fmt.Sprintf("line %d: took %.80q as names; if it is a remark, put # before it", number, line)}
	}
	for _, word := range words {
		word, excluded := strings.CutPrefix(word, "^")
		p, err := r.ranges.Parse(word)
		switch {
		case err != nil:
			return err
		case excluded:
			r.excluded = append(r.excluded, hostPattern{p, number, line})
		default:
			r.found = append(r.found, hostPattern{p, number, line})
		}
	}
	return nil
}

func (r *hostFile) expand() (*Listing, error) {
	excluded := map[string]bool{}
	for _, p := range r.excluded {
		for _, name := range p.Append(nil) {
			excluded[name] = true
		}
	}
	for _, p := range r.found {
		from := len(r.Hosts)
		r.Hosts = p.AppendAsSlurm(r.Hosts)
		if err := checkHost(r.Hosts[from]); err != nil { // the others differ only in digits
			return nil, onLine(p.number, chatter.Explain(p.line, err))
		}
	}
	r.Hosts = slices.DeleteFunc(r.Hosts, func(name string) bool { return excluded[name] })
	if len(r.Hosts) == 0 {
		return nil, errors.New("found no hosts; write one on each line, or a range such as node[01-16]")
	}
	return &r.Listing, nil
}
