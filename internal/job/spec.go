package job

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"golang.org/x/sys/unix"
)

// DefaultStopWithin serves when a [Spec] gives no StopWithin.
const DefaultStopWithin = 5 * time.Second

// A Command is a program and its arguments. A program named without a slash is
// looked up in the agent's PATH; a relative path starts at the job's folder.
type Command []string

// A Spec says what to run. Only Command is required.
type Spec struct {
	Command Command
	Dir     string   // the working folder; by default the agent's
	Env     []string // NAME=value, laid over the agent's environment

	// Log is the file to which standard output and error are appended; its
	// folder is made if need be. Running jobs must not share one, since
	// $CONVENE_RESULT lies beside it. Without a log only the tail is kept, and
	// $CONVENE_RESULT is /dev/null.
	Log string

	Timeout  time.Duration // from the start of the process; zero means none
	Deadline Instant       // see [Job.Renew]; zero means none

	// Cleanup runs after a stopped job, with its folder, environment and log.
	// It does not run after a job that ended by itself or never started.
	Cleanup Command

	// StopWithin is the time allowed for a stop. TERM is sent at once and KILL
	// after four fifths of it. With a cleanup, the job gets its KILL at half
	// time and the cleanup at four fifths.
	StopWithin time.Duration
}

// tenths returns n tenths of the time allowed for a stop.
func (s *Spec) tenths(n time.Duration) time.Duration {
	return cmp.Or(s.StopWithin, DefaultStopWithin) / 10 * n
}

// cleanupBy returns when a cleanup that starts now is killed.
func (s *Spec) cleanupBy(stopBegan, now Instant) Instant {
	return max(stopBegan.Add(s.tenths(lastKill)), now.Add(s.tenths(leastCleanup)))
}

// The steps of a stop, in tenths of StopWithin.
const (
	killBeforeCleanup = 5
	lastKill          = 8

	killToCleanup = 1 // the longest wait after KILL: only the cleanup may be able to end a survivor
	leastCleanup  = 2 // a cleanup gets this long however late it starts
)

// A Cause says why a job was stopped. If there are several, the first is kept.
type Cause uint8

// The causes.
const (
	NotStopped     Cause = iota // it ended by itself, or could not start
	TimedOut                    // Spec.Timeout passed
	Lapsed                      // its deadline passed without a renewal
	Requested                   // Job.Stop or Supervisor.Close was called
	Dismissed                   // Job.Dismiss was called
	AgentLost                   // the agent died; only the log can tell of this
	SupervisorLost              // the supervisor died: nobody knows how far the job got
)

// An Outcome is how a job ended.
type Outcome struct {
	// Start is just before the process began, and End just after the last
	// process of the job, or of its cleanup, had gone.
	Start, End time.Time

	StartError string // why the command could not start, if it could not
	Exit       int    // the exit status, or -1 if there is none
	Signal     string // the signal that ended the command, such as "SIGKILL"
	Stopped    Cause
	Reason     string // as given to Job.Stop

	Tail    string             // the end of the output, as from [Tail]
	Numbers map[string]float64 // from $CONVENE_RESULT; all finite

	// Warnings tell of trouble that leaves the verdict as it is: a cleanup that
	// failed, a log that could not be written, a result that could not be read.
	Warnings []string
}

// Succeeded reports whether the command ended by itself with status 0.
func (o Outcome) Succeeded() bool { return o.Exit == 0 && o.Stopped == NotStopped }

// String gives the verdict in a few words, such as "exit status 3".
func (o Outcome) String() string {
	switch {
	case o.StartError != "":
		return "could not start: " + o.StartError
	case o.Stopped == TimedOut:
		return "timed out"
	case o.Stopped == Lapsed:
		return "stopped: its deadline was not renewed"
	case o.Stopped == Requested:
		return "stopped: " + cmp.Or(o.Reason, "on request")
	case o.Stopped == Dismissed:
		return "stopped: no longer needed"
	case o.Stopped == AgentLost:
		return "stopped: the agent died"
	case o.Stopped == SupervisorLost:
		return "stopped: the supervisor died"
	case o.Signal != "":
		return "killed by " + o.Signal
	}
	return fmt.Sprintf("exit status %d", o.Exit)
}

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
