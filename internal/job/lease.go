package job

import "time"

// A lease lets another host run jobs, for an agent whose clock has nothing to do with that
// host's. It is pure.
//
// The host tells its time, and the agent answers with a deadline on the host's own clock:
// that time plus the term. The host read its clock before the agent heard of it, so however
// long either message took, the deadline comes at most a term after the hearing. An answer
// or a job that arrives late arrives expired.
type lease struct {
	term, stopWithin time.Duration

	heardAt Instant // on the agent's clock
	told    Instant // on the host's
}

// HoldOver returns how long a job on another host can outlive the last word that its agent had
// from there, if the two clocks run at rates within 25% of each other.
func HoldOver(term, stopWithin time.Duration) time.Duration { return (term + stopWithin) / 4 * 5 }

// beat is how often the agent asks for the host's time.
func (l *lease) beat() time.Duration { return l.term / 6 }

func (l *lease) hear(now, told Instant) { l.heardAt, l.told = now, max(l.told, told) }

// deadline is when the host must stop its jobs, on its own clock.
func (l *lease) deadline() Instant { return l.told.Add(l.term) }

// lapsed reports whether the host has been silent for so long that it is given up.
func (l *lease) lapsed(now Instant) bool { return now >= l.heardAt.Add(l.term) }

// freeAt is when, on the agent's clock, every job that has been granted must be dead.
func (l *lease) freeAt() Instant { return l.heardAt.Add(HoldOver(l.term, l.stopWithin)) }
