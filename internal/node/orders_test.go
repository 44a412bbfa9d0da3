package node_test

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/convene-go/convene/internal/control"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/node"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/show/status"
)

func TestAPauseSurvivesRestartsAndReachesThoseAway(t *testing.T) {
	simulate(t, "committees: {list: [[a, b], [b, c], [d]]}\n", func(r *rig) {
		r.startAll()
		r.isolate("c", true)
		r.crash("d")
		operator := r.client("elsewhere")
		if receipt := r.obeyed(operator.Pause(r.Context(), true)); receipt.Processes != 2 || !slices.Equal(receipt.Unreached, []string{"c", "d"}) {
			r.Fatalf("%+v", receipt)
		}
		r.isolate("c", false)
		r.start("d") // it has no partner
		r.pass(lease)
		r.expect("c", "b+c", "blocked: paused")
		r.expect("d", "d", "blocked: paused")

		r.closeAll()
		r.startAll()
		r.expect("a", "a+b", "blocked: paused")
		r.obeyed(operator.Pause(r.Context(), false, "a", "b"))
		r.expect("a", "a+b", "ready")
		r.expect("b", "b+c", "blocked: paused")
		r.obeyed(operator.Pause(r.Context(), true, "a"))
		r.obeyed(operator.Pause(r.Context(), false))
		r.expect("a", "a+b", "ready")
	})
}

func TestAPauseThatReachesOnlyAJournalSaysSo(t *testing.T) {
	simulate(t, pairs+servers, func(r *rig) {
		r.startAll()
		r.crash("a")
		operator := r.client("a")
		operator.Reach = func() error { return errors.New("no route") }
		receipt := r.obeyed(operator.Pause(r.Context(), true))
		if receipt.Journals != 1 || len(receipt.Unreached) != 3 || !strings.HasSuffix(status.Word(receipt).Done, "could not be asked: no route") {
			r.Fatalf("%+v", receipt)
		}
	})
}

func TestNextPutsACommitteeFirstOnce(t *testing.T) {
	simulate(t, pairs+"retries: 1\nbackoff: 1h\n", func(r *rig) {
		r.startAll()
		r.meet("a+b", result.Failed)
		operator := r.client("elsewhere")
		r.obeyed(operator.Next(r.Context(), "a+b"))
		if s := r.status("b", "a+b"); !s.First || s.State != ledger.Ready || s.Failures != 0 {
			r.Fatalf("%+v", s)
		}
		r.meet("a+b", result.Failed)
		if s := r.status("b", "a+b"); s.First || s.Cause != ledger.BackingOff {
			r.Fatalf("after its turn: %+v", s)
		}
		r.meet("a+c", result.Succeeded)
		if _, err := operator.Next(r.Context(), "a+c"); !errors.Is(err, control.ErrNotDone) {
			r.Fatalf("for one that has succeeded: %v", err)
		}
	})
}

func TestACommitteeNamedInTheWrongOrderIsPointedOut(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		_, next := r.client("").Next(r.Context(), "c+b")
		_, why := status.Why(r.snapshot(r.client("")), "c+b")
		for _, err := range []error{next, why} {
			if err == nil || !strings.Contains(err.Error(), `"b+c"`) {
				r.Errorf("got %v", err)
			}
		}
	})
}

func TestAProcessThatStartsPausedSaysSo(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		r.start("")
		r.closeAll()
		for _, on := range []bool{true, false} {
			r.obeyed(r.client("").Pause(r.Context(), on, "b"))
			var log strings.Builder
			f, err := node.Open(node.Config{Plan: r.plan, StateDir: r.dir, Log: slog.New(slog.NewTextHandler(&log, nil))})
			must(r, err)
			must(r, f.Close(true))
			if strings.Contains(log.String(), "members=b\n") != on {
				r.Errorf("paused %v: %q", on, log.String())
			}
		}
	})
}

func TestOrdersAreCarriedOutOnceDespiteLoss(t *testing.T) {
	simulate(t, pairs+"cluster: {lease: 20s}\n", func(r *rig) {
		r.loss = 0.3
		r.startAll()
		for _, name := range []string{"a", "b"} {
			r.agents[name].does(control.Activity{Member: name, Phase: control.Meeting, Committee: "a+b", Meeting: 9})
		}
		r.agents["c"].refusal = errors.New("line 3: bad")
		operator := r.client("elsewhere")
		r.obeyed(operator.Abort(r.Context(), "b"))
		if _, err := operator.Abort(r.Context(), "c"); !errors.Is(err, control.ErrNotDone) {
			r.Errorf("aborting a free member: %v", err)
		}
		if receipt := r.obeyed(operator.Reload(r.Context())); receipt.Processes != 2 || !slices.Equal(receipt.Refusals, []string{"the agent of c: line 3: bad"}) {
			r.Errorf("%+v", receipt)
		}
		r.pass(time.Minute)
		for name, want := range map[string]string{"a": "abort a 9, reload", "b": "abort b 9, reload", "c": "reload"} {
			if got := strings.Join(r.agents[name].orders, ", "); got != want {
				r.Errorf("%s was told %q", name, got)
			}
		}
	})
}

func TestAPauseBeforeTheFirstStartHolds(t *testing.T) {
	for _, members := range []string{"", "a,b,c"} {
		for _, option := range []string{"", "fresh"} {
			simulate(t, pairs, func(r *rig) {
				receipt := r.obeyed(r.client("shared").Pause(r.Context(), true, "c"))
				if _, err := os.Stat(filepath.Join(r.dir, "shared", "journal", "orders.db")); err != nil || receipt.Journals != 1 {
					r.Fatalf("%+v, %v", receipt, err)
				}
				for range 2 {
					r.start(members, shared, option)
					r.expect("a", "a+c", "blocked: paused")
					r.expect("a", "a+b", "ready")
					r.closeAll()
				}
				r.obeyed(r.client("shared").Pause(r.Context(), false))
				r.start(members, shared, option)
				r.expect("a", "a+c", "ready")
			})
		}
	}
}

func TestAPauseAndItsEndFollowBetweenRunAndAgents(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		var notes []result.Note
		run := r.start("", shared)
		run.Inspect(func(c *node.Core) { notes = c.Ledger.PauseOrder(true, nil) })
		must(r, run.Order(notes))
		r.closeAll()
		for _, name := range []string{"a", "b", "c"} {
			r.start(name, shared, "fresh")
		}
		r.expect("a", "a+b", "blocked: paused")
		r.expect("c", "b+c", "blocked: paused")
		r.obeyed(r.client("elsewhere").Pause(r.Context(), false))
		r.closeAll()
		r.start("", shared)
		r.expect("a", "a+b", "ready")
	})
}

func TestAPauseIsRefusedWhileAProcessHoldsTheJournalAndDoesNotAnswer(t *testing.T) {
	for _, members := range []string{"", "a,b,c"} {
		simulate(t, pairs, func(r *rig) {
			r.isolate("shared", true) // and it has no socket
			r.start(members, shared)
			if _, err := r.client("shared").Pause(r.Context(), true); !errors.Is(err, control.ErrNotDone) || !strings.Contains(err.Error(), "does not answer") {
				r.Fatalf("%q: %v", members, err)
			}
			r.closeAll()
			r.start(members, shared)
			r.expect("a", "a+b", "ready")
		})
	}
}
