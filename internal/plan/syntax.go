package plan

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The limits of a plan's text. Larger inputs belong in a file of their own, which
// package format reads at a far lower cost.
const (
	maxBytes  = 4 << 20
	maxValues = 200_000 // counted by their punctuation, before parsing
	maxDepth  = 16
	maxKeys   = 50_000  // in one mapping
	maxText   = 1 << 20 // bytes in one value
	// Limits on the text with its aliases expanded.
	maxAliasedValues = 4 * maxValues
	maxAliasedBytes  = 4 * maxBytes
)

const moveToFile = "put long lists in a file of their own, as in committees: {file: committees.txt}"

// YAML cannot read [node[01-16]], which is what people write. So the punctuation
// of a range is swapped for noncharacters while it is parsed, and swapped back in
// every text afterwards: no valid document changes its meaning.
var (
	hostRange    = regexp.MustCompile(`[\pL\d_.-](\[\d[\d,/ -]*\])+`)
	maskRange    = strings.NewReplacer("[", "\uFDD0", "]", "\uFDD1", ",", "\uFDD2")
	restoreRange = strings.NewReplacer("\uFDD0", "[", "\uFDD1", "]", "\uFDD2", ",")
)

// document parses the plan's text within the limits, or fails and returns nil.
func (r *reader) document() *yaml.Node {
	if line := overflowLine(r.text); line > 0 {
		r.failAt(line, moveToFile, "the plan has more than %d values", maxValues)
		return nil
	}
	docs, err := r.documents()
	switch {
	case err != nil:
		r.failSyntax(err)
	case len(docs) == 0:
		r.failAt(0, "'convene init' writes one to start from", "the plan is empty")
	case len(docs) > 1:
		r.failAt(docs[1].Line, "give each plan a file of its own", "a second YAML document begins here")
	default:
		r.vet(docs[0], nil, 0, &budget{maxAliasedValues, maxAliasedBytes})
	}
	if r.err != nil {
		return nil
	}
	return withoutSchema(docs[0])
}

// documents returns the first two documents that are not empty. A text that YAML 1.1
// accepts keeps the meaning that it has there, since stored plans are parsed again.
// JSON means the same in both, unless it has one of oldBreaks.
func (r *reader) documents() ([]*yaml.Node, error) {
	isJSON, oldBreak := json.Valid([]byte(r.text)), strings.IndexAny(r.text, oldBreaks)
	if isJSON && oldBreak < 0 {
		return r.decodeJSON()
	}
	text := hostRange.ReplaceAllStringFunc(r.text, maskRange.Replace)
	docs, err := decode(text)
	switch {
	case err == nil:
		if oldBreak >= 0 {
			value{reader: r, at: 1 + strings.Count(r.text[:oldBreak], "\n")}.warn(
				`U+0085, U+2028 or U+2029 is read as a line break; to keep it as text, write it as in "\u2028"`)
		}
		return docs, nil
	case isJSON:
		return r.decodeJSON()
	}
	masked := asYAML11(text)
	if masked == text {
		return nil, err
	}
	docs, err = decode(masked)
	if err != nil {
		return nil, err
	}
	for _, doc := range docs {
		unmask(doc)
	}
	r.maskedLines = strings.Split(masked, "\n")
	return docs, nil
}

// withoutSchema drops the key by which an editor finds the schema of a JSON file.
func withoutSchema(root *yaml.Node) *yaml.Node {
	for i := 0; root.Kind == yaml.MappingNode && i < len(root.Content); i += 2 {
		if root.Content[i].Value == "$schema" {
			root.Content = slices.Delete(root.Content, i, i+2)
			break
		}
	}
	return root
}

// overflowLine returns the line at which text passes maxValues, or 0.
func overflowLine(text string) int {
	line, values := 1, 0
	for i := range len(text) {
		switch text[i] {
		case '\n':
			line++
		case ',', '[', '{', ':', '?':
			values++
		case '-':
			if i+1 < len(text) && (text[i+1] <= ' ' || text[i+1] >= 0x80) {
				values++
			}
		}
		if values > maxValues {
			return line
		}
	}
	return 0
}

// decode returns the first two documents that are not empty.
func decode(text string) (docs []*yaml.Node, err error) {
	for dec := yaml.NewDecoder(strings.NewReader(text)); len(docs) < 2; {
		var doc yaml.Node
		if err := dec.Decode(&doc); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if len(doc.Content) == 1 && !isNull(doc.Content[0]) {
			docs = append(docs, doc.Content[0])
		}
	}
	return docs, nil
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

// coreTags are the tags of YAML's core schema besides !!str, with what each may be put on.
var coreTags = map[string]yaml.Kind{
	"!!int": yaml.ScalarNode, "!!float": yaml.ScalarNode, "!!bool": yaml.ScalarNode, "!!null": yaml.ScalarNode,
	"!!seq": yaml.SequenceNode, "!!map": yaml.MappingNode,
}

type budget struct{ values, bytes int }

// vet checks the limits on n with its aliases expanded, and unmasks its host ranges.
// A fault inside an alias is reported at the line of the outermost alias.
func (r *reader) vet(n, alias *yaml.Node, depth int, left *budget) {
	if n.Kind == yaml.AliasNode {
		alias = cmp.Or(alias, n)
		n = n.Alias
	}
	line := cmp.Or(alias, n).Line
	left.values--
	left.bytes -= len(n.Value)
	switch {
	case left.values < 0 || left.bytes < 0:
		r.failAt(line, moveToFile, "YAML aliases expand the plan to more than %d values or %d MB", maxAliasedValues, maxAliasedBytes>>20)
	case n.Kind == yaml.MappingNode && len(n.Content) > 2*maxKeys:
		r.failAt(line, "no plan needs that: is this another kind of file?", "a mapping has more than %d keys", maxKeys)
	case len(n.Value) > maxText:
		r.failAt(line, "put a long script or list in a file of its own", "a value is longer than %d MiB", maxText>>20)
	case depth > maxDepth:
		r.failAt(line, "no key needs that: look for stray brackets, or an alias inside its own anchor",
			"the plan is nested more than %d levels deep", maxDepth)
	case n.Style&yaml.TaggedStyle != 0 && n.Tag != "!!str" && coreTags[n.Tag] != n.Kind:
		r.failAt(line, "put quotes around text that begins with !", "YAML reads %q as a tag", clip(n.Tag))
	case alias == nil:
		n.Value = restoreRange.Replace(n.Value)
	}
	for _, child := range n.Content {
		if r.err == nil {
			r.vet(child, alias, depth+1, left)
		}
	}
}

var yamlError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

var unquotedBound = regexp.MustCompile(`: +>=? *[-+.\d]`)

// failSyntax reports the parser's error. Its line, if it gives one, is often where
// the enclosing block starts.
func (r *reader) failSyntax(err error) {
	parts := yamlError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	cause := printable(parts[2])
	if text := r.line(line); text != "" { // quoted, so that a tab or a no-break space shows
		cause += fmt.Sprintf(" near %+q", clip(text))
	}
	if unquotedBound.MatchString(r.line(line)) {
		r.failAt(line, `put quotes around the bound, as in x: ">= 80"`, "not valid YAML: %s", cause)
	}
	r.failAt(line, "around that line, close brackets and quotes, use plain spaces to indent and after each ':', and quote text that contains ': ' or begins with punctuation",
		"not valid YAML: %s", cause)
}

// line returns a line of the plan's text, counting from 1.
func (r *reader) line(n int) string {
	if r.lines == nil {
		r.lines = strings.Split(r.text, "\n")
	}
	if n < 1 || n > len(r.lines) {
		return ""
	}
	return r.lines[n-1]
}
