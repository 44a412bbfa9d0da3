package netsim

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/algo/wire"
	"github.com/convene-go/convene/internal/verify/sim"
	"github.com/convene-go/convene/internal/verify/spec"
)

// cost says that frames and links follow the work that is offered.
const cost spec.Property = "cost"

// narrowWorld has members that work each committee off once, and offer eight at a time.
func narrowWorld(t *testing.T, shape string, policy wire.Policy) *world {
	t.Helper()
	g, err := hypergraph.Generate(shape)
	if err != nil {
		t.Fatal(err)
	}
	w := sceneOf(t, g, wire.NewConfig(policy, stopTicks))
	w.backlog = newBacklog(sim.NewWorkload(g, sim.Uniform(5*w.tick, 15*w.tick), rand.New(rand.NewPCG(1, 2))), 8, w.lease())
	w.work = w.backlog.work
	w.everybodyCalls()
	return w
}

func TestAMemberKeepsLinksOnlyForWhatItOffers(t *testing.T) {
	for _, policy := range []wire.Policy{wire.Concurrent, wire.LocalFair} {
		w := narrowWorld(t, "pairs:100", policy)
		w.pass(6 * w.lease())
		links := 0
		for _, h := range w.hosts {
			links += len(h.Peers)
		}
		if met := w.counts.Meetings; met < 1200 || links > 25*len(w.hosts) || w.counts.Frames > 42*met {
			w.violated(cost, "policy %d: %d meetings took %d frames, and leave %d links", policy, met, w.counts.Frames, links)
		}
	}
}

// With 8 frames a tick answers still come within the lease. With 2 they often do not, and meetings
// are lost, but the load does not feed on itself.
func TestAFleetThatIsStarvedSlowsDownAndFinishes(t *testing.T) {
	for _, ration := range []int{8, 2} {
		for policy := range wire.LocalFair + 1 {
			w := narrowWorld(t, "pairs:16", policy)
			for _, h := range w.hosts {
				w.starve(h, ration)
			}
			if !w.until(200*w.lease(), w.finished) && !w.over() {
				w.violated(spec.Progress, "policy %d, ration %d: %d committees are left", policy, ration, w.backlog.Unfinished)
			}
			if ration == 8 && w.counts.Lost > 0 {
				t.Errorf("policy %d: %d meetings were lost", policy, w.counts.Lost)
			}
		}
	}
}

func TestRepeatsToASilentPeerBackOff(t *testing.T) {
	w := scene(t, wire.LocalFair, "ab")
	w.crash(w.named("b"))
	w.ask("a", "ab")
	w.pass(w.lease())
	if w.counts.Frames > 8 {
		w.violated(cost, "%d frames in a lease", w.counts.Frames)
	}
}

func TestAWideCommitteeCostsFramesInProportionToItsSize(t *testing.T) {
	for policy := range wire.LocalFair + 1 {
		g, _ := hypergraph.Generate("ring:200")
		w := sceneOf(t, build([]hypergraph.Committee{{Name: "all", Members: g.Members()}}), wire.NewConfig(policy, stopTicks))
		for _, name := range g.Members() {
			w.ask(name, "all")
		}
		done := w.until(w.lease(), func() bool { return !slices.ContainsFunc(w.hosts, func(h *host) bool { return h.stage != resting }) })
		if !done || w.counts.Frames > 40*200 {
			w.violated(cost, "policy %d: %d meetings took %d frames", policy, w.counts.Meetings, w.counts.Frames)
		}
	}
}

// Only a has nothing else to do, and the others are never free together. The hub is d.
func TestAHubClaimsForItsCommittee(t *testing.T) {
	for _, policy := range []wire.Policy{wire.MemberFair, wire.CommitteeFair, wire.LocalFair} {
		config := wire.NewConfig(policy, stopTicks)
		config.Wide = 2
		w := sceneOf(t, lettered("b", "c", "abcd", "d"), config)
		w.think, w.work = func() rounds { return 2 * w.tick }, func(string) rounds { return 8 * w.tick }
		for _, h := range w.hosts {
			w.behave(h, steady)
			w.pass(5 * w.tick)
		}
		w.demandFairness(5)
	}
}

func TestAWideCommitteeIsNotPassedOverByItsOwnMeeting(t *testing.T) {
	config := wire.NewConfig(wire.LocalFair, stopTicks)
	config.Wide = 2
	w := sceneOf(t, lettered("abc"), config)
	w.work = func(string) rounds { return 10 * w.lease() }
	w.everybodyCalls()
	w.pass(5 * w.lease())
	if hub := w.named("c"); hub.Phase != wire.Working || hub.Offered[0].Passed > 0 {
		t.Errorf("in phase %d, it counts %d", hub.Phase, hub.Offered[0].Passed)
	}
}

func TestACallThatIsLostBothWaysIsRepeated(t *testing.T) {
	w := scene(t, wire.LocalFair, "ab")
	w.separate("a", "b")
	w.ask("a", "ab")
	w.ask("b", "ab")
	w.pass(w.tick)
	w.reconnect()
	w.pass(w.lease() / 3)
	if w.counts.Meetings == 0 {
		w.violated(spec.Progress, "a and b both wait")
	}
}

func TestALateFrameDoesNotHideACall(t *testing.T) {
	w := scene(t, wire.LocalFair, "abc")
	w.ask("a", "abc")
	early := w.overhear("a", "c")
	early.Ver, early.State = early.Ver+1, wire.State{CoreState: wire.CoreState{Boot: early.Boot}}
	w.pass(w.lease() / 2) // a's call has been acknowledged
	for _, to := range []string{"b", "c"} {
		early.To = to
		w.inject(w.named(to), &early, 1)
	}
	w.pass(w.lease() / 4)
	if c := w.named("c").Peer("a"); c == nil || c.In.Call == 0 {
		w.violated(spec.Progress, "c does not know that a calls")
	}
}

func TestALateFrameOfTheSameTickIsAnswered(t *testing.T) {
	w := scene(t, wire.LocalFair, "ab")
	b := w.named("b")
	var acks []wire.Stamp
	for _, ver := range []wire.Stamp{2, 1} {
		b.Receive(&wire.Frame{From: "a", To: "b", Ver: ver, Ping: 7, Ask: ver == 2, State: wire.State{CoreState: wire.CoreState{Boot: 1}}})
		b.Tick()
		b.Flush(func(f *wire.Frame) { acks = append(acks, f.Ack) })
	}
	if !slices.Equal(acks, []wire.Stamp{2, 1}) {
		t.Errorf("b acknowledges %v", acks)
	}
}

func TestAPeerWhoseLastFrameWasLostIsForgottenAllTheSame(t *testing.T) {
	w := scene(t, wire.LocalFair, "ab")
	a, b := w.named("a"), w.named("b")
	w.ask("a", "ab")
	w.pass(2 * w.tick)
	w.separate("a", "b")
	w.wakeAt(a, w.now+1) // it cancels
	w.pass(5 * w.tick)
	w.reconnect()
	w.pass(2 * rounds(w.config.Refresh) * w.tick)
	if len(a.Peers)+len(b.Peers) > 0 {
		w.violated(cost, "a keeps %d links and b %d", len(a.Peers), len(b.Peers))
	}
}

// The start never reaches a, and a is slow, so it is still bound when its chair has long moved on.
func TestAChairRemembersItsMeetingUntilTheMembersHaveHeard(t *testing.T) {
	w := scene(t, wire.LocalFair, "ab")
	a, b := w.named("a"), w.named("b")
	w.ask("a", "ab")
	w.pass(w.tick)
	a.period = 100 * w.tick
	w.pass(w.tick)
	w.tap = func(_ route, f *wire.Frame) {
		if f.Phase == wire.Working {
			w.separate("a", "b")
		}
	}
	w.ask("b", "ab")
	w.pass(8 * w.lease())
	if a.Phase != wire.Bound || b.Phase != wire.Idle {
		t.Fatalf("a is in phase %d and b in %d", a.Phase, b.Phase)
	}
	w.tap, a.period = nil, w.tick
	w.reconnect()
	w.pass(30 * w.lease())
}

func TestTwoMembersDoNotEchoTheTreeForEver(t *testing.T) {
	w := scene(t, wire.Concurrent, "ab")
	a, b := w.named("a"), w.named("b")
	a.UseAll()
	b.UseAll()
	for i, root := range []string{"b", ""} { // b seems to show the tree and to stop, while a's answer is on its way
		w.inject(a, &wire.Frame{From: "b", To: "a", Ver: wire.Stamp(i + 1), State: wire.State{Branch: wire.Branch{Root: root}}}, rounds(i+1))
	}
	w.demandSilence()
}

func TestTheAlarmReachesEverybodyThoughFramesAreLost(t *testing.T) {
	w := longMeeting(t)
	a, b := w.named("a"), w.named("b")
	w.pass(w.lease())
	if b.Alarm {
		t.Fatal("nobody has raised it")
	}
	w.loss = 0.3
	a.Raise()
	w.touch(a)
	if !w.until(w.lease()/2, func() bool { return b.Alarm }) {
		t.Error("b has not heard it")
	}
}

func TestMembersThatAreSureOfEachOtherOutlastAFreeze(t *testing.T) {
	w := longMeeting(t)
	for _, h := range w.hosts {
		h.Sure = func(string) bool { return true }
		w.freeze(h)
	}
	w.pass(10 * w.lease())
	for _, h := range w.hosts {
		w.revive(h)
	}
	w.pass(2 * w.lease())
	if w.counts.Lost > 0 || w.named("a").Phase != wire.Working {
		t.Errorf("%d members have lost the meeting", w.counts.Lost)
	}
}
