package natsnet

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"

	"github.com/convene-go/convene/cluster"
)

// A frame travels as one NATS message on the subject convene.NAMESPACE.ADDRESS,
// behind a version byte and an id that is the same on all its copies.
const (
	packetVersion = 1
	headerSize    = 1 + 8
)

// packet is a frame on its way out. Every link shares its data.
type packet struct {
	subject string
	data    []byte
}

func seal(id uint64, frame []byte) []byte {
	data := append(make([]byte, 0, headerSize+len(frame)), packetVersion)
	return append(binary.BigEndian.AppendUint64(data, id), frame...)
}

func unseal(data []byte) (id uint64, frame []byte, ok bool) {
	if len(data) < headerSize || len(data) > headerSize+cluster.MaxFrame || data[0] != packetVersion {
		return 0, nil, false
	}
	return binary.BigEndian.Uint64(data[1:]), data[headerSize:], true
}

// maxPlainToken keeps a subject, escapes included, far below the 4096 bytes at
// which a server closes the connection.
const maxPlainToken = 128

// token turns any text into one token of a subject, different for different
// texts. Plain names stay readable, for whoever writes a cluster's permissions.
func token(text string) string {
	if text == "" || len(text) > maxPlainToken {
		sum := sha256.Sum256([]byte(text))
		return "=" + hex.EncodeToString(sum[:])
	}
	out := make([]byte, 0, 64)
	for _, c := range []byte(text) {
		if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '-' || c == '_' || c == '/' {
			out = append(out, c)
		} else {
			out = hex.AppendEncode(append(out, '%'), []byte{c})
		}
	}
	return string(out)
}

// recentSize is the least number of ids that recent remembers.
const recentSize = 1 << 14

// recent remembers the latest ids in bounded memory. A copy whose id has been
// forgotten is delivered again, which a cluster.Transport may do.
type recent struct{ newer, older map[uint64]struct{} }

// add reports whether id is new.
func (r *recent) add(id uint64) bool {
	if _, ok := r.newer[id]; ok {
		return false
	}
	if _, ok := r.older[id]; ok {
		return false
	}
	if r.newer == nil || len(r.newer) == recentSize {
		r.newer, r.older = map[uint64]struct{}{}, r.newer
	}
	r.newer[id] = struct{}{}
	return true
}
