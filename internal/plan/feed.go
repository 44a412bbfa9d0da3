package plan

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"

	"github.com/convene-go/convene/hypergraph/format"
	"github.com/convene-go/convene/internal/text/textfile"
	"github.com/convene-go/convene/internal/topology"
)

// feed is the file or the command that gives part of a plan. Its value is absent if there is neither.
type feed struct {
	value
	file    string // absolute
	command Command
	header  format.Header // of a host file
}

func readFeed(get func(string) value) feed {
	file, command := get("file"), get("command")
	if !command.given() {
		return feed{value: file, file: file.path()}
	}
	if file.given() {
		command.fail("keep one of them", "the plan also has %s", file.key)
	}
	return feed{value: command, command: command.commandWith(nil)}
}

// label names the feed in a message.
func (f feed) label() string {
	if f.command != nil {
		return "in its output"
	}
	return f.node.Value
}

// printed runs the command, which is to print what in at most so many bytes. It returns nil if that fails.
func (f feed) printed(what string, most int) []byte {
	switch o := f.origin; {
	case !f.given():
	case o.run != nil:
		printed, err := o.run(f.command, f.dir, most)
		if errors.Is(err, ErrInterrupted) {
			f.interrupted = f.key
		}
		f.check(err, "try it in the plan's folder: it must print the "+what+", and exit 0")
		return printed
	case o.recall:
		f.fail("start it with 'convene run' or 'convene agent', or give the --state that it ran with", "the plan has not run yet, so its %s are not known", what)
	default:
		f.fail("save the plan, and give its path", "it runs only for a plan in a file")
		f.err.unrun = true
	}
	return nil
}

// graph reads the members or committees that the feed gives, or returns nil.
func (f feed) graph(what string, most int, options format.Options) *format.Result {
	var result *format.Result
	var err error
	if f.command != nil {
		if printed := f.printed(what, most); f.given() {
			result, err = format.Read(bytes.NewReader(printed), options)
		}
	} else if f.given() {
		result, err = format.ReadFile(f.file, options)
	}
	switch {
	case !f.given() || f.missing(err):
		return nil
	case err != nil && f.command != nil:
		f.fail("", "%s: %s", f.label(), flagsToKeys(err.Error()))
		return nil
	case err != nil:
		f.fail("", "%s", flagsToKeys(err.Error()))
		return nil
	}
	return result
}

func (f feed) missing(err error) bool {
	if errors.Is(err, fs.ErrNotExist) {
		f.fail("a relative path starts at the plan's folder", "%s does not exist", f.file)
	}
	return f.err != nil
}

// fedSets is what the feed under a key, such as hosts_from, gave.
type fedSets struct {
	Key  string         `cbor:"1,keyasint"`
	Sets []topology.Set `cbor:"2,keyasint"`
}

// maxSetsText is the most that a file or command may say of hosts or groups.
const maxSetsText = 64 << 20

// sets returns the hosts or groups of a kind that the feed gives, or gave when the plan was stored.
func (f feed) sets(key, what, kind string) []topology.Set {
	if i := slices.IndexFunc(f.origin.Sets, func(s fedSets) bool { return s.Key == key }); i >= 0 {
		return f.origin.Sets[i].Sets
	}
	var text string
	var err error
	if f.command == nil {
		text, err = textfile.ReadFile(f.file, maxSetsText)
	} else if printed := f.printed(what, maxSetsText); f.given() {
		text, err = textfile.Read(bytes.NewReader(printed), maxSetsText)
	}
	if f.missing(err) {
		return nil
	}
	var sets []topology.Set
	if err == nil {
		sets, err = topology.Read(text, kind)
	}
	if err != nil {
		f.fail("", "%s: %v", f.label(), err)
	}
	f.origin.Sets = append(f.origin.Sets, fedSets{key, sets})
	return sets
}
