package format

import (
	"iter"
	"slices"

	"github.com/convene-go/convene/hypergraph"
)

// document is JSON of a known format.
type document struct {
	at      int
	records value // an array of records, or just one; for HIF, the whole
}

// all yields the records.
func (d document) all() iter.Seq[value] {
	if d.records.isObject() {
		return slices.Values([]value{d.records})
	}
	return d.records.items()
}

// classify returns the format of a JSON value and where its records are.
func classify(v value) (Format, value) {
	for first := range v.items() {
		if first.isArray() {
			return List, v
		}
		return recordFormat(first), v
	}
	var guess Format
	for key, field := range v.fields() {
		switch key {
		case "incidences":
			return HIF, v
		case "network-type", "nodes", "edges":
			guess = HIF
		case "pg_map":
			return Ceph, field.field("pg_stats")
		case "pg_stats", "stuck_pg_stats":
			return Ceph, field
		case "pg_ready":
			guess = Ceph
		case "partitions":
			return Kafka, field
		}
	}
	switch guess {
	case Ceph:
		return Ceph, value{}
	case HIF:
		return HIF, v
	}
	return recordFormat(v), v
}

func isKnown(v value) bool {
	f, _ := classify(v)
	return f != ""
}

// recordFormat knows single records, such as jq prints.
func recordFormat(v value) Format {
	for key := range v.fields() {
		switch key {
		case "pgid":
			return Ceph
		case "partition":
			return Kafka
		case "start_token":
			return Describering
		}
	}
	return ""
}

// readJSON reads the documents of a known format. Others, such as a log's, are chatter.
func (r *reader) readJSON(values []value) error {
	var documents []document
	forced := r.Format != ""
	for _, v := range values {
		f, records := classify(v)
		switch {
		case r.Format == HIF && f == "" && len(values) == 1:
			return r.readHIF(v)
		case f == "":
			r.warnings.add(v.at, "skipped JSON of no known kind: %.60q", v.text)
		case r.Format == "" || r.Format == f:
			r.Format = f
			documents = append(documents, document{v.at, records})
		case forced:
			return r.errorAt(v.at, "this JSON is %s, not %s; leave out --format", f, r.Format)
		default:
			return r.errorAt(v.at, "JSON for %s follows JSON for %s; keep one in each file", f, r.Format)
		}
	}
	var readRecord func(value) error
	switch r.Format {
	case "":
		if values[0].field("committees").exists() {
			return r.errorAt(values[0].at, "%w", ErrPlan)
		}
		return r.errorAt(values[0].at, `the JSON %.60q has none of the keys that are read: "incidences" (HIF), "partitions" (Kafka) or "pg_stats" (Ceph)`, values[0].text)
	case HIF:
		if len(documents) > 1 {
			return r.errorAt(documents[1].at, "a second HIF document begins; keep one in each file")
		} else if len(documents) == 1 {
			return r.readHIF(documents[0].records)
		}
	case Kafka:
		var err error
		if documents, err = r.chooseAssignment(documents); err != nil {
			return err
		}
		readRecord = r.readPartitionRecord
	case Ceph:
		readRecord = r.readPGRecord
	case Describering:
		readRecord = r.readRangeRecord
	default:
		readRecord = r.readListRecord
	}
	for _, d := range documents {
		for record := range d.all() {
			if err := readRecord(record); err != nil {
				return err
			}
		}
	}
	if r.committees == 0 {
		return r.nothingOf(r.Format)
	}
	return nil
}

func (r *reader) readListRecord(v value) error {
	members, err := r.ids(v)
	if err != nil {
		return err
	}
	return r.add(v.at, hypergraph.Committee{Members: members})
}

// id returns a value that must be a string or a whole number.
func (r *reader) id(v value) (string, error) {
	id, ok := v.id()
	if !ok {
		return "", r.errorAt(v.at, "expected a string or a whole number, not %.40q", v.text)
	}
	return id, nil
}

func (r *reader) ids(array value) ([]string, error) {
	if !array.isArray() {
		return nil, r.errorAt(array.at, "expected an array of members, not %.40q", array.text)
	}
	ids := make([]string, 0, 4)
	for item := range array.items() {
		id, err := r.id(item)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// record reads an object's ids under the given keys, and its members under another.
func (r *reader) record(v value, membersKey string, keys ...string) (ids, members []string, err error) {
	ids = make([]string, len(keys))
	for key, field := range v.fields() {
		i := slices.Index(keys, key)
		switch {
		case key == membersKey && members != nil, i >= 0 && ids[i] != "":
			err = r.errorAt(field.at, "the record has %q twice", key)
		case key == membersKey:
			members, err = r.ids(field)
		case i >= 0:
			ids[i], err = r.id(field)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	if i := slices.Index(ids, ""); i >= 0 {
		return nil, nil, r.errorAt(v.at, "the record has no %q", keys[i])
	} else if members == nil {
		return nil, nil, r.errorAt(v.at, "the record has no %q", membersKey)
	}
	return ids, members, nil
}
