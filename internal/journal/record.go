package journal

import (
	"time"

	"github.com/convene-go/convene/internal/plan"
)

// Outcome says how an attempt ended. Journals keep these words for good.
type Outcome string

// The outcomes. The zero value means that the attempt has not ended.
const (
	Succeeded   Outcome = "succeeded"
	Failed      Outcome = "failed"
	TimedOut    Outcome = "timed out"
	Aborted     Outcome = "aborted"     // by an operator
	Stopped     Outcome = "stopped"     // because a partner failed: not to blame
	Interrupted Outcome = "interrupted" // nobody knows whether the work was done
)

// Key names one member's part in one attempt.
type Key struct {
	Committee plan.Digest `cbor:"1,keyasint"` // from [plan.Plan.Identity]
	Meeting   uint64      `cbor:"2,keyasint"`
	Fence     uint64      `cbor:"3,keyasint"`
	Member    string      `cbor:"4,keyasint"`
}

// Record is one member's part in one attempt. Only that member changes it: when
// it begins, when it ends, and when the verdict is known.
type Record struct {
	Key
	Period int64  `cbor:"5,keyasint,omitempty"` // from [plan.Schedule.Period]
	Epoch  uint64 `cbor:"6,keyasint,omitempty"` // grows when a member of the committee starts over
	Round  uint64 `cbor:"7,keyasint,omitempty"` // grows when one is run again, which renews the retries
	Number int    `cbor:"8,keyasint,omitempty"` // CONVENE_ATTEMPT

	Began time.Time `cbor:"9,keyasint,omitzero"`
	Ended time.Time `cbor:"10,keyasint,omitzero"` // zero while it runs, or if the process died
	Result
	// Verdict is the outcome of the whole attempt as this member learnt it. It
	// may be empty if the parts' outcomes tell.
	Verdict Outcome `cbor:"11,keyasint,omitempty"`
}

// Result is what came of one member's commands.
type Result struct {
	// Outcome is Succeeded also for a member that had nothing to run.
	Outcome Outcome `cbor:"12,keyasint,omitempty"`
	Idle    bool    `cbor:"13,keyasint,omitempty"` // the member had nothing to run
	Role    string  `cbor:"14,keyasint,omitempty"`
	Step    string  `cbor:"15,keyasint,omitempty"` // what failed: "command" or "ready"
	Exit    int     `cbor:"16,keyasint,omitempty"`
	Signal  string  `cbor:"17,keyasint,omitempty"` // such as "SIGKILL"; then Exit means nothing
	Cause   string  `cbor:"18,keyasint,omitempty"` // in a few words, such as "exit status 3"
	Output  string  `cbor:"19,keyasint,omitempty"` // its end only; any bytes
	Log     string  `cbor:"20,keyasint,omitempty"` // the file with all of it, on the member's host

	Numbers map[string]float64 `cbor:"21,keyasint,omitempty"` // from $CONVENE_RESULT
}

// Topic says what a [Note] is about. Journals keep these words for good.
type Topic string

// The topics. A note's subject is a member unless said otherwise.
const (
	// Epoch's version grows each time the member starts over.
	Epoch Topic = "epoch"
	// Round's version grows each time the member is run again.
	Round Topic = "round"
	// Finished is on while the member has nothing left to do.
	Finished Topic = "finished"
	// Absent is on while this journal's owner has given up on the member.
	Absent Topic = "absent"
	// Pause is on while the member is paused; the subject "" is everybody.
	Pause Topic = "pause"
	// Next puts first, with new retries, the committee whose identity is the subject.
	Next Topic = "next"
)

// Note is a fact that is not a result. Of two notes on one topic and subject,
// the one with the greater version stands.
type Note struct {
	Topic   Topic     `cbor:"1,keyasint"`
	Subject string    `cbor:"2,keyasint,omitempty"`
	Version uint64    `cbor:"3,keyasint,omitempty"`
	On      bool      `cbor:"4,keyasint,omitempty"`
	Since   time.Time `cbor:"5,keyasint,omitzero"`

	// For Next: it holds in this period and epoch, for the attempts after this fence.
	Period int64  `cbor:"6,keyasint,omitempty"`
	Epoch  uint64 `cbor:"7,keyasint,omitempty"`
	Fence  uint64 `cbor:"8,keyasint,omitempty"`
}

// Header is what a journal says of its owner.
type Header struct {
	Members  []string    `cbor:"1,keyasint,omitempty"` // those served; none under "convene run"
	Commands plan.Digest `cbor:"2,keyasint"`           // from [plan.Plan.CommandDigest]
	// Fence is the greatest fencing number under which the owner began a job.
	// Writing never lowers it.
	Fence uint64 `cbor:"3,keyasint,omitempty"`
	// Closed marks an orderly end, and Clean one while idle and not holding.
	Closed bool `cbor:"4,keyasint,omitempty"`
	Clean  bool `cbor:"5,keyasint,omitempty"`
	// Keeper says that the owner collected everybody's results.
	Keeper bool `cbor:"6,keyasint,omitempty"`
}
