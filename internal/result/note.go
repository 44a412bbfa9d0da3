package result

import "time"

// Everybody is the subject of a note on all members.
const Everybody = ""

// Topic says what a [Note] is about. Journals keep these words for good.
type Topic string

// The topics. A note's subject is a member unless said otherwise.
const (
	// Epoch's version grows each time the member starts over.
	Epoch Topic = "epoch"
	// Rerun's version grows each time the member is run again.
	Rerun Topic = "round"
	// Repeats has in its Period the first whole period for which the member's work was due.
	Repeats Topic = "repeats"
	// Finished is on while the member has nothing left to do. Its Fence sums up the retests and medians that it knew of.
	Finished Topic = "finished"
	// Absent is on while this journal's owner has given up on the member.
	Absent Topic = "absent"
	// Keeps is on while this journal's owner knows the member's agent as a keeper that has not left for good.
	Keeps Topic = "keeps"
	// Pause is on while the member is paused.
	Pause Topic = "pause"
	// Unreachable is on while "convene run" has no connection to the member's host.
	Unreachable Topic = "unreachable"
	// Unclean names the last meeting whose job, for this member, may have gone on working.
	Unclean Topic = "unclean"
	// Next puts first, with new retries, the committee whose identity is the subject.
	Next Topic = "next"
	// Down is on, in a plan that rolls, from a member's admission until its job has succeeded.
	// Once that job has failed it has a Reason and the job's Fence, and GivenUp if this run will not try it again.
	Down Topic = "down"
	// Halt is on, for everybody, while no job may start. Its Reason is a [HaltReason].
	Halt Topic = "halt"
	// Failure is on while the committee whose identity is the subject has failed for good. It counts
	// towards max_failures in its Period, while its Epoch is the version of the note on Halt.
	// Its Reason is the committee's name.
	Failure Topic = "failure"
	// WrittenOff is on for the Period in which give_up_after has skipped the member's committees.
	// Failures up to its Fence have been weighed.
	WrittenOff Topic = "written off"
	// Started has in its Count the jobs that this journal's owner has counted towards --stop-after.
	Started Topic = "started"
	// Untold is on while this journal's owner has a [Notice] to deliver. The subject names that.
	Untold Topic = "untold"
	// Retesting is on while the plan has the note's [Retest], which the subject names. It holds in its
	// Period, and until the retested member's epoch passes its Epoch.
	Retesting Topic = "retest"
	// Median has in its Value, for its Period, the median of the number that is the subject. Its Reason
	// is the layout of the planned committees. If drawn during a halt, its Epoch is that note's version.
	Median Topic = "median"
	// FollowedUp is on while the member's agent, a keeper, sees no retest or median still to come.
	FollowedUp Topic = "followed up"
)

// HaltReason names what has halted a plan.
type HaltReason = string

// The reasons.
const (
	TooManyFailures HaltReason = "max_failures"
	EnoughJobs      HaltReason = "--stop-after"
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

	// Reason is [Reach.Reason] for Unreachable. A Pause that has one is convene's own: it
	// says why the member's last job may still be at work.
	Reason  string `cbor:"9,keyasint,omitempty"`
	GivenUp bool   `cbor:"10,keyasint,omitempty"` // for Unreachable
	Meeting uint64 `cbor:"11,keyasint,omitempty"` // for Unclean, and the last of a Failure

	Neighbourhood *Neighbourhood `cbor:"12,keyasint,omitempty"` // for Down
	Notice        *Notice        `cbor:"13,keyasint,omitempty"` // for Untold
	Count         int            `cbor:"14,keyasint,omitempty"` // for Started
	Retest        *Retest        `cbor:"15,keyasint,omitempty"` // for Retesting
	Value         float64        `cbor:"16,keyasint,omitempty"` // for Median
}

// Reach is how "convene run" stands with a host. The zero value is a good connection.
type Reach struct {
	Lost    bool
	Reason  string // empty until the first try has failed
	GivenUp bool   // its members' committees are skipped
}

// Outranks reports whether n replaces old. Everybody breaks a tie the same way.
func (n Note) Outranks(old Note) bool {
	return n.Version > old.Version || n.Version == old.Version && n.On && !old.On
}

// IsOrder reports whether every agent must learn of n, which an operator may have given.
func (n Note) IsOrder() bool {
	return n.Topic == Pause || n.Topic == Next || n.Topic == Halt || n.Topic == Failure || n.Topic == WrittenOff || n.IsFollowUp()
}

// IsFollowUp reports whether n is what a keeper has made of everybody's results.
func (n Note) IsFollowUp() bool { return n.Topic == Retesting || n.Topic == Median }

// Halts reports whether a note on Halt stops the plan for its failures, and not as --stop-after asks.
func (n Note) Halts() bool { return n.On && n.Reason != EnoughJobs }
