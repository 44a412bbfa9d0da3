package runner

import (
	"fmt"
	"hash/fnv"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/node"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/testkit/fakeclock"
	"github.com/convene-go/convene/internal/verdict"
)

// followUp takes each wave of retests as an agent does, and returns the bad members at the end.
func (r *rig) followUp() (bad []string) {
	r.t.Helper()
	done := make(chan error)
	go func() { done <- r.node.Wait(r.t.Context()) }()
	for {
		select {
		case <-r.node.Outgrown():
			var retests []result.Retest
			r.node.Inspect(func(c *node.Core) { retests = c.Ledger.Retests() })
			if p, err := r.plan.Retesting(retests); err != nil {
				r.t.Fatal(err)
			} else if p != r.plan {
				r.adopt(p)
			}
		case <-done:
			r.node.Inspect(func(c *node.Core) {
				for m, grade := range verdict.Of(r.plan, func(id hypergraph.CommitteeID) verdict.Mark { return c.Ledger.Status(id).State.Mark() }).Grades {
					if grade == verdict.Bad {
						bad = append(bad, r.plan.Graph.MemberName(hypergraph.MemberID(m)))
					}
				}
			})
			return bad
		}
	}
}

func TestTenSlowHostsOfAThousandAreNamedInThreeJobLengths(t *testing.T) {
	fakeclock.Test(t, func(t *testing.T) {
		var slow []string
		for i := range 10 {
			slow = append(slow, fmt.Sprint("n", 7+100*i))
		}
		r := newRig(t, `{members: "n[1-1024]", committees: {combinations: 2, per_member: 1}, command: x, run_on: first, max_processes: 512,
			expect: {x: ">= 90% of median"}, retest: 2}`, func(env environment) act {
			luck := fnv.New32()
			luck.Write([]byte(env["COMMITTEE"]))
			x := 100.0
			if luck.Sum32()%100 == 0 || slices.Contains(slow, env["MEMBER"]) || slices.Contains(slow, env["PEERS"]) {
				x = 10
			}
			return act{lasts: time.Minute, numbers: map[string]float64{"x": x}}
		}).start()
		bad, took := r.followUp(), time.Since(r.began)
		if tally := r.stop(); !slices.Equal(bad, slow) || tally.Total() > 620 || took > 3*time.Minute+time.Second {
			t.Errorf("%v are bad, after %+v in %v", bad, tally, took)
		}
	})
}

func TestABoundFailsTheAttemptInItsMeeting(t *testing.T) {
	for want, numbers := range map[string][2]map[string]float64{
		"succeeded":                              {{"x": 80}, {"y": 2}},
		"failed b x is 79.5, expected >= 80":     {{"y": 1}, {"x": 79.5}},
		"failed a y is 2.5, expected < 2.5":      {{"x": 80, "y": 2.5}, {"x": 1}},
		"failed b x is nan, expected >= 80":      {{"x": 90, "y": 1}, {"x": math.NaN()}},
		"failed y is missing, expected < 2.5":    {{"x": 90}, nil},
		"failed a x is +inf, expected >= 80":     {{"x": math.Inf(1), "y": 1}, nil},
		"failed a y is 12345678, expected < 2.5": {{"x": 90, "y": 12345678}, nil},
	} {
		fakeclock.Test(t, func(t *testing.T) {
			r := newRig(t, `{committees: {list: [[a, b]]}, command: x, retries: 1, expect: {x: ">= 80", y: "< 2.5"}}`, func(env environment) act {
				return act{numbers: numbers[strings.Index("ab", env["MEMBER"])]}
			}).start()
			tally, endings, fails := r.finish(), []string{"a+b #1 " + want}, want != "succeeded"
			if fails {
				endings = append(endings, "a+b #2 "+want)
			}
			if !slices.Equal(r.endings(), endings) || (tally == ledger.Tally{Failed: 1}) != fails {
				t.Errorf("got %q and %+v, want %q", r.endings(), tally, endings)
			}
		})
	}
}
