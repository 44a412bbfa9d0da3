package agentsim

import (
	"time"

	"github.com/convene-go/convene/internal/result"
)

// job is one member's command. Its times are true ones.
type job struct {
	*admission
	member  string
	process *process
	ends    time.Duration
	outcome result.Outcome
	numbers map[string]float64
	// What it would come to, if its agent were not frozen.
	thawed *job
}

func (w *world) launch(s *sitting) *job {
	longest := pick(w, lease/10, lease/10, lease)
	if w.longJobs && !w.calm {
		longest = 3 * lease
	} else if w.calm && w.kind != Plain && !w.busy { // so that all fit in a period, one at a time
		longest = lease / 10
	}
	j := &job{admission: s.admission, member: s.key.Member, process: s.p, ends: w.now + step + w.upTo(longest), outcome: result.Succeeded}
	if w.chance(w.failures) {
		j.outcome = result.Failed
	}
	w.spoil(j)
	w.runs(j)
	return j
}

// stopJob is the supervisor's work, begun after a delay. A job takes all the time that it may to die.
func (m *machine) stopJob(after time.Duration) {
	j, p := m.job, m.p
	if j == nil || j.ends <= p.now+after || j.outcome == result.Interrupted && j.ends <= p.now+after+p.plan().StopWithin {
		return
	}
	j.ends, j.outcome = p.now+after+p.plan().StopWithin, result.Interrupted
}

// freeze leaves the job to its supervisor, which stops it when the lease has run out.
func (m *machine) freeze() {
	if j := m.job; j != nil {
		left := time.Duration(m.LeaseLeft()) * m.tick * step / m.p.host.rate
		j.thawed = &job{ends: j.ends, outcome: j.outcome}
		m.stopJob(left)
	}
}

func (m *machine) thaw() {
	if j := m.job; j != nil && m.p.now < j.ends-m.p.plan().StopWithin {
		j.ends, j.outcome = j.thawed.ends, j.thawed.outcome
	}
}
