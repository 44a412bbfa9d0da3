package node_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/convene-go/convene/internal/journal"
	"github.com/convene-go/convene/internal/node"
	"github.com/convene-go/convene/internal/result"
)

const shared = "host=shared"

func TestTheFenceAndTheHoldFollowAMemberToAnotherJournal(t *testing.T) {
	for _, served := range [][2]string{{"", "a,b"}, {"a,b", ""}, {"c,a,b", "a,b"}} {
		simulate(t, pairs, func(r *rig) {
			for i, crash := range []bool{false, false, true} {
				r.start(served[i%2], shared)
				r.meet("a+b", result.Failed)
				if crash {
					r.crash("a")
				}
				r.closeAll()
				if f := r.start(served[1-i%2], shared); fenceOf(f.Node) != r.fence || mustHold(f.Node) != crash {
					r.Fatalf("%q, step %d: fence %d of %d, hold %v", served, i, fenceOf(f.Node), r.fence, mustHold(f.Node))
				}
				r.closeAll()
			}
			if mustHold(r.start(served[1], shared).Node) {
				r.Fatalf("%q: it holds twice for one crash", served)
			}
		})
	}
}

func TestAnAgentHoldsOnlyForItsOwnMembers(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		r.start("b", shared)
		r.crash("b")
		for _, c := range []struct {
			members string
			hold    bool
		}{{"a", false}, {"a,b", true}, {"a,b", false}} {
			if got := mustHold(r.start(c.members, shared).Node); got != c.hold {
				r.Fatalf("%s: hold %v", c.members, got)
			}
			r.closeAll()
		}
	})
}

func TestRunAndAnAgentNeverWorkTogether(t *testing.T) {
	for first, second := range map[string][]string{"": {"a"}, "a": nil} {
		simulate(t, pairs, func(r *rig) {
			r.start(first, shared)
			dir := filepath.Join(r.dir, "shared")
			_, err := node.Open(node.Config{Plan: r.plan, StateDir: dir, Members: second})
			if paths, _ := journal.List(dir); !errors.Is(err, journal.ErrLocked) || len(paths) != 1 {
				r.Fatalf("beside %q: %v; journals %v", first, err, paths)
			}
		})
	}
}

func TestFreshKeepsTheFenceAndTheMark(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		if mustHold(r.start("").Node) {
			r.Fatal("it holds without a journal")
		}
		r.meet("a+b", result.Succeeded)
		r.crash("a")
		if f := r.start("", "fresh"); !mustHold(f.Node) || fenceOf(f.Node) != 1 {
			r.Fatalf("after a crash: hold %v, fence %d", mustHold(f.Node), fenceOf(f.Node))
		}
		r.expect("a", "a+b", "ready")
		must(r, r.agents["a"].Close(false))
		if !mustHold(r.start("").Node) {
			r.Fatal("it does not hold after closing while it held")
		}
		r.closeAll()
		if f := r.start("", "fresh"); mustHold(f.Node) || fenceOf(f.Node) != 1 {
			r.Fatalf("after a clean end: hold %v, fence %d", mustHold(f.Node), fenceOf(f.Node))
		}
	})
}

func TestAChangedCommandAsksForFreshOrKeep(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		other := parse(r, pairs+"command: 'false'\n")
		var refusal error
		r.start("").Inspect(func(c *node.Core) { refusal = c.Accepts(other) })
		if !errors.Is(refusal, node.ErrCommandChanged) {
			r.Fatalf("reloading: %v", refusal)
		}
		r.meet("a+b", result.Succeeded)
		r.closeAll()
		if _, err := node.Open(node.Config{Plan: other, StateDir: r.dir}); !errors.Is(err, node.ErrCommandChanged) || !strings.Contains(err.Error(), "--keep") {
			r.Fatalf("opening: %v", err)
		}
		for _, keep := range []bool{true, false} { // once is enough
			f, err := node.Open(node.Config{Plan: other, StateDir: r.dir, Keep: keep})
			must(r, err)
			if f.Tally().Succeeded != 1 || mustHold(f) {
				r.Errorf("%+v, hold %v", f.Tally(), mustHold(f))
			}
			must(r, f.Close(true))
		}
	})
}

func TestAPartnersResultsOfAnotherCommandCountOnlyWithKeep(t *testing.T) {
	for option, want := range map[string]string{"": "blocked: plans differ", "keep": "succeeded"} {
		simulate(t, pairs, func(r *rig) {
			r.startAll()
			r.meet("a+b", result.Succeeded)
			r.pass(time.Second)
			r.crash("a")
			r.plan = parse(r, pairs+"command: 'false'\n")
			r.start("a", "host=new", option)
			r.pass(lease)
			r.expect("a", "a+b", want)
		})
	}
}
