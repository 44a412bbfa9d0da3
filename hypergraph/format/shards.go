package format

import (
	"slices"
	"strings"
)

// Elasticsearch and OpenSearch answer _cat/shards with a row for each copy of a shard. A cell that
// has no value is blank, and a node's name may have spaces, so the node is found after its address.

const shardStates = `(STARTED|RELOCATING|INITIALIZING|UNASSIGNED)`

const shardRemedy = "save the answer to '_cat/shards?v' or '_cat/shards?format=json'"

// The columns that matter of an answer without a header. One that has no address was asked for without it.
var (
	usualColumns = []string{"index", "shard", "prirep", "state", "ip", "node"}
	shortColumns = []string{"index", "shard", "prirep", "state", "node"}
)

func (r *reader) readShardText() error {
	var header []string
	for at, line := range r.lines() {
		line, moving, _ := strings.Cut(line, " -> ")
		words, columns := strings.Fields(line), header
		if slices.Contains(words, "shard") && (words[0] != "shard" || slices.Contains(words, "index")) {
			if header = words; !slices.Contains(words, "index") || !slices.Contains(words, "node") {
				return r.errorAt(at, "the table needs the columns index, shard and node; %s", shardRemedy)
			}
			continue
		} else if header == nil && len(words) == len(shortColumns) && !isDigits(words[4]) && !isAddress(words[4]) {
			columns = shortColumns
		} else if header == nil {
			columns = usualColumns
		}
		cell := func(name string) string {
			if i := slices.Index(columns, name); i >= 0 && i < len(words) {
				return words[i]
			}
			return ""
		}
		if !isDigits(cell("shard")) || isDigits(cell("prirep")) { // such as curl's progress
			r.skip(at, line)
			continue
		}
		node, ok := nodeOf(words, columns)
		if cell("state") == "UNASSIGNED" {
			node = ""
		} else if !ok {
			return r.errorAt(at, "the row is cut short, or its node cannot be told from the cells beside it; %s", shardRemedy)
		}
		r.addShard(at, cell("index"), cell("shard"), cell("prirep"), node, moving)
	}
	return r.addAll(r.shards)
}

// nodeOf returns the name of a row's node, which is empty if a table without states leaves it blank.
func nodeOf(words, columns []string) (name string, ok bool) {
	ip, node := slices.Index(columns, "ip"), slices.Index(columns, "node")
	after := len(columns) - 1 - node
	mayBeBlank := func(column string) bool { return !slices.Contains(shortColumns, column) }
	switch address := 1 + slices.IndexFunc(words[1:], isAddress); {
	case 0 <= ip && ip < node && address > 0:
		node += address - ip
	case slices.ContainsFunc(columns[:node], mayBeBlank) && (ip >= 0 && ip < node || len(words) != len(columns)):
		return "", false
	case len(words) == node && !slices.Contains(columns, "state"):
		return "", true
	}
	if node >= len(words) || after > 0 && len(words) > node+1+after {
		return "", false
	} else if after > 0 {
		return words[node], true
	}
	return strings.Join(words[node:], " "), true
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
