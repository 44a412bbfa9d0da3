package search

import (
	"context"
	"errors"
	"iter"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/convene-go/convene/internal/testkit/seeded"
)

// table is a model given by its steps.
type table struct {
	starts int
	steps  [][]Step[Packed]
}

func (m table) Starts() iter.Seq[Packed] {
	return func(yield func(Packed) bool) {
		for state := Packed(0); int(state) < m.starts && yield(state); {
			state++
		}
	}
}
func (m table) NewStepper() Stepper[Packed] { return m }
func (m table) Steps(from Packed, _, _ Marks, steps []Step[Packed]) []Step[Packed] {
	return append(steps, m.steps[from]...)
}

// distances is from the given states, along steps that avoid some marks.
func (m table) distances(from []Packed, avoid Marks) map[Packed]int {
	distance := map[Packed]int{}
	for _, state := range from {
		distance[state] = 0
	}
	for ; len(from) > 0; from = from[1:] {
		for _, s := range m.steps[from[0]] {
			if _, seen := distance[s.To]; !seen && s.Marks&avoid == 0 {
				distance[s.To], from = distance[from[0]]+1, append(from, s.To)
			}
		}
	}
	return distance
}

func (c Cycle) allows(marks Marks) bool {
	return marks&c.Avoid == 0 && c.Need&^marks == 0 && c.unfair(marks) == 0
}

// onCycle tries every set of marks as that of a cycle through state.
func (m table) onCycle(state Packed, c Cycle) bool {
	for allowed := range Marks(1 << testMarks) {
		var have Marks
		cyclic := false
		for from := range m.distances([]Packed{state}, ^allowed) {
			for _, s := range m.steps[from] {
				if _, back := m.distances([]Packed{s.To}, ^allowed)[state]; back && s.Marks&^allowed == 0 {
					have, cyclic = have|s.Marks, true
				}
			}
		}
		if cyclic && c.allows(have) {
			return true
		}
	}
	return false
}

const testMarks = 4

func TestVerdictsAndWitnessesAgreeWithBruteForce(t *testing.T) {
	few := rapid.Map(rapid.IntRange(0, 1<<(2*testMarks)-1), func(n int) Marks { return Marks(n & (n >> testMarks)) })
	cycle := rapid.Custom(func(t *rapid.T) Cycle {
		pair := rapid.Custom(func(t *rapid.T) Pair { return Pair{few.Draw(t, "if"), few.Draw(t, "then")} })
		return Cycle{few.Draw(t, "avoid"), few.Draw(t, "need"), rapid.SliceOfN(pair, 0, 2).Draw(t, "strong")}
	})
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 6).Draw(t, "states")
		step := rapid.Custom(func(t *rapid.T) Step[Packed] {
			return Step[Packed]{Packed(rapid.IntRange(0, n-1).Draw(t, "to")), few.Draw(t, "marks")}
		})
		m := table{rapid.IntRange(1, n).Draw(t, "starts"), rapid.SliceOfN(rapid.SliceOfN(step, 0, 4), n, n).Draw(t, "steps")}
		properties := []Property{{Never: few.Draw(t, "never")}, {Cycles: rapid.SliceOfN(cycle, 1, 3).Draw(t, "cycles")}}
		result := Run(context.Background(), m, properties, Options{})

		distance := m.distances(slices.Collect(m.Starts()), 0)
		shortest := []int{n + 1, n + 1}
		for state, d := range distance {
			if slices.ContainsFunc(m.steps[state], func(s Step[Packed]) bool { return s.Marks&properties[0].Never != 0 }) {
				shortest[0] = min(shortest[0], d+1)
			}
			if slices.ContainsFunc(properties[1].Cycles, func(c Cycle) bool { return m.onCycle(state, c) }) {
				shortest[1] = min(shortest[1], d)
			}
		}
		if result.States != len(distance) {
			t.Fatalf("%d states, want %d", result.States, len(distance))
		}
		for i, f := range result.Findings {
			if fails := shortest[i] <= n; f.Verdict != map[bool]Verdict{true: Fails, false: Holds}[fails] || fails && len(f.Stem) != shortest[i] {
				t.Fatalf("property %d %s after %d steps; the shortest failure takes %d", i, f.Verdict, len(f.Stem), shortest[i])
			}
			run := slices.Concat(f.Stem, f.Loop)
			for j, l := range run {
				if m.steps[l.From][l.Index] != l.Step || j == 0 && distance[l.From] != 0 || j > 0 && run[j-1].To != l.From {
					t.Fatalf("link %d of %v is no step of a run", j, run)
				}
			}
		}
		if f := result.Findings[1]; f.Verdict == Fails {
			var marks Marks
			for _, l := range f.Loop {
				marks |= l.Marks
			}
			if f.Loop[0].From != f.Loop[len(f.Loop)-1].To || !properties[1].Cycles[f.Cycle].allows(marks) {
				t.Fatalf("%v is no cycle of its kind", f.Loop)
			}
		}
	})
}

// ring is deep enough to overflow the walker's recent steps and the store's pages.
// Only the step from its last state has mark 1.
func ring(n int) table {
	m := table{1, make([][]Step[Packed], n)}
	for i := range n {
		m.steps[i] = []Step[Packed]{{Packed((i + 1) % n), 0}, {Packed(i * 7 % n), 2}}
	}
	m.steps[n-1][0].Marks = 1
	return m
}

var ringProperties = []Property{{Never: 4}, {Cycles: []Cycle{{Avoid: 3}}}, {Cycles: []Cycle{{Avoid: 2, Need: 1}}}}

func TestTheResultDoesNotDependOnTheProcessors(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	alone := Run(t.Context(), ring(3001), ringProperties, Options{})
	runtime.GOMAXPROCS(4)
	together := Run(t.Context(), ring(3001), ringProperties, Options{})
	if !reflect.DeepEqual(alone.Findings, together.Findings) || alone.Steps != together.Steps {
		t.Error("one processor and four found different things")
	}
	if f := alone.Findings; f[0].Verdict != Holds || f[1].Verdict != Holds || len(f[2].Loop) != 3001 {
		t.Errorf("got %s, %s and a loop of %d", f[0].Verdict, f[1].Verdict, len(f[2].Loop))
	}
}

func TestNothingHoldsOnceABudgetRunsOut(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for want, run := range map[error]func(table, []Property) Result[Packed]{
		ErrStates:        func(m table, p []Property) Result[Packed] { return Run(t.Context(), m, p, Options{MaxStates: 3000}) },
		ErrMemory:        func(m table, p []Property) Result[Packed] { return Run(t.Context(), m, p, Options{MaxBytes: 30_000}) },
		context.Canceled: func(m table, p []Property) Result[Packed] { return Run(ended, m, p, Options{}) },
	} {
		result := run(ring(3001), ringProperties)
		if !errors.Is(result.Stopped, want) || slices.ContainsFunc(result.Findings, func(f Finding[Packed]) bool { return f.Verdict != Unknown }) {
			t.Errorf("want all unknown because %v; got %v because %v", want, result.Findings, result.Stopped)
		}
	}
	if result := Run(t.Context(), ring(3001), ringProperties, Options{MaxStates: 3001}); result.Stopped != nil {
		t.Errorf("a budget that is just enough: %v", result.Stopped)
	}
	if result := Run(t.Context(), ring(3001), []Property{{Never: 2}}, Options{MaxStates: 10}); result.Findings[0].Verdict != Fails {
		t.Error("a failure found within the budget was dropped")
	}
}

func TestMemoryThatEndsAmongTheCyclesLeavesThemUnknown(t *testing.T) {
	reaching := Run(t.Context(), ring(3001), nil, Options{}).Bytes
	result := Run(t.Context(), ring(3001), ringProperties, Options{MaxBytes: reaching + 1000})
	if f := result.Findings; f[0].Verdict != Holds || f[1].Verdict != Unknown || f[2].Verdict != Unknown {
		t.Errorf("got %s, %s, %s", f[0].Verdict, f[1].Verdict, f[2].Verdict)
	}
}
