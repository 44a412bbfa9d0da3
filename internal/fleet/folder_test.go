package fleet

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/convene-go/convene/internal/journal"
	"github.com/convene-go/convene/internal/result"
)

const shared = "host=shared"

// age dates back every journal in the shared folder. Files follow the real clock,
// whose steps are longer than a test's.
func (r *rig) age() {
	paths, err := journals(filepath.Join(r.dir, "shared"))
	must(r, err)
	for _, path := range paths {
		must(r, os.Chtimes(path, time.Time{}, modified(path).Add(-time.Hour)))
	}
}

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
				r.age()
				if f := r.start(served[1-i%2], shared); f.Fence() != r.fence || f.MustHold() != crash {
					r.Fatalf("%q, step %d: fence %d of %d, hold %v", served, i, f.Fence(), r.fence, f.MustHold())
				}
				r.closeAll()
				r.age()
			}
			if r.start(served[1], shared).MustHold() {
				r.Fatalf("%q: it holds twice for one crash", served)
			}
		})
	}
}

func TestAnAgentHoldsOnlyForItsOwnMembers(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		r.start("b", shared)
		r.crash("b")
		r.age()
		for _, c := range []struct {
			members string
			hold    bool
		}{{"a", false}, {"a,b", true}, {"a,b", false}} {
			if got := r.start(c.members, shared).MustHold(); got != c.hold {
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
			_, err := Open(Config{Plan: r.plan, StateDir: dir, Members: second})
			if paths, _ := journals(dir); !errors.Is(err, journal.ErrLocked) || len(paths) != 1 {
				r.Fatalf("beside %q: %v; journals %v", first, err, paths)
			}
		})
	}
}
