package natsnet

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/convene-go/convene/cluster"
)

func piecesOf(sealed []byte, limit int) (pieces [][]byte) {
	for piece := range split(sealed, limit) {
		pieces = append(pieces, slices.Clone(piece))
	}
	return pieces
}

func TestEveryFrameFitsASmallMaxPayload(t *testing.T) {
	for _, conf := range []string{"max_payload: 1024", "accounts { A: {users: [{user: u, password: p}], limits: {max_payload: 1024}} }"} {
		config := Config{URL: "u:p@" + runServer(t, conf).address}
		from, to := start(t, config), start(t, config)
		box := listen(t, to, "x")
		reach(t, from, to)
		var want []string
		for _, size := range []int{0, minPayload - headerSize, minPayload - headerSize + 1, cluster.MaxFrame} {
			want = append(want, strings.Repeat("0123456", size)[:size])
			from.Send("x", []byte(want[len(want)-1]))
		}
		reach(t, from, to)
		if !slices.Equal(box.all(), want) {
			t.Errorf("%s: got %d frames, want the %d sent", conf, len(box.all()), len(want))
		}
	}
}

func TestAFrameThatFitsKeepsTheBytesOfTheFirstRelease(t *testing.T) {
	want := []byte("\x01\x00\x00\x00\x00\x00\x00\x01\x02frame")
	if got := piecesOf(seal(258, []byte("frame")), len(want)); len(got) != 1 || !bytes.Equal(got[0], want) {
		t.Errorf("got %q", got)
	}
}

func TestPiecesGiveTheirFrameOrNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		frames, lossy := map[uint64][]byte{}, rapid.Bool().Draw(t, "lossy")
		var streams [][][]byte
		for id := range uint64(3) {
			frames[id] = seal(id, rapid.SliceOfN(rapid.Byte(), 0, 100).Draw(t, "frame"))
			// Each comes twice, as through two connections.
			streams = append(streams, piecesOf(frames[id], 32), piecesOf(frames[id], 32))
		}
		var a assembler
		arrived := map[uint64]bool{}
		for len(streams) > 0 {
			i := rapid.IntRange(0, len(streams)-1).Draw(t, "stream")
			piece := streams[i][0]
			if streams[i] = streams[i][1:]; len(streams[i]) == 0 {
				streams = slices.Delete(streams, i, i+1)
			}
			if lossy && rapid.Bool().Draw(t, "lost") {
				continue
			}
			if sealed, whole := a.add(piece); whole {
				id, _, _ := unseal(sealed)
				if arrived[id] = true; !bytes.Equal(sealed, frames[id]) {
					t.Fatalf("got %x, want %x", sealed, frames[id])
				}
			}
		}
		if !lossy && len(arrived) < len(frames) {
			t.Fatalf("only %v arrived", arrived)
		}
	})
}

func TestUnfinishedFramesTakeBoundedMemory(t *testing.T) {
	var a assembler
	for id := range uint64(4 * assemblyBytes / cluster.MaxFrame) {
		for piece := range split(seal(id, make([]byte, cluster.MaxFrame)), minPayload) {
			a.add(piece)
			break
		}
	}
	a.add(piecesOf(seal(1<<40, make([]byte, 4*assemblyBytes)), 1<<20)[0])
	held := 0
	for _, frames := range []map[uint64][]byte{a.newer, a.older} {
		for _, sealed := range frames {
			held += cap(sealed)
		}
	}
	if held > 2*assemblyBytes {
		t.Errorf("%d bytes are held", held)
	}
}
