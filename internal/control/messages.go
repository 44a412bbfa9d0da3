// Package control watches and steers a plan from outside its processes. A [Server] answers
// for one process, through a socket in the state folder and over the agents' transport. A
// [Client] asks them all, reads the journals of those that do not run, and makes a
// [Snapshot] of the whole.
package control

import (
	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/joblog"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

type operation uint8

const (
	rollOp    operation = iota + 1 // who are you, and what are your members doing?
	recordsOp                      // what has changed since After, for your members and Also?
	ordersOp                       // take these notes
	abortOp
	reloadOp
	gistOp       // how do your members' committees stand? The first release does not know this one.
	committeesOp // what are the records of these Committees?
	logOp        // what does the log of Member's job in this Attempt of Committee hold, from Offset on?
	stayOp       // somebody follows your logs, so do not end at once
)

type request struct {
	Op      operation     `cbor:"1,keyasint"`
	After   uint64        `cbor:"2,keyasint,omitempty"`
	Also    []string      `cbor:"3,keyasint,omitempty"`
	Detail  Detail        `cbor:"4,keyasint,omitempty"`
	Notes   []result.Note `cbor:"5,keyasint,omitempty"`
	Member  string        `cbor:"6,keyasint,omitempty"`
	Meeting uint64        `cbor:"7,keyasint,omitempty"`
	Others  bool          `cbor:"8,keyasint,omitempty"` // Also is everybody

	Committees []hypergraph.CommitteeID `cbor:"9,keyasint,omitempty"` // of a plan with this Layout
	Layout     result.Digest            `cbor:"10,keyasint,omitzero"`

	Committee string `cbor:"11,keyasint,omitempty"`
	Attempt   int    `cbor:"12,keyasint,omitempty"`
	Offset    int64  `cbor:"13,keyasint,omitempty"`

	Numbers bool `cbor:"14,keyasint,omitempty"` // are wanted whatever the Detail
}

type answer struct {
	Boot  uint64        `cbor:"1,keyasint"`
	Error string        `cbor:"2,keyasint,omitempty"`
	Notes []result.Note `cbor:"3,keyasint,omitempty"`

	// To rollOp:
	Members    []string                         `cbor:"4,keyasint,omitempty"`
	Address    string                           `cbor:"13,keyasint,omitempty"` // none under "convene run"
	Host       string                           `cbor:"15,keyasint,omitempty"`
	Plan       plan.Description                 `cbor:"5,keyasint,omitempty"`
	Keeper     bool                             `cbor:"14,keyasint,omitempty"`
	Activities []Activity                       `cbor:"6,keyasint,omitempty"`
	Blockers   map[string]ledger.Blocker        `cbor:"7,keyasint,omitempty"` // by partner
	Disputed   map[result.Digest]ledger.Blocker `cbor:"8,keyasint,omitempty"` // by committee
	Problems   []string                         `cbor:"9,keyasint,omitempty"`

	Deferrals map[result.Digest]ledger.Deferral `cbor:"20,keyasint,omitempty"` // by committee
	Uses      map[string]int                    `cbor:"21,keyasint,omitempty"` // by counter
	Stale     ledger.Blocker                    `cbor:"22,keyasint,omitzero"`
	Untold    int                               `cbor:"30,keyasint,omitempty"`
	Draining  bool                              `cbor:"23,keyasint,omitempty"`

	// To recordsOp:
	Records []*result.Record `cbor:"10,keyasint,omitempty"`
	Upto    uint64           `cbor:"11,keyasint,omitempty"`
	More    bool             `cbor:"12,keyasint,omitempty"`

	// To gistOp:
	Gists        map[string][]ledger.Gist `cbor:"16,keyasint,omitempty"` // by local member, beside its committees
	Uneventful   ledger.Work              `cbor:"17,keyasint,omitzero"`
	FirstDue     int64                    `cbor:"18,keyasint,omitempty"`
	UneventfulBy map[string]ledger.Work   `cbor:"31,keyasint,omitempty"` // by local member

	// To logOp:
	Piece *joblog.Piece `cbor:"19,keyasint,omitempty"` // nil if there is no such log
}

// Detail says how much a snapshot holds.
type Detail bool

// The levels of detail.
const (
	Brief Detail = false // output, log and numbers only of what went wrong
	Full  Detail = true
)

// trim keeps the numbers if asked to. A plan with bounds needs them to tell what has succeeded.
func (d Detail) trim(r *result.Record, numbers bool) {
	if d == Brief && r.Outcome == result.Succeeded {
		r.Output, r.Log = "", ""
		if !numbers {
			r.Numbers = nil
		}
	}
}
