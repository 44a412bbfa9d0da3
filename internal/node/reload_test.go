package node_test

import (
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/convene-go/convene/internal/gossip"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/show/status"
)

func TestPartnersWhosePlansDifferSayHow(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		r.startAll()
		must(r, r.agents["a"].SetPlan(parse(r, pairs+"timeout: 5m\n"), []string{"a"}))
		r.pass(0)
		r.expect("a", "a+b", "blocked: plans differ")
		r.expect("b", "a+b", "blocked: plans differ")
		r.expect("b", "b+c", "ready")
		why, err := status.Why(r.snapshot(r.client("elsewhere")), "a+b")
		must(r, err)
		if !strings.Contains(why.Reasons[0].Text, "timeout: 5m here") {
			r.Errorf("%+v", why)
		}
		r.pass(absentAfter + time.Second)
		r.expect("b", "a+b", "skipped: plans differ")
	})
}

func TestHostsTakeNewCommitteesOneByOne(t *testing.T) {
	simulate(t, chain, func(r *rig) {
		r.startAll()
		r.meet("a+b", result.Succeeded)
		r.plan = parse(r, "committees: {list: [[a, b], [b, c], [a, c], [c, e]]}\n")
		must(r, r.agents["c"].SetPlan(r.plan, []string{"c"}))
		r.pass(time.Second)
		r.expect("c", "b+c", "ready")
		r.expect("c", "a+c", "blocked: plans differ")
		r.expect("d", "c+d", "blocked: plans differ")
		if problems := strings.Join(r.snapshot(r.client("elsewhere")).Problems, "\n"); !strings.Contains(problems, "only here, or changed: a+c") {
			r.Errorf("problems: %s", problems)
		}

		must(r, r.agents["a"].SetPlan(r.plan, []string{"a", "e"}))
		must(r, r.agents["b"].SetPlan(r.plan, []string{"b"}))
		must(r, r.agents["d"].SetPlan(r.plan, []string{}))
		r.pass(time.Second)
		r.expect("a", "a+b", "succeeded")
		r.expect("c", "a+c", "ready")
		r.expect("c", "c+e", "ready")
		if s := r.snapshot(r.client("elsewhere")); len(s.Problems) > 0 || !r.free("d") {
			r.Errorf("problems: %q; d is free: %v", s.Problems, r.free("d"))
		}
	})
}

func TestAChangedCommitteeGetsNoOldCredit(t *testing.T) {
	simulate(t, chain, func(r *rig) {
		f := r.start("")
		r.meet("a+b", result.Succeeded)
		r.meet("b+c", result.Succeeded)
		running := r.begin("c+d")
		must(r, f.SetPlan(parse(r, "committees: {list: [[c, b], [a, b]]}\n"), nil))
		r.expect("a", "a+b", "succeeded")
		r.expect("a", "c+b", "ready")
		for _, p := range running {
			must(r, p.End(resultOf(result.Succeeded)))
			must(r, p.Conclude(result.Succeeded))
		}
		must(r, f.SetPlan(r.plan, nil))
		if tally := f.Tally(); tally != (ledger.Tally{Succeeded: 3}) {
			r.Fatalf("back on the old plan: %+v", tally)
		}
	})
}

func listing(committees string) string { return "committees: {list: [" + committees + "]}\n" }

func TestReloadingAnUnchangedPlanSendsNothing(t *testing.T) {
	for _, text := range []string{pairs, pairs + servers, pairs + "every: 24h\n"} {
		traffic := func(reload bool) []*gossip.Frame {
			f := newCores(t, 0)
			a, b, keeper := f.start(text, "a", 0), f.start(text, "b", 0), f.start(text, "c", 0)
			f.input(keeper, keeper.KeepAll)
			f.pass(2 * lease)
			f.succeed("a+b", a, b)
			for _, c := range f.all {
				if reload {
					f.reload(c, text)
				}
				f.pass(2 * lease)
			}
			for _, frame := range f.sent {
				slices.Sort(frame.Body) // a map is encoded in any order
			}
			return f.sent
		}
		if with, without := traffic(true), traffic(false); !reflect.DeepEqual(with, without) {
			t.Errorf("%q: %d frames with reloads, and %d without", text, len(with), len(without))
		}
	}
}

func TestAReloadResendsNoRecordAndDisturbsNoOtherCommittee(t *testing.T) {
	const kept = "[a, b], [b, c], [a, c]"
	before := listing(kept + ", [a, b, c]")
	for name, after := range map[string]string{
		"added":     listing(kept + ", [a, b, c], [c, a]"),
		"removed":   listing(kept),
		"changed":   listing(kept + ", [c, b, a]"),
		"newcomer":  listing("[z, a], " + kept + ", [a, b, c]"),
		"reordered": listing("[a, b, c], [a, c], [b, c], [a, b]"),
		"setting":   before + "cluster: {absent_after: 1h}\n",
	} {
		seeds(t, name, 8, tick, func(f *cores) {
			a, b, c := f.start(before, "a", 0), f.start(before, "b", 0), f.start(before, "c", 0)
			f.input(c, c.KeepAll)
			f.pass(lease)
			f.succeed("a+b", a, b)
			f.pass(lease)
			f.sent, f.check = nil, func() {
				f.expect("a+b", "succeeded", a, b)
				f.expect("b+c", "ready", b, c)
				f.expect("a+c", "ready", a, c)
			}
			for _, text := range []string{after, before, after} {
				for _, i := range f.random.Perm(len(f.all)) {
					f.reload(f.all[i], text)
					f.pass([]time.Duration{0, tick, lease}[f.random.IntN(3)])
				}
			}
			f.pass(lease)
			for _, frame := range f.sent {
				if p, err := gossip.Unpack[parcel](frame.Body); err == nil && len(p.Records) > 0 {
					f.Fatalf("resent: %+v", p.Records[0])
				}
			}
			if problems := slices.Concat(a.Problems(), b.Problems(), c.Problems()); len(problems) > 0 {
				f.Errorf("in the end: %q", problems)
			}
		})
	}
}

func TestACommitteeThatIsAddedAgainGetsItsHistory(t *testing.T) {
	with, without := listing("[a, b], [b, a]"), listing("[b, a]")
	seeds(t, "", 16, tick, func(f *cores) {
		a, b := f.start(with, "a", 0), f.start(with, "b", 0)
		f.pass(lease)
		f.succeed("a+b", a, b)
		f.pass(lease)
		f.reload(b, without)
		a.stopped = true
		a = f.start(without, "a", 0) // its journal is lost
		f.pass(lease)
		f.check = func() {
			if c, ok := a.Ledger.Plan().Graph.FindCommittee("a+b"); ok && a.Ledger.Status(c).State == ledger.Ready {
				f.Fatal("it is offered again")
			}
		}
		for _, i := range f.random.Perm(len(f.all)) {
			f.reload(f.all[i], with)
			f.pass([]time.Duration{0, lease}[f.random.IntN(2)])
		}
		f.pass(lease)
		f.expect("a+b", "succeeded", a, b)
	})
}

// withoutRegreets makes a frame's greeting one of the first release.
func withoutRegreets(frame *gossip.Frame) {
	const greeting, regreets = 1, uint64(5)
	p, err := gossip.Unpack[fields](frame.Body)
	if err != nil {
		return
	}
	if hello, ok := (*p)[greeting].(map[any]any); ok {
		delete(hello, regreets)
		frame.Body = gossip.Pack(p)
	}
}

func TestOnlyAPartnerOfTheFirstReleaseGetsANewLinkOnAReload(t *testing.T) {
	before, after := listing("[a, b], [a, c]"), listing("[a, b], [a, c], [b, a]")
	seeds(t, "", 4, tick, func(f *cores) {
		a, old, recent := f.start(before, "a", 0), f.start(before, "b", 0), f.start(before, "c", 0)
		links := map[uint64]uint64{} // a's latest number, by the other side's boot
		f.rewrite = func(frame *gossip.Frame) {
			switch frame.From {
			case old.boot():
				withoutRegreets(frame)
			case a.boot():
				links[frame.To] = max(links[frame.To], frame.Link)
			}
		}
		f.pass(lease)
		first := maps.Clone(links)
		f.reload(a, after)
		f.pass(lease)
		if links[old.boot()] == first[old.boot()] || links[recent.boot()] != first[recent.boot()] {
			f.Errorf("links %v, then %v; the first release is %d", first, links, old.boot())
		}
		f.expect("a+b", "ready", a, old)
		f.expect("b+a", "blocked: plans differ", a)
	})
}

func liveHeap() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.GC() // for what pools and weak references held
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

func TestAThousandReloadsLeaveTheHeapFlat(t *testing.T) {
	const warmUp, reloads = 50, 1000
	simulate(t, listing("[a, b]"), func(r *rig) {
		r.startAll()
		a := r.agents["a"]
		w := a.Watch("a")
		var before int64
		for i := range warmUp + reloads {
			if i == warmUp {
				before = liveHeap()
			}
			p := parse(r, listing(strings.ReplaceAll("[a, b], [a, w#], [a, x#], [a, b, y#], [b, z#], [w#, x#]", "#", fmt.Sprint(i))))
			must(r, a.SetPlan(p, []string{"a"}))
			w.Changes()
			r.pass(tick / 4)
		}
		// The plans' committees alone would take more, if they were kept.
		if grown := liveHeap() - before; grown > 100*reloads {
			r.Errorf("the heap has grown by %d bytes", grown)
		}
		r.expect("b", "a+b", "ready")
	})
}
