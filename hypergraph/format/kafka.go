package format

import (
	"slices"
	"strconv"
	"strings"

	"github.com/convene-go/convene/hypergraph"
)

// currentMark heads the first of the assignments that kafka-reassign-partitions prints.
const currentMark = "Current partition replica assignment"

// labelled returns the text after the first "label:" of a line, up to the next
// label. The replicas precede "Adding Replicas:" and "Removing Replicas:" in
// every release, and 0.8.0 wrote its labels in lower case.
func labelled(line, label string) (text string, found bool) {
	for from := 0; ; {
		i := strings.IndexByte(line[from:], ':')
		if i < 0 {
			return "", false
		}
		from += i + 1
		start := from - 1 - len(label)
		if start < 0 || start > 0 && line[start-1] > ' ' || !strings.EqualFold(line[start:from-1], label) {
			continue
		}
		text = line[from:]
		if strings.Contains(text, ":") {
			text, _, _ = strings.Cut(text, ":")
			text = text[:max(strings.LastIndexAny(text, " \t"), 0)]
		}
		return strings.TrimSpace(text), true
	}
}

func isPartitionLine(line string) bool {
	_, topic := labelled(line, "Topic")
	if !topic {
		return false
	}
	_, partition := labelled(line, "Partition")
	_, count := labelled(line, "PartitionCount")
	return partition || count
}

func (r *reader) readKafkaText() error {
	r.Format = Kafka
	type heading struct {
		topic     string
		at, count int
	}
	var headings []heading
	listed := map[string]int{}
	for at, line := range r.lines() {
		topic, ok := labelled(line, "Topic")
		if !ok {
			r.skip(at, line)
			continue
		}
		if text, ok := labelled(line, "PartitionCount"); ok {
			count, _ := strconv.Atoi(text)
			headings = append(headings, heading{topic, at, count})
			continue
		}
		partition, ok := labelled(line, "Partition")
		if !ok {
			r.skip(at, line)
			continue
		}
		replicas, ok := labelled(line, "Replicas")
		if !ok || strings.HasSuffix(line, ",") && strings.HasSuffix(line, replicas) {
			return r.errorAt(at, "the partition's Replicas are missing or cut short; save the output straight to a file")
		}
		listed[topic]++
		if err := r.addPartition(at, topic, partition, splitList(replicas)); err != nil {
			return err
		}
	}
	if r.committees == 0 {
		return r.nothingOf(Kafka)
	}
	for _, h := range headings {
		if listed[h.topic] < h.count {
			r.warnings.add(h.at, "topic %.64q has %d partitions, but %d are listed", h.topic, h.count, listed[h.topic])
		}
	}
	return nil
}

// chooseAssignment keeps the current documents or the proposed ones, where the
// reassignment tool printed both.
func (r *reader) chooseAssignment(documents []document) ([]document, error) {
	var current, proposed []document
	from := 0
	for _, d := range documents {
		if strings.Contains(r.text[from:d.at], currentMark) {
			current = append(current, d)
		} else {
			proposed = append(proposed, d)
		}
		from = d.at
	}
	switch {
	case len(current) == 0:
		return proposed, nil
	case r.Assignment == Proposed && len(proposed) == 0:
		return nil, r.errorAt(current[0].at, "the file has only the current assignment; leave out --assignment")
	case r.Assignment == Proposed:
		return proposed, nil
	case r.Assignment == Current || len(proposed) == 0:
		return current, nil
	}
	return nil, r.errorAt(proposed[0].at, "the file has both a current and a proposed assignment; choose with --assignment current or --assignment proposed")
}

func (r *reader) readPartitionRecord(v value) error {
	ids, replicas, err := r.record(v, "replicas", "topic", "partition")
	if err != nil {
		return err
	}
	return r.addPartition(v.at, ids[0], ids[1], replicas)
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
