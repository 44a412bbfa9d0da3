package plan

import (
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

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
}

// inputs is what went into a plan from outside any file. It is stored with the plan.
type inputs struct {
	Flags  Flags    `cbor:"1,keyasint"`
	Listed []string `cbor:"2,keyasint,omitempty"` // the members that members.command printed
}

// origin says where [parse] gets a plan's inputs.
type origin struct {
	inputs
	mayRun   bool   // members.command
	recall   bool   // they are those in the state folder
	stateDir string // with recall; empty for the plan's default
}

// LoadWith is [Load] with flags.
func LoadWith(path string, flags Flags) (*Plan, error) {
	return load(path, origin{inputs: inputs{Flags: flags}, mayRun: true})
}

// Reload loads the plan's file again, with the same flags.
func (p *Plan) Reload() (*Plan, error) { return LoadWith(p.Path, p.source.inputs.Flags) }

// Recall is [Load] for those who watch or steer a plan. It runs no command, and takes
// the flags and what members.command printed from the plan in a state folder ("" for
// the default).
func Recall(path, stateDir string) (*Plan, error) {
	return load(path, origin{recall: true, stateDir: stateDir})
}

func load(path string, o origin) (*Plan, error) {
	text, err := textfile.ReadFile(path, maxBytes)
	return parse(path, text, nil, o, err)
}

// recallInputs does not ask which file the stored plan came from: the folder may have
// been moved, and its journals go with these inputs even so.
func recallInputs(stateDir string) inputs {
	var s struct { // spares decoding the graph
		Inputs inputs `cbor:"6,keyasint"`
	}
	if data, err := readChecked(filepath.Join(stateDir, storeFile)); err != nil || result.Decode(data, &s) != nil {
		return inputs{Flags: Flags{Agent: true}} // nothing ran here, but agents may elsewhere
	}
	return s.Inputs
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
