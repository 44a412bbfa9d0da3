package job

import (
	"cmp"
	"fmt"
	"strings"
	"time"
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
	HostLost                    // its host went out of reach: likewise
	Cancelled                   // Slurm ended the allocation
	Shortage                    // convene itself lacks descriptors, processes or room on the disk
	Taken                       // another plan has its lock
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
	Reason     string // as given to Job.Stop; or how the host was lost, what is lacking, or who has the lock

	// Unclean says why the job may still be at work, as when its cleanup has failed.
	Unclean string

	Tail    string             // the end of the output, as from [Tail]
	Numbers map[string]float64 // from $CONVENE_RESULT; nan and inf among them

	// Warnings tell of trouble that leaves the outcome as it is: a cleanup that failed,
	// leftovers that were stopped, a log or a result that could not be written or read.
	Warnings []string
}

// Succeeded reports whether the command ended by itself with status 0.
func (o Outcome) Succeeded() bool { return o.Exit == 0 && o.Stopped == NotStopped }

// String gives the outcome in a few words, such as "exit status 3".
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
	case o.Stopped == HostLost:
		return "its host was lost: " + o.Reason
	case o.Stopped == Cancelled:
		return "stopped: Slurm ended the allocation"
	case o.Stopped == Shortage:
		return "convene cannot run jobs: " + o.Reason
	case o.Stopped == Taken:
		return "the lock is taken: " + o.Reason
	case o.Signal != "":
		return "killed by " + o.Signal
	}
	return fmt.Sprintf("exit status %d", o.Exit)
}

func (o Outcome) brief() string {
	if o.Tail == "" {
		return o.String()
	}
	return o.String() + ": " + o.Tail[strings.LastIndexByte(o.Tail, '\n')+1:]
}

// LastLine returns the last line of the output that is not blank, or "". It is safe to
// print, and cut off after 200 characters.
func (o Outcome) LastLine() string {
	const most = 200
	text := strings.TrimSpace(o.Tail)
	line := []rune(strings.TrimSpace(text[strings.LastIndexByte(text, '\n')+1:]))
	if len(line) > most {
		return string(line[:most]) + "…"
	}
	return string(line)
}

// unstarted is the outcome of a job that never reached a supervisor.
func unstarted(cause Cause, reason string) Outcome {
	now := time.Now()
	return Outcome{Start: now, End: now, Exit: -1, Stopped: cause, Reason: reason}
}
