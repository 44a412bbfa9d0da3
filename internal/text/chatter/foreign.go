package chatter

import (
	"errors"
	"regexp"
	"strings"
)

const (
	// AwkRemedy is what to do with a file that has names among other things.
	AwkRemedy = `keep only the names, for instance with a plan's command: TOOL | awk '{print $1}'`
	// OSDTree says what "ceph osd tree" is, to one who wanted committees.
	OSDTree = "a table of OSDs, which lists no acting sets; save 'ceph pg dump pgs_brief', and name 'ceph osd tree' under a plan's hosts_from"
	// ForeignLines is how many lines at the top of a file are worth a call of [Foreign].
	ForeignLines = 50
)

var foreignMarks = []struct {
	mark *regexp.Regexp
	what string
}{
	{regexp.MustCompile(`(?i)^<(!doctype|html|\?xml|head|pg_map|pg_stats)`), "HTML or XML, which is not read; save the data itself as text or JSON"},
	{regexp.MustCompile(`^version https://git-lfs`), "a Git LFS pointer; fetch the file with 'git lfs pull'"},
	{regexp.MustCompile(`^(-- +)?Address +(Load|Rack|DC) |^[UD][NLJM] +\S+ +[\d.]+ [KMGT]i?B `), "nodetool status or ring, which lists no replicas; save 'nodetool describering KEYSPACE'"},
	{regexp.MustCompile(`^\[[\d,]+\]p\d+$`), "a column of Ceph's sets without their placement groups; keep the column PG too"},
	{regexp.MustCompile(`^ID +(CLASS +)?WEIGHT `), OSDTree},
	{regexp.MustCompile(`^[0-9a-f]{40} +\S*:\d+\S* +[a-z,?]+ `), `the nodes of a Redis cluster, which are not read; keep only their addresses, for instance with a plan's command: redis-cli cluster nodes | awk -F '[ @]' '{print $2}'`},
	{regexp.MustCompile(`^Host\s+\S*\*|^(HostName|IdentityFile|ProxyJump)\s+\S+$|^(User\s+[a-z_]\S*|Port\s+\d+)$|(^|\s)(ssh|ecdsa)-\S+ AAAA`), "one of ssh's files, not a list of names; " + AwkRemedy},
	{regexp.MustCompile(`^all:$`), "an Ansible inventory in YAML, which is not read; use a plan's command: ansible all --list-hosts"},
	{regexp.MustCompile(`^(export|declare -x) \w+=`), "a shell's variables, not a list of names; " + AwkRemedy},
	{regexp.MustCompile(`^(Name|Node|ID)\s.*\b(Status|State|Age)\b|^[^a-z]*\s(STATUS|STATE|AGE)(\s[^a-z]*)?$`), "the heading of a table of states, not a list of names; " + AwkRemedy},
	{regexp.MustCompile(`\s(?i:(not)?ready|running|pending|completed|active|up|down)[\s,](.*\s)?\d+[smhdy](\d+[smhd])?(\s|$)`), "a table of states and ages, not a list of names; " + AwkRemedy},
}

// Foreign refuses a trimmed line that shows its file to be no list of names. A line that begins
// with a quotation mark has names.
func Foreign(line string) error {
	line, _, _ = strings.Cut(line[:min(len(line), maxLine)], " #")
	for _, kind := range foreignMarks {
		if !strings.HasPrefix(line, `"`) && kind.mark.MatchString(line) {
			return errors.New("this is " + kind.what)
		}
	}
	return nil
}
