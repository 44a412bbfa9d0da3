package plan

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/result"
)

// The file holds a storedPlan in CBOR, followed by its CRC-32. Fields may be added
// under new numbers without a new version.
const (
	storeFile    = "plan.stored"
	storeVersion = 1
)

type storedPlan struct {
	Version  int          `cbor:"1,keyasint"`
	Path     string       `cbor:"2,keyasint"`
	Text     string       `cbor:"3,keyasint"`
	Warnings []string     `cbor:"4,keyasint"`           // some come from files that Stored does not read
	Graph    *storedGraph `cbor:"5,keyasint,omitempty"` // nil if Text alone gives the graph
	Inputs   inputs       `cbor:"6,keyasint"`
}

type storedGraph struct {
	Members    []string          `cbor:"1,keyasint"`
	Committees []storedCommittee `cbor:"2,keyasint"`
}

type storedCommittee struct {
	Members []hypergraph.MemberID `cbor:"1,keyasint"`
	Name    string                `cbor:"2,keyasint,omitempty"` // empty if it is the default
	Attrs   [][2]string           `cbor:"3,keyasint,omitempty"` // sorted, so that equal plans give equal bytes
}

// Store saves the plan in a state folder for [Stored], atomically, and readable
// only by its owner, since a URL may hold a password.
func (p *Plan) Store(stateDir string) error {
	p = p.unretested() // the journal has the retests
	s := storedPlan{Version: storeVersion, Path: p.Path, Text: p.source.text, Warnings: p.Warnings, Inputs: p.source.inputs}
	if p.source.externalGraph {
		s.Graph = packGraph(cmp.Or(p.source.graph, p.Graph))
	}
	data := result.Encode(&s)
	data = binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
	file := filepath.Join(stateDir, storeFile)
	if old, _ := os.ReadFile(file); !bytes.Equal(old, data) {
		if err := replaceFile(file, data); err != nil {
			return fmt.Errorf("cannot store the plan in %s: %w", stateDir, err)
		}
	}
	// Stored takes the newest file, so a plan that gets an earlier name back must be
	// dated anew even if it is unchanged. Nothing else depends on the date.
	_ = os.Chtimes(file, time.Time{}, time.Now())
	return nil
}

func replaceFile(file string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(file), ".draft-*") // with mode 0600
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(data)
	if err := cmp.Or(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), file)
}

// Stored returns the plan last stored for the plan file at path, as [Load] gave it,
// without reading that file or any that it names. If stateDir is empty, it searches
// the default state folders beside path. If there is no such plan the error is
// [fs.ErrNotExist], unless some stored plan could not be read.
func Stored(path, stateDir string) (*Plan, error) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	files := []string{filepath.Join(stateDir, storeFile)}
	if stateDir == "" {
		files = newestFirst(filepath.Join(filepath.Dir(abs), stateFolders))
	}
	var unreadable error
	for _, file := range files {
		p, err := readStored(file, abs)
		if err == nil {
			return p, nil
		}
		if unreadable == nil && !errors.Is(err, fs.ErrNotExist) {
			unreadable = fmt.Errorf("cannot read the stored plan %s: %w; it is written again when the plan next starts", file, err)
		}
	}
	return nil, cmp.Or(unreadable, fmt.Errorf("no plan is stored for %s: %w", path, fs.ErrNotExist))
}

// newestFirst lists the stored plans in the folders under parent.
func newestFirst(parent string) []string {
	dates := map[string]time.Time{}
	folders, _ := os.ReadDir(parent) // without it, nothing is stored
	for _, folder := range folders {
		file := filepath.Join(parent, folder.Name(), storeFile)
		if info, err := os.Stat(file); err == nil {
			dates[file] = info.ModTime()
		}
	}
	return slices.SortedFunc(maps.Keys(dates), func(a, b string) int {
		return cmp.Or(dates[b].Compare(dates[a]), cmp.Compare(a, b))
	})
}

// readChecked returns a file's CBOR, if its checksum is right.
func readChecked(file string) ([]byte, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	end := len(data) - crc32.Size
	if end < 0 || binary.BigEndian.Uint32(data[end:]) != crc32.ChecksumIEEE(data[:end]) {
		return nil, errors.New("it fails its checksum")
	}
	return data[:end], nil
}

// readStored returns fs.ErrNotExist if file is missing, or holds another plan than
// the one at path.
func readStored(file, path string) (*Plan, error) {
	data, err := readChecked(file)
	if err != nil {
		return nil, err
	}
	var s storedPlan
	switch err := result.Decode(data, &s); {
	case s.Version != storeVersion:
		return nil, fmt.Errorf("it has format version %d and this convene reads version %d", s.Version, storeVersion)
	case err != nil:
		return nil, err
	case !samePlace(s.Path, path):
		return nil, fs.ErrNotExist
	}
	var g *hypergraph.Graph
	if s.Graph != nil {
		if g, err = s.Graph.unpack(); err != nil {
			return nil, err
		}
	}
	p, err := parse(s.Path, s.Text, g, origin{inputs: s.Inputs}, nil)
	if err != nil {
		return nil, err
	}
	p.Warnings, p.unretained().Warnings = s.Warnings, s.Warnings
	return p, nil
}

// samePlace reports whether two paths name one file, which need not exist, even
// if one of them reaches its folder through a link.
func samePlace(a, b string) bool {
	dirA, _ := os.Stat(filepath.Dir(a))
	dirB, _ := os.Stat(filepath.Dir(b))
	return a == b || filepath.Base(a) == filepath.Base(b) && os.SameFile(dirA, dirB)
}

func packGraph(g *hypergraph.Graph) *storedGraph {
	s := &storedGraph{Members: g.Members(), Committees: make([]storedCommittee, g.NumCommittees())}
	for id := range hypergraph.CommitteeID(len(s.Committees)) {
		c, packed := g.Committee(id), &s.Committees[id]
		packed.Members = g.MembersOf(id)
		if c.Name != strings.Join(c.Members, "+") {
			packed.Name = c.Name
		}
		for key, value := range c.Attrs {
			packed.Attrs = append(packed.Attrs, [2]string{key, value})
		}
		slices.SortFunc(packed.Attrs, func(a, b [2]string) int { return cmp.Compare(a[0], b[0]) })
	}
	return s
}

func (s *storedGraph) unpack() (*hypergraph.Graph, error) {
	var b hypergraph.Builder
	for _, name := range s.Members {
		if err := b.AddMember(name); err != nil {
			return nil, err
		}
	}
	c := hypergraph.Committee{Attrs: map[string]string{}} // reused, since Add copies it
	for _, packed := range s.Committees {
		c.Name, c.Members = packed.Name, c.Members[:0]
		for _, m := range packed.Members {
			if m < 0 || int(m) >= len(s.Members) {
				return nil, fmt.Errorf("it has no member number %d", m)
			}
			c.Members = append(c.Members, s.Members[m])
		}
		clear(c.Attrs)
		for _, attr := range packed.Attrs {
			c.Attrs[attr[0]] = attr[1]
		}
		if err := b.Add(c); err != nil {
			return nil, err
		}
	}
	return b.Graph(), nil
}
