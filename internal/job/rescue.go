package job

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/convene-go/convene/internal/joblog"
)

// rescue ends the jobs of a dead supervisor. They get no TERM: their output has
// nowhere to go, and on Linux their first processes have been killed already.
//
// Process and session ids come round again, so it kills only on proof: a job's mark or
// cgroup, or descent from its first process. For a process without one that might be a
// job's, that job waits.
func (s *Supervisor) rescue(c *child, ours marks) {
	began, told := Now(), false
	// A process that forks and exits during a pass can hide its child from that pass.
	// So a job counts as gone only after two passes in a row find nothing of it.
	empty := map[mark]int{}
	for pause := time.Millisecond; len(c.jobs) > 0; pause = min(2*pause, slowPoll) {
		time.Sleep(pause)
		for m := range c.jobs {
			cgroupOf(m).kill()
			cgroupOf(m + 1).kill()
		}
		orphans, _ := adopted()
		table, err := processesWith(orphans)
		if err != nil {
			continue
		}
		var awaited []process
		for m, family := range divide(table, func(p process) mark { return c.claim(p, table, ours) }) {
			for _, p := range family {
				if p.dead && p.parent == os.Getpid() {
					_, _ = syscall.Wait4(p.pid, nil, syscall.WNOHANG, nil)
				}
				for _, owner := range c.owners(m, p) {
					empty[owner], awaited = -1, append(awaited, p)
				}
				if c.jobs[m&^1] != nil {
					p.signal(syscall.SIGKILL)
				}
			}
		}
		if awaited != nil && !told && Now() > began.Add(killPatience) {
			told = true
			go fmt.Fprintf(os.Stderr, "convene: the supervisor died; waiting for %s, which may belong to its jobs\n", describe(awaited))
		}
		maps.DeleteFunc(c.jobs, func(m mark, j *Job) bool {
			empty[m]++
			if empty[m] < 2 {
				return false
			}
			go s.conclude(j, began)
			return true
		})
	}
}

// claim returns the mark of p's tree, p's own id if it might belong to some tree, or 0.
func (c *child) claim(p process, table []process, ours marks) mark {
	if _, supervises := children.Load(p.pid); supervises {
		return 0
	}
	session, _ := unix.Getsid(0)
	orphan := p.parent == os.Getpid() && p.session != session // no job can join our session
	if adoptsOrphans && !orphan {
		return 0
	}
	if m := ours.borneBy(p.pid); m != 0 {
		return m
	}
	doubtful := orphan
	for m, leader := range c.leaders {
		if p.session != leader.PID {
			continue
		}
		// The id is still the job's for as long as its first process has it.
		switch i := slices.IndexFunc(table, func(q process) bool { return q.pid == leader.PID }); {
		case i < 0:
			doubtful = true
		case table[i].born == leader.Born:
			return m
		}
	}
	if doubtful {
		return mark(p.pid)
	}
	return 0
}

// owners returns the jobs that must wait for p, of which claim has said m.
func (c *child) owners(m mark, p process) (jobs []mark) {
	for job := range c.jobs {
		if !p.dead && (job == m&^1 || m < leastMark && c.leaders[job].Born <= p.born) {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

// conclude gives a rescued job its cleanup, under a new supervisor, and its outcome.
func (s *Supervisor) conclude(j *Job, began Instant) {
	defer s.open.Done()
	cgroupOf(j.mark).remove()
	cgroupOf(j.mark + 1).remove()
	o := Outcome{Start: j.handed, Exit: -1, Stopped: SupervisorLost}
	j.mu.Lock()
	dismissed := j.dismissed
	j.mu.Unlock()
	o = o.completed(func(o *Outcome) {
		o.Tail, _ = Tail(j.work.Log) // there may be no log
		o.takeNumbers(j.work.Result)
	})
	if len(j.work.Cleanup) > 0 && !dismissed {
		w := j.work
		w.Command, w.Cleanup, w.Flag = w.Cleanup, nil, ""
		now := Now()
		w.Timeout = max(time.Duration(w.cleanupBy(began, now)-now), 1)
		w.Deadline, w.StopWithin = 0, 1 // at the timeout, KILL at once
		cleanup := newJob(s, w)
		cleanup.output = j.output
		o.noteCleanup(s.hand(cleanup, true).Wait())
	}
	o.End = time.Now()
	j.finish(o.completed(func(o *Outcome) {
		o.raiseFlag(j.work.Flag)
		if j.work.Stream {
			j.output(o.notes())
		} else if j.work.Log != "" {
			if log, err := joblog.Open(j.work.Log, j.work.MaxLog); err == nil {
				_, _ = log.Write(o.notes())
				log.Close()
			}
		}
	}))
}
