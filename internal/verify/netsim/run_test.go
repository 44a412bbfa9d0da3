package netsim

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/convene-go/convene"
	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/show/trace"
	"github.com/convene-go/convene/internal/verify/sim"
)

func generate(t *testing.T, description string) *hypergraph.Graph {
	t.Helper()
	g, err := hypergraph.Generate(description)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func measure(t *testing.T, graph string, o Options) *sim.Report {
	t.Helper()
	r, err := Run(t.Context(), generate(t, graph), o)
	if err != nil {
		t.Fatal(err)
	}
	if r.Violations > 0 {
		t.Errorf("%s under %v, seed %d: %+v", graph, o.Policy, o.Seed, r.FirstViolations)
	}
	return r
}

func TestTheSameOptionsGiveTheSameRun(t *testing.T) {
	o := Options{
		Options: sim.Options{Seed: 3, Meet: sim.Uniform(20, 200), For: 3000, Faults: []sim.Fault{{At: 500, Share: 0.5}}},
		Policy:  convene.CommitteeFair, Delay: sim.Uniform(1, 9), Loss: 0.1, Duplication: 0.1, Lease: 300, Chaos: 400,
	}
	first, second := measure(t, "ring:5", o), measure(t, "ring:5", o)
	if !reflect.DeepEqual(first, second) || first.Meetings == 0 || first.Network.Faults < 2 {
		t.Errorf("first %+v, then %+v", first, second)
	}
}

func TestPoliciesAreComparedUnderTheSameFaults(t *testing.T) {
	faults := func(policy convene.Policy) (notes []string) {
		measure(t, "ring:4", Options{Policy: policy, Lease: 300, Chaos: 100, Options: sim.Options{
			Meet: sim.Fixed(200), For: 1000, Trace: func(s trace.Step) bool {
				for _, note := range s.Notes {
					notes = append(notes, fmt.Sprint(s.Time, note.Text))
				}
				return true
			},
		}})
		return notes
	}
	if a, b := faults(convene.Concurrent), faults(convene.LocalFair); len(a) < 3 || !reflect.DeepEqual(a, b) {
		t.Errorf("%q under one, %q under the other", a, b)
	}
}

func TestEverybodyMeetsFourDelaysAfterCallingTogether(t *testing.T) {
	const delay, work = 7, 100
	r := measure(t, "ring:3:3", Options{Options: sim.Options{Once: true, Meet: sim.Fixed(work)}, Delay: sim.Fixed(delay)})
	// The first round, then calls, the invitation, promises and the start, and the ends to the chair.
	if got, want := *r.Once.Makespan, rounds(1+4*delay+work+delay); r.Committees != 1 || got != want {
		t.Errorf("%d committees end after %d rounds, want %d", r.Committees, got, want)
	}
}

func TestANarrowOfferFinishesTheWorkUnderFaults(t *testing.T) {
	r := measure(t, "pairs:6", Options{
		Options: sim.Options{Seed: 1, Once: true, Meet: sim.Uniform(50, 150)},
		Breadth: 2, Loss: 0.05, Lease: 120, Chaos: 150,
	})
	if r.Once.Unfinished > 0 || r.Network.Lost == 0 {
		t.Errorf("%d committees are unfinished, and %d meetings were lost", r.Once.Unfinished, r.Network.Lost)
	}
}

func TestAnInterruptedRunSaysSo(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if r, err := Run(ctx, generate(t, "ring:4"), Options{}); err != nil || !r.Interrupted {
		t.Errorf("got %+v, %v", r, err)
	}
	if r := Soak(ctx, SoakOptions{Policies: allPolicies, Runs: 1000}); !r.Interrupted || r.Runs != 0 {
		t.Errorf("got %+v", r)
	}
}

func TestOptionsThatMakeNoSenseAreRefused(t *testing.T) {
	for want, o := range map[string]Options{
		"at least 60ms": {Lease: 59},
		"an offer":      {Breadth: -1},
		"never strike":  {Options: sim.Options{For: 5, Faults: []sim.Fault{{At: 5}}}},
	} {
		if _, err := Run(t.Context(), generate(t, "ring:4"), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if err := Fits(generate(t, "ring:200:100")); err == nil {
		t.Error("two million links fit")
	}
}
