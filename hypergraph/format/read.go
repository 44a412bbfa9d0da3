package format

import (
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"strings"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/text/hostrange"
	"github.com/convene-go/convene/internal/text/lookalike"
	"github.com/convene-go/convene/internal/text/terminal"
)

// reader holds one file while it is read. Places in it are byte offsets, which
// become line numbers only when there is something to say.
type reader struct {
	Options
	path      string
	text      string
	written   bool   // by Write, so that every name is meant
	extension string // in lower case, without ".gz"

	builder    hypergraph.Builder
	committees int
	named      map[string]struct{}
	hosts      []string
	pair       map[string]string
	ranges     hostrange.Allowance
	shards     memberships
	hif        bool // a HIF document was read

	notes, warnings remarks
}

func read(path string, opts Options, load func() (string, error)) (*Result, error) {
	if err := opts.check(); err != nil {
		return nil, err
	}
	text, err := load()
	if err != nil {
		return nil, &Error{File: path, Err: err}
	}
	r := &reader{
		Options:   opts,
		path:      path,
		text:      terminal.Tidy(text),
		extension: filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz")),
		pair:      map[string]string{},
		named:     map[string]struct{}{},
	}
	r.ranges.FileSize = len(r.text)
	if err := r.readAny(); err != nil {
		if bad, ok := errors.AsType[*Error](err); ok {
			bad.File = path
		}
		return nil, err
	}
	g := r.builder.Graph()
	r.warnings.addAll(lookalike.Warning(g))
	return &Result{Graph: g, Format: r.Format, Hosts: r.hosts, Notes: r.notes.list(r), Warnings: r.warnings.list(r)}, nil
}

// check also accepts the other names that people try.
func (o *Options) check() error {
	switch f := Format(strings.ToLower(string(o.Format))); f {
	case "", List, CSV, Hosts, HMETIS, HIF, Describering, Ceph, Kafka, Elasticsearch:
		o.Format = f
	case "tsv":
		o.Format = CSV
	case "opensearch":
		o.Format = Elasticsearch
	case "hmetis":
		o.Format = HMETIS
	default:
		return fmt.Errorf("cannot read the format %q; choose list, csv, hosts, hgr, hif, describering, ceph, kafka or elasticsearch", o.Format)
	}
	if o.Header != "" && o.Header != WithHeader && o.Header != WithoutHeader {
		return fmt.Errorf("header is yes or no, not %q", o.Header)
	}
	if o.Assignment != "" && o.Assignment != Current && o.Assignment != Proposed {
		return fmt.Errorf("assignment is current or proposed, not %q", o.Assignment)
	}
	return nil
}

// lines yields the lines that say something, trimmed, each with its offset.
func (r *reader) lines() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		at := 0
		for line := range strings.Lines(r.text) {
			if text := strings.TrimSpace(line); !isFiller(text) && !yield(at, text) {
				return
			}
			at += len(line)
		}
	}
}

// How much of a file is searched for a signature.
const (
	headBytes = 256 << 10
	headLines = 1000
)

// head yields the first so many lines, cut to a length that any signature fits in.
func (r *reader) head(lines int) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for at, line := range r.lines() {
			lines--
			if lines < 0 || at > headBytes || !yield(at, line[:min(len(line), 1000)]) {
				return
			}
		}
	}
}

// lineAt returns the number of the line that holds an offset.
func (r *reader) lineAt(at int) int { return 1 + strings.Count(r.text[:at], "\n") }

func (r *reader) errorAt(at int, format string, args ...any) error {
	return &Error{Line: r.lineAt(at), Err: fmt.Errorf(format, args...)}
}

// add appends a committee that was found at an offset.
func (r *reader) add(at int, c hypergraph.Committee) error {
	c.Name = strings.Clone(c.Name) // a slice of the text would keep all of it alive
	for key, value := range c.Attrs {
		c.Attrs[key] = strings.Clone(value)
	}
	if err := r.builder.Add(c); err != nil {
		return r.errorAt(at, "%w", err)
	}
	r.committees++
	if c.Name != "" && r.named != nil {
		before := len(r.named)
		r.named[c.Name] = struct{}{}
		if len(r.named) == before {
			r.warnings.add(at, "the committee %.64q is listed again, and counts again", c.Name)
		}
	}
	return nil
}

func (r *reader) addMember(at int, name string) error {
	if err := r.builder.AddMember(name); err != nil {
		return r.errorAt(at, "%w", err)
	}
	return nil
}

// attrs returns two attributes in a map that lasts until the next call.
func (r *reader) attrs(key1, value1, key2, value2 string) map[string]string {
	clear(r.pair)
	r.pair[key1], r.pair[key2] = value1, value2
	return r.pair
}

// expand appends the names that a pattern stands for.
func (r *reader) expand(at int, names []string, pattern string) ([]string, error) {
	if !hasBracket(pattern) {
		return append(names, pattern), nil
	}
	p, err := r.ranges.Parse(pattern)
	if err != nil {
		return nil, r.errorAt(at, "%w", err)
	}
	return p.Append(names), nil
}

func hasBracket(s string) bool {
	return strings.IndexByte(s, '[') >= 0 || strings.IndexByte(s, ']') >= 0
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func isDigits(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
