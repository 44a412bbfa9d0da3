package sim

import "github.com/convene-go/convene/internal/verify/spec"

// Report is what one run measured. The same options always give the same report.
type Report struct {
	Policy     string       `json:"policy"`
	Daemon     string       `json:"daemon"`
	Seed       uint64       `json:"seed"`
	Members    int          `json:"members"` // in at least one committee
	Committees int          `json:"committees"`
	Think      Distribution `json:"think"`
	Meet       Distribution `json:"meet"`

	Rounds  Rounds `json:"rounds"`
	Steps   int64  `json:"steps"`
	Actions int64  `json:"actions"`

	Meetings   int64 `json:"meetings"`
	Violations int64 `json:"violations"`
	// FirstViolations holds up to ten.
	FirstViolations []Violation `json:"first_violations,omitempty"`

	Concurrency Concurrency `json:"concurrency"`
	// Utilisation is the share of all members' time that is spent in meetings, from 0 to 1.
	Utilisation float64 `json:"utilisation"`
	Waiting     Waiting `json:"wait"`
	// StarvedMembers were calling throughout the run's second half, and
	// StarvedCommittees did not meet in it. Both are empty if each committee meets once.
	StarvedMembers    Names `json:"starved_members"`
	StarvedCommittees Names `json:"starved_committees"`

	Recoveries []Recovery `json:"recoveries,omitempty"`
	Once       *Once      `json:"once,omitempty"`
	Network    *Network   `json:"network,omitempty"`

	// Interrupted says that the run was stopped early, after Rounds.
	Interrupted bool `json:"interrupted,omitempty"`
	// Replay is the command that gives this report again. It is the caller's to fill in.
	Replay string `json:"replay,omitempty"`
}

// Violation is a promise that was broken.
type Violation struct {
	Round    Rounds        `json:"round"`
	Property spec.Property `json:"property"`
	Detail   string        `json:"detail"`
}

// Concurrency is the number of meetings under way.
type Concurrency struct {
	Mean float64 `json:"mean"`
	Peak int     `json:"peak"`
}

// Waiting is the time from a call to its meeting. A call that is still open at the
// end counts with its age, or starvation would improve the figures.
type Waiting struct {
	Median Rounds `json:"median"`
	P99    Rounds `json:"p99"`
	Worst  Rounds `json:"worst"`
	// WorstMember made the worst call, and WorstOpen says that it had not met at the end.
	WorstMember string `json:"worst_member"`
	WorstOpen   bool   `json:"worst_open"`
}

// Names counts members or committees, and names up to a thousand.
type Names struct {
	Count int      `json:"count"`
	Names []string `json:"names"`
}

// Recovery is what followed one fault.
type Recovery struct {
	Round   Rounds `json:"round"`
	Members int    `json:"members"` // that were corrupted
	// TokenSingle is the number of rounds after which no connected part had two
	// tokens again. It is nil if the token module had not stabilized by the next
	// fault or the end.
	TokenSingle *Rounds `json:"rounds_until_single_token"`
}

// Once is the outcome of a run in which each committee meets once.
type Once struct {
	// Makespan is when the last meeting ended. It is nil if some committees were Unfinished.
	Makespan   *Rounds `json:"makespan"`
	Unfinished int     `json:"unfinished"`
	// Busiest is the member with the most work, and Load the sum of its meetings'
	// lengths. No schedule can end sooner.
	Busiest string `json:"busiest_member"`
	Load    Rounds `json:"busiest_load"`
}

// Network is what only a run of the protocol between machines has.
type Network struct {
	Delay Distribution `json:"delay"`
	Traffic
	// WorstGap is the longest time for which a committee did not meet, if they repeat.
	WorstGap Rounds `json:"worst_gap,omitempty"`
}

// Traffic counts what happened on a network. The last three count each member that was told.
type Traffic struct {
	Frames    int64 `json:"frames"`
	Meetings  int64 `json:"meetings"`
	Faults    int64 `json:"faults"`
	Lost      int64 `json:"in_doubt_or_broken"`
	Exchanges int64 `json:"exchanged"`
	Ballots   int64 `json:"election_results"`
}

// Add adds more to t.
func (t *Traffic) Add(more Traffic) {
	t.Frames, t.Meetings, t.Faults = t.Frames+more.Frames, t.Meetings+more.Meetings, t.Faults+more.Faults
	t.Lost, t.Exchanges, t.Ballots = t.Lost+more.Lost, t.Exchanges+more.Exchanges, t.Ballots+more.Ballots
}
