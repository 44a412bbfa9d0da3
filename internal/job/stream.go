package job

import (
	"bytes"
	"errors"
	"sync"
)

// A job's output may be streamAhead bytes ahead of its log on another machine; then the job
// waits. That bounds memory, and what a lease's renewal queues behind. A job that is ending
// must not wait, and loses what passes streamLimit.
const (
	streamAhead = 256 << 10
	streamLimit = 4 * pipeLimit
)

// A stream sends a job's output to the agent. The methods that the loop calls take nil.
type stream struct {
	send func([]byte)

	mu      sync.Mutex
	room    sync.Cond
	ahead   int
	hurried bool
}

func newStream(send func([]byte)) *stream {
	s := &stream{send: send}
	s.room.L = &s.mu
	return s
}

func (s *stream) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.ahead >= streamAhead && !s.hurried {
		s.room.Wait()
	}
	if s.ahead >= streamLimit {
		return 0, errors.New("the job printed faster than its output could be fetched")
	}
	s.ahead += len(data)
	s.send(bytes.Clone(data))
	return len(data), nil
}

func (s *stream) Close() error { return nil }

func (s *stream) written(n int) { s.change(func() { s.ahead -= n }) }

// hurry lets no write wait from now on.
func (s *stream) hurry() { s.change(func() { s.hurried = true }) }

func (s *stream) change(do func()) {
	if s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		do()
		s.room.Broadcast()
	}
}

// A transcript is the agent's end of a stream. It writes the log in a goroutine of its
// own, so that a slow disk delays neither other jobs nor the lease.
type transcript struct {
	log  *sink
	wake chan struct{}
	done chan struct{}

	mu      sync.Mutex
	pending []byte
}

func newTranscript(log *sink, written func(n int)) *transcript {
	t := &transcript{log: log, wake: make(chan struct{}, 1), done: make(chan struct{})}
	go func() {
		defer close(t.done)
		unreported := 0
		for range t.wake {
			t.mu.Lock()
			data := t.pending
			t.pending = nil
			t.mu.Unlock()
			t.log.write(data)
			if unreported += len(data); unreported >= streamAhead/4 {
				written(unreported)
				unreported = 0
			}
		}
	}()
	return t
}

func (t *transcript) add(data []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pending = append(t.pending, data...)
	select {
	case t.wake <- struct{}{}:
	default:
	}
}

// close returns once all that was added is in the log. Nothing may be added afterwards.
func (t *transcript) close() error {
	close(t.wake)
	<-t.done
	return t.log.Close()
}
