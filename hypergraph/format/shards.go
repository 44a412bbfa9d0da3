package format

import (
	"slices"
	"strings"
)

// Elasticsearch and OpenSearch answer _cat/shards with a row for each copy of a shard. A cell that
// has no value is blank, and a node's name may have spaces, so the node is found after its address.

const shardStates = `(STARTED|RELOCATING|INITIALIZING|UNASSIGNED)`

const shardRemedy = "save the answer to '_cat/shards?v' or '_cat/shards?format=json'"

func (r *reader) readShardText() error {
	columns := []string{"index", "shard", "prirep", "state", "ip", "node"}
	headed := false
	for at, line := range r.lines() {
		line, moving, _ := strings.Cut(line, " -> ")
		words := strings.Fields(line)
		if slices.Contains(words[1:], "shard") || words[0] == "shard" && slices.Contains(words, "index") {
			columns, headed = words, true
			if !slices.Contains(words, "index") || !slices.Contains(words, "node") {
				return r.errorAt(at, "the table needs the columns index, shard and node; %s", shardRemedy)
			}
			continue
		}
		cell := func(name string) string {
			if i := slices.Index(columns, name); i >= 0 && i < len(words) {
				return words[i]
			}
			return ""
		}
		if !isDigits(cell("shard")) || len(cell("prirep")) > 1 || isDigits(cell("prirep")) {
			r.skip(at, line)
			continue
		}
		ip, node := slices.Index(columns, "ip"), slices.Index(columns, "node")
		address, blanks := 1+slices.IndexFunc(words[1:], isAddress), slices.ContainsFunc(columns[:node], mayBeBlank)
		switch {
		case cell("state") == "UNASSIGNED" || cell("state") == "" && len(words) == node && headed && !blanks:
			node = len(words)
		case !headed && len(words) == 5 && address == 0 && !isDigits(words[4]):
			node = 4 // as with h=index,shard,prirep,state,node
		case ip >= 0 && ip < node && address > 0 && address+node-ip < len(words):
			node += address - ip
		case ip >= 0 && ip < node, node >= len(words), len(words) < len(columns) && blanks:
			return r.errorAt(at, "the row is cut short, or has blank cells before its node; %s", shardRemedy)
		}
		name := words[node:]
		if columns[len(columns)-1] != "node" {
			name, moving = name[:min(1, len(name))], strings.Join(strings.Fields(moving)[:min(3, len(strings.Fields(moving)))], " ")
		}
		r.addShard(at, cell("index"), cell("shard"), cell("prirep"), strings.Join(name, " "), moving)
	}
	return r.addAll(r.shards)
}

func mayBeBlank(column string) bool {
	return !slices.Contains([]string{"index", "shard", "prirep", "state", "id"}, column)
}

func (r *reader) readShardRecord(v *record) error {
	index, shard, node := v.id("index", v.Index), v.id("shard", v.Shard), ""
	if string(v.Node) != "null" {
		node = v.id("node", v.Node)
	}
	if v.err != nil {
		return r.errorAt(v.at, "%w; %s", v.err, shardRemedy)
	}
	node, moving, _ := strings.Cut(node, " -> ")
	r.addShard(v.at, index, shard, scalar(v.Prirep), node, moving)
	return nil
}

// addShard takes one copy. If it is relocating, moving has its target's address, id and name.
func (r *reader) addShard(at int, index, shard, prirep, node, moving string) {
	name := index + "/" + shard
	if node == "" {
		r.warnings.add(at, "a copy of shard %.96q is on no node", name)
		return
	}
	g := r.shards.add(at, name, node)
	if g.Attrs == nil {
		g.Attrs = map[string]string{"index": index, "shard": shard}
	}
	if prirep == "p" { // the primary comes first
		g.Members[0], g.Members[len(g.Members)-1] = node, g.Members[0]
	}
	if target := strings.Fields(moving); r.UpSets && len(target) > 2 {
		g.Members = append(g.Members, strings.Join(target[2:], " "))
	}
}
