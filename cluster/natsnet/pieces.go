package natsnet

import (
	"encoding/binary"
	"iter"

	"github.com/convene-go/convene/cluster"
)

// A sealed frame that exceeds a server's max_payload travels in pieces. Each has a
// version byte of its own, which a release without pieces drops, and then the frame's
// id, the piece's offset in the sealed frame, and the size of that.
const (
	pieceVersion    = 2
	pieceHeaderSize = 1 + 8 + 4 + 4

	// minPayload is the least max_payload, at which the largest frame takes 62 pieces.
	minPayload = 1024

	// An assembler holds at most twice assemblyBytes. Each frame is charged its whole
	// size and assemblyOverhead at its first piece.
	assemblyBytes    = 8 << 20
	assemblyOverhead = 128
)

// split yields the messages of at most limit bytes that carry a sealed frame: the frame
// itself if it fits. A message is valid only until the next.
func split(sealed []byte, limit int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if len(sealed) <= limit {
			yield(sealed)
			return
		}
		piece, room := make([]byte, 0, limit), limit-pieceHeaderSize
		for offset := 0; offset < len(sealed); offset += room {
			piece = append(append(piece[:0], pieceVersion), sealed[1:headerSize]...)
			piece = binary.BigEndian.AppendUint32(piece, uint32(offset))
			piece = binary.BigEndian.AppendUint32(piece, uint32(len(sealed)))
			if !yield(append(piece, sealed[offset:min(offset+room, len(sealed))]...)) {
				return
			}
		}
	}
}

// assembler joins pieces in bounded memory. NATS keeps one sender's messages in order, so
// a piece that is not the next is a copy, or follows a loss; the frame is then lost too,
// and forgotten as later ones push it out.
type assembler struct {
	newer, older map[uint64][]byte // by id; the capacity is the frame's size
	charged      int               // to newer
}

// add returns the sealed frame that message completes. Anything but a piece is whole as it is.
func (a *assembler) add(message []byte) (sealed []byte, whole bool) {
	if len(message) <= pieceHeaderSize || message[0] != pieceVersion {
		return message, true
	}
	id, body := binary.BigEndian.Uint64(message[1:]), message[pieceHeaderSize:]
	offset, size := int64(binary.BigEndian.Uint32(message[9:])), int64(binary.BigEndian.Uint32(message[13:]))
	if size > headerSize+cluster.MaxFrame || offset+int64(len(body)) > size {
		return message, true
	}
	home := a.newer
	if a.older[id] != nil {
		home = a.older
	}
	if sealed = home[id]; sealed == nil && offset == 0 {
		sealed, home = make([]byte, 0, size), a.roomFor(int(size))
	}
	if offset != int64(len(sealed)) || size != int64(cap(sealed)) {
		return nil, false
	}
	if sealed = append(sealed, body...); len(sealed) < cap(sealed) {
		home[id] = sealed
		return nil, false
	}
	delete(home, id)
	return sealed, true
}

func (a *assembler) roomFor(size int) map[uint64][]byte {
	cost := size + assemblyOverhead
	if a.charged += cost; a.newer == nil || a.charged > assemblyBytes {
		a.newer, a.older, a.charged = map[uint64][]byte{}, a.newer, cost
	}
	return a.newer
}
