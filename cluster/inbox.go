package cluster

import "sync"

// inboxBytes bounds the frames that wait for a member. More are lost, like any frame.
const inboxBytes = 4 << 20

// inbox takes frames from the transport without ever blocking it.
type inbox struct {
	bell chan struct{}

	mu     sync.Mutex
	frames [][]byte
	bytes  int
}

func newInbox() *inbox { return &inbox{bell: make(chan struct{}, 1)} }

func (b *inbox) put(frame []byte) {
	const overhead = 64
	b.mu.Lock()
	if b.bytes < inboxBytes {
		b.frames, b.bytes = append(b.frames, frame), b.bytes+len(frame)+overhead
	}
	b.mu.Unlock()
	b.ring()
}

func (b *inbox) ring() {
	select {
	case b.bell <- struct{}{}:
	default:
	}
}

// take returns the waiting frames, in exchange for a slice that is finished with.
func (b *inbox) take(spare [][]byte) [][]byte {
	clear(spare)
	b.mu.Lock()
	defer b.mu.Unlock()
	frames := b.frames
	b.frames, b.bytes = spare[:0], 0
	return frames
}
