package via

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A host speaks in lines: the marker, a word, and a detail. Whatever else its login
// scripts print is passed over, and srun, which forwards whole lines, holds nothing back.
const (
	marker = "convene-says: "
	// pieceSize keeps a line of data within PIPE_BUF, so that no other writer can cut it.
	pieceSize = 3000
)

func say(w io.Writer, word, detail string) error {
	_, err := fmt.Fprintf(w, "%s%s %s\n", marker, word, strings.ReplaceAll(detail, "\n", " "))
	return err
}

// A speaker sends bytes as such lines.
type speaker struct{ io.WriteCloser }

func (s speaker) Write(data []byte) (n int, err error) {
	for piece := range slices.Chunk(data, pieceSize) {
		if err := say(s.WriteCloser, "data", base64.StdEncoding.EncodeToString(piece)); err != nil {
			return n, err
		}
		n += len(piece)
	}
	return n, nil
}

// A listener reads them.
type listener struct {
	lines  *bufio.Reader
	unread []byte
}

func newListener(r io.Reader) listener { return listener{lines: bufio.NewReaderSize(r, 16<<10)} }

func (l *listener) hear() (word, detail string, err error) {
	for {
		line, err := l.lines.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			continue // too long to be ours
		} else if err != nil {
			return "", "", err
		}
		if _, said, ok := bytes.Cut(line, []byte(marker)); ok {
			word, detail, _ = strings.Cut(string(bytes.TrimRight(said, "\r\n")), " ")
			return word, detail, nil
		}
	}
}

func (l *listener) Read(into []byte) (int, error) {
	for len(l.unread) == 0 {
		word, detail, err := l.hear()
		if err == nil && word == "data" {
			l.unread, err = base64.StdEncoding.DecodeString(detail)
		}
		if err != nil {
			return 0, err
		}
	}
	n := copy(into, l.unread)
	l.unread = l.unread[n:]
	return n, nil
}
