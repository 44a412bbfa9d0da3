package format

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/convene-go/convene/hypergraph"
)

// currentMark heads the first of the assignments that kafka-reassign-partitions prints.
const currentMark = "Current partition replica assignment"

// The lines of kafka-topics --describe, kcat -L and kafka-reassign-partitions --list. A topic's
// line has its name and its count of partitions. A partition's has its topic, unless that is
// the one above, its number, and then its replicas unless it is cut short.
var (
	topicLines = []*regexp.Regexp{
		regexp.MustCompile(`\bTopic: ?(\S+)\s.*\bPartitionCount: ?(\d+)`),
		regexp.MustCompile(`^topic "(.*)" with (\d+) partitions:`),
	}
	partitionLines = []*regexp.Regexp{
		regexp.MustCompile(`\b[Tt]opic: ?(\S+)\s+[Pp]artition: ?(\S*)(?:.*?\b[Rr]eplicas: ?((?:\d+, ?)*\d*)(?:\s|$))?`),
		regexp.MustCompile(`^()partition (\d+),(?: leader -?\d+, replicas: ?([\d,]*), isrs:)?`),
		regexp.MustCompile(`^(\S+)-(\d+): replicas:(?: ([\d,]*)\.)?`),
	}
)

// firstMatch returns the groups of the first pattern that matches. An optional group that did not is left out.
func firstMatch(patterns []*regexp.Regexp, line string) (groups []string) {
	for _, p := range patterns {
		for m := p.FindStringSubmatchIndex(line); len(m) > 2 && m[2] >= 0; m = m[2:] {
			groups = append(groups, line[m[2]:m[3]])
		}
		if groups != nil {
			break
		}
	}
	return groups
}

func (r *reader) readKafkaText() error {
	type heading struct {
		topic     string
		at, count int
	}
	headings, listed, topics := []heading{{}}, map[string]int{}, 0
	for at, line := range r.lines() {
		if m := firstMatch(partitionLines, line); len(m) == 3 && !strings.HasSuffix(m[2], ",") {
			topic := cmp.Or(m[0], headings[len(headings)-1].topic)
			listed[topic]++
			if err := r.addPartition(at, topic, m[1], splitSet(m[2])); err != nil {
				return err
			}
		} else if m != nil {
			return r.errorAt(at, "the partition's replicas are missing or cut short; save the output straight to a file")
		} else if m := firstMatch(topicLines, line); m != nil {
			count, _ := strconv.Atoi(m[1])
			headings = append(headings, heading{m[0], at, count})
			if count == 0 {
				r.warnings.add(at, "a topic has no partitions, and is left out: %.160q", line)
			}
		} else if count, ok := strings.CutSuffix(line, " topics:"); ok {
			n, _ := strconv.Atoi(count)
			topics += n
		} else {
			r.skip(at, line)
		}
	}
	if len(headings) <= topics {
		r.warnings.add(0, "there are %d topics, but %d are listed", topics, len(headings)-1)
	}
	for _, h := range headings {
		if listed[h.topic] < h.count {
			r.warnings.add(h.at, "topic %.64q has %d partitions, but %d are listed", h.topic, h.count, listed[h.topic])
		}
	}
	return nil
}

// assignments is which of the reassignment tool's documents have been met.
type assignments struct{ current, proposed bool }

// wants reports whether to read the next document, where that tool may have printed both.
func (a *assignments) wants(r *reader, at int, current bool) (bool, error) {
	a.current, a.proposed = a.current || current, a.proposed || a.current && !current
	switch {
	case current:
		return r.Assignment != Proposed, nil
	case a.current && r.Assignment == "":
		return false, r.errorAt(at, "the file has both a current and a proposed assignment; choose with --assignment current or --assignment proposed")
	}
	return !a.current || r.Assignment == Proposed, nil
}

// readPartitionRecord also reads a topic of kcat -L -J, whose replicas are objects.
func (r *reader) readPartitionRecord(v *record) error {
	if v.Partitions != nil {
		d := newDocument(string(v.Partitions), 0)
		return d.each(func(string) error {
			p := &record{at: v.at, Topic: v.Topic}
			_ = d.Decode(p) // a value of the wrong type counts as missing
			p.Partitions = nil
			err := r.readPartitionRecord(p)
			return cmp.Or(r.faultOf(p), err)
		})
	}
	for i, replica := range v.Replicas {
		var broker struct{ ID json.RawMessage }
		if replica[0] == '{' && json.Unmarshal(replica, &broker) == nil {
			v.Replicas[i] = broker.ID
		}
	}
	return r.addPartition(v.at, v.id("topic", v.Topic), v.id("partition", v.Partition), v.ids("replicas", v.Replicas))
}

func (r *reader) addPartition(at int, topic, partition string, replicas []string) error {
	if topic == "" || !isDigits(partition) {
		return r.errorAt(at, "expected a topic and a partition's number, not %.64q and %.32q", topic, partition)
	}
	if i := slices.IndexFunc(replicas, func(id string) bool { return !isDigits(id) }); i >= 0 {
		return r.errorAt(at, "%.32q is not a broker's id", replicas[i])
	}
	name := topic + "-" + partition
	if len(replicas) == 0 {
		r.warnings.add(at, "partition %.64q has no replicas, and is left out", name)
		return nil
	}
	return r.add(at, hypergraph.Committee{Name: name, Members: replicas, Attrs: r.attrs("topic", topic, "partition", partition)})
}
