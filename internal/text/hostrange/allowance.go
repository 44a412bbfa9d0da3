package hostrange

import (
	"fmt"

	"github.com/convene-go/convene/hypergraph"
)

// Allowance counts what the ranges of one file stand for. It grows with the file, so the cost of
// reading stays linear.
type Allowance struct {
	FileSize     int
	names, bytes int
}

// Parse is [Parse], but also fails once the patterns so far stand for too much together.
func (a *Allowance) Parse(text string) (Pattern, error) {
	p, err := Parse(text)
	a.names, a.bytes = a.names+p.Len(), a.bytes+p.Size()
	if a.names > MaxNames+a.FileSize || a.bytes-MaxBytes > 8*a.FileSize {
		err = fmt.Errorf("%w: together the ranges stand for more than %d names or %d MiB", hypergraph.ErrTooLarge, MaxNames, MaxBytes>>20)
	}
	return p, err
}

// Names returns how many names the patterns so far stand for.
func (a *Allowance) Names() int { return a.names }
