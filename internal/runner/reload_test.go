package runner

import (
	"strings"
	"testing"
	"time"

	"github.com/convene-go/convene/internal/ledger"
)

const long = 50 * time.Second

// oneLongJob makes a+b take long, and all others a second.
func oneLongJob(env environment) act {
	if env["COMMITTEE"] == "a+b" {
		return act{lasts: long}
	}
	return act{lasts: time.Second}
}

// underEveryPolicy is everywhere, for a list of committees that the test can replace.
func underEveryPolicy(t *testing.T, list string, test func(t *testing.T, r *rig, reload func(list string))) {
	for _, policy := range []string{"concurrent", "member-fair", "committee-fair", "local-fair"} {
		t.Run(policy, func(t *testing.T) {
			text := func(list string) string { return "committees: {list: [" + list + "]}\ncommand: x\npolicy: " + policy }
			everywhere(t, text(list), oneLongJob, func(t *testing.T, r *rig) {
				test(t, r, func(list string) { r.reload(text(list)) })
			})
		})
	}
}

func TestAReloadDuringALongJobDelaysNoOtherCommittee(t *testing.T) {
	others := strings.Repeat(", [c, d]", 6)
	for name, c := range map[string]struct {
		list       string
		committees int
	}{
		"unchanged":   {"[a, b]" + others, 7},
		"new members": {"[e, f], [a, b]" + others, 8},
		"renumbered":  {"[z], [e], [d, c]" + others[len(", [c, d]"):] + ", [b, a], [a, b]", 10},
	} {
		t.Run(name, func(t *testing.T) {
			underEveryPolicy(t, "[a, b]"+others, func(t *testing.T, r *rig, reload func(string)) {
				time.Sleep(2500 * time.Millisecond)
				reload(c.list)
				wantTally(t, r.finish(), ledger.Tally{Succeeded: c.committees})
				jobs := r.jobsWith("MEMBER", "c")
				_, end := r.span(jobs[len(jobs)-1])
				wantAbout(t, "the end of c's work", end, 6*time.Second)
				for _, j := range r.jobsWith("MEMBER", "e") {
					start, _ := r.span(j)
					wantAbout(t, "the new member's start", start, 2500*time.Millisecond)
				}
				wantLongJobUndisturbed(t, r)
			})
		})
	}
}

func TestARemovedMemberFinishesItsJobAndStartsNoOther(t *testing.T) {
	for name, list := range map[string]string{"alone": "[b, c]", "with its partner": "[c]"} {
		t.Run(name, func(t *testing.T) {
			underEveryPolicy(t, "[a, b]", func(t *testing.T, r *rig, reload func(string)) {
				time.Sleep(time.Second)
				reload("[a, b], [a, c]")
				time.Sleep(time.Second)
				reload(list)
				time.Sleep(long)
				wantTally(t, r.finish(), ledger.Tally{Succeeded: 1})
				wantLongJobUndisturbed(t, r)
				if n := len(r.jobsWith("MEMBER", "a")); n != 1 || r.members["a"] != nil {
					t.Errorf("a ran %d jobs, and its loop is %v", n, r.members["a"])
				}
			})
		})
	}
}

// The rig itself looks for overlaps.
func TestAMemberThatIsRemovedAndAddedDuringItsJobDoesNotOverlapItself(t *testing.T) {
	for name, list := range map[string]string{"alone": "[b, c]", "with its partner": "[c]"} {
		t.Run(name, func(t *testing.T) {
			underEveryPolicy(t, "[a, b]", func(t *testing.T, r *rig, reload func(string)) {
				time.Sleep(time.Second)
				reload(list)
				time.Sleep(5 * time.Second)
				reload("[c, a], [a], [b], [a, b]")
				wantTally(t, r.finish(), ledger.Tally{Succeeded: 4})
				wantLongJobUndisturbed(t, r)
			})
		})
	}
}

func wantLongJobUndisturbed(t *testing.T, r *rig) {
	t.Helper()
	jobs := r.jobsWith("COMMITTEE", "a+b")
	if len(jobs) != 2 {
		t.Errorf("a+b had %d jobs: %q", len(jobs), r.endings())
	}
	for _, j := range jobs {
		if !j.Wait().Succeeded() {
			t.Errorf("the job of %s: %v", j.env["MEMBER"], j.Wait())
		}
	}
}
