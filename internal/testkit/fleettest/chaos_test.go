//go:build ci && linux

package fleettest

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/show/report"
	"github.com/convene-go/convene/internal/testkit/mutant"
	"github.com/convene-go/convene/internal/testkit/proctest"
)

var (
	seed       = flag.Uint64("seed", 1, "chooses the committees and the faults; when each strikes depends on the machine")
	faults     = flag.Int("faults", len(troubles)+2, "the number of faults")
	committees = flag.Int("committees", 0, "the number of committees, if so few that the faults should last beyond the work")
	policy     = flag.String("policy", "concurrent", "the plan's policy")
	keep       = flag.Bool("keep", false, "keep the files of a run that passes, too")
)

func TestCIChaosBreaksMeetingsButNoPromise(t *testing.T) {
	t.Parallel()
	began := time.Now()
	s := newStorm(t, convene)
	s.rage(schedule(*seed, *faults))
	healed := time.Now()
	for _, agent := range s.agents {
		s.noteMemory(agent)
	}
	s.finish()
	for _, agent := range s.agents {
		agent.Exits(0)
	}
	finished := time.Now()

	jobs := s.beats.all()
	if err := overlap(jobs); err != nil {
		t.Error(err)
	}
	wantGrowingFences(t, jobs)
	s.wantNoSuccessForgotten(jobs)
	for _, h := range s.hosts[:servers] {
		wantEveryResult(t, h.name, h.report(), jobs)
	}
	if s.memory >= memoryLimit {
		t.Errorf("an agent took %.0f MB", s.memory)
	}

	var struck, stopped int
	for _, n := range s.struck {
		struck += n
	}
	for _, j := range jobs {
		if !j.done {
			stopped++
		}
	}
	t.Logf("%d faults in %v, %d of them during a job of the victim: %v", struck, healed.Sub(began).Round(time.Second), s.inJobs, s.struck)
	t.Logf("%d jobs, %d of them stopped; all had finished %v after healing; the largest agent took %.0f MB",
		len(jobs), stopped, finished.Sub(healed).Round(100*time.Millisecond), s.memory)
	if *committees == 0 && (struck < *faults || stopped == 0) {
		t.Error("the faults have missed the work, so the run shows nothing")
	}
}

// The run above must be able to fail. It does if members do not sit out after a broken meeting.
// This builds a second program, and is left out of CI.
func TestAProgramThatDoesNotHoldIsCaught(t *testing.T) {
	const rule = "func (m *Member) holding() bool { return "
	program, err := build(t.TempDir(), "-overlay", mutant.Overlay(t, mutant.Patch{File: "../../algo/wire/member.go", Old: rule, New: rule + "false && "}))
	if err != nil {
		t.Fatal(err)
	}

	s := newStorm(t, program)
	s.rage(schedule(*seed, max(*faults, 2*len(troubles))))
	s.finish()
	if err := overlap(s.beats.all()); err == nil {
		t.Error("no overlap was seen")
	} else {
		t.Log("caught:", err)
	}
}

// newStorm starts agents on random committees of two and three.
func newStorm(t *testing.T, program string) *storm {
	s := &storm{lab: newLab(t, len(allHosts)), turns: make([]sync.Mutex, len(allHosts)), struck: map[string]int{}}
	s.beats = s.listen()
	t.Cleanup(s.keepEvidence)

	r := rand.New(rand.NewPCG(*seed, 1))
	members := []string{"node03b", "node08b"} // two hosts serve a second member
	for _, h := range s.hosts {
		members = append(members, h.name)
	}
	var list strings.Builder
	for c := range cmp.Or(*committees, 24+2**faults) {
		first := c % len(members) // so that everybody has work
		list.WriteString(members[first])
		for _, step := range r.Perm(len(members) - 1)[:1+r.IntN(2)] {
			list.WriteString(" " + members[(first+1+step)%len(members)])
		}
		list.WriteByte('\n')
	}
	s.deploy("committees.txt", list.String())
	s.deploy("plan.yaml", fmt.Sprintf(`
committees: {file: committees.txt}
hosts: {node03: [node03, node03b], node08: [node08, node08b]}
policy: %s
stop_within: %v%s%s  lease: %v
  absent_after: 0`, *policy, stopWithin, beatingJobs, cluster, lease))
	for _, h := range s.hosts {
		h.program = program
	}
	s.agents = s.lab.agents("--log-format", "json")
	return s
}

// finish lets the work run out. It returns when all agents have gone, or no job has begun for long.
func (s *storm) finish() {
	s.calm()
	gone := func() bool {
		return !slices.ContainsFunc(s.agents, func(p *proctest.Process) bool { return !p.Gone() })
	}
	for jobs := -1; jobs < len(s.beats.all()); {
		jobs = len(s.beats.all())
		proctest.Eventually(4*hold, gone)
	}
}

// keepEvidence saves the faults, beats, logs and journals of a run that has failed.
func (s *storm) keepEvidence() {
	if !s.T.Failed() && !*keep {
		return
	}
	dir, err := os.MkdirTemp("", "chaos") // it must outlast the test
	if err == nil {
		dir = filepath.Join(dir, "lab")
		err = os.Rename(s.Dir, dir)
	}
	if err != nil {
		s.T.Log(err)
	}
	s.T.Logf("see %s, and try again with -seed %d -faults %d -committees %d -policy %s", dir, *seed, *faults, *committees, *policy)
}

func wantGrowingFences(t *testing.T, jobs []*job) {
	last := map[string]*job{}
	for _, j := range jobs {
		if before := last[j.member]; before != nil && j.fence <= before.fence {
			t.Errorf("%s had fence %d in meeting %s, and then %d in %s", j.member, before.fence, before.Meeting, j.fence, j.Meeting)
		}
		last[j.member] = j
	}
}

// wantNoSuccessForgotten checks that no committee met again once an agent had logged its success.
func (s *storm) wantNoSuccessForgotten(jobs []*job) {
	last := map[string]*job{}
	for _, j := range jobs {
		last[j.committee] = j
	}
	successes := 0
	for i, agent := range s.agents {
		for line := range strings.Lines(agent.Log()) {
			var record struct {
				Time      time.Time
				Committee string
				Outcome   result.Outcome
			}
			if err := json.Unmarshal([]byte(line), &record); err != nil {
				s.T.Errorf("%s has logged %q", s.hosts[i].name, line)
			}
			if record.Outcome != result.Succeeded {
				continue
			}
			successes++
			if j := last[record.Committee]; j == nil || j.Start > record.Time.UnixMicro() {
				s.T.Errorf("%s logged the success of %s at %v, before its last job: %+v", s.hosts[i].name, record.Committee, record.Time, j)
			}
		}
	}
	if successes == 0 {
		s.T.Error("no agent has logged a success")
	}
}

// wantEveryResult checks a report against the jobs' own account: it has every job
// that ran, and every committee has a success in which all its jobs ran to the end.
func wantEveryResult(t *testing.T, host string, r report.Report, jobs []*job) {
	unreported := map[[2]string]*job{}
	for _, j := range jobs {
		unreported[[2]string{j.Meeting, j.member}] = j
	}
	for _, c := range r.Committees {
		if !slices.ContainsFunc(c.Attempts, func(a report.Attempt) bool { return a.Outcome == result.Succeeded }) {
			t.Errorf("%s has no success of %s", host, c.Name)
		}
		for _, a := range c.Attempts {
			complete := 0
			for _, reported := range a.Jobs {
				key := [2]string{strconv.FormatUint(a.Meeting, 10), reported.Member}
				j := unreported[key]
				delete(unreported, key)
				switch {
				case reported.Outcome == result.Interrupted:
				case reported.Outcome == result.Stopped:
				case reported.Outcome == result.Succeeded && j != nil && j.done && reported.Numbers["fence"] == float64(j.fence):
					complete++
				default:
					t.Errorf("%s reports %+v in %s, but the job was %+v", host, reported, c.Name, j)
				}
			}
			if (a.Outcome == result.Succeeded) != (complete == len(c.Members)) {
				t.Errorf("%s reports meeting %d of %s as %s, with %d complete jobs", host, a.Meeting, c.Name, a.Outcome, complete)
			}
		}
	}
	for _, j := range unreported {
		t.Errorf("%s has lost the job %+v", host, j)
	}
}
