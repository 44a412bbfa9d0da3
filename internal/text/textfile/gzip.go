package textfile

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"github.com/convene-go/convene/hypergraph"
)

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
