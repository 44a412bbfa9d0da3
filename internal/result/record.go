package result

import (
	"encoding/hex"
	"time"
)

// Digest is a hash that is the same on every host and in every release, because
// journals keep it.
type Digest [16]byte

// String returns the digest in hexadecimal.
func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// Key names one member's part in one attempt.
type Key struct {
	Committee Digest `cbor:"1,keyasint"` // from plan.Plan.Identity
	Meeting   uint64 `cbor:"2,keyasint"`
	Fence     uint64 `cbor:"3,keyasint"`
	Member    string `cbor:"4,keyasint"`
}

// Record is one member's part in one attempt. Only that member changes it: when
// it begins, when it ends, and when the conclusion is known.
type Record struct {
	Key
	Period int64  `cbor:"5,keyasint,omitempty"` // from plan.Schedule.Period
	Epoch  uint64 `cbor:"6,keyasint,omitempty"` // grows when a member of the committee starts over
	Rerun  uint64 `cbor:"7,keyasint,omitempty"` // grows when one is run again, which renews the retries
	Number int    `cbor:"8,keyasint,omitempty"` // CONVENE_ATTEMPT

	Began time.Time `cbor:"9,keyasint,omitzero"`
	Ended time.Time `cbor:"10,keyasint,omitzero"` // zero while it runs, or if the process died
	Result
	// Conclusion is the outcome of the whole attempt as this member learnt it. It
	// may be empty if the parts' outcomes tell.
	Conclusion Outcome `cbor:"11,keyasint,omitempty"`
}

// Result is what came of one member's commands.
type Result struct {
	// Outcome is Succeeded also for a member that had nothing to run.
	Outcome Outcome `cbor:"12,keyasint,omitempty"`
	Idle    bool    `cbor:"13,keyasint,omitempty"` // the member had nothing to run
	Role    string  `cbor:"14,keyasint,omitempty"`
	Step    string  `cbor:"15,keyasint,omitempty"` // what failed: "command" or "ready"; as shown, also [ExpectStep]
	Exit    int     `cbor:"16,keyasint,omitempty"`
	Signal  string  `cbor:"17,keyasint,omitempty"` // such as "SIGKILL"; then Exit means nothing
	Cause   string  `cbor:"18,keyasint,omitempty"` // in a few words, such as "exit status 3"
	Output  string  `cbor:"19,keyasint,omitempty"` // its end only; any bytes
	Log     string  `cbor:"20,keyasint,omitempty"` // the file with all of it, on the member's host

	Numbers map[string]float64 `cbor:"21,keyasint,omitempty"` // from $CONVENE_RESULT; see [IsNumber]
}

// Interrupt completes the record of a process that died.
func (r *Record) Interrupt() {
	if r.Outcome == "" {
		r.Outcome, r.Cause = Interrupted, "convene itself died"
	}
	r.Conclusion = Interrupted
}
