package result

import (
	"slices"
	"time"
)

// Batch is what one write to a journal changes, all or nothing.
type Batch struct {
	Forget  bool // delete every record first
	Drop    []Key
	Records []*Record
	Notes   []Note
	Header  *Header
	Fence   uint64 // raises the header's
}

// Contents is all that a journal holds besides its records.
type Contents struct {
	Header Header
	Notes  []Note
	// Holder is the host that last opened the journal and has not closed it, if
	// that is not this host. Its process may have crashed since.
	Holder string
}

// Header is what a journal says of its owner.
type Header struct {
	Members  []string `cbor:"1,keyasint,omitempty"` // those served; none under "convene run"
	Commands Digest   `cbor:"2,keyasint"`           // from plan.Plan.CommandDigest
	// Fence is the greatest fencing number under which the owner began a job.
	// Writing never lowers it.
	Fence uint64 `cbor:"3,keyasint,omitempty"`
	// Closed marks an orderly end, and Clean one while idle and not holding.
	Closed bool `cbor:"4,keyasint,omitempty"`
	Clean  bool `cbor:"5,keyasint,omitempty"`
	// Keeper says that the owner collected everybody's results.
	Keeper bool `cbor:"6,keyasint,omitempty"`
	// Hold is how long a job of its members can outlive the owner. The next process
	// needs it, since its own plan may have shorter times.
	Hold time.Duration `cbor:"7,keyasint,omitempty"`
	// Early says that the owner was stopped while it had work, or while others needed it.
	Early bool `cbor:"8,keyasint,omitempty"`
}

// Used reports whether a process has ever started on the journal.
func (h Header) Used() bool { return h.Commands != Digest{} }

// Serves reports whether the owner served a member.
func (h Header) Serves(member string) bool {
	return h.Members == nil || slices.Contains(h.Members, member)
}
