package format

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/convene-go/convene/hypergraph"
)

// record has the keys that the tools' JSON gives a committee. Which are there tells the tool.
type record struct {
	PGID, State   json.RawMessage
	Acting, Up    []json.RawMessage
	ActingPrimary json.RawMessage `json:"acting_primary"`

	Topic, Partition json.RawMessage
	Replicas         []json.RawMessage
	Partitions       json.RawMessage // of a topic, as kcat prints it

	StartToken json.RawMessage `json:"start_token"`
	EndToken   json.RawMessage `json:"end_token"`
	Endpoints  []json.RawMessage

	Index, Shard, Prirep, Node json.RawMessage

	at  int
	err error // the first that id or ids met
}

// id returns the value of a key that must be a string or a whole number.
func (v *record) id(key string, value json.RawMessage) string {
	id, ok := asID(value)
	if v.err == nil && value == nil {
		v.err = fmt.Errorf("the record has no %q", key)
	} else if v.err == nil && !ok {
		v.err = fmt.Errorf("expected a string or a whole number, not %.40q", value)
	}
	return id
}

func (v *record) ids(key string, values []json.RawMessage) []string {
	if values == nil {
		v.err = cmp.Or(v.err, fmt.Errorf("the record has no %q with an array", key))
	}
	ids := make([]string, len(values))
	for i, value := range values {
		ids[i] = v.id(key, value)
	}
	return ids
}

var errUnknownJSON = errors.New(`none of the keys that are read: "incidences" (HIF), "partitions" (Kafka), "pg_stats" (Ceph) or "shard" (Elasticsearch)`)

// readJSON reads the documents among the lines of the text. Those of no known kind, such as a
// log's, are chatter.
func (r *reader) readJSON() error {
	r.text = quoteNonNumbers(r.text)
	var unknown *document
	var chosen assignments
	for from := 0; ; {
		found := jsonStart.FindStringSubmatchIndex(r.text[from:])
		if found == nil {
			break
		}
		d, err := r.cutJSON(from + found[2])
		if err != nil {
			return err
		}
		wanted, err := chosen.wants(r, d.base, strings.Contains(r.text[from:d.base], currentMark))
		if wanted {
			err = r.readDocument(d)
		}
		if errors.Is(err, errUnknownJSON) {
			unknown = cmp.Or(unknown, &d)
			r.warnings.add(d.base, "skipped JSON of no known kind: %.60q", d.text)
		} else if err != nil {
			return err
		}
		from = d.base + len(d.text)
	}
	switch err := r.addAll(r.shards); {
	case r.hif || err != nil:
		return err
	case r.committees == 0 && unknown != nil:
		return r.errorAt(unknown.base, "the JSON %.60q has %w", unknown.text, errUnknownJSON)
	case r.Assignment == Proposed && chosen.current && !chosen.proposed:
		return r.errorAt(0, "the file has only the current assignment; leave out --assignment")
	}
	return r.orNothing(nil)
}

// errIsHIF ends a first walk over a document.
var errIsHIF = errors.New("HIF")

// readDocument reads an array of records, an object that wraps one, a single record, or HIF.
func (r *reader) readDocument(d document) error {
	if d.text[0] == '[' {
		return r.readRecords(d)
	}
	wraps := false
	var visit func(key string) error
	visit = func(key string) error {
		at, _ := d.next()
		switch key {
		case "incidences", "edges", "nodes", "network-type":
			if !wraps {
				return errIsHIF
			}
		case "committees":
			return r.errorAt(at, "%w", ErrPlan)
		case "pg_map":
			return d.each(visit)
		case "pg_ready", "pg_stats", "stuck_pg_stats":
			wraps = true
			return cmp.Or(r.settle(at, Ceph), r.readRecords(d))
		case "partitions", "topics":
			wraps = true
			return cmp.Or(r.settle(at, Kafka), r.readRecords(d))
		}
		return d.Decode(new(unread))
	}
	switch err := d.each(visit); {
	case errors.Is(err, errIsHIF), r.Format == HIF && !wraps:
		return r.readHIF(newDocument(d.text, d.base))
	case wraps || err != nil:
		return err
	}
	return r.readRecord(newDocument(d.text, d.base))
}

// settle sets the format that a document has, unless another is set.
func (r *reader) settle(at int, f Format) error {
	if !r.may(f) {
		return r.errorAt(at, "this JSON is %s, not %s; keep one kind in each file, and leave out --format", f, r.Format)
	}
	r.Format = f
	return nil
}

func (r *reader) readRecords(d document) error {
	before := r.committees
	return d.each(func(string) error {
		at, _ := d.next()
		err := r.readRecord(d)
		if errors.Is(err, errUnknownJSON) && r.committees+len(r.shards.groups) > before {
			return r.errorAt(at, "this record is unlike those before it; save the whole output again")
		}
		return err
	})
}

func (r *reader) readRecord(d document) error {
	at, first := d.next()
	v := &record{at: at}
	if first == '[' {
		var items []json.RawMessage
		err := d.Decode(&items)
		members := v.ids("", items)
		return cmp.Or(err, r.settle(at, List), r.faultOf(v), r.add(at, hypergraph.Committee{Members: members}))
	}
	_ = d.Decode(v) // a value of the wrong type counts as missing
	var f Format
	var read func(*record) error
	switch {
	case v.PGID != nil:
		f, read = Ceph, r.readPGRecord
	case v.Partition != nil || v.Partitions != nil:
		f, read = Kafka, r.readPartitionRecord
	case v.StartToken != nil:
		f, read = Describering, r.readRangeRecord
	case v.Shard != nil:
		f, read = Elasticsearch, r.readShardRecord
	default:
		return errUnknownJSON
	}
	err := cmp.Or(r.settle(at, f), read(v))
	return cmp.Or(r.faultOf(v), err) // a missing key explains what followed from it
}

func (r *reader) faultOf(v *record) error {
	if v.err != nil {
		return r.errorAt(v.at, "%w", v.err)
	}
	return nil
}
