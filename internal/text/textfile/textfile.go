// Package textfile reads text however it was saved, and returns it as UTF-8
// with "\n" line ends and no byte-order mark. It undoes gzip, Windows-1252, and
// UTF-16 and UTF-32 with their marks, and keeps the line numbers.
package textfile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/convene-go/convene/hypergraph"
)

const (
	chunkSize = 64 << 10
	gzipMark  = "\x1f\x8b"
)

// ReadFile is [Read] on a file. Its errors do not repeat the path.
func ReadFile(path string, limit int) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", withoutPath(err)
	}
	defer f.Close()
	return Read(f, limit)
}

// Read decodes all of r. It refuses binary data, and more than limit bytes
// (after gzip) with an error that wraps [hypergraph.ErrTooLarge].
func Read(r io.Reader, limit int) (string, error) {
	size := 0
	if f, ok := r.(fs.File); ok {
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			if info.Size() > int64(limit) {
				return "", tooLarge(limit)
			}
			size = int(info.Size())
		}
	}
	in := bufio.NewReader(&sticky{Reader: r})
	r = in
	if head, _ := in.Peek(len(gzipMark)); string(head) == gzipMark {
		var err error
		if r, size, err = unzip(in, limit); err != nil {
			return "", err
		}
	}
	raw, err := readAll(r, size, limit)
	if err != nil {
		return "", withoutPath(err)
	}
	return decode(raw)
}

// readAll reads in chunks instead of growing one buffer, so that a stream over the
// limit costs no more memory than was read. A file of known size is a single chunk.
func readAll(r io.Reader, size, limit int) (string, error) {
	var chunks []string
	buffer := make([]byte, 4<<10)
	for total, want := 0, max(size+1, len(buffer)); ; want = chunkSize {
		var chunk strings.Builder
		chunk.Grow(want)
		n, err := io.CopyBuffer(&chunk, io.LimitReader(r, int64(want)), buffer)
		if err != nil {
			return "", err
		}
		total += int(n)
		if total > limit {
			return "", tooLarge(limit)
		}
		chunks = append(chunks, chunk.String())
		if int(n) < want {
			return strings.Join(chunks, ""), nil
		}
	}
}

// sticky keeps returning the first error, which a peek would otherwise swallow.
type sticky struct {
	io.Reader
	err error
}

func (s *sticky) Read(p []byte) (n int, err error) {
	if s.err == nil {
		n, s.err = s.Reader.Read(p)
	}
	return n, s.err
}

func tooLarge(limit int) error {
	if limit%(1<<20) == 0 {
		return fmt.Errorf("%w: more than %d MiB", hypergraph.ErrTooLarge, limit>>20)
	}
	return fmt.Errorf("%w: more than %d bytes", hypergraph.ErrTooLarge, limit)
}

func withoutPath(err error) error {
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		return path.Err
	}
	return err
}

// Past freeGrowth bytes, gzip may expand at most maxGrowth times. Real dumps
// shrink by a factor of 10 to 100, and a bomb by 200 to 1000.
const (
	freeGrowth = 32 << 20
	maxGrowth  = 150
)

// unzip returns what a gzip stream holds, and its size. It measures that in a first
// pass, so that a refusal costs no more memory than the packed data.
func unzip(r io.Reader, limit int) (io.Reader, int, error) {
	var packed bytes.Buffer
	z, err := gzip.NewReader(io.TeeReader(io.LimitReader(r, int64(limit)+freeGrowth), &packed))
	size := 0
	for buffer := make([]byte, chunkSize); err == nil; {
		var n int
		n, err = z.Read(buffer)
		size += n
		if size > limit {
			return nil, 0, tooLarge(limit)
		} else if size > freeGrowth && size/maxGrowth > packed.Len() {
			return nil, 0, fmt.Errorf("%w: the gzip data expands more than %d times; if that is meant, unpack it first", hypergraph.ErrTooLarge, maxGrowth)
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, 0, fmt.Errorf("the gzip data is damaged or cut short (%w); copy the file again", err)
	}
	return z, size, z.Reset(&packed)
}
