package result

import "github.com/fxamacker/cbor/v2"

// The options are constants, so neither call can fail.
var (
	encoding, _ = cbor.EncOptions{Time: cbor.TimeRFC3339NanoUTC}.EncMode()
	decoding, _ = cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: 1 << 24}.DecMode()
)

// Encode returns v in the CBOR that journals and frames share. It panics if T
// is not plain data.
func Encode[T any](v *T) []byte {
	data, err := encoding.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

// Decode undoes [Encode]. It passes over fields that it does not know.
func Decode[T any](data []byte, v *T) error { return decoding.Unmarshal(data, v) }
