package job

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/convene-go/convene/internal/text/phrase"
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

const (
	tailLines    = 20
	tailBytes    = 2 << 10
	rawTailBytes = 4 * tailBytes // of raw output, which cleaning may shrink
)

// Tail returns the end of a log: at most 20 lines and 2 KiB of valid UTF-8 that
// is safe to print on a terminal. Colours are dropped, a line that was redrawn
// keeps its last form, and other control characters are escaped.
func Tail(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return "", err
	}
	raw, err := io.ReadAll(io.NewSectionReader(f, max(info.Size()-rawTailBytes, 0), rawTailBytes))
	return tailOf(raw), err
}

// controlSequence matches ECMA-48's CSI sequences: colours and cursor movements.
var controlSequence = regexp.MustCompile(`\x1b\[[0-?]*[ -/]*[@-~]`)

func tailOf(raw []byte) string {
	text := strings.TrimRight(controlSequence.ReplaceAllString(string(raw), ""), " \t\r\n")
	lines := strings.Split(text, "\n")
	lines = lines[max(len(lines)-tailLines, 0):]
	for i, line := range lines {
		line = strings.TrimRight(line, "\r")
		lines[i] = phrase.Printable(line[strings.LastIndexByte(line, '\r')+1:])
	}
	text = strings.Join(lines, "\n")
	if len(text) <= tailBytes {
		return text
	}
	const ellipsis = "…"
	return ellipsis + strings.ToValidUTF8(text[len(text)-tailBytes+len(ellipsis):], "")
}
