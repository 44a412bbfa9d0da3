package job

import (
	"bufio"
	"encoding/gob"
	"io"
	"sync"
)

// Agent and supervisor talk over a pair of pipes. The supervisor's argument
// carries the protocol's version, in case the binary has been replaced.
const (
	supervisorArg = "--supervise-jobs=1"
	requestsFD    = 3
	repliesFD     = 4
)

// A mark names one tree of processes, which on Linux all inherit it.
// The upper bits, drawn at random, tell one supervisor's marks from another's.
// Jobs have even marks, and a job's cleanup has the next one.
type mark uint64

// A request starts a job, stops it or renews its deadline.
type request struct {
	Job      mark
	Start    *Spec
	Stop     Cause
	Reason   string
	Deadline Instant
}

// A reply tells that a process has begun, or that a job is over.
type reply struct {
	Job     mark
	PID     int
	Outcome *Outcome
}

// An outbox sends messages in order and never blocks, so that neither process
// can be stalled by the other being frozen.
type outbox[M request | reply] struct {
	mu     sync.Mutex
	queue  []M
	wake   chan struct{}
	closed bool
}

func newOutbox[M request | reply](w io.WriteCloser) *outbox[M] {
	o := &outbox[M]{wake: make(chan struct{}, 1)}
	go func() {
		defer w.Close()
		buf := bufio.NewWriter(w)
		enc := gob.NewEncoder(buf)
		for range o.wake {
			o.mu.Lock()
			batch := o.queue
			o.queue = nil
			o.mu.Unlock()
			// A write fails only if the peer is dead, which receive reports.
			for i := range batch {
				_ = enc.Encode(&batch[i])
			}
			_ = buf.Flush()
		}
	}()
	return o
}

func (o *outbox[M]) send(m M) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return
	}
	o.queue = append(o.queue, m)
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

// close closes the pipe once everything has been written.
func (o *outbox[M]) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.closed {
		o.closed = true
		close(o.wake)
	}
}

// receive passes messages to handle until the peer has gone.
func receive[M request | reply](r io.ReadCloser, handle func(M)) {
	defer r.Close()
	for dec := gob.NewDecoder(r); ; {
		var m M
		if dec.Decode(&m) != nil {
			return
		}
		handle(m)
	}
}
