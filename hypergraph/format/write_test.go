package format_test

import (
	"fmt"
	"os"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/hypergraph/format"
	_ "github.com/convene-go/convene/internal/testkit/seeded"
)

// held returns what a format can hold of a graph's committees.
func held(g *hypergraph.Graph, f format.Format) []hypergraph.Committee {
	var all []hypergraph.Committee
	for id := range hypergraph.CommitteeID(g.NumCommittees()) {
		c := g.Committee(id)
		if f == format.List || f == format.HMETIS {
			c.Name, c.Attrs = "", nil
		}
		if f == format.HMETIS {
			for i, m := range g.MembersOf(id) {
				c.Members[i] = strconv.Itoa(int(m))
			}
		}
		all = append(all, c)
	}
	return all
}

func TestWhatIsWrittenReadsBackTheSame(t *testing.T) {
	awkward := rapid.SampledFrom([]string{
		"1", "2", "3", "10", "007", "-5", "server", "client", "member 1", "committee", "error", "not", "found", "Title", "bash:", "a: b",
		"a b", "a,b", "a;=b", `"`, `a"b`, "#x", "% y", "//", "---", "$", "=1+1", "'=1", "@x", "{", "[::1]", "x [y]", "sep=;", "é", "|", "slots=2",
		"(a", "b)", "'q'", "pairs", "the", "of", "*", "1.", "<->", "(a)", "x", "null",
	})
	rapid.Check(t, func(t *rapid.T) {
		var b hypergraph.Builder
		for range rapid.IntRange(1, 4).Draw(t, "committees") {
			c := hypergraph.Committee{Members: rapid.SliceOfN(awkward, 1, 3).Draw(t, "members")}
			if rapid.Bool().Draw(t, "labelled") {
				c.Name = awkward.Draw(t, "name")
				c.Attrs = map[string]string{rapid.SampledFrom([]string{"weight", "host", "pgid"}).Draw(t, "key"): awkward.Draw(t, "value")}
			}
			if err := b.Add(c); err != nil {
				t.Fatal(err)
			}
		}
		g := b.Graph()
		for _, f := range []format.Format{format.List, format.CSV, format.HMETIS, format.HIF} {
			var text strings.Builder
			if err := format.Write(&text, g, f); err != nil {
				t.Fatal(f, err)
			}
			back, err := format.Read(strings.NewReader(text.String()), format.Options{})
			if err != nil {
				t.Fatalf("%v in\n%s", err, &text)
			}
			if back.Format != f || !reflect.DeepEqual(held(back.Graph, f), held(g, f)) {
				t.Fatalf("read %s from\n%s", spell(back), &text)
			}
		}
	})
}

func written(t *testing.T, f format.Format, committees ...hypergraph.Committee) (string, error) {
	var b hypergraph.Builder
	for _, c := range committees {
		if err := b.Add(c); err != nil {
			t.Fatal(err)
		}
	}
	var text strings.Builder
	err := format.Write(&text, b.Graph(), f)
	return text.String(), err
}

func TestAnotherFormatsMarkIsOnlyAName(t *testing.T) {
	for _, mark := range []string{
		"TokenRange(start_token:1", "x Topic: t Partition: 0 Replicas: 1", "x slots=2", "x ansible_host=y", "members: x", "OSD_STAT USED",
	} {
		for _, f := range []format.Format{format.List, format.CSV, format.HMETIS, format.HIF} {
			text, err := written(t, f, hypergraph.Committee{Name: mark, Members: []string{mark, "y"}})
			if err != nil {
				t.Fatal(err)
			}
			back, err := format.Read(strings.NewReader(text), format.Options{})
			if err != nil || back.Format != f || back.Graph.NumMembers() != 2 {
				t.Errorf("%s is not read back (%v):\n%s", f, err, text)
			}
		}
	}
}

func TestALineThatAShellCouldHavePrintedIsQuoted(t *testing.T) {
	text, _ := written(t, format.List, hypergraph.Committee{Members: []string{"2", "hosts", "in", "cluster"}})
	expect(t, format.Options{}, [][2]string{{text, "list: 2,hosts,in,cluster"}})
}

func TestOnlyHIFHoldsANameThatReadingWouldChange(t *testing.T) {
	for _, name := range []string{"n[1-2]", "n[", " n", "e\u0301", "a\u00a0b😀", "#N/A"} {
		c := hypergraph.Committee{Members: []string{"x", name}}
		for _, f := range []format.Format{format.List, format.CSV} {
			if text, err := written(t, f, c); err == nil || text != "" {
				t.Errorf("%s: wrote %q", f, text)
			}
		}
		text, _ := written(t, format.HIF, c)
		expect(t, format.Options{}, [][2]string{{text, "hif: x," + name}})
	}
}

func TestNamesStayText(t *testing.T) {
	c := hypergraph.Committee{Name: "@x", Members: []string{"=A1", `\N"&lt;`}}
	for f, want := range map[format.Format]string{
		format.CSV:      `"'@x","'=A1","\N""&lt;"`,
		format.Graphviz: `m1 [label="\\N\"&amp;lt;"]`,
	} {
		if text, err := written(t, f, c); err != nil || !strings.Contains(text, want) {
			t.Errorf("%s: got %s, %v", f, text, err)
		}
	}
}

func TestHMETISKeepsNumbersAndWeights(t *testing.T) {
	text, _ := written(t, format.HMETIS, hypergraph.Committee{Members: []string{"9", "4"}, Attrs: map[string]string{"weight": "3"}})
	if !strings.HasSuffix(text, "\n1 9 1\n3 9 4\n") {
		t.Errorf("got %q", text)
	}
}

func ExampleRead() {
	file, err := format.Read(strings.NewReader("server;client\nnode1;node2\nnode2;node3\n"), format.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(file.Format, file.Notes)
	if err := format.Write(os.Stdout, file.Graph, format.List); err != nil {
		fmt.Println(err)
	}
	// Output:
	// csv [line 1: took "server;client" as a header; if it is a committee, use --header no]
	// node1 node2
	// node2 node3
}
