package trace

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/convene-go/convene/hypergraph"
)

// version1 must stay readable for good.
const version1 = `{"convene_trace":1,"title":"a lasso","policy":"concurrent","command":"convene check x","unit":"step","members":["a","b","é"],"committees":[{"name":"b+a","members":[1,0]},{"name":"solo","members":[2]}]}
{"time":0,"changes":[{"member":0,"status":"looking","pointer":-1,"token":true}],"notes":[{"kind":"fault","text":"corrupted","members":[0]}]}
{"time":1.5,"moves":[{"member":1,"action":"Step21"}],"changes":[{"member":1,"status":"waiting","pointer":0,"locked":true,"detail":"C=1"}],"loop":true}
`

func TestWhatIsReadIsWrittenAgainAlike(t *testing.T) {
	got, err := Read(strings.NewReader(version1))
	if err != nil {
		t.Fatal(err)
	}
	want := Step{Time: 1.5, Moves: []Move{{1, "Step21"}}, Changes: []State{{1, Waiting, 0, false, true, "C=1"}}, Loop: true}
	if !reflect.DeepEqual(got.Steps[1], want) || !reflect.DeepEqual(got.Graph.Committee(0).Members, []string{"b", "a"}) {
		t.Errorf("read %+v on %v", got.Steps[1], got.Graph.Committee(0))
	}
	var out strings.Builder
	w, err := NewWriter(&out, got.Header)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(w.Write(got.Steps[0]), w.Write(got.Steps[1]), w.Flush()); err != nil || out.String() != version1 {
		t.Errorf("wrote %s, error %v", out.String(), err)
	}
}

func TestATraceReadsTheSameHoweverItWasSaved(t *testing.T) {
	var zipped bytes.Buffer
	z := gzip.NewWriter(&zipped)
	_, _ = io.WriteString(z, version1)
	z.Close()
	want, _ := Read(strings.NewReader(version1))
	for name, text := range map[string]string{
		"gzip":          zipped.String(),
		"BOM and CRLF":  "\ufeff" + strings.ReplaceAll(version1, "\n", "\r\n"),
		"other order":   strings.Replace(version1, `"convene_trace":1,"title":"a lasso"`, `"title":"a lasso", "convene_trace" : 1`, 1),
		"blank lines":   "\n" + strings.ReplaceAll(version1, "\n", "\n\n"),
		"no final line": strings.TrimSpace(version1),
	} {
		got, err := Read(strings.NewReader(text))
		if err != nil || !reflect.DeepEqual(got.Steps, want.Steps) || got.Graph.MemberName(2) != "é" {
			t.Errorf("%s: got %+v, error %v", name, got, err)
		}
	}
}

func TestACutOffTraceKeepsItsStepsAndSaysSo(t *testing.T) {
	got, err := Read(strings.NewReader(version1[:len(version1)-20]))
	if err != nil || len(got.Steps) != 2 || got.Steps[1].Notes[0].Text != "The file is cut off in line 3." {
		t.Errorf("got %+v, error %v", got, err)
	}
}

func TestABadTraceIsRefusedWithLineAndCause(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{`"convene_trace"`, `"name"`, "not a trace"},
		{`"convene_trace":1,"title":"a lasso"`, `"convene_trace":2,"title":{}`, "line 1: the trace has version 2"},
		{`"title"`, "\n\"title\"", "one whole JSON object on each line"},
		{`["a","b"`, `["b","a"`, "line 1: the members are repeated or out of order"},
		{`[1,0]`, `[1,3]`, "line 1: committee 0: there is no member 3"},
		{`[1,0]`, `[]`, "line 1: committee 0: a committee needs"},
		{`"time":0`, `"time":2`, "line 3: time 1.5 cannot follow time 2"},
		{`"time":0`, `"time":0,"loop":true`, "line 3: a second loop"},
		{`"time":0`, `"time":`, "line 2: invalid character"},
		{`"looking"`, `"asleep"`, `line 2: unknown status "asleep"`},
		{`"fault"`, `"joke"`, `line 2: unknown kind of note "joke"`},
		{`"pointer":0`, `"pointer":2`, "line 3: there is no committee 2"},
		{`"member":1,"action"`, `"member":-1,"action"`, "line 3: there is no member -1"},
		{`"members":[0]`, `"members":[9]`, "line 2: there is no member 9"},
	} {
		_, err := Read(strings.NewReader(strings.Replace(version1, c.old, c.new, 1)))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %s: got %v, want %q", c.new, err, c.want)
		}
	}
}

func TestAWriterStopsAtItsLimitsAndLeavesAValidTrace(t *testing.T) {
	g, _ := hypergraph.FromLists([][]string{{"a", "b"}})
	for name, approach := range map[string]func(*Writer){
		"steps": func(w *Writer) { w.steps.steps = MaxSteps - 2 },
		"bytes": func(w *Writer) { w.bytes = MaxBytes - endBytes - 30 },
	} {
		var out bytes.Buffer
		w, _ := NewWriter(&out, Header{Graph: g})
		approach(w)
		if w.Write(Step{Time: math.NaN()}) == nil || w.Write(Step{}) != nil {
			t.Errorf("%s: a bad step was written, or a good one was not", name)
		}
		if !errors.Is(w.Write(Step{Moves: []Move{{0, "Step1"}}}), ErrFull) || !errors.Is(w.Write(Step{}), ErrFull) {
			t.Errorf("%s: wrote past the limit", name)
		}
		if w.End(9, []Note{{Kind: Remark, Committees: []hypergraph.CommitteeID{1}}}) == nil || w.End(9, []Note{{Kind: Remark, Text: "b starved"}}) != nil {
			t.Errorf("%s: a bad end was written, or a good one was not", name)
		}
		w.Flush()
		if got, err := Read(&out); err != nil || len(got.Steps) != 2 || got.Steps[1].Time != 0 {
			t.Errorf("%s: read %+v, error %v", name, got, err)
		}
	}
}

func FuzzWhatIsReadCanBeWritten(f *testing.F) {
	f.Add(version1)
	f.Fuzz(func(t *testing.T, text string) {
		got, err := Read(strings.NewReader(text))
		if err != nil {
			return
		}
		w, err := NewWriter(io.Discard, got.Header)
		for i := 0; err == nil && i < len(got.Steps); i++ {
			err = w.Write(got.Steps[i])
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}
