package job

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"
	"time"
)

// A sink is a job's log, or the stream that leads to it. A nil one takes everything.
// A failure does not stop the writers, or a full disk would hang the job.
type sink struct {
	mu  sync.Mutex
	to  io.WriteCloser
	err error // the first failure
}

func (s *sink) write(data []byte) {
	if s == nil || len(data) == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		_, s.err = s.to.Write(data)
	}
}

// Close returns the first failure.
func (s *sink) Close() error {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(s.err, s.to.Close())
}

// An output copies what a tree prints to its log, and remembers the end of it.
// The tree writes to a pipe and not to the log itself, which a script's
// ">/dev/stderr" would truncate.
type output struct {
	pipe  *os.File
	log   *sink
	tail  []byte
	ended bool // nobody has the pipe's other side
	done  chan struct{}
}

// pipeLimit is the most that a pipe holds, unless root has enlarged it.
const pipeLimit = 1 << 20

// Buffers are borrowed for one read, so that a quiet job holds none.
var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// capture returns an output, whose copy must be called, and the descriptor that feeds it.
func capture(log *sink) (*output, int, error) {
	var ends [2]int
	if err := syscall.Pipe(ends[:]); err != nil {
		return nil, 0, fmt.Errorf("cannot make a pipe: %w", err)
	}
	// No fork can come in between: this goroutine is the only one that forks.
	syscall.CloseOnExec(ends[0])
	syscall.CloseOnExec(ends[1])
	_ = syscall.SetNonblock(ends[0], true)
	return &output{pipe: os.NewFile(uintptr(ends[0]), "output"), log: log, done: make(chan struct{})}, ends[1], nil
}

func (o *output) copy() {
	defer close(o.done)
	raw, _ := o.pipe.SyscallConn() // fails only for a nil file
	for !o.ended {
		if raw.Read(func(fd uintptr) bool { return o.move(fd) > 0 || o.ended }) != nil { // finish has been called
			_ = raw.Control(o.drain)
			break
		}
	}
	if o.ended {
		o.pipe.Close()
	}
}

func (o *output) drain(fd uintptr) {
	for moved, n := 0, 1; n > 0 && moved < pipeLimit; moved += n {
		n = o.move(fd)
	}
}

// move copies what one read yields, and returns its size.
func (o *output) move(fd uintptr) int {
	buf := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buf)
	n, err := syscall.Read(int(fd), buf[:])
	if n <= 0 {
		o.ended = !errors.Is(err, syscall.EAGAIN)
		return 0
	}
	o.log.write(buf[:n])
	o.tail = append(o.tail, buf[max(n-rawTailBytes, 0):n]...)
	if extra := len(o.tail) - rawTailBytes; extra > 0 {
		o.tail = o.tail[:copy(o.tail, o.tail[extra:])]
	}
	return n
}

// finish takes what is left in the pipe and returns the tail. It does not wait
// for the pipe's end, since a daemon may have been passed the other side, as
// ssh's connection sharing does.
func (o *output) finish() string {
	if o == nil {
		return ""
	}
	_ = o.pipe.SetReadDeadline(time.Unix(0, 1))
	<-o.done
	return tailOf(o.tail)
}

// release returns the pipe if somebody may still write to it, for the caller to close.
func (o *output) release() *os.File {
	if o == nil {
		return nil
	}
	select {
	case <-o.done:
		if !o.ended {
			return o.pipe
		}
	default: // the log hangs
		go o.pipe.Close()
	}
	return nil
}
