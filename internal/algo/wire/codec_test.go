package wire

import (
	"encoding/hex"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/convene-go/convene/hypergraph"
)

func junk(t testing.TB, seed uint64) Junk {
	g, err := hypergraph.FromLists([][]string{{"a", "b"}, {"a", "b", "c"}, {"a"}})
	if err != nil {
		t.Fatal(err)
	}
	r := rand.New(rand.NewPCG(seed, 0))
	return Junk{r, New(g, "a", NewConfig(Policy(seed%4), 5), func() Stamp { return Stamp(r.Uint64() | 8) })}
}

// FuzzDecode demands that what decodes at all survives a round trip, and that a
// member in any state can take it.
func FuzzDecode(f *testing.F) {
	for seed := range uint64(200) {
		frame := junk(f, seed).Frame(int(seed % 2))
		f.Add(frame.Encode(), seed)
	}
	f.Fuzz(func(t *testing.T, data []byte, seed uint64) {
		frame, err := Decode(data)
		if err != nil {
			return
		}
		if again, err := Decode(frame.Encode()); err != nil || again != frame {
			t.Fatalf("%+v came back as %+v, %v", frame, again, err)
		}
		j := junk(t, seed)
		j.Corrupt()
		j.M.Receive(&frame)
		j.M.Tick()
		j.M.Flush(func(f *Frame) {
			if _, err := Decode(f.Encode()); err != nil {
				t.Fatalf("sent %+v: %v", f, err)
			}
		})
	})
}

// A fleet is upgraded one host at a time, so version 1 must stay as it is.
func TestVersion1IsStable(t *testing.T) {
	key := KeyOf("a+b", []string{"a", "b"})
	frame := Frame{"a", "b", 1, 2, 3, 4, 5, true, State{
		Word{6, Keys(key), 7, -8, "a", Attempt{9, "a", key}, Working, 10, "v", Pack([]string{"v", "w"}), 11, 12, true, 13, 14, true, 15, 16, true},
		Branch{"a", 17, true, true, 18, 19}, Claim{key, 20}, key, true,
	}}
	const want = "01b8240141610241620301040205030604070508f50a060b50cb9732e6d52fb02f47ce2ab134c77a8c0c070d270e41610fa301090241610350cb9732e6d52fb02f47ce2ab134c77a8c1003110a124176134401760177140b150c16f5170d18180e1819f5181a0f181b10181cf518284161182911182af5182bf5182c12182d131832a20150cb9732e6d52fb02f47ce2ab134c77a8c0214183350cb9732e6d52fb02f47ce2ab134c77a8c1834f5"
	if got := hex.EncodeToString(frame.Encode()); got != want {
		t.Errorf("the frame is now\n%s", got)
	}
}

func TestTheLargestFrameFits(t *testing.T) {
	name, key := strings.Repeat("n", hypergraph.MaxNameLength), KeyOf("", nil)
	value := strings.Repeat("v", MaxValue(2))
	const most = 1<<64 - 1
	frame := Frame{name, name, most, most, most, most, most, true, State{
		Word{most, Keys(strings.Repeat(string(key), MaxOffers)), most, -1 << 31, name, Attempt{most, name, key}, Working,
			most, "", Pack([]string{value, value}), most, most, true, most, most, true, most, most, true},
		Branch{name, 15, true, true, most, most}, Claim{key, most}, key, true,
	}}
	if got, err := Decode(frame.Encode()); err != nil || got != frame {
		t.Errorf("a frame of %d bytes: %v", len(frame.Encode()), err)
	}
}
