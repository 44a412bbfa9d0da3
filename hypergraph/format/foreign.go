package format

import (
	"regexp"
	"strings"

	"github.com/convene-go/convene/internal/topology"
)

// This file knows what is plainly no list of names, though it can be split into words.

const (
	awkRemedy = topology.AwkRemedy
	osdTree   = "a table of OSDs, which lists no acting sets; save 'ceph pg dump pgs_brief', and name 'ceph osd tree' under a plan's hosts_from"
)

// foreignLines is how many lines at the top may hold one of the marks.
const foreignLines = 50

var foreignMarks = []struct {
	mark *regexp.Regexp
	what string
}{
	{regexp.MustCompile(`(?i)^<(!doctype|html|\?xml|head|pg_map|pg_stats)`), "HTML or XML, which is not read; save the data itself as text or JSON"},
	{regexp.MustCompile(`^version https://git-lfs`), "a Git LFS pointer; fetch the file with 'git lfs pull'"},
	{regexp.MustCompile(`^(-- +)?Address +(Load|Rack|DC) |^[UD][NLJM] +\S+ +[\d.]+ [KMGT]i?B `), "nodetool status or ring, which lists no replicas; save 'nodetool describering KEYSPACE'"},
	{regexp.MustCompile(`^\[[\d,]+\]p\d+$`), "a column of Ceph's sets without their placement groups; keep the column PG too"},
	{regexp.MustCompile(`^ID +(CLASS +)?WEIGHT `), osdTree},
	{regexp.MustCompile(`^[0-9a-f]{40} +\S*:\d+\S* +[a-z,?]+ `), `the nodes of a Redis cluster, which are not read; keep only their addresses, for instance with a plan's command: redis-cli cluster nodes | awk -F '[ @]' '{print $2}'`},
	{regexp.MustCompile(`^Host\s+\S*\*|^(HostName|IdentityFile|ProxyJump)\s+\S+$|^(User\s+[a-z_]\S*|Port\s+\d+)$|(^|\s)(ssh|ecdsa)-\S+ AAAA`), "one of ssh's files, not a list of names; " + awkRemedy},
	{regexp.MustCompile(`^all:$`), "an Ansible inventory in YAML, which is not read; use a plan's command: ansible all --list-hosts"},
	{regexp.MustCompile(`^(export|declare -x) \w+=`), "a shell's variables, not a list of names; " + awkRemedy},
	{regexp.MustCompile(`^(Name|Node|ID)\s.*\b(Status|State|Age)\b|^[^a-z]*\s(STATUS|STATE|AGE)(\s[^a-z]*)?$`), "the heading of a table of states, not a list of names; " + awkRemedy},
	{regexp.MustCompile(`\s(?i:(not)?ready|running|pending|completed|active|up|down)[\s,](.*\s)?\d+[smhdy](\d+[smhd])?(\s|$)`), "a table of states and ages, not a list of names; " + awkRemedy},
}

// refuseForeign looks for those marks. Quotes say that a line has names.
func (r *reader) refuseForeign() error {
	if strings.HasPrefix(r.text, "%%MatrixMarket") {
		return r.errorAt(0, "this is a Matrix Market file, which is not read; convert it to hMETIS")
	}
	for at, line := range r.head(foreignLines) {
		line, _, _ = strings.Cut(line, " #")
		for _, kind := range foreignMarks {
			if line[0] != '"' && kind.mark.MatchString(line) {
				return r.errorAt(at, "this is %s", kind.what)
			}
		}
	}
	return nil
}

// checkName refuses a cell without quotes that is a label, a setting, a section or a remark.
func (r *reader) checkName(w row, c cell) error {
	var what string
	switch text := c.text; {
	case c.quoted || r.written:
		return nil
	case c.isLabel():
		what = "a message or a label"
	case strings.Contains(text, "="):
		what = "a setting"
	case text[0] == '[' && !w.isWide() && section.MatchString(text):
		what = "a section's heading"
	case text[0] == '(' || text[0] == '<' || text[0] == '{':
		what = "text in brackets"
	default:
		return nil
	}
	return r.errorAt(w.at, "%.64q is %s, not a name; quote it if it is one, put # before a remark, or %s", c.text, what, awkRemedy)
}

var section = regexp.MustCompile(`^\[+[\pL_][^:]*(:\w+)?\]$`)

// isLabel reports whether a cell is like "bash:" or "Saved: Monday". An IPv6 address may end in two colons.
func (c cell) isLabel() bool {
	return !c.quoted && (strings.HasSuffix(c.text, ":") && !strings.HasSuffix(c.text, "::") || strings.Contains(c.text, ": "))
}

// refuseErrors refuses a failed command's message among the rows.
func (r *reader) refuseErrors(rows ...row) error {
	for _, w := range rows {
		if errorLine.MatchString(w.line) {
			return r.savedError(w.at, w.line)
		}
	}
	return nil
}

func (r *reader) warnOfSentence(last row) {
	if strings.Count(last.line, " ") > 1 && !strings.ContainsAny(last.line, separators) && sentence.MatchString(last.line) {
		r.warnings.add(last.at, "took %.80q as names; if it is a remark, put # before it", last.line)
	}
}

// doubtfulName matches what is more often a gap, a sum or a weight than a member.
var doubtfulName = regexp.MustCompile(`^(N/?A|n/a|NaN|nan|NULL|null|None|TBD|\?+|Total|TOTAL|\d+\.\d+)$`)
