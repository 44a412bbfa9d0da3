package cluster

import "github.com/convene-go/convene/internal/algo/wire"

// MaxFrame is the size in bytes of the largest frame that a [Transport] must carry.
const MaxFrame = wire.MaxFrame

// Transport carries frames between processes. It may lose, duplicate, reorder
// and delay them without harm to safety. An address is any string.
//
// Package natsnet implements it over NATS, and [NewMemory] within one process.
type Transport interface {
	// Send passes frame to everybody who listens at address, this process
	// included. It never blocks: a frame that cannot go soon is dropped. Nobody
	// may change frame afterwards.
	Send(address string, frame []byte)

	// Listen calls receive with each frame sent to address, until stop is called.
	// Receive may be called from several goroutines at once, Send's caller among
	// them. It must not block, nor change the frame, which it may keep.
	Listen(address string, receive func(frame []byte)) (stop func(), err error)
}
