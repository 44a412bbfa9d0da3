package fleet

import (
	"errors"
	"time"

	"github.com/convene-go/convene/cluster"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

// version is the first byte of every frame, and of what crosses the socket. CBOR
// follows, to which fields may be added under new numbers.
const version = 1

const (
	maxChunk   = cluster.MaxFrame - 4<<10 // leaves room for a frame's other fields
	maxMessage = 256 << 20                // of the chunks that make one parcel or answer
)

// The addresses, apart from those of package cluster.
const (
	allAgents  = "fleet/agents"
	allKeepers = "fleet/keepers"
)

func memberAddress(name string) string { return "fleet/member/" + name }

type kind uint8

const (
	linkFrame     kind = iota + 1 // a step of a link; with no link yet, a hello
	byeFrame                      // the sender has closed
	claimFrame                    // the sender serves Member: does anybody else?
	recallFrame                   // the sender has just started: what are the controls?
	controlsFrame                 // the reply: Body is a parcel of notes
	requestFrame                  // from a client: Body is a request
	answerFrame                   // to a client: Body is chunk Seq, of Chunks, of an answer
)

type frame struct {
	Kind  kind   `cbor:"1,keyasint"`
	From  uint64 `cbor:"2,keyasint"`           // the sender's boot
	To    uint64 `cbor:"3,keyasint,omitempty"` // the receiver's, if known
	Reply string `cbor:"4,keyasint,omitempty"` // an address of the sender

	Link   uint64 `cbor:"5,keyasint,omitempty"` // the sender's number for this link, or for a request
	Echo   uint64 `cbor:"6,keyasint,omitempty"` // the receiver's
	Ack    uint64 `cbor:"7,keyasint,omitempty"` // the last chunk received, and on disk if it ended a parcel
	Seq    uint64 `cbor:"8,keyasint,omitempty"` // this chunk, from 1; 0 if there is none
	More   bool   `cbor:"9,keyasint,omitempty"` // the parcel goes on
	Chunks uint64 `cbor:"10,keyasint,omitempty"`
	Body   []byte `cbor:"11,keyasint,omitempty"`

	// In a claim:
	Member string    `cbor:"12,keyasint,omitempty"`
	Host   string    `cbor:"13,keyasint,omitempty"`
	Since  time.Time `cbor:"14,keyasint,omitzero"`
}

// parcel is one message on a link. An empty one is a probe.
type parcel struct {
	Greeting *greeting        `cbor:"1,keyasint,omitempty"` // first
	Notes    []result.Note    `cbor:"2,keyasint,omitempty"`
	Records  []*result.Record `cbor:"3,keyasint,omitempty"`
	Synced   bool             `cbor:"4,keyasint,omitempty"` // the sender's past ends here
	// Shared goes with Synced if the plans have different committees. It names
	// those of the sender's that both sides sit in.
	Shared map[result.Digest]string `cbor:"5,keyasint,omitempty"`
}

type greeting struct {
	Members []string         `cbor:"1,keyasint"`
	Keeper  bool             `cbor:"2,keyasint,omitempty"`
	Plan    plan.Description `cbor:"3,keyasint"`
	// Commands is from [plan.Plan.CommandDigest]: what the sender's results stand for.
	Commands result.Digest `cbor:"4,keyasint"`
}

var errVersion = errors.New("the other side runs a release of convene that this one does not understand")

func pack[T any](v *T) []byte { return append([]byte{version}, result.Encode(v)...) }

func unpack[T any](data []byte) (*T, error) {
	if len(data) == 0 || data[0] != version {
		return nil, errVersion
	}
	v := new(T)
	return v, result.Decode(data[1:], v)
}

func unpackFrame(data []byte) (*frame, bool) {
	if len(data) > cluster.MaxFrame {
		return nil, false
	}
	fr, err := unpack[frame](data)
	if err != nil || fr.From == 0 || fr.Kind < linkFrame || fr.Kind > answerFrame {
		return nil, false
	}
	return fr, true
}
