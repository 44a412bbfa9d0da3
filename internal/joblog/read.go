package joblog

import (
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
)

// A Piece is part of a log. Its offsets count from the first byte ever written and leave out the
// mark, so they hold while the log is shortened. Agents send it to clients.
type Piece struct {
	Data  []byte `cbor:"1,keyasint,omitempty"`
	Start int64  `cbor:"2,keyasint,omitempty"` // the offset of Data
	Size  int64  `cbor:"3,keyasint,omitempty"` // the offset at which the log ends for now
}

// End returns the offset from which to read on.
func (p Piece) End() int64 { return p.Start + int64(len(p.Data)) }

// Read returns at most limit bytes of a log, from an offset on. The piece starts later if those
// bytes have been dropped. If the log ends before the offset, somebody has emptied or replaced
// it, and the piece starts earlier: at the first byte that there is.
func Read(path string, from int64, limit int) (Piece, error) {
	file, err := openToRead(path)
	if err != nil {
		return Piece{}, err
	}
	defer file.Close()
	dropped, markSize := readMark(file)
	info, err := file.Stat()
	if err != nil {
		return Piece{}, err
	}
	if !info.Mode().IsRegular() {
		return Piece{}, fmt.Errorf("%s is not a regular file", path)
	}
	p := Piece{Start: from, Size: dropped + max(info.Size()-markSize, 0)}
	if from < dropped || from > p.Size {
		p.Start = dropped
	}
	p.Data = make([]byte, min(int64(limit), p.Size-p.Start))
	n, err := file.ReadAt(p.Data, p.Start-dropped+markSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return Piece{}, err
	}
	p.Data = p.Data[:n]
	return p, nil
}

// openToRead does not wait for a writer if the log is a named pipe.
func openToRead(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}
