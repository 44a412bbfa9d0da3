package cluster

import (
	"slices"
	"sync"
)

// NewMemory returns a [Transport] between the goroutines of one process. It
// loses only frames that are over [MaxFrame] or that nobody listens for.
//
// Members that join over it, with nothing wrapped around it, cannot lose each other: however
// slow or suspended the process is, they suspect only one that has closed or not joined.
func NewMemory() Transport { return &memory{listeners: map[string][]*listener{}} }

type memory struct {
	mu        sync.RWMutex
	listeners map[string][]*listener // a slice is replaced, never changed
}

type listener struct{ receive func([]byte) }

func (m *memory) Send(address string, frame []byte) {
	if len(frame) > MaxFrame {
		return
	}
	m.mu.RLock()
	listeners := m.listeners[address]
	m.mu.RUnlock()
	for _, l := range listeners {
		l.receive(frame)
	}
}

func (m *memory) listens(address string) bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.listeners[address] != nil
}

func (m *memory) Listen(address string, receive func([]byte)) (func(), error) {
	l := &listener{receive}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.listeners[address] = append(slices.Clip(m.listeners[address]), l)
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		rest := slices.DeleteFunc(slices.Clone(m.listeners[address]), func(x *listener) bool { return x == l })
		m.listeners[address] = rest
		if len(rest) == 0 {
			delete(m.listeners, address)
		}
	}, nil
}
