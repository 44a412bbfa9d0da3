package plan

import (
	"encoding/json"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// jsonReader builds the tree that the YAML parser would, were it to take all of JSON.
type jsonReader struct {
	*reader
	tokens       *json.Decoder
	offset, line int // where the last token ended
}

// decodeJSON is decode for a plan that is valid JSON.
func (r *reader) decodeJSON() ([]*yaml.Node, error) {
	j := jsonReader{reader: r, tokens: json.NewDecoder(strings.NewReader(r.text)), line: 1}
	j.tokens.UseNumber()
	root, err := j.node()
	if err != nil || isNull(root) {
		return nil, err
	}
	return []*yaml.Node{root}, nil
}

func (j *jsonReader) node() (*yaml.Node, error) {
	token, err := j.tokens.Token()
	if err != nil {
		return nil, err
	}
	typed := j.text[j.offset:j.tokens.InputOffset()]
	j.offset += len(typed)
	j.line += strings.Count(typed, "\n")
	n := &yaml.Node{Kind: yaml.ScalarNode, Line: j.line}
	switch token := token.(type) {
	case nil:
		n.Tag, n.Value = "!!null", "null"
	case string:
		n.Style, n.Value = yaml.DoubleQuotedStyle, token
		if lostSurrogate(typed, token) {
			j.failAt(n.Line, "write both halves, or the character itself", `a \u escape gives half of a surrogate pair`)
		}
	case json.Delim:
		n.Kind, n.Style = yaml.SequenceNode, yaml.FlowStyle
		if token == '{' {
			n.Kind = yaml.MappingNode
		}
		for j.tokens.More() {
			child, err := j.node()
			if err != nil {
				return nil, err
			}
			n.Content = append(n.Content, child)
		}
		_, err = j.tokens.Token() // the closing bracket
	default:
		n.Value = fmt.Sprint(token)
	}
	return n, err
}

// lostSurrogate reports whether text has a U+FFFD that was not typed: package json
// silently puts one for a lone surrogate.
func lostSurrogate(typed, text string) bool {
	found := strings.Count(text, "\uFFFD")
	return found > 0 && found > strings.Count(typed, "\uFFFD")+strings.Count(strings.ToLower(typed), `\ufffd`)
}
