package format

import (
	"maps"
	"slices"
	"strings"
)

// hifObject is what HIF's schema says of one kind of object. It allows no other keys.
type hifObject struct {
	what     string
	keys     []string
	required int // the first so many keys
}

var (
	hifDocument  = hifObject{"a HIF document", []string{"incidences", "edges", "nodes", "network-type", "metadata"}, 1}
	hifIncidence = hifObject{"an incidence", []string{"edge", "node", "weight", "direction", "attrs"}, 2}
	hifEdge      = hifObject{"an edge", []string{"edge", "weight", "attrs"}, 1}
	hifNode      = hifObject{"a node", []string{"node", "weight", "attrs"}, 1}
)

// hifType says what the schema wants under a key, and whether v is that.
func hifType(key string, v value) (want string, ok bool) {
	switch key {
	case "edge", "node":
		_, ok = v.id()
		return "a string or a whole number", ok
	case "weight":
		return "a number", v.isNumber()
	case "direction":
		return "head or tail", v.String() == "head" || v.String() == "tail"
	case "network-type":
		return "undirected, directed or asc", slices.Contains([]string{"undirected", "directed", "asc"}, v.String())
	case "attrs", "metadata":
		return "an object", v.isObject()
	}
	return "an array", v.isArray()
}

// hifFields checks v against the schema, and returns its values in the order of o.keys.
func (r *reader) hifFields(v value, o hifObject) (fields [5]value, err error) {
	if !v.isObject() {
		return fields, r.errorAt(v.at, "%s must be an object, not %.40q", o.what, v.text)
	}
	for key, field := range v.fields() {
		i := slices.Index(o.keys, key)
		if i < 0 {
			return fields, r.errorAt(field.at, "%s cannot have the key %.40q; HIF allows %s", o.what, key, strings.Join(o.keys, ", "))
		}
		if fields[i].exists() {
			return fields, r.errorAt(field.at, "%s has %q twice", o.what, key)
		}
		if want, ok := hifType(key, field); !ok {
			return fields, r.errorAt(field.at, "in HIF, %q must be %s, not %.40q", key, want, field)
		}
		fields[i] = field
	}
	for i, key := range o.keys[:o.required] {
		if !fields[i].exists() {
			return fields, r.errorAt(v.at, "%s needs the key %q", o.what, key)
		}
	}
	return fields, nil
}

func (r *reader) readHIF(v value) error {
	top, err := r.hifFields(v, hifDocument)
	if err != nil {
		return err
	}
	incidences, edges, nodes := top[0], top[1], top[2]
	var found memberships
	for incidence := range incidences.items() {
		fields, err := r.hifFields(incidence, hifIncidence)
		if err != nil {
			return err
		}
		edge, _ := fields[0].id()
		node, _ := fields[1].id()
		found.add(incidence.at, edge, node)
	}
	for edge := range edges.items() {
		fields, err := r.hifFields(edge, hifEdge)
		if err != nil {
			return err
		}
		id, _ := fields[0].id()
		i, ok := found.index[id]
		if !ok {
			r.warnings.add(edge.at, "the edge %.64q has no members, and is left out", id)
		} else if attrs := hifAttrs(fields[1], fields[2]); attrs != nil {
			maps.Copy(attrs, found.groups[i].Attrs)
			found.groups[i].Attrs = attrs
		}
	}
	for node := range nodes.items() {
		fields, err := r.hifFields(node, hifNode)
		if err != nil {
			return err
		}
		id, _ := fields[0].id()
		if err := r.builder.AddMember(id); err != nil {
			return r.errorAt(node.at, "%w", err)
		}
	}
	return r.addAll(found)
}

// hifAttrs keeps the values that an environment variable can carry.
func hifAttrs(weight, object value) map[string]string {
	var attrs map[string]string
	keep := func(key string, v value) {
		if !v.exists() || v.isObject() || v.isArray() || v.text == "null" {
			return
		}
		key = attributeKey(key)
		if key != "" && !strings.Contains(v.String(), "\x00") {
			if attrs == nil {
				attrs = map[string]string{}
			}
			attrs[key] = v.String()
		}
	}
	for key, v := range object.fields() {
		keep(key, v)
	}
	keep("weight", weight)
	return attrs
}
