package format

import (
	"strings"

	"github.com/convene-go/convene/hypergraph"
)

func read(path string, _ Options, load func() (string, error)) (*Result, error) {
	text, err := load()
	if err != nil {
		return nil, &Error{File: path, Err: err}
	}
	var lists [][]string
	for line := range strings.Lines(text) {
		lists = append(lists, strings.Fields(line))
	}
	g, err := hypergraph.FromLists(lists)
	return &Result{Graph: g, Format: List}, err
}
