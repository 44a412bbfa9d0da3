package sim

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/algo/cc"
	"github.com/convene-go/convene/internal/algo/token"
	"github.com/convene-go/convene/internal/show/trace"
	_ "github.com/convene-go/convene/internal/testkit/seeded"
	"github.com/convene-go/convene/internal/verify/spec"
)

var (
	algorithms = []cc.Algorithm{cc.CC1, cc.CC2, cc.CC3}
	daemons    = []Daemon{Random, Synchronous, Central, Adversarial}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func generated(description string) *hypergraph.Graph { return must(hypergraph.Generate(description)) }

func simulate(g *hypergraph.Graph, o Options) *Report { return must(Run(context.Background(), g, o)) }

// anyRun draws a small graph, with repeated committees, committees of one and
// several parts, and any options but Once and For.
func anyRun(t *rapid.T) (*hypergraph.Graph, Options) {
	names := rapid.Map(rapid.IntRange(1, 7), strconv.Itoa)
	g := must(hypergraph.FromLists(rapid.SliceOfN(rapid.SliceOfN(names, 1, 4), 1, 7).Draw(t, "committees")))
	times := rapid.SampledFrom([]Distribution{Fixed(0), Fixed(3), Uniform(0, 9)})
	fault := rapid.Custom(func(t *rapid.T) Fault {
		return Fault{Rounds(rapid.IntRange(0, 40).Draw(t, "at")), rapid.SampledFrom([]float64{1, 0.5, 0.1}).Draw(t, "share")}
	})
	return g, Options{
		Algorithm: rapid.SampledFrom(algorithms).Draw(t, "algorithm"), Daemon: rapid.SampledFrom(daemons).Draw(t, "daemon"),
		Seed: rapid.Uint64().Draw(t, "seed"), Circulate: rapid.Bool().Draw(t, "circulate"),
		Think: times.Draw(t, "think"), Meet: times.Draw(t, "meet"), Faults: rapid.SliceOfN(fault, 0, 3).Draw(t, "faults"),
	}
}

func TestPromisesHoldThroughAnyFaults(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, o := anyRun(t)
		o.For = 1200
		r := simulate(g, o)
		switch {
		case r.Violations > 0 || r.Meetings == 0:
			t.Fatalf("%d meetings, with %v", r.Meetings, r.FirstViolations)
		case o.Algorithm != cc.CC1 && r.StarvedMembers.Count > 0:
			t.Fatalf("members %v starved", r.StarvedMembers.Names)
		case o.Algorithm == cc.CC3 && r.StarvedCommittees.Count > 0:
			t.Fatalf("committees %v starved", r.StarvedCommittees.Names)
		case len(r.Recoveries) != len(o.Faults):
			t.Fatalf("%d of %d faults struck", len(r.Recoveries), len(o.Faults))
		case len(o.Faults) > 0 && r.Recoveries[len(o.Faults)-1].TokenSingle == nil:
			t.Fatal("the token never became single")
		}
	})
}

func TestOnceMeetsEveryCommittee(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, o := anyRun(t)
		o.Once, o.For = true, 5000
		// The trace says who met, in terms of the graph that was given.
		met, states := make([]int, g.NumCommittees()), make([]trace.State, g.NumMembers())
		meeting := make([]bool, g.NumCommittees())
		o.Trace = func(step trace.Step) bool {
			for _, state := range step.Changes {
				states[state.Member] = state
			}
			for c := range committee(len(met)) {
				meets := !slices.ContainsFunc(g.MembersOf(c), func(p member) bool {
					return states[p].Pointer != c || states[p].Status != trace.Waiting && states[p].Status != trace.Done
				})
				if meets && !meeting[c] {
					met[c]++
				}
				meeting[c] = meets
			}
			return true
		}
		r := simulate(g, o)
		if r.Violations > 0 || r.Once.Makespan == nil || *r.Once.Makespan < r.Once.Load || r.Meetings < int64(len(met)) || r.Committees != len(met) {
			t.Fatalf("%+v in %d meetings, with %v", r.Once, r.Meetings, r.FirstViolations)
		}
		if slices.ContainsFunc(met, func(n int) bool { return n == 0 || n > 1 && len(o.Faults) == 0 }) {
			t.Fatalf("the committees met %v times", met)
		}
	})
}

// enabled evaluates every guard afresh, and fails if the simulation thinks otherwise.
func enabled(t *rapid.T, s *simulation) map[task]bool {
	tasks := map[task]bool{}
	for p := range member(len(s.nodes)) {
		in := s.input(p)
		action := s.sys.Next(p, in)
		wants := s.sys.Wants(p, in.PassedOver)
		if n := &s.nodes[p]; action != n.action || wants != n.wants || in.Token != s.tc.Token(p) {
			t.Fatalf("step %d: member %d has %v and wants %v, but is kept as %+v", s.steps, p, action, wants, *n)
		}
		tokenAction, tokenNext := s.tc.Next(p, wants)
		if n := &s.nodes[p]; tokenAction != token.None && (tokenAction != n.tokenAction || tokenNext != n.tokenNext) {
			t.Fatalf("step %d: member %d has %v to %+v, but is kept as %+v", s.steps, p, tokenAction, tokenNext, *n)
		}
		for layer, is := range []bool{action != cc.None, tokenAction != token.None} {
			if listed := slices.Contains(append(slices.Concat(s.ready...), s.held...), taskOf(p, layer)); listed != is {
				t.Fatalf("step %d: layer %d of member %d is enabled: %v, but listed: %v", s.steps, layer, p, is, listed)
			} else if is {
				tasks[taskOf(p, layer)] = true
			}
		}
	}
	return tasks
}

// The simulation skips guards that it holds to be unchanged, and counts rounds as it
// goes. Here both are worked out again from their definitions, after every step.
func TestEveryDaemonIsWeaklyFairAndRoundsAreThePapers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, o := anyRun(t)
		o.Once, o.For = rapid.Bool().Draw(t, "once"), 80
		s := must(newSimulation(g, o))
		s.scheduler = newScheduler(g.NumMembers(), o.Daemon, rapid.IntRange(0, 3).Draw(t, "region bits"))
		var owed map[task]bool
		var start, size int64
		round := never
		s.beforeStep = func() {
			if s.now != round {
				if len(owed) > 0 {
					t.Fatalf("round %d ended while it owed %v", round, owed)
				}
				owed, round, start = enabled(t, s), s.now, s.actions
				size = int64(len(owed))
			} else if len(owed) == 0 {
				t.Fatalf("round %d went on after its end", round)
			}
		}
		s.Trace = func(step trace.Step) bool {
			if len(step.Moves) == 0 {
				return true
			}
			now := enabled(t, s)
			for each := range owed {
				if !now[each] || slices.Contains(s.chosen, each) {
					delete(owed, each)
				}
			}
			if limit := (patience+1)*size + 2*int64(len(s.nodes)); s.actions-start > limit {
				t.Fatalf("round %d has taken over %d actions", round, limit)
			}
			if o.Daemon == Central && len(step.Moves) != 1 || o.Daemon == Synchronous && len(owed) > 0 {
				t.Fatalf("the %v daemon ran %v, and owes %v", o.Daemon, step.Moves, owed)
			}
			return true
		}
		s.run(context.Background())
	})
}

func TestBrokenAlgorithmsAreCaught(t *testing.T) {
	type next = func(*cc.System, member, *cc.Input) cc.Action
	// instead runs an action wherever the condition holds.
	instead := func(action cc.Action, when func(*cc.System, member, *cc.Input) bool) next {
		return func(s *cc.System, p member, in *cc.Input) cc.Action {
			if when(s, p, in) {
				return action
			}
			return s.Next(p, in)
		}
	}
	for property, broken := range map[spec.Property]next{
		spec.EssentialDiscussion: instead(cc.Step4, func(s *cc.System, p member, _ *cc.Input) bool { return s.State[p].S == cc.Done }),
		spec.VoluntaryDiscussion: func(s *cc.System, p member, in *cc.Input) cc.Action {
			impatient := *in
			impatient.Discussed, impatient.RequestOut = true, true
			return s.Next(p, &impatient)
		},
		spec.Closure: instead(cc.Step31, func(s *cc.System, p member, _ *cc.Input) bool {
			return s.State[p].S == cc.Looking && s.State[p].P != cc.Nil
		}),
		spec.Progress: instead(cc.None, func(s *cc.System, p member, in *cc.Input) bool { return s.Next(p, in) == cc.Step22 }),
		spec.MaximalConcurrency: instead(cc.None, func(s *cc.System, p member, _ *cc.Input) bool {
			return s.State[p].S == cc.Looking && s.State[p].P == cc.Nil && p < 3
		}),
	} {
		s := must(newSimulation(generated("ring:8"), Options{Algorithm: cc.CC1, Seed: 1, Meet: Uniform(20, 40), For: 500}))
		s.next = broken
		r := s.run(context.Background())
		if !slices.ContainsFunc(r.FirstViolations, func(v Violation) bool { return v.Property == property }) {
			t.Errorf("want a violation of %s, got %v", property, r.FirstViolations)
		}
		r.Replay = "the command"
		var text strings.Builder
		if err := WriteText(&text, []*Report{r}); err != nil || !strings.Contains(text.String(), "replay it with: the command") {
			t.Errorf("%s: error %v, text:\n%s", property, err, &text)
		}
	}
}

func TestASeedReplaysItsRunWithOrWithoutATrace(t *testing.T) {
	g := generated("random:12")
	for _, daemon := range daemons {
		o := Options{Algorithm: cc.CC3, Daemon: daemon, Seed: 7, Meet: Uniform(1, 9), For: 200, Faults: []Fault{{50, 0.5}}}
		first := simulate(g, o)
		o.Trace = func(trace.Step) bool { return true }
		if again := simulate(g, o); !reflect.DeepEqual(first, again) {
			t.Errorf("%v: one seed gave\n%+v\n%+v", daemon, first, again)
		}
		o.Seed++
		if simulate(g, o).Actions == first.Actions {
			t.Errorf("%v: another seed gave the same run", daemon)
		}
	}
}

func TestATraceReplaysToTheFinalState(t *testing.T) {
	g := generated("ring:6:3")
	var file bytes.Buffer
	w := must(trace.NewWriter(&file, trace.Header{Graph: g, Unit: "round"}))
	s := must(newSimulation(g, Options{Algorithm: cc.CC2, Seed: 3, Meet: Fixed(4), For: 100, Faults: []Fault{{30, 1}}}))
	s.Trace = func(step trace.Step) bool { return w.Write(step) == nil }
	r := s.run(context.Background())
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	states, moves, faults := make([]trace.State, g.NumMembers()), int64(0), 0
	for _, step := range must(trace.Read(&file)).Steps {
		moves, faults = moves+int64(len(step.Moves)), faults+len(step.Notes)
		for _, state := range step.Changes {
			states[state.Member] = state
		}
	}
	if moves != r.Actions || faults != 1 {
		t.Errorf("the trace has %d moves and %d notes, want %d and 1", moves, faults, r.Actions)
	}
	for p, got := range states {
		if want := s.sys.State[p]; string(got.Status) != want.S.String() || got.Pointer != want.P || got.Locked != want.L || got.Token != s.tc.Token(member(p)) {
			t.Errorf("member %d replays to %+v, want %+v", p, got, want)
		}
	}
}

// One pair under the synchronous daemon can be followed by hand. Step1, Step21, Step22
// and Step31 convene it in round 3; its work ends in round 103, where Step32 runs; Step4
// follows in 104, where the next call begins. So it meets every 105 rounds.
func TestFiguresOfOnePair(t *testing.T) {
	r := simulate(generated("pairs:2"), Options{Algorithm: cc.CC1, Daemon: Synchronous, Meet: Fixed(100), For: 1050})
	got := fmt.Sprintf("%d %.4f %d %.4f %d %d", r.Meetings, r.Concurrency.Mean, r.Concurrency.Peak, r.Utilisation, r.Waiting.Median, r.Waiting.Worst)
	if want := "10 0.9524 1 0.9524 4 4"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOnceFindsTheTournamentOfAllPairs(t *testing.T) {
	const hour = 3_600_000
	r := simulate(generated("pairs:9"), Options{Algorithm: cc.CC1, Daemon: Synchronous, Meet: Fixed(hour), Once: true})
	if got := *r.Once.Makespan / hour; r.Meetings != 36 || r.Once.Load != 8*hour || got < 9 || got > 10 {
		t.Errorf("%d meetings took %d hours, %d for the busiest; want 36, 9 or 10, and 8", r.Meetings, got, r.Once.Load/hour)
	}
}

func TestOnlyFairPoliciesFeedTheMemberOfTheorem1(t *testing.T) {
	g := must(hypergraph.FromLists([][]string{{"1", "2"}, {"3", "4"}, {"1", "3", "5"}}))
	for _, algorithm := range algorithms {
		r := simulate(g, Options{Algorithm: algorithm, Seed: 1, Meet: Uniform(1e6, 1e7), For: 1e9})
		starved := slices.Equal(r.StarvedMembers.Names, []string{"5"}) && slices.Equal(r.StarvedCommittees.Names, []string{"1+3+5"})
		if starved != (algorithm == cc.CC1) || starved != r.Waiting.WorstOpen {
			t.Errorf("%v starved %v and %v; waits %+v", algorithm, r.StarvedMembers.Names, r.StarvedCommittees.Names, r.Waiting)
		}
	}
}

func TestTheTokenIsSingleWhenTheReportSaysSo(t *testing.T) {
	g := generated("grid:5")
	for seed := range uint64(8) {
		s := must(newSimulation(g, Options{Algorithm: cc.CC2, Seed: seed, Meet: Fixed(5), For: 150, Faults: []Fault{{20, 1}}}))
		want := Rounds(0)
		s.beforeStep = func() {
			holders := 0
			for p := range member(g.NumMembers()) {
				if s.tc.Token(p) {
					holders++
				}
			}
			if holders > 1 {
				want = s.now + 1 - 20
			}
		}
		if r := s.run(context.Background()); r.tokenSingle(0) != want.Text() || want == 0 {
			t.Errorf("seed %d: got %s, want %d", seed, r.tokenSingle(0), want)
		}
	}
	r := simulate(g, Options{Algorithm: cc.CC2, Daemon: Synchronous, For: 21, Faults: []Fault{{20, 1}}})
	if got := r.Recoveries[0].TokenSingle; got != nil {
		t.Errorf("one round after a fault the token is said to be single after %d", *got)
	}
}

func TestAnInterruptedRunSaysSo(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	o := Options{Algorithm: cc.CC1, For: MaxTime, Trace: func(step trace.Step) bool {
		if step.Time == 50 {
			cancel()
		}
		return true
	}}
	if r := must(Run(ctx, generated("ring:4"), o)); !r.Interrupted || r.Rounds != 51 || r.Meetings == 0 {
		t.Errorf("got %+v", r)
	}
}

func TestATraceEndsWithWhoStarved(t *testing.T) {
	g := must(hypergraph.FromLists([][]string{{"a", "b"}, {"b", "c"}}))
	recording := Recording{Path: filepath.Join(t.TempDir(), "trace"), Header: trace.Header{Graph: g}}
	// One meeting outlasts the run, so the third member waits.
	report := must(Run(t.Context(), g, Options{Algorithm: cc.CC1, Think: Fixed(0), Meet: Fixed(5000), For: 1000, Trace: recording.Write}))
	recording.Conclude(report)
	if err := recording.Close(io.Discard); err != nil {
		t.Fatal(err)
	}
	steps := must(trace.Read(bytes.NewReader(must(os.ReadFile(recording.Path))))).Steps
	end := steps[len(steps)-1]
	if end.Time != 1000 || len(end.Notes) != 2 || !end.Notes[0].Overall || len(end.Notes[1].Committees) != 2 ||
		g.MemberName(end.Notes[0].Members[0]) != report.StarvedMembers.Names[0] {
		t.Errorf("the trace ends with %+v", end)
	}
}
