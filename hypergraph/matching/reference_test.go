//go:build ci

package matching

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/hypergraph/format"
)

const shared = "../../../shared/"

func TestCITheReferenceNumbersAgree(t *testing.T) {
	data, err := os.ReadFile(shared + "papers/numbers.json")
	if err != nil {
		t.Fatal(err)
	}
	var rows []struct {
		Name       string
		Committees [][]string
		MinMM      int `json:"min_mm"`
		MaxMin     int `json:"max_min"`
		MaxHEdge   int `json:"max_hedge"`
		AMM        int `json:"min_mm_amm"`
		AMMPrime   int `json:"min_mm_amm_prime"`
	}
	if err := json.Unmarshal(data, &rows); err != nil || len(rows) == 0 {
		t.Fatalf("%d rows: %v", len(rows), err)
	}
	for _, r := range rows {
		g, err := hypergraph.FromLists(r.Committees)
		if err != nil {
			t.Fatal(err)
		}
		want := numbers{r.MinMM, r.AMM, r.AMMPrime, r.MaxMin, r.MaxHEdge, r.MinMM - r.MaxMin + 1, r.MinMM - r.MaxHEdge + 1}
		if a := Analyze(t.Context(), g); !a.Exact() || upperNumbers(a) != want || byDefinition(g) != want {
			t.Errorf("%s: got %+v, by definition %+v, want %+v", r.Name, a, byDefinition(g), want)
		}
	}
}

func TestCITwentyMembersAgreeWithTheDefinition(t *testing.T) {
	for seed := range 30 {
		g := generate(t, fmt.Sprintf("random:20:40:%d:%d", 2+seed%5, seed+1))
		if got, want := upperNumbers(Analyze(t.Context(), g)), byDefinition(g); got != want {
			t.Errorf("seed %d: got %+v, want %+v", seed, got, want)
		}
	}
}

// The effort is counted in steps, so the outcome does not depend on the machine's load.
func TestCIBoundsOnALargeCircuitAreClose(t *testing.T) {
	file, err := format.ReadFile(shared+"data/hgr/ibm01.hgr", format.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var studies []*study
	for _, p := range split(file.Graph) {
		s := newStudy(p)
		s.improve(t.Context(), 1<<25)
		studies = append(studies, s)
	}
	for f := unfair; f <= committeeFair; f++ {
		d := total(studies, f)
		t.Logf("fairness %d: %d to %d", f, d.Lower, d.Upper)
		if err := checkWitness(file.Graph, d, f); err != nil || 2*d.Upper > 3*d.Lower {
			t.Errorf("fairness %d: %d to %d; %v", f, d.Lower, d.Upper, err)
		}
	}
}
