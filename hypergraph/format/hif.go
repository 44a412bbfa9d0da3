package format

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/convene-go/convene/hypergraph"
)

// hifObject is what HIF's schema says of one kind of object. It allows no other keys.
type hifObject struct {
	what     string
	keys     []string
	required int // the first so many keys
}

var (
	hifDocument  = hifObject{"a HIF document", []string{"incidences", "edges", "nodes", "network-type", "metadata"}, 1}
	hifIncidence = hifObject{"a HIF incidence", []string{"edge", "node", "weight", "direction", "attrs"}, 2}
	hifEdge      = hifObject{"a HIF edge", []string{"edge", "weight", "attrs"}, 1}
	hifNode      = hifObject{"a HIF node", []string{"node", "weight", "attrs"}, 1}
)

// hifType says what the schema wants under a key, and whether v, or its first byte, is that.
func hifType(key string, v json.RawMessage) (want string, ok bool) {
	switch key {
	case "edge", "node":
		_, ok = asID(v)
		return "a string or a whole number", ok
	case "weight":
		return "a number", isJSONNumber(string(v))
	case "direction":
		return "head or tail", scalar(v) == "head" || scalar(v) == "tail"
	case "network-type":
		return "undirected, directed or asc", slices.Contains([]string{"undirected", "directed", "asc"}, scalar(v))
	case "attrs", "metadata":
		return "an object", v[0] == '{'
	}
	return "an array", v[0] == '['
}

// hifFields are the values of an object.
type hifFields map[string]json.RawMessage

// checkHIF holds an object's fields to the schema.
func (r *reader) checkHIF(at int, fields hifFields, o hifObject) error {
	known := 0
	for i, key := range o.keys {
		if v, there := fields[key]; !there && i < o.required {
			return r.errorAt(at, "%s needs the key %q", o.what, key)
		} else if !there {
			continue
		} else if want, ok := hifType(key, v); !ok {
			return r.errorAt(at, "in HIF, %q must be %s, not %.40q", key, want, v)
		}
		known++
	}
	if known == len(fields) {
		return nil
	}
	unknown := slices.DeleteFunc(slices.Sorted(maps.Keys(fields)), func(key string) bool { return slices.Contains(o.keys, key) })
	return r.errorAt(at, "%s cannot have the key %.40q; HIF allows %s", o.what, unknown[0], strings.Join(o.keys, ", "))
}

// readHIFArray hands each object of the array that comes next to visit.
func (r *reader) readHIFArray(d document, o hifObject, visit func(at int, edge, node string, fields hifFields) error) error {
	fields := hifFields{}
	return d.each(func(string) error {
		at, first := d.next()
		clear(fields)
		if first != '{' || d.Decode(&fields) != nil {
			return r.errorAt(at, "%s must be an object", o.what)
		}
		if err := r.checkHIF(at, fields, o); err != nil {
			return err
		}
		edge, _ := asID(fields["edge"])
		node, _ := asID(fields["node"])
		return visit(at, edge, node, fields)
	})
}

func (r *reader) readHIF(d document) error {
	if r.hif {
		return r.errorAt(d.base, "a second HIF document begins; keep one in each file")
	} else if err := r.settle(d.base, HIF); err != nil {
		return err
	}
	r.hif = true
	var found memberships
	var edges []group // they may come before the incidences, which give the order
	top := hifFields{}
	err := d.each(func(key string) error {
		at, first := d.next()
		if top[key] != nil {
			return r.errorAt(at, "%s has %q twice", hifDocument.what, key)
		}
		top[key] = json.RawMessage{first}
		switch {
		case first == '[' && key == "incidences":
			return r.readHIFArray(d, hifIncidence, func(at int, edge, node string, _ hifFields) error {
				found.add(at, edge, node)
				return nil
			})
		case first == '[' && key == "edges":
			return r.readHIFArray(d, hifEdge, func(at int, edge, _ string, fields hifFields) error {
				edges = append(edges, group{hypergraph.Committee{Name: edge, Attrs: hifAttrs(fields)}, at})
				return nil
			})
		case first == '[' && key == "nodes":
			return r.readHIFArray(d, hifNode, func(at int, _, node string, _ hifFields) error { return r.addMember(at, node) })
		}
		var v json.RawMessage
		err := d.Decode(&v)
		top[key] = v
		return err
	})
	if err := cmp.Or(err, r.checkHIF(d.base, top, hifDocument)); err != nil {
		return err
	}
	for _, edge := range edges {
		if i, ok := found.index[edge.Name]; !ok {
			r.warnings.add(edge.at, "the edge %.64q has no members, and is left out", edge.Name)
		} else if edge.Attrs != nil {
			maps.Copy(edge.Attrs, found.groups[i].Attrs)
			found.groups[i].Attrs = edge.Attrs
		}
	}
	return r.addAll(found)
}

// hifAttrs keeps the values of an edge that an environment variable can carry.
func hifAttrs(edge hifFields) map[string]string {
	if len(edge) == 1 {
		return nil
	}
	attrs := map[string]string{}
	keep := func(key string, v json.RawMessage) {
		key = attributeKey(key)
		if key != "" && v != nil && !strings.ContainsAny(string(v[:1]), "{[n") && !strings.Contains(scalar(v), "\x00") {
			attrs[key] = scalar(v)
		}
	}
	if object := edge["attrs"]; object != nil {
		d := newDocument(string(object), 0)
		_ = d.each(func(key string) error { // in order, as two keys may become one
			var v json.RawMessage
			err := d.Decode(&v)
			keep(key, v)
			return err
		})
	}
	keep("weight", edge["weight"])
	return attrs
}
