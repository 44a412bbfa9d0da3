package spec

import (
	"errors"
	"strings"
	"testing"

	"github.com/convene-go/convene/hypergraph"
)

type only committee

func (o only) Has(c committee) bool { return committee(o) == c }

// play runs a history over committees 0 = {0,1} and 1 = {1,2}. An event is a letter
// and a number: Call, call for Only committee 1, Withdraw, Meeting of a committee,
// Done, Ask out, Break, Leave.
func play(t *testing.T, history string) (broken Property) {
	g, err := hypergraph.FromLists([][]string{{"0", "1"}, {"1", "2"}})
	if err != nil {
		t.Fatal(err)
	}
	m := New(g)
	for event := range strings.FieldsSeq(history) {
		p := member(event[1] - '0')
		switch event[0] {
		case 'C':
			m.Call(p, nil)
		case 'O':
			m.Call(p, only(1))
		case 'W':
			err = m.Withdraw(p)
		case 'M':
			err = m.Convene(committee(p), 0)
		case 'D':
			m.Done(p)
		case 'A':
			m.AskOut(p)
		case 'B':
			m.Break(p)
		case 'L':
			err = m.Leave(p)
		}
		if v, ok := errors.AsType[*Violation](err); ok {
			return v.Property
		}
	}
	return ""
}

func TestTheMonitorCatchesEachViolationAndNothingElse(t *testing.T) {
	for history, want := range map[string]Property{
		"C0 C1 M0 D0 D1 A1 L1 C1 C2 M1": "",
		"C0 C1 M0 B0 A1 L1":             "",
		"C0 C1 C2 M0 M1":                Exclusion,
		"C0 M0":                         Synchronization,
		"C0 C1 W0 M0":                   Synchronization,
		"C0 C1 M0 W0":                   Synchronization,
		"C0 O1 M0":                      Synchronization,
		"C0 C1 M0 D0 D0 A0 L0":          EssentialDiscussion,
		"C0 C1 M0 D0 D1 L0":             VoluntaryDiscussion,
	} {
		if got := play(t, history); got != want {
			t.Errorf("%s breaks %q, want %q", history, got, want)
		}
	}
}

func TestSpansOverlapOnlyAcrossMeetingsWithACommonMember(t *testing.T) {
	spans := []Span{{"x", []string{"a", "b"}, 0, 9}, {"x", []string{"a", "b"}, 1, 2}, {"y", []string{"c"}, 0, 5}, {"z", []string{"b"}, 9, 10}}
	if err := CheckSpans(spans); err != nil {
		t.Error(err)
	}
	spans[3].Start = 8
	if CheckSpans(spans) == nil {
		t.Error("z begins before x ends, and that went unnoticed")
	}
}

// Break records that p's meeting is broken, so members may leave before all are done.
func (m *Monitor) Break(p member) {
	if in := m.members[p].in; in != nil {
		in.broken = true
	}
}
