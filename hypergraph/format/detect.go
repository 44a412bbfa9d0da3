package format

import (
	"regexp"
	"strings"

	"github.com/convene-go/convene/internal/text/chatter"
)

// tools are those whose text is known by a signature: a line near the top that no list would have.
// A mark in quotes is only a name.
var tools = []struct {
	format    Format
	signature *regexp.Regexp
	read      func(*reader) error
}{
	{Describering, regexp.MustCompile(`^TokenRange:$|^[^"]*TokenRange\(start_token:`), (*reader).readRing},
	{Kafka, regexp.MustCompile(`^[^"]*\b[Tt]opic:.*\s[Pp]artition(Count)?:|^Metadata for .* \(from broker |^topic ".*" with \d+ partitions:|` +
		`^\S+-\d+: replicas: |^Current partition reassignments:|^No partition reassignments found`), (*reader).readKafkaText},
	{Ceph, regexp.MustCompile(`^\d+\.[0-9a-f]+\s(.*\s)?\[[\d, NOE]*\]|^osdmap e\d+ pg |^last_osdmap_epoch |^OSD_STAT |` + pgHeader.String()), (*reader).readCephText},
	{Elasticsearch, regexp.MustCompile(`^\S+\s+\d+\s+[prs]\s+` + shardStates + `\b|^index\s+shard\s+(prirep|state|ip)\b|^(([\w.]+\s+)*(index|shard|node)(\s+|$)){3}`), (*reader).readShardText},
}

var (
	tableMark = regexp.MustCompile(`\Acommittee,(.*,)?member 1[,\n]`) // the header that Write gives a table
	planKey   = regexp.MustCompile(`(?m)^\{?(committees|members|command):[ \t]*([^\s#]|(#.*)?\n(\s*#.*\n)*\s*(- |(list|file|command|combinations|permutations):))`)
	treeJSON  = regexp.MustCompile(`\A\s*\{\s*"nodes":\s*\[\s*\{\s*"id":\s*-\d`)
	cephEmpty = regexp.MustCompile(`(?m)^dumped (all|pgs|pgs_brief)\b`)
)

// readAny reads the text in r.Format, which it sets if it is empty. The signatures come first,
// and last lists, which any text could be.
func (r *reader) readAny() error {
	head := r.text[:min(len(r.text), headBytes)]
	if strings.HasPrefix(head, listMark) && r.may(List) {
		r.Format, r.Header, r.written = List, WithoutHeader, true
	} else if r.may(CSV) && r.Header != WithoutHeader && tableMark.MatchString(head) {
		r.Format, r.written = CSV, true
	}
	switch r.Format {
	case List, CSV:
		return r.readTable()
	case Hosts:
		_, err := r.readHosts()
		return err
	case HMETIS:
		return r.readHMETIS()
	}
	if found := planKey.FindStringIndex(head); found != nil && r.Format == "" {
		return r.errorAt(found[0], "%w", ErrPlan)
	}
	for _, line := range r.head(headLines) {
		for _, tool := range tools {
			if r.may(tool.format) && tool.signature.MatchString(line) {
				r.Format = tool.format
				return r.orNothing(tool.read(r))
			}
		}
	}
	if r.Format == "" {
		if known, err := r.readHosts(); known || err != nil {
			return err
		}
	}
	switch {
	case treeJSON.MatchString(head):
		return r.errorAt(0, "this is %s", chatter.OSDTree)
	case jsonStart.MatchString(head):
		return r.readJSON()
	case r.Format == "" && cephEmpty.MatchString(head):
		r.Format = Ceph
	}
	if r.Format != "" {
		return r.orNothing(nil)
	}
	if yes, err := r.isHMETIS(); err != nil {
		return err
	} else if yes {
		return r.readHMETIS()
	}
	return r.readTable()
}

func (r *reader) may(f Format) bool { return r.Format == "" || r.Format == f }

// orNothing returns a reader's error, or one if it found no committee.
func (r *reader) orNothing(err error) error {
	if err != nil || r.committees > 0 {
		return err
	}
	switch r.Format {
	case Ceph:
		return r.nothing("placement groups with an acting set", "save the output of 'ceph pg dump pgs_brief'")
	case Kafka:
		return r.nothing("partitions with replicas", "save the output of 'kafka-topics.sh --describe' or 'kcat -L', or a reassignment's JSON")
	case Describering:
		return r.nothing("token ranges with endpoints", "save the output of 'nodetool describering KEYSPACE'")
	case Elasticsearch:
		return r.nothing("shards on nodes", "save the answer to '_cat/shards?v'")
	case HIF:
		return r.nothing("HIF", `that is a JSON object with "incidences"`)
	}
	return r.nothing("committees", "write the members of one on each line")
}
