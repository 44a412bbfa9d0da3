package cluster

import "time"

// clock turns time into the machine's ticks.
type clock struct {
	tick time.Duration
	last time.Time // of the latest tick delivered
	seen time.Time // of the latest reading
}

// newClock starts at a whole multiple of the tick. The members of a process so tick together,
// and what they then send can share a message.
func newClock(tick time.Duration) clock {
	now := time.Now()
	return clock{tick: tick, last: now.Add(-time.Duration(now.UnixNano()) % tick)}
}

// advance returns the ticks that have fallen due, and those that the machine may
// have slept through besides. Go's monotonic clock stops while a machine is
// suspended, and the wall clock does not. But the wall clock may merely have been
// set forward, so slept time counts against leases and never shortens a hold.
func (c *clock) advance() (ticks, slept uint64) {
	now := time.Now()
	due := now.Sub(c.last) / c.tick
	c.last = c.last.Add(due * c.tick)
	if gap := now.Round(0).Sub(c.seen.Round(0)) - now.Sub(c.seen); !c.seen.IsZero() && gap >= c.tick {
		slept = uint64(gap / c.tick)
	}
	c.seen = now
	return uint64(due), slept
}

// after returns the time from the latest reading until that many more ticks are due.
func (c *clock) after(ticks uint64) time.Duration {
	return max(c.last.Add(time.Duration(ticks)*c.tick).Sub(c.seen), 0)
}

// untilMultiple is after for up to n ticks, such that all members of a process wake together.
func (c *clock) untilMultiple(n uint64) time.Duration {
	return c.after(n - uint64(c.last.UnixNano()/int64(c.tick))%n)
}
