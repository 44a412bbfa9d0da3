package job

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

// An output copies what a tree prints to its log, and remembers the end of it.
// The tree writes to a pipe and not to the log itself, which a script's
// ">/dev/stderr" would truncate.
type output struct {
	path string
	pipe *os.File
	log  *os.File // nil if there is none
	tail []byte
	err  error // the first failure to write the log
	done chan struct{}
}

// pipeLimit is the most that a pipe holds, unless root has enlarged it.
const pipeLimit = 1 << 20

// Buffers are borrowed for one read, so that a quiet job holds none.
var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// capture returns an output and the descriptor that feeds it.
func capture(path string) (*output, int, error) {
	o := &output{path: path, done: make(chan struct{})}
	if path != "" {
		var err error
		if o.log, err = openLog(path); err != nil {
			return nil, 0, fmt.Errorf("cannot open the log: %w", err)
		}
	}
	var ends [2]int
	if err := syscall.Pipe(ends[:]); err != nil {
		o.log.Close()
		return nil, 0, fmt.Errorf("cannot make a pipe: %w", err)
	}
	// No fork can come in between: this goroutine is the only one that forks.
	syscall.CloseOnExec(ends[0])
	syscall.CloseOnExec(ends[1])
	_ = syscall.SetNonblock(ends[0], true)
	o.pipe = os.NewFile(uintptr(ends[0]), "output")
	go o.copy()
	return o, ends[1], nil
}

func openLog(path string) (*os.File, error) {
	const flags = os.O_WRONLY | os.O_CREATE | os.O_APPEND
	f, err := os.OpenFile(path, flags, 0o666)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(path), 0o777); err == nil {
			f, err = os.OpenFile(path, flags, 0o666)
		}
	}
	return f, err
}

// note adds a line of our own to a log, if it can.
func note(path, text string) {
	if path == "" {
		return
	}
	if f, err := openLog(path); err == nil {
		defer f.Close()
		fmt.Fprintln(f, "convene:", text)
	}
}

func (o *output) copy() {
	defer close(o.done)
	raw, _ := o.pipe.SyscallConn() // fails only for a nil file
	for ended := false; !ended; {
		err := raw.Read(func(fd uintptr) bool {
			n, err := o.move(fd)
			ended = n <= 0
			return !errors.Is(err, syscall.EAGAIN)
		})
		if err != nil { // finish has been called
			_ = raw.Control(o.drain)
			break
		}
	}
	if o.log != nil {
		o.err = cmp.Or(o.err, o.log.Close())
	}
}

func (o *output) drain(fd uintptr) {
	for moved := 0; moved < pipeLimit; {
		n, _ := o.move(fd)
		if n <= 0 {
			return
		}
		moved += n
	}
}

// move copies what one read yields. A full disk does not stop the reading, or
// the job would hang.
func (o *output) move(fd uintptr) (int, error) {
	buf := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buf)
	n, err := syscall.Read(int(fd), buf[:])
	if n <= 0 {
		return n, err
	}
	if o.log != nil && o.err == nil {
		_, o.err = o.log.Write(buf[:n])
	}
	o.tail = append(o.tail, buf[max(n-rawTailBytes, 0):n]...)
	if extra := len(o.tail) - rawTailBytes; extra > 0 {
		o.tail = o.tail[:copy(o.tail, o.tail[extra:])]
	}
	return n, nil
}

// finish takes what is left in the pipe and returns the tail. It does not wait
// for the pipe's end, since a daemon may have been passed the other side, as
// ssh's connection sharing does.
func (o *output) finish() (string, error) {
	_ = o.pipe.SetReadDeadline(time.Unix(0, 1))
	<-o.done
	o.pipe.Close()
	return tailOf(o.tail), o.err
}
