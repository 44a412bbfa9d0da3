package plan

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/convene-go/convene"
	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/hypergraph/format"
	"github.com/convene-go/convene/internal/text/textfile"
)

// stateFolders, beside a plan, holds a default state folder for each name.
const stateFolders = ".convene"

// Error is a reason why a plan is refused.
type Error struct {
	File   string
	Line   int // from 1, or 0 if the cause is not in one place
	Cause  string
	Remedy string // empty if Cause includes it

	unrun bool // all that is wrong is that a command may not run
}

func (e *Error) Error() string {
	text := fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Cause)
	if e.Line == 0 {
		text = e.File + ": " + e.Cause
	}
	if e.Remedy != "" {
		text += "; " + e.Remedy
	}
	return text
}

// Load reads the plan at path, with the files and commands that give its members,
// committees, hosts and groups. A fault in any of them is an [*Error].
func Load(path string) (*Plan, error) { return LoadWith(path, Flags{}) }

// Parse is like [Load] for a plan whose bytes are at hand; path need not exist.
// It runs no command, and so refuses a plan that takes part of itself from one.
func Parse(path string, data []byte) (*Plan, error) {
	text, err := textfile.Read(bytes.NewReader(data), maxBytes)
	return parse(path, text, nil, origin{}, err)
}

// Check is like [Parse], but passes a plan in which it finds no fault without running a command.
func Check(path string, data []byte) error {
	_, err := Parse(path, data)
	if refusal, ok := errors.AsType[*Error](err); ok && refusal.unrun {
		return nil
	}
	return err
}

// parse takes the graph from the text and the files that it names, unless g is given.
func parse(path, text string, g *hypergraph.Graph, o origin, readErr error) (*Plan, error) {
	abs, err := filepath.Abs(path)
	switch err := cmp.Or(readErr, err); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, &Error{File: path, Cause: err.Error(), Remedy: "check the path, or write a plan with 'convene init'"}
	case errors.Is(err, hypergraph.ErrTooLarge):
		return nil, &Error{File: path, Cause: err.Error(), Remedy: moveToFile}
	case err != nil:
		return nil, &Error{File: path, Cause: err.Error()}
	}
	p := &Plan{Path: abs, Dir: filepath.Dir(abs), Graph: g, source: source{text: text}}
	r := &reader{file: path, dir: p.Dir, text: text, origin: o, variables: map[string]value{}}
	if root := r.document(); root != nil {
		p.read(value{reader: r, node: root, at: root.Line})
	}
	if r.interrupted != "" {
		return nil, fmt.Errorf("%w while %s ran", ErrInterrupted, r.interrupted)
	}
	if r.err != nil {
		if isDump(text) {
			return nil, &Error{File: path, Cause: "this is a file of committees, not a plan",
				Remedy: "write a plan with 'convene init', and name this file in it as 'committees: {file: NAME}'"}
		}
		return nil, r.err
	}
	p.Warnings, p.source.inputs = r.warnings, r.origin.inputs
	if kept := r.origin.Kept; kept != nil {
		p.source.inputs.Kept = nil
		return p.Retaining(kept)
	}
	return p, nil
}

// isDump reports whether text is a file of committees, such as Kafka's or Ceph's
// output. Lists and CSV do not count, since nearly any text parses as one.
func isDump(text string) bool {
	if strings.Contains(text, "committees") {
		return false
	}
	result, err := format.Read(strings.NewReader(text), format.Options{})
	return err == nil && slices.Contains([]format.Format{format.Kafka, format.Ceph, format.Describering, format.Elasticsearch, format.HIF}, result.Format)
}

// read takes the cheap keys first, so that a typo is reported before a command
// runs or a large graph is built.
func (p *Plan) read(root value) {
	get := root.fields(planKeys, "a plan has keys such as committees and command; 'convene init' writes one")
	p.Name = readName(get("name"), p.Path)
	p.StateDir = filepath.Join(p.Dir, stateFolders, FileName(p.Name))
	if root.origin.recall {
		root.origin.inputs, root.origin.stored = recallInputs(cmp.Or(root.origin.stateDir, p.StateDir))
	}
	flags := root.origin.Flags
	p.Schedule = Schedule{Every: get("every").duration(0, time.Millisecond), Window: readWindow(get("window"))}
	p.Policy = readPolicy(get("policy"), p.Schedule)
	p.Metrics = readMetrics(get("metrics"))
	p.Cluster = readCluster(get("cluster"))
	groupings := readGroupings(get("groups"))
	if !get("committees").given() {
		root.failAt(0, committeesRemedy, "the plan has no committees")
	}
	p.Each = readEach(get)
	p.readWork(get)
	p.readLimits(get("limits"), get("lock"))
	maxFailures := p.readStops(get)
	p.StopAfter = flags.StopAfter
	via := flags.via(get("via"))
	if p.Via, p.Files = readVia(via), readFiles(get("files")); p.Via == nil {
		p.Files = nil
	}
	charting := p.readCharting(flags.members(get("members")), get("committees"))
	hostsFrom, axes := readHostsFeed(get("hosts_from"), get("hosts")), readMatrix(get("matrix"))
	p.Expect = readExpect(get("expect"))
	if p.readGraph(&charting); root.err != nil {
		return
	}
	p.readRetest(get) // before roll or multiply replaces the committees
	p.readHosts(get("hosts"), hostsFrom)
	if get("each").given() && p.Rolls() {
		p.roll(get("each"))
	}
	p.readGroups(groupings)
	p.narrow(charting.narrowing)
	if get("matrix").given() && !p.Rolls() {
		p.multiply(get("matrix"), axes)
	}
	if root.err != nil {
		return
	}
	p.MaxFailures = maxFailures.of(p.Graph.NumCommittees())
	p.fitNames(get("committees"))
	p.fitWork(get("roles"), get("max_processes"))
	p.readPriorities(get("priority"))
	p.checkReach(via)
	root.checkVariables(p.Graph)
}

func readName(v value, path string) string {
	const most = 128
	if !v.given() {
		base := strings.TrimSuffix(filepath.Base(path), ".gz")
		return printable(cmp.Or(strings.TrimSuffix(base, filepath.Ext(base)), base, "plan"))
	}
	name := v.word()
	if len(name) > most {
		v.fail("shorten it", "it has more than %d bytes", most)
	}
	return name
}

func readPolicy(v value, s Schedule) convene.Policy {
	policy := convene.Concurrent
	if s.Every > 0 {
		policy = convene.LocalFair
	}
	name := choice(v, policy.String(), convene.Concurrent.String(), convene.MemberFair.String(),
		convene.CommitteeFair.String(), convene.LocalFair.String())
	v.check(policy.UnmarshalText([]byte(name)), "")
	return policy
}
