package node_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/control"
	"github.com/convene-go/convene/internal/journal"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/node"
	"github.com/convene-go/convene/internal/result"
)

func TestAJournalStopsGrowing(t *testing.T) {
	simulate(t, pairs+"every: 2s\n", func(r *rig) {
		f := r.start("")
		r.meet("a+c", result.Succeeded)
		r.meet("b+c", result.Succeeded)
		must(r, f.SetPlan(parse(r, "committees: {list: [[a, b], [a, c]]}\nevery: 2s\n"), nil))
		for range 30 {
			r.pass(2 * time.Second)
			r.meet("a+b", result.Succeeded)
			r.meet("a+c", result.Failed)
		}
		if r.status("a", "a+c").LastSuccess.IsZero() {
			r.Error("the last success is forgotten")
		}
		r.closeAll()
		records := 0
		_, err := journal.Read(f.path, func(*result.Record) { records++ })
		if want := 2 * (2*ledger.KeptPeriods + 1); err != nil || records != want {
			r.Fatalf("%d records, want %d; %v", records, want, err)
		}
	})
}

func TestAFailedWriteEndsTheProcess(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		f := r.start("")
		must(r, f.CloseJournal())
		_, err := f.Begin(result.Key{Committee: r.plan.Identity(0), Member: "a"}, 1, []string{"a", "b"})
		if waited := f.Wait(r.Context()); err == nil || !errors.Is(waited, err) {
			r.Fatalf("Begin: %v; Wait: %v", err, waited)
		}
	})
}

func TestASuccessThatCouldNotBeStoredIsNotCounted(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		f := r.start("")
		r.meet("a+c", result.Succeeded)
		parts := r.begin("a+b")
		must(r, f.CloseJournal())
		for _, p := range parts {
			if p.End(result.Result{Outcome: result.Succeeded}) == nil {
				r.Error("a result was taken")
			}
			_ = p.Conclude(result.Interrupted)
		}
		if tally := f.Tally(); tally.Succeeded != 1 {
			r.Errorf("%+v", tally)
		}
	})
}

func TestADamagedJournalIsNamedAndLeftAlone(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		path := r.start("").path
		r.closeAll()
		must(r, os.WriteFile(path, []byte("junk"), 0o600))
		_, opening := node.Open(node.Config{Plan: r.plan, StateDir: r.dir, Fresh: true})
		_, reading := r.client("").Snapshot(r.Context(), control.Brief)
		if left, _ := os.ReadFile(path); !errors.Is(opening, journal.ErrDamaged) || !errors.Is(reading, journal.ErrDamaged) || string(left) != "junk" {
			r.Fatalf("%v; %v; %q", opening, reading, left)
		}
	})
}

// BenchmarkAllPairs keeps the books of a whole run of 32,640 committees.
func BenchmarkAllPairs(b *testing.B) {
	r := newRig(b, "members: n[1-256]\ncommittees: {combinations: 2}\n")
	f := r.start("")
	r.closeAll()
	g, batch := r.plan.Graph, result.Batch{}
	for c := range hypergraph.CommitteeID(g.NumCommittees()) {
		for _, name := range g.Committee(c).Members {
			batch.Records = append(batch.Records, &result.Record{
				Key:   result.Key{Committee: r.plan.Identity(c), Meeting: uint64(c), Fence: uint64(c), Member: name},
				Began: time.Now(), Ended: time.Now(), Result: resultOf(result.Succeeded),
			})
		}
	}
	j, _, err := journal.Open(f.path, func(*result.Record) {})
	must(b, err)
	must(b, errors.Join(j.Write(batch), j.Close()))
	b.Run("open", func(b *testing.B) {
		for b.Loop() {
			f, err := node.Open(node.Config{Plan: r.plan, StateDir: r.dir})
			must(b, err)
			must(b, f.Close(true))
		}
	})
	f = r.start("")
	must(b, f.server.Listen(f.path))
	for _, again := range []bool{false, true} {
		b.Run(fmt.Sprint("snapshot/again=", again), func(b *testing.B) {
			c := r.client("")
			r.snapshot(c)
			for b.Loop() {
				if !again {
					c = r.client("")
				}
				if s := r.snapshot(c); s.Tally.Succeeded != g.NumCommittees() {
					b.Fatalf("%+v", s.Tally)
				}
			}
		})
	}
}

func TestAJournalThatIsTakenAwayEndsAnIdleProcess(t *testing.T) {
	for name, take := range map[string]func(string) error{
		"deleted":        os.Remove,
		"folder deleted": func(path string) error { return os.RemoveAll(filepath.Dir(path)) },
		"replaced": func(path string) error {
			return errors.Join(os.Rename(path, path+".old"), os.WriteFile(path, nil, 0o600))
		},
	} {
		for _, members := range []string{"", "a,b,c"} {
			simulate(t, pairs+"every: 24h\n", func(r *rig) {
				a := r.start(members)
				r.pass(2 * lease)
				must(r, take(a.path))
				ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
				defer cancel()
				if err := a.Wait(ctx); !errors.Is(err, journal.ErrNotKept) {
					r.Errorf("%s under %q: %v", name, members, err)
				}
			})
		}
	}
}
