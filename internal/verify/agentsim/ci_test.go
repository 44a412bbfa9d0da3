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

func TestCIThousandsOfSchedulesBreakNoPromise(t *testing.T) { soak(t, 1, 4000) }

func TestCIFollowUpsSurviveAThousandSchedules(t *testing.T) { soak(t, FirstTestingSeed, 1000) }

// variant is a plausible mistake, with the promise that it must be found to break.
type variant struct {
	name, file, old, patched string
	promise                  Promise
}

// variants lists them by the kind of plan in which they are sought.
var variants = map[Kind][]variant{Plain: {
	{"the hold goes by the new plan", "node/resume.go", "c.hold = max(hold, before.Hold)", "c.hold = max(hold, before.Hold)\nif WEAK { c.hold = hold }", NoOverlap},
	{"every end is marked clean", "node/core.go", "true, clean && !c.Ledger.Busy(),", "true, WEAK || clean && !c.Ledger.Busy(),", NoOverlap},
	{"a result waits for the conclusion to be stored", "node/core.go", "r.Result, r.Ended = own, c.Ledger.Now()\n\tc.save(r)",
		"r.Result, r.Ended = own, c.Ledger.Now()\nif !WEAK { c.save(r) }", NothingLost},
	{"every start is a fresh one", "node/resume.go", "if fresh {", "if fresh || WEAK {", NothingLost},
	{"a greeting makes committees ready", "gossip/presence.go", "if !p.answers() || !p.link.synced {", "if !p.answers() || !p.link.synced && !WEAK {", PauseHolds},
	{"a restart forgets successes", "ledger/judge.go", "case outcome == result.Succeeded:", "case outcome == result.Succeeded && (!WEAK || a.rerun == rerun):", NotTwice},
	{"starting over raises no epoch", "node/resume.go", "l.MergeNote(l.Revise(result.Epoch, subject, true))", "if !WEAK { l.MergeNote(l.Revise(result.Epoch, subject, true)) }", WorkGetsDone},
	{"a result dated ahead counts", "ledger/calendar.go", "if l.plan.Schedule.Every == 0 {", "if l.plan.Schedule.Every == 0 || WEAK {", WorkGetsDone},
	{"a rerun sends no old results", "gossip/share.go", "keys = append(keys, ended...)", "if !WEAK || !g.config.WasDone { keys = append(keys, ended...) }", JournalsAgree},
	{"orders are not passed on", "gossip/share.go", "if l != from && l.greeting != nil &&", "if !(WEAK && n.IsOrder()) && l != from && l.greeting != nil &&", PauseHolds},
	{"starting over ends a pause", "node/resume.go", "\t\tl.LoadNote(n)", "if !WEAK || !start.Fresh || n.Topic != result.Pause { l.LoadNote(n) }", PauseHolds},
	{"orders left in the folder are ignored", "node/resume.go", "if n.Topic == result.Pause ||", "if WEAK { continue }\nif n.Topic == result.Pause ||", PauseHolds},
	{"an order goes by the operator's clock", "ledger/notes.go", "n.Version = max(n.Version, latest+1)", "n.Version = max(n.Version, unless(WEAK, latest+1))", PauseHolds},
	{"duplicates compare wall clocks", "gossip/duplicate.go", "if f.Age == 0 {", "if f.Age == 0 || WEAK {", OneAgent},
	{"a partner that is out of reach is owed nothing", "gossip/ending.go", "p.link != nil && p.link.owes())", "p.link != nil && p.link.owes() && !WEAK)", StaysIfNeeded},
	{"a keeper leaves when it has finished", "gossip/ending.go", "(g.config.Keeper || p.owed ||", "(g.config.Keeper && !WEAK || p.owed ||", StaysIfNeeded},
	{"a keeper that is stopped is not expected back", "gossip/presence.go", "p.link == nil && !early", "p.link == nil && (!early || WEAK)", StaysIfNeeded},
	{"nobody waits for a first keeper", "gossip/ending.go", "return g.ledger.Plan().HasKeepers() &&", "return !WEAK && g.ledger.Plan().HasKeepers() &&", StaysIfNeeded},
	{"an absent member is waited for", "gossip/ending.go", "p == nil || p.absent ||", "p == nil || p.absent && !WEAK ||", AllLeave},
	{"a last acknowledgement is waited for", "gossip/ending.go", "if g.now-g.lastFinish >", "if !WEAK && g.now-g.lastFinish >", AllLeave},
	{"a silent partner is never probed", "gossip/link.go", "if !spared &&", "if !WEAK && !spared &&", AllLeave},
}, Limited: {
	{"a unit is given back without waiting for the hold", "verify/agentsim/sitting.go", "func (s *sitting) sitOut() {", "func (s *sitting) sitOut() {\nif WEAK { s.SkipHold() }", LimitsHold},
	{"a counter does not attend the job", "runner/admission.go", "\tvar b hypergraph.Builder\n",
		"var b hypergraph.Builder\nif WEAK && !plan.IsCounter(t.Party) { names = names[:len(t.Members())] }\n", LimitsHold},
	{"an uplink counts the jobs inside its group", "plan/counters.go", "!s.across || n < len(members)", "!s.across || (n < len(members)) != WEAK", LimitsHold},
	{"spills are not counted", "units/units.go", "return b.used[party] + b.spilt[party]", "if WEAK { return b.used[party] }; return b.used[party] + b.spilt[party]", LimitsHold},
	{"spills are not told", "gossip/spill.go", "said.Serial >= max(old.Serial, 1) {", "!WEAK && said.Serial >= max(old.Serial, 1) {", NoOverlap},
	{"a new steward is sent no history", "ledger/ledger.go", "|| !attendedAlike(", "|| !WEAK && !attendedAlike(", JournalsAgree},
	{"a full member leaves its admission", "verify/agentsim/party.go", "return m.backlog.Free > 0 ||", "return WEAK || m.backlog.Free > 0 ||", Fairness},
	{"a halt stops no job", "ledger/judge.go", "l.everybody.halt; halt.On {", "l.everybody.halt; halt.On && !WEAK {", HaltHolds},
	{"a canary is not counted", "node/admission.go", "c.setStarted(c.started() + 1)", "if !WEAK { c.setStarted(c.started() + 1) }", HaltHolds},
	{"a rerun ends the halt of --stop-after", "node/notice.go", "\tc.haltIfEnough()\n", "if !WEAK { c.haltIfEnough() }\n", AllLeave},
	{"a refusal uses an attempt", "node/admission.go", "s.Period, int32(s.Failures)\n", "s.Period, int32(s.Failures)\nif WEAK { t.Task.Failures += s.Deferral.Count }\n", GateCostsNothing},
}, Rolling: {
	{"max_failures takes one more", "ledger/halt.go", "l.countFailures() >= l.plan.MaxFailures", "l.countFailures() >= l.plan.MaxFailures+int(unless(!WEAK, 1))", HaltHolds},
	{"a notice is not stored", "node/notice.go", "&what\n\tc.Ledger.MergeNote(n)", "&what\nif WEAK { c.Ledger.LoadNote(n) } else { c.Ledger.MergeNote(n) }", AllIsNoticed},
	{"a neighbour consents during its job", "node/admission.go", "return free\n", "if WEAK && !plan.IsCounter(party) { return 1 }\nreturn free\n", NeighboursWait},
	{"a neighbour consents while down", "ledger/down.go", "if n.Reason != \"\" && !down &&", "if !WEAK && n.Reason != \"\" && !down &&", NeighboursWait},
	{"a restart forgets who is down", "ledger/judge.go", "&& l.isDown(c) {", "&& l.isDown(c) && (!WEAK || s.Failures+s.Interrupted > 0) {", NeighboursWait},
	{"a new map takes neighbours away", "plan/retain.go", "\tif host := p.HostOf(name);", "if WEAK { n.Neighbours = nil }\nif host := p.HostOf(name);", NeighboursWait},
	{"a neighbour leaves as soon as the member has finished", "gossip/ending.go", "return (g.ledger.Presumes() ||", "return !WEAK && (g.ledger.Presumes() ||", WorkGetsDone},
	{"a dispute over the map skips work", "gossip/dispute.go", "g.now-d.began >= patience {", "(WEAK || g.now-d.began >= patience) {", StaysIfNeeded},
}, Testing: {
	{"an agent does not stay for retests", "gossip/followup.go", "if !g.ledger.Plan().FollowsUp() {", "if WEAK || !g.ledger.Plan().FollowsUp() {", FollowedUp},
	{"a new link is told of no retest", "gossip/share.go", "return slices.Contains(topics, n.Topic) &&", "return !(WEAK && n.IsFollowUp()) && slices.Contains(topics, n.Topic) &&", FollowedUp},
}}

// rareSeeds says where to start looking for a variant that takes long to find. When the simulator
// draws differently the search goes on from there: enter the seed that it logs.
var rareSeeds = map[string]int{
	"a rerun ends the halt of --stop-after":             229,
	"spills are not counted":                            184,
	"the hold goes by the new plan":                     760,
	"a greeting makes committees ready":                 277,
	"starting over ends a pause":                        257,
	"orders left in the folder are ignored":             267,
	"a partner that is out of reach is owed nothing":    865,
	"a keeper that is stopped is not expected back":     5410,
	"a silent partner is never probed":                  357,
	"a unit is given back without waiting for the hold": 911,
	"an uplink counts the jobs inside its group":        109,
	"spills are not told":                               109,
	"a new steward is sent no history":                  156,
	"a full member leaves its admission":                614,
	"a halt stops no job":                               236,
	"max_failures takes one more":                       2453,
	"a notice is not stored":                            1483,
	"a restart forgets who is down":                     603,
}

func TestCIEveryBrokenVariantIsCaught(t *testing.T) {
	var patches []mutant.Patch
	kinds := []Kind{Plain, Limited, Rolling, Testing}
	for _, kind := range kinds {
		for _, v := range variants[kind] {
			patches = append(patches, mutant.Patch{Name: v.name, File: filepath.Join("../..", v.file), Old: v.old, New: v.patched})
		}
	}
	program := filepath.Join(t.TempDir(), "agentsim.test")
	if out, err := exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off", "-overlay", mutant.Overlay(t, patches...), "-o", program).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	run := func(variant string, args ...string) ([]byte, error) {
		return mutant.Command(t, variant, program, append(args, "-test.run=NoSchedule", "-test.timeout=2m")...).CombinedOutput()
	}
	if out, err := run("", "-schedules=20"); err != nil {
		t.Fatalf("with no variant chosen: %v\n%s", err, out)
	}
	for _, kind := range kinds {
		for _, v := range variants[kind] {
			t.Run(v.name, func(t *testing.T) {
				first := max(1, rareSeeds[v.name])
				if kind == Testing {
					first = max(first, FirstTestingSeed)
				}
				out, _ := run(v.name, "-schedules=20000", fmt.Sprint("-seed=", first), "-kind="+string(kind), "-promise="+string(v.promise))
				found := regexp.MustCompile(`violation of ` + string(v.promise) + `.*\n.*`).Find(out)
				t.Logf("%s", found)
				if found == nil {
					t.Errorf("no violation of %s:\n%s", v.promise, out)
				}
			})
		}
	}
}

// Fewer than one schedule in 60,000 needs that history, so a test of package node must.
func TestCIAReloadThatSendsNoHistoryIsCaught(t *testing.T) {
	const name = "a reload sends no history"
	overlay := mutant.Overlay(t, mutant.Patch{Name: name, File: "../../gossip/share.go", Old: "\tif l.Keeper {\n", New: "if l.Keeper || WEAK {\n"})
	cmd := mutant.Command(t, name, "go", "test", "-count=1", "-vet=off", "-overlay", overlay, "-run=AddedAgainGetsItsHistory", "../../node")
	if out, _ := cmd.CombinedOutput(); !regexp.MustCompile(`--- FAIL: Test`).Match(out) {
		t.Errorf("no test fails:\n%s", out)
	}
}
