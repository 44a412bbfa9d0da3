package plan

import (
	"context"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/text/textfile"
)

// Flags is what the command line says in place of a plan's keys.
type Flags struct {
	// Members, unless it is nil, replaces the key: each text has names and ranges.
	Members []string `cbor:"1,keyasint,omitempty"`
	// Via replaces the key if HasVia is set. If it is empty, jobs run on this machine.
	Via    string `cbor:"2,keyasint,omitempty"`
	HasVia bool   `cbor:"3,keyasint,omitempty"`
	// Agent ignores via and files, since an agent is on its host already.
	Agent bool `cbor:"4,keyasint,omitempty"`
	// StopAfter is the number of jobs that may start; 0 is all.
	StopAfter int `cbor:"5,keyasint,omitempty"`
}

// inputs is what went into a plan besides its text and its graph. It is stored with the plan.
type inputs struct {
	Flags  Flags                  `cbor:"1,keyasint"`
	Listed []string               `cbor:"2,keyasint,omitempty"` // the members that members.command printed
	Sets   []fedSets              `cbor:"3,keyasint,omitempty"`
	Kept   []result.Neighbourhood `cbor:"4,keyasint,omitempty"` // by Retaining
	Ceph   bool                   `cbor:"5,keyasint,omitempty"` // the committees are placement groups
}

// origin says where [parse] gets a plan's inputs.
type origin struct {
	inputs
	run    func(c Command, dir string, most int) ([]byte, error) // nil if no command may run
	retain []result.Neighbourhood                                // to add to the map

	recall   bool   // the inputs are those in the state folder
	stateDir string // with recall; empty for the plan's default
	stored   []byte // with recall: the plan in that folder, if there is one
}

// LoadWith is [Load] with flags.
func LoadWith(path string, flags Flags) (*Plan, error) {
	return load(path, origin{inputs: inputs{Flags: flags}, run: func(c Command, dir string, most int) ([]byte, error) {
		ctx, cancel := within(context.Background(), outputWithin)
		defer cancel()
		return c.attended(ctx, dir, most)
	}})
}

// Reload loads the plan's file again, with the same flags. It retains nothing.
func (p *Plan) Reload() (*Plan, error) {
	ctx, cancel := within(context.Background(), rereadWithin)
	defer cancel()
	return load(p.Path, origin{inputs: inputs{Flags: p.source.inputs.Flags}, run: func(c Command, dir string, most int) ([]byte, error) {
		return c.attended(ctx, dir, most)
	}})
}

// Recall is [Load] for those who watch or steer a plan. It runs no command, and takes
// from the plan in a state folder ("" for the default) the flags, what commands printed,
// the hosts, the groups, a refreshed graph and what is retained.
func Recall(path, stateDir string) (*Plan, error) {
	return load(path, origin{recall: true, stateDir: stateDir})
}

func load(path string, o origin) (*Plan, error) {
	text, err := textfile.ReadFile(path, maxBytes)
	return parse(path, text, nil, o, err)
}

// recallInputs does not ask which file the stored plan came from: the folder may have
// been moved, and its journals go with these inputs even so.
func recallInputs(stateDir string) (_ inputs, stored []byte) {
	var s struct { // spares decoding the graph
		Inputs inputs `cbor:"6,keyasint"`
	}
	data, err := readChecked(filepath.Join(stateDir, storeFile))
	if err != nil || result.Decode(data, &s) != nil {
		return inputs{Flags: Flags{Agent: true}}, nil // nothing ran here, but agents may elsewhere
	}
	return s.Inputs, data
}

// recallGraph returns nil if the stored plan has no graph.
func recallGraph(stored []byte) *hypergraph.Graph {
	var s storedPlan
	if result.Decode(stored, &s) != nil || s.Graph == nil || len(s.Graph.Committees) == 0 {
		return nil
	}
	g, _ := s.Graph.unpack() // one that is damaged is as good as none
	return g
}

// OfAgents reports whether agents may be running this plan. They are not if it has no
// cluster, or is one that "convene run" took to the hosts or gave members of its own.
func (p *Plan) OfAgents() bool {
	flags := p.source.inputs.Flags
	return p.Cluster.Given() && p.Via == nil && (flags.Agent || flags.Members == nil)
}

// members returns the flag in place of the key, if it is given.
func (f Flags) members(key value) value {
	if f.Members == nil {
		return key
	}
	return key.flag("--members", strings.Join(f.Members, " "))
}

// via is like members, but absent if jobs run on this machine.
func (f Flags) via(key value) value {
	switch {
	case f.Agent, f.HasVia && f.Via == "":
		key.node = nil
	case f.HasVia:
		return key.flag("--via", f.Via)
	}
	return key
}

// flag returns a value that is on no line, so that messages name the flag instead.
func (r *reader) flag(name, text string) value {
	return value{reader: r, node: &yaml.Node{Kind: yaml.ScalarNode, Value: text}, key: name}
}

func (v value) isFlag() bool { return strings.HasPrefix(v.key, "--") }
