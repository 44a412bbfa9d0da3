package node_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/convene-go/convene/internal/control"
	"github.com/convene-go/convene/internal/gossip"
	"github.com/convene-go/convene/internal/node"
)

func TestTheLaterOfTwoAgentsWithOneNameEnds(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		r.startAll()
		r.pass(time.Minute)
		elder := r.agents["b"]
		duplicate, began := r.start("b", "host=other"), time.Now()
		if e, ok := errors.AsType[*node.DuplicateError](duplicate.Wait(r.Context())); !ok || e.Member != "b" || time.Since(began) > 0 {
			r.Fatalf("after %v: %v", time.Since(began), e)
		}
		must(r, duplicate.Close(true))
		r.agents["b"] = elder
		r.pass(time.Second)
		r.expect("a", "a+b", "ready")
		r.expect("b", "a+b", "ready")
		if s := r.snapshot(r.client("elsewhere")); len(s.Problems) != 1 || !strings.Contains(s.Problems[0], "two agents serve b") {
			r.Errorf("problems: %q", s.Problems)
		}
		r.pass(3 * lease)
		if len(r.snapshot(r.client("elsewhere")).Problems) > 0 {
			r.Error("the duplicate is not forgotten")
		}
	})
}

func TestAskingForADuplicateDisturbsNobody(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		a := r.start("a,b")
		must(r, control.Unserved(r.Context(), port{r, "new"}, []string{"c"}, time.Second))
		err := control.Unserved(r.Context(), port{r, "new"}, []string{"c", "b"}, repeatAfter/2)
		if duplicate, ok := errors.AsType[*node.DuplicateError](err); !ok || *duplicate != (node.DuplicateError{Member: "b", Host: a.Host()}) {
			r.Fatalf("asking for c and b: %v", err)
		}
		r.pass(time.Second)
		r.expect("a", "a+b", "ready")
	})
}

func TestTheAgentThatHasRunLongerStaysWhateverTheClocksSay(t *testing.T) {
	for _, ahead := range []time.Duration{-24 * time.Hour, 0, 24 * time.Hour} {
		for _, lead := range []time.Duration{time.Second, time.Minute} {
			for _, cut := range []bool{false, true} { // the junior, for longer than it searches
				seeds(t, fmt.Sprint(ahead, "/", lead, "/", cut), 3, tick/2, func(f *cores) {
					partner, senior := f.start(pairs, "a", 0), f.start(pairs, "b", 0)
					f.pass(lead)
					junior := f.start(pairs, "b", ahead)
					junior.cut = cut
					f.pass(2 * lease)
					junior.cut = false
					f.pass(2 * lease)
					if senior.yielded || !junior.yielded {
						f.Fatalf("the senior yields: %v; the junior: %v", senior.yielded, junior.yielded)
					}
					junior.stopped = true
					f.pass(10 * lease)
					f.expect("a+b", "ready", partner, senior)
				})
			}
		}
	}
}

func TestExactlyOneOfTwoAgentsThatStartTogetherYields(t *testing.T) {
	for _, delay := range []time.Duration{0, tick, 4 * tick, lease, 3 * lease} {
		seeds(t, delay.String(), 30, delay, func(f *cores) {
			first := f.start(pairs, "b", 0)
			f.pass(time.Duration(f.random.IntN(3)) * tick / 2)
			second := f.start(pairs, "b", time.Duration(f.random.IntN(3)-1)*time.Hour)
			f.pass(10 * lease)
			if first.yielded == second.yielded {
				f.Fatalf("both yield, or neither: %v", first.yielded)
			}
		})
	}
}

func TestADuplicateOfTheFirstReleaseIsJudgedByItsDate(t *testing.T) {
	for _, ahead := range []time.Duration{-time.Hour, 0, time.Hour} {
		seeds(t, ahead.String(), 4, tick, func(f *cores) {
			f.rewrite = func(frame *gossip.Frame) { frame.Age = 0 }
			first := f.start(pairs, "b", 0)
			f.pass(time.Minute)
			second := f.start(pairs, "b", ahead)
			f.pass(lease)
			if first.yielded != (ahead < 0) || second.yielded == first.yielded {
				f.Fatalf("the first yields: %v; the second: %v", first.yielded, second.yielded)
			}
		})
	}
}

func TestALateFrameOfAPredecessorIsNoDuplicate(t *testing.T) {
	f := newCores(t, 0)
	c := f.start(pairs, "b", 0)
	f.input(c, func() {
		c.Gossip.Receive(&gossip.Frame{Kind: gossip.NameFrame, From: 2, Member: "b", Host: "old", Since: time.Unix(1, 0)})
	})
	f.pass(lease)
	if c.yielded || len(c.Problems()) > 0 {
		t.Errorf("it yields: %v; problems: %q", c.yielded, c.Problems())
	}
}
