package job

import (
	"math"
	"time"

	"golang.org/x/sys/unix"
)

// An Instant is a reading, in nanoseconds, of a clock that all processes of the
// machine share, that is never set, and that runs on during suspend.
type Instant int64

const never Instant = math.MaxInt64

// Now returns the present instant.
func Now() Instant {
	var ts unix.Timespec
	if err := unix.ClockGettime(bootClock, &ts); err != nil {
		panic("job: cannot read the clock: " + err.Error())
	}
	return Instant(ts.Nano())
}

// Add returns the instant d after i. It neither overflows nor returns zero,
// which would mean no deadline.
func (i Instant) Add(d time.Duration) Instant {
	if Instant(d) > never-i {
		return never
	}
	return max(i+Instant(d), 1)
}
