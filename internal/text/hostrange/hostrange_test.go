package hostrange

import (
	"errors"
	"strings"
	"testing"

	"github.com/convene-go/convene/hypergraph"
)

func TestRangesExpandInOrder(t *testing.T) {
	for text, want := range map[string]string{
		"":                     "",
		"login":                "login",
		"n[8-10]":              "n8 n9 n10",
		"n[098-100,007]":       "n098 n099 n100 n007",
		"n[0-1,09-10]":         "n0 n1 n09 n10",
		"n[1-8/3]":             "n1 n4 n7",
		"r[1-2]n[1,3].lan":     "r1n1.lan r1n3.lan r2n1.lan r2n3.lan",
		" a,n[1, 2] ,\tb\n":    "a n1 n2 b",
		"n[1–2]":               "n1 n2",
		"[2001:db8::1]:7,x[y]": "[2001:db8::1]:7 x[y]",
	} {
		if got, err := Expand(text); err != nil || strings.Join(got, " ") != want {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}

// slurmOrders is what Slurm 22.05 prints.
var slurmOrders = map[string]string{
	"a[1-2]b[1-2]":           "a1b1 a1b2 a2b1 a2b2",
	"a[1-2]b[1-2]c[1-2]":     "a1b1c1 a1b1c2 a2b1c1 a2b1c2 a1b2c1 a1b2c2 a2b2c1 a2b2c2",
	"a[1-3]b[2,1]c[7]":       "a1b2c7 a2b2c7 a3b2c7 a1b1c7 a2b1c7 a3b1c7",
	"a[1-2]b[1-2]c[1-2]d[1]": "a1b1c1d1 a2b1c1d1 a1b2c1d1 a2b2c1d1 a1b1c2d1 a2b1c2d1 a1b2c2d1 a2b2c2d1",
}

func TestRangesExpandInSlurmsOrder(t *testing.T) {
	for text, want := range slurmOrders {
		p, err := Parse(text)
		if got := strings.Join(p.AppendAsSlurm(nil), " "); err != nil || got != want {
			t.Errorf("%q: got %s, %v", text, got, err)
		}
	}
}

func TestBadRangesNameTheCause(t *testing.T) {
	for text, cause := range map[string]string{
		"n[1-3": "unmatched", "n1-3]": "unmatched", "n[[1]]": "unmatched",
		"n[]": "numbers", "n[1-]": "numbers", "n[a-c]": "numbers", "n[01:16]": "numbers", "n[1..4]": "numbers",
		"n[3-1]": "backwards", "n[1-3/0]": "step", "n[1-03]": "padded", "n[1-9]!n4": "operators",
	} {
		if _, err := Expand(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want %q", text, err, cause)
		}
	}
}

func TestHugeRangesAreRefusedBeforeTheyExpand(t *testing.T) {
	for _, text := range []string{
		"n[0-1000000]", "n[1-99999999999999999999]", "n[0-4611686018427387903,0-4611686018427387903]",
		"a[1-600000],b[1-600000]", strings.Repeat("[0-1]", 70), strings.Repeat("n", 100) + "[1-999999]",
	} {
		if _, err := Expand(text); !errors.Is(err, hypergraph.ErrTooLarge) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func FuzzExpand(f *testing.F) {
	f.Add("r[1-2]n[01-09/2,12],[::1] x[y]")
	f.Fuzz(func(t *testing.T, text string) {
		for _, field := range Split(text) {
			p, err := Parse(field)
			if err != nil || p.Len() > 10_000 {
				continue
			}
			names := p.Append(nil)
			if size := len(strings.Join(names, "")); len(names) != p.Len() || size > p.Size() {
				t.Errorf("%q: %d names of %d bytes, announced as %d of %d", field, len(names), size, p.Len(), p.Size())
			}
		}
	})
}
