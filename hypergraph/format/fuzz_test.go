package format_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"unicode"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/hypergraph/format"
)

// fuzzed are the readers, after "", which is detection.
var fuzzed = []format.Format{"", format.List, format.CSV, format.Hosts, format.HMETIS, format.HIF, format.Describering, format.Ceph, format.Kafka, format.Elasticsearch}

// FuzzRead demands of every reader a graph that survives writing, or an error
// with a line of the file, and no message that could steer a terminal.
func FuzzRead(f *testing.F) {
	for name, want := range fixtures {
		for i, reader := range fuzzed {
			if strings.HasPrefix(want, string(reader)) {
				f.Add(fixture(f, name), uint8(i))
			}
		}
	}
	f.Add("Title,,\n\nname,members,\"a\nb\"\ng,\"['x', 'n[1,2]']\",'=1\n", uint8(0))
	f.Add("NodeName=n[1-2]\nme@[::1]:4 slots = 2\n^n1*2", uint8(3))
	f.Fuzz(func(t *testing.T, text string, choice uint8) {
		header := []format.Header{"", format.WithHeader, format.WithoutHeader}[int(choice)/len(fuzzed)%3]
		r, err := format.Read(strings.NewReader(text), format.Options{Format: fuzzed[int(choice)%len(fuzzed)], Header: header})
		if err != nil {
			if bad, ok := errors.AsType[*format.Error](err); !ok || strings.ContainsFunc(err.Error(), unicode.IsControl) {
				t.Fatalf("got the error %q", err)
			} else if !strings.HasPrefix(text, "\x1f\x8b") && bad.Line > 1+strings.Count(text, "\n")+strings.Count(text, "\r") {
				t.Fatalf("there is no such line: %v", err)
			}
			return
		}
		if remarks := strings.Join(append(r.Notes, r.Warnings...), " "); strings.ContainsFunc(remarks, unicode.IsControl) {
			t.Fatalf("got the remarks %q", remarks)
		}
		if g := r.Graph; g.NumCommittees() > 0 && g.NumMembers() < 1000 {
			survives(t, g, format.HIF)
			survives(t, g, format.List)
			survives(t, g, format.CSV)
		}
	})
}

func survives(t *testing.T, g *hypergraph.Graph, f format.Format) {
	var text strings.Builder
	if err := format.Write(&text, g, f); err != nil && f != format.HIF {
		return // it has said that it cannot hold a name
	}
	back, err := format.Read(strings.NewReader(text.String()), format.Options{})
	if err != nil || !reflect.DeepEqual(held(back.Graph, f), held(g, f)) {
		t.Fatalf("%s changes the graph (%v):\n%s", f, err, &text)
	}
}
