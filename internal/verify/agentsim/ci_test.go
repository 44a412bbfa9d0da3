//go:build ci

package agentsim

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/convene-go/convene/internal/testkit/mutant"
)

func TestCITenThousandSchedulesBreakNoPromise(t *testing.T) { soak(t, 1, 10_000) }

// variants are plausible mistakes, each with the promise that it must be found to break.
var variants = []struct {
	name, file, old, patched string
	promise                  Promise
}{
	{"the hold goes by the new plan", "node/resume.go", "c.hold = max(hold, before.Hold)", "c.hold = max(hold, before.Hold)\nif WEAK { c.hold = hold }", NoOverlap},
	{"every end is marked clean", "node/core.go", "true, clean && !c.Ledger.Busy(),", "true, WEAK || clean && !c.Ledger.Busy(),", NoOverlap},
	{"a result waits for the verdict to be stored", "node/core.go", "r.Result, r.Ended = own, c.Ledger.Now()\n\tc.save(r)",
		"r.Result, r.Ended = own, c.Ledger.Now()\nif !WEAK { c.save(r) }", NothingLost},
	{"every start is a fresh one", "node/resume.go", "if fresh {", "if fresh || WEAK {", NothingLost},
	{"a greeting makes committees ready", "gossip/presence.go", "if !p.answers() || !p.link.synced {", "if !p.answers() || !p.link.synced && !WEAK {", PauseHolds},
	{"a restart forgets successes", "ledger/judge.go", "case outcome == result.Succeeded:", "case outcome == result.Succeeded && (!WEAK || a.rerun == rerun):", NotTwice},
	{"starting over raises no epoch", "node/resume.go", "l.MergeNote(l.Revise(result.Epoch, subject, true))", "if !WEAK { l.MergeNote(l.Revise(result.Epoch, subject, true)) }", WorkGetsDone},
	{"a result dated ahead counts", "ledger/calendar.go", "if l.plan.Schedule.Every == 0 {", "if l.plan.Schedule.Every == 0 || WEAK {", WorkGetsDone},
	{"a rerun sends no old results", "gossip/share.go", "keys = append(keys, ended...)", "if !WEAK || !g.config.WasDone { keys = append(keys, ended...) }", JournalsAgree},
	{"orders are not passed on", "gossip/share.go", "if l != from && l.greeting != nil &&", "if !(WEAK && n.IsOrder()) && l != from && l.greeting != nil &&", PauseHolds},
	{"starting over ends a pause", "node/resume.go", "\t\tl.LoadNote(n)", "if !WEAK || !start.Fresh || n.Topic != result.Pause { l.LoadNote(n) }", PauseHolds},
	{"orders left in the folder are ignored", "node/resume.go", "if n.Topic == result.Pause ||", "if n.Topic == result.Pause && !WEAK ||", PauseHolds},
	{"an order goes by the operator's clock", "ledger/notes.go", "n.Version = max(n.Version, latest+1)", "n.Version = max(n.Version, unless(WEAK, latest+1))", PauseHolds},
	{"duplicates compare wall clocks", "gossip/duplicate.go", "if f.Age == 0 {", "if f.Age == 0 || WEAK {", OneAgent},
	{"a partner that is out of reach is owed nothing", "gossip/ending.go", "p.link != nil && p.link.owes())", "p.link != nil && p.link.owes() && !WEAK)", StaysIfNeeded},
	{"a keeper leaves when it has finished", "gossip/ending.go", "(g.config.Keeper || p.owed ||", "(g.config.Keeper && !WEAK || p.owed ||", StaysIfNeeded},
	{"a keeper that is stopped is not expected back", "gossip/presence.go", "p.link == nil && !early", "p.link == nil && (!early || WEAK)", StaysIfNeeded},
	{"nobody waits for a first keeper", "gossip/ending.go", "return servers > 0 &&", "return !WEAK && servers > 0 &&", StaysIfNeeded},
	{"an absent member is waited for", "gossip/ending.go", "p == nil || p.absent ||", "p == nil || p.absent && !WEAK ||", AllLeave},
	{"a last acknowledgement is waited for", "gossip/ending.go", "if g.now-g.lastFinish >", "if !WEAK && g.now-g.lastFinish >", AllLeave},
	{"a silent partner is never probed", "gossip/link.go", "if !spared &&", "if !WEAK && !spared &&", AllLeave},
}

// rareSeeds says where to look for a variant that the first 3,000 schedules miss. When the
// simulator draws differently, find the seed again by running that variant for longer.
var rareSeeds = map[string]int{"the hold goes by the new plan": 5939}

func TestCIEveryBrokenVariantIsCaught(t *testing.T) {
	var patches []mutant.Patch
	for _, v := range variants {
		patches = append(patches, mutant.Patch{Name: v.name, File: filepath.Join("../..", v.file), Old: v.old, New: v.patched})
	}
	program := filepath.Join(t.TempDir(), "agentsim.test")
	if out, err := exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off", "-overlay", mutant.Overlay(t, patches...), "-o", program).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	run := func(variant string, args ...string) ([]byte, error) {
		cmd := exec.CommandContext(t.Context(), program, append(args, "-test.run=NoSchedule")...)
		cmd.Env = mutant.Choose(variant)
		return cmd.CombinedOutput()
	}
	if out, err := run(""); err != nil {
		t.Fatalf("with no variant chosen: %v\n%s", err, out)
	}
	for _, v := range variants {
		t.Run(v.name, func(t *testing.T) {
			out, _ := run(v.name, "-schedules=3000", fmt.Sprint("-seed=", max(1, rareSeeds[v.name])), "-promise="+string(v.promise))
			found := regexp.MustCompile(`violation of ` + string(v.promise) + `.*\n.*`).Find(out)
			t.Logf("%s", found)
			if found == nil {
				t.Errorf("no violation of %s:\n%s", v.promise, out)
			}
		})
	}
}

// Fewer than one schedule in 60,000 needs that history, so a test of package node must.
func TestCIAReloadThatSendsNoHistoryIsCaught(t *testing.T) {
	const name = "a reload sends no history"
	overlay := mutant.Overlay(t, mutant.Patch{Name: name, File: "../../gossip/share.go", Old: "\tif l.Keeper {\n", New: "if l.Keeper || WEAK {\n"})
	cmd := exec.CommandContext(t.Context(), "go", "test", "-count=1", "-vet=off", "-overlay", overlay, "-run=AddedAgainGetsItsHistory", "../../node")
	cmd.Env = mutant.Choose(name)
	if out, _ := cmd.CombinedOutput(); !regexp.MustCompile(`--- FAIL: Test`).Match(out) {
		t.Errorf("no test fails:\n%s", out)
	}
}
