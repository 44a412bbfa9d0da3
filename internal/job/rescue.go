package job

import (
	"maps"
	"syscall"
	"time"
)

// rescue ends the jobs of a dead supervisor. They get no TERM: their output has
// nowhere to go, and on Linux their first processes have been killed already.
func (s *Supervisor) rescue(l *link) {
	began := Now()
	owners := owners{marks: map[mark]bool{}, sessions: map[int]mark{}}
	for m := range l.jobs {
		owners.marks[m], owners.marks[m+1] = true, true
	}
	for m, pid := range l.sessions {
		owners.sessions[pid] = m
	}
	// These processes are not our children, so one that forks and exits during
	// a pass can hide its child from that pass. So a job counts as gone only after
	// two passes in a row find none of its processes alive.
	empty := map[mark]int{}
	for pause := time.Millisecond; len(l.jobs) > 0; pause = min(2*pause, pollInterval) {
		if table, err := processes(); err == nil {
			for m, tree := range owners.divide(table) {
				for _, p := range tree {
					if !p.dead {
						_ = syscall.Kill(p.pid, syscall.SIGKILL)
						empty[m&^1] = -1
					}
				}
			}
			maps.DeleteFunc(l.jobs, func(m mark, j *Job) bool {
				empty[m]++
				if empty[m] < 2 {
					return false
				}
				go s.conclude(j, began)
				return true
			})
		}
		time.Sleep(pause)
	}
}

// conclude gives a rescued job its cleanup, under a new supervisor, and its outcome.
func (s *Supervisor) conclude(j *Job, began Instant) {
	defer s.open.Done()
	o := Outcome{Start: j.handed, Exit: -1, Stopped: SupervisorLost}
	o.Tail, _ = Tail(j.spec.Log) // there may be no log
	o.takeNumbers(j.spec.Log)
	note(j.spec.Log, o.String())
	j.mu.Lock()
	dismissed := j.dismissed
	j.mu.Unlock()
	if len(j.spec.Cleanup) > 0 && !dismissed {
		spec := j.spec
		spec.Command, spec.Cleanup = spec.Cleanup, nil
		now := Now()
		spec.Timeout = max(time.Duration(spec.cleanupBy(began, now)-now), 1)
		spec.Deadline, spec.StopWithin = 0, 1 // at the timeout, KILL at once
		o.noteCleanup(s.start(spec, true).Wait())
	}
	o.End = time.Now()
	j.finish(o)
}

func (o *Outcome) noteCleanup(cleanup Outcome) {
	if !cleanup.Succeeded() {
		o.Warnings = append(o.Warnings, "cleanup failed: "+cleanup.brief())
	}
}
