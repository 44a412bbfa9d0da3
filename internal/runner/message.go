package runner

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/node"
	"github.com/convene-go/convene/internal/result"
)

// Message is what a member tells its partners in one exchange. It takes some twenty
// bytes, since the messages of a whole meeting travel in one frame.
type Message struct {
	// In the first exchange, if the member is willing to go on.
	Version  int    `cbor:"1,keyasint,omitempty"`
	Identity uint32 `cbor:"2,keyasint,omitempty"` // the start of [plan.Plan.Identity]
	Period   int64  `cbor:"3,keyasint,omitempty"`
	Failures int    `cbor:"4,keyasint,omitempty"`
	Raises   bool   `cbor:"8,keyasint,omitempty"` // it raises the alarm, which the first release does not
	Asked    int64  `cbor:"9,keyasint,omitempty"` // since when it has wanted the plan's lock, in Unix microseconds

	// After a lock or a gate, with a Cause. One that has passed has a Version instead.
	Refusal ledger.Cause `cbor:"10,keyasint,omitempty"`
	Broken  bool         `cbor:"11,keyasint,omitempty"` // see [ledger.Deferral]

	// In the later ones.
	Progress progress       `cbor:"5,keyasint,omitempty"`
	Outcome  result.Outcome `cbor:"6,keyasint,omitempty"`
	Cause    string         `cbor:"7,keyasint,omitempty"`  // with a success, why one of its numbers is out of bounds
	Written  uint64         `cbor:"12,keyasint,omitempty"` // see [plan.Plan.Unwritten]
}

// Consent returns the first message of a member that is willing to attempt a committee. One
// that is not, since it has learnt of a pause or a result after it called, sends the zero Message.
func Consent(t *node.Permit) Message {
	p, version := t.Plan, messageVersion
	for i, more := range []bool{p.Admits(), p.Lock != "", p.Gate != nil} { // each has exchanges of its own
		if more {
			version |= 1 << (8 + i)
		}
	}
	identity := p.Identity(t.Task.Committee)
	return Message{Version: version, Identity: binary.BigEndian.Uint32(identity[:]), Period: t.Period, Failures: int(t.Task.Failures), Raises: true}
}

// Agree reads the first exchange. It returns the attempt's number, or 0 if there is to be no
// attempt; and the position of a member with another plan or release, or -1.
func Agree(mine Message, all []Message) (number, stranger int) {
	if slices.Contains(all, Message{}) {
		return 0, -1
	}
	if i := slices.IndexFunc(all, func(m Message) bool { return m.Version != mine.Version || m.Identity != mine.Identity }); i >= 0 {
		return 0, i
	}
	latest := slices.MaxFunc(all, func(a, b Message) int {
		return cmp.Or(cmp.Compare(a.Period, b.Period), cmp.Compare(a.Failures, b.Failures))
	})
	return latest.Failures + 1, -1
}

// messageVersion changes with the meaning or the sequence of the exchanges.
const messageVersion = 1

// progress is how far a member's part in an attempt has come.
type progress uint8

const (
	pending  progress = iota + 1 // recorded as begun, and waiting for its stage
	starting                     // its probe has not passed yet
	running
	ended // its processes are gone and its result is on disk
)

// Codec carries messages between machines.
type Codec struct{}

// Marshal encodes m.
func (Codec) Marshal(m Message) ([]byte, error) { return cbor.Marshal(m) }

// Unmarshal decodes a message.
func (Codec) Unmarshal(data []byte) (m Message, err error) {
	err = cbor.Unmarshal(data, &m)
	return m, err
}
