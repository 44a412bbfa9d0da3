package wire

import (
	"encoding/binary"
	"math"
	"slices"
)

// The major types of CBOR (RFC 8949, section 3.1), in an item's first byte.
const (
	majorUnsigned = iota << 5
	majorNegative
	majorBytes // every string, since keys and values are not text
	majorText
	majorArray
	majorMap
	majorTag
	majorSimple

	simpleFalse, simpleTrue = 20, 21
)

// Whether a field is written when it is zero.
const always, ifSet = true, false

// maxNesting bounds the value of an unknown key.
const maxNesting = 4

// coder writes or reads CBOR maps, so that one list of fields serves both ways. It has
// no tags and no indefinite lengths.
type coder struct {
	reading bool
	out     []byte
	in      string // what is left to read
	bad     bool   // the input is malformed, and in is empty
	level
}

// level is how far the innermost map has come.
type level struct {
	pairs uint64 // written so far, or left to read
	start int    // of its head in out
	next  uint64 // the least key that may be read
}

// open begins a map, and returns what close needs.
func (c *coder) open() (outer level) {
	if outer, c.level = c.level, (level{start: len(c.out)}); c.reading {
		c.pairs = c.expect(majorMap)
	} else {
		c.out = append(c.out, majorMap)
	}
	return outer
}

func (c *coder) close(outer level) {
	switch {
	case c.reading:
		if c.seek(math.MaxUint64) {
			c.fail()
		}
	case c.pairs < 24:
		c.out[c.start] |= byte(c.pairs)
	default:
		c.out[c.start] |= 24
		c.out = slices.Insert(c.out, c.start+1, byte(c.pairs))
	}
	c.level = outer
}

// field reports whether the key's value comes next. Keys must ascend.
func (c *coder) field(key uint64, write bool) bool {
	if c.reading {
		return c.seek(key)
	}
	if write {
		c.pairs++
		c.put(majorUnsigned, key)
	}
	return write
}

// seek passes over lesser keys, and takes key if it is there.
func (c *coder) seek(key uint64) bool {
	for c.pairs > 0 && !c.bad {
		before := c.in
		switch found := c.expect(majorUnsigned); {
		case found < c.next:
			c.fail()
		case found > key:
			c.in = before
			return false
		default:
			if c.pairs, c.next = c.pairs-1, found+1; found == key {
				return true
			}
			c.skip(maxNesting)
		}
	}
	return false
}

func number[N ~uint8 | ~uint32 | ~uint64](c *coder, key uint64, n *N, evenZero bool) {
	switch {
	case !c.field(key, evenZero || *n != 0):
	case !c.reading:
		c.put(majorUnsigned, uint64(*n))
	default:
		read := c.expect(majorUnsigned)
		if *n = N(read); uint64(*n) != read {
			c.fail()
		}
	}
}

func text[S ~string](c *coder, key uint64, s *S, evenEmpty bool) {
	switch {
	case !c.field(key, evenEmpty || *s != ""):
	case c.reading:
		*s = S(c.take(c.expect(majorBytes)))
	default:
		c.put(majorBytes, uint64(len(*s)))
		c.out = append(c.out, *s...)
	}
}

func (c *coder) signed(key uint64, n *int) {
	switch {
	case !c.field(key, *n != 0):
	case c.reading:
		major, read := c.head()
		if *n = int(read); major > majorNegative || read > math.MaxInt {
			c.fail()
		} else if major == majorNegative {
			*n = -1 - *n
		}
	case *n < 0:
		c.put(majorNegative, uint64(-1-*n))
	default:
		c.put(majorUnsigned, uint64(*n))
	}
}

func (c *coder) flag(key uint64, b *bool) {
	switch {
	case !c.field(key, *b):
	case c.reading:
		read := c.takeByte()
		if *b = read == majorSimple|simpleTrue; !*b && read != majorSimple|simpleFalse {
			c.fail()
		}
	default:
		c.put(majorSimple, simpleTrue)
	}
}

// put writes an item's head in its shortest form.
func (c *coder) put(major byte, n uint64) {
	switch {
	case n < 24:
		c.out = append(c.out, major|byte(n))
	case n <= math.MaxUint8:
		c.out = append(c.out, major|24, byte(n))
	case n <= math.MaxUint16:
		c.out = binary.BigEndian.AppendUint16(append(c.out, major|25), uint16(n))
	case n <= math.MaxUint32:
		c.out = binary.BigEndian.AppendUint32(append(c.out, major|26), uint32(n))
	default:
		c.out = binary.BigEndian.AppendUint64(append(c.out, major|27), n)
	}
}

// head reads an item's major type, and its value or length.
func (c *coder) head() (major byte, n uint64) {
	first := c.takeByte()
	switch info := first & 31; {
	case info < 24:
		n = uint64(info)
	case info <= 27:
		for _, b := range []byte(c.take(1 << (info - 24))) {
			n = n<<8 | uint64(b)
		}
	default:
		c.fail()
	}
	return first &^ 31, n
}

func (c *coder) expect(major byte) uint64 {
	found, n := c.head()
	if found != major {
		c.fail()
		return 0
	}
	return n
}

// skip passes over one item of any kind.
func (c *coder) skip(depth int) {
	switch major, n := c.head(); {
	case major == majorTag || depth == 0:
		c.fail()
	case major == majorBytes || major == majorText:
		c.take(n)
	case major == majorArray || major == majorMap:
		for ; n > 0 && !c.bad; n-- {
			if c.skip(depth - 1); major == majorMap {
				c.skip(depth - 1)
			}
		}
	}
}

func (c *coder) take(n uint64) (taken string) {
	if n > uint64(len(c.in)) {
		c.fail()
		return ""
	}
	taken, c.in = c.in[:n], c.in[n:]
	return taken
}

func (c *coder) takeByte() byte {
	if taken := c.take(1); taken != "" {
		return taken[0]
	}
	return 0
}

func (c *coder) fail() { c.bad, c.in = true, "" }
