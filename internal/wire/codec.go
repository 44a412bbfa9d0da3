package wire

import (
	"errors"
	"fmt"

	"github.com/fxamacker/cbor/v2"
)

// Version is the first byte of every frame; a CBOR map follows. A reader ignores
// keys that it does not know, so only a change of meaning needs a new version.
const Version = 1

// The limits of a frame. The first two, with every name at its longest, fit the third.
const (
	MaxOffers = 2000     // committees that one call offers with any one partner
	MaxValues = 24 << 10 // bytes in all the values of one round, packed
	MaxFrame  = 60 << 10
)

// MaxValue returns the most bytes that each member of a committee may bring.
func MaxValue(members int) int { return MaxValues/members - 3 }

// Every string travels as bytes, since keys and values are not text.
var (
	encoder = must(cbor.EncOptions{String: cbor.StringToByteString}.EncMode())
	decoder = must(cbor.DecOptions{
		ByteStringToString: cbor.ByteStringToStringAllowed,
		DupMapKey:          cbor.DupMapKeyEnforcedAPF,
		IndefLength:        cbor.IndefLengthForbidden,
		TagsMd:             cbor.TagsForbidden,
		MaxNestedLevels:    4,
		MaxMapPairs:        128,
		MaxArrayElements:   1024,
	}.DecMode())
)

// must is for calls that fail only if this file is wrong.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Encode returns the frame's bytes.
func (f *Frame) Encode() []byte {
	body := must(encoder.Marshal(f))
	return append(append(make([]byte, 0, 1+len(body)), Version), body...)
}

// Decode reads a frame from bytes of any origin.
func Decode(data []byte) (Frame, error) {
	var f Frame
	switch {
	case len(data) == 0 || len(data) > MaxFrame:
		return f, fmt.Errorf("a frame of %d bytes", len(data))
	case data[0] != Version:
		return f, fmt.Errorf("a frame of version %d, where this build speaks %d", data[0], Version)
	}
	if err := decoder.Unmarshal(data[1:], &f); err != nil {
		return Frame{}, fmt.Errorf("a malformed frame: %w", err)
	}
	if f.From == "" || f.To == "" || f.Phase > Over || len(f.Offers)%KeySize != 0 ||
		len(f.Value) > MaxValues || len(f.Values) > MaxValues {
		return Frame{}, errors.New("a frame with a field out of range")
	}
	return f, nil
}
