package wire

import (
	"bytes"
	"encoding/hex"
	"testing"

	"github.com/fxamacker/cbor/v2"
)

// FuzzALibraryAgrees demands that a CBOR library, going by the fields' tags, reads what
// Decode accepts as the same frame, and writes the same bytes for it as Encode.
func FuzzALibraryAgrees(f *testing.F) {
	writer, err := cbor.EncOptions{String: cbor.StringToByteString}.EncMode()
	if err != nil {
		f.Fatal(err)
	}
	reader, err := cbor.DecOptions{ByteStringToString: cbor.ByteStringToStringAllowed}.DecMode()
	if err != nil {
		f.Fatal(err)
	}
	for seed := range uint64(200) {
		frame := junk(f, seed).Frame(int(seed % 2))
		data, err := writer.Marshal(frame)
		if ours := frame.Encode(); err != nil || !bytes.Equal(ours[1:], data) {
			f.Fatalf("%+v is written as\n%x, and by the library as\n%x, %v", frame, ours[1:], data, err)
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		ours, err := Decode(append([]byte{Version}, data...))
		if err != nil {
			return
		}
		// The library is stricter about the values of unknown keys, which Decode only skips.
		var theirs Frame
		if err := reader.Unmarshal(data, &theirs); err == nil && theirs != ours {
			t.Fatalf("read %+v, and the library %+v", ours, theirs)
		}
		if written, err := writer.Marshal(ours); err != nil || !bytes.Equal(written, ours.Encode()[1:]) {
			t.Fatalf("%+v is written differently: %v", ours, err)
		}
	})
}

func TestUnknownKeysAreSkippedAndMalformedMapsRefused(t *testing.T) {
	const names = "014161" + "024162" // from a to b
	for _, c := range []struct {
		what, body string
		good       bool
	}{
		{"only the names", "a2" + names, true},
		{"an unknown key between known ones", "a4" + names + "09" + "8201a1616100" + "0c00", true},
		{"an unknown key last", "a3" + names + "1863" + "fb3ff0000000000000", true},
		{"an unknown key in a claim", "a3" + names + "1832" + "a1036178", true},
		{"a key twice", "a3" + names + "024162", false},
		{"descending keys", "a4" + names + "0400" + "0300", false},
		{"a key that is text", "a3" + names + "616100", false},
		{"the greatest key", "a3" + names + "1bffffffffffffffff", false},
		{"fewer pairs than promised", "bbffffffffffffffff" + names, false},
		{"a string beyond the end", "a3" + names + "12" + "5bffffffffffffffff", false},
		{"an array beyond the end", "a3" + names + "09" + "9bffffffffffffffff", false},
		{"bytes after the end", "a2" + names + "00", false},
		{"an indefinite length", "bf" + names + "ff", false},
		{"a tag", "a3" + names + "09" + "c100", false},
		{"deep nesting", "a3" + names + "09" + "818181818100", false},
		{"a string for a number", "a3" + names + "03" + "40", false},
		{"a number for a flag", "a3" + names + "08" + "01", false},
		{"a phase of 256", "a3" + names + "10" + "190100", false},
		{"an urgency below every int", "a3" + names + "0d" + "3bffffffffffffffff", false},
	} {
		data, err := hex.DecodeString("01" + c.body)
		if err != nil {
			t.Fatal(err)
		}
		if f, err := Decode(data); (err == nil) != c.good || c.good && f != (Frame{From: "a", To: "b"}) {
			t.Errorf("%s: %+v, %v", c.what, f, err)
		}
	}
}
