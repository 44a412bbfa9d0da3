package wire

import (
	"errors"
	"fmt"
)

// Version is the first byte of every frame; a CBOR map follows, whose keys are
// numbers in ascending order. A reader ignores those that it does not know, so only a
// change of meaning needs a new version.
const Version = 1

// The limits of a frame. The first two, with every name at its longest, fit the third.
const (
	MaxOffers = 2000     // committees that one call offers with any one partner
	MaxValues = 24 << 10 // bytes in all the values of one round, packed
	MaxFrame  = 60 << 10
)

// MaxValue returns the most bytes that each member of a committee may bring.
func MaxValue(members int) int { return MaxValues/members - 3 }

// Encode returns the frame's bytes.
func (f *Frame) Encode() []byte {
	const usual = 192
	c := coder{out: append(make([]byte, 0, usual+len(f.Offers)+len(f.Value)+len(f.Values)), Version)}
	f.code(&c)
	return c.out
}

// Decode reads a frame from bytes of any origin.
func Decode(data []byte) (Frame, error) {
	var f Frame
	switch {
	case len(data) == 0 || len(data) > MaxFrame:
		return f, fmt.Errorf("a frame of %d bytes", len(data))
	case data[0] != Version:
		return f, fmt.Errorf("a frame of version %d, where this build speaks %d", data[0], Version)
	}
	c := coder{reading: true, in: string(data[1:])} // the one copy, which all the frame's strings share
	if f.code(&c); c.bad || c.in != "" {
		return Frame{}, errors.New("a malformed frame")
	}
	if f.From == "" || f.To == "" || f.Phase > Over || len(f.Offers)%KeySize != 0 ||
		len(f.Value) > MaxValues || len(f.Values) > MaxValues {
		return Frame{}, errors.New("a frame with a field out of range")
	}
	return f, nil
}

// code writes or reads the fields, as their tags describe them to a CBOR library. The
// tests compare it with one, whose reflection took a fifth of a member's time.
func (f *Frame) code(c *coder) {
	outer := c.open()
	text(c, 1, &f.From, always)
	text(c, 2, &f.To, always)
	number(c, 3, &f.Ver, always)
	number(c, 4, &f.Ack, always)
	number(c, 5, &f.Ping, always)
	number(c, 6, &f.Pong, always)
	number(c, 7, &f.Clock, always)
	c.flag(8, &f.Ask)

	number(c, 10, &f.Boot, always)
	text(c, 11, &f.Offers, ifSet)
	number(c, 12, &f.Call, ifSet)
	c.signed(13, &f.Urgency)
	text(c, 14, &f.Chair, ifSet)
	if c.field(15, f.At != Attempt{}) {
		frame := c.open()
		number(c, 1, &f.At.ID, always)
		text(c, 2, &f.At.Chair, always)
		text(c, 3, &f.At.Key, always)
		c.close(frame)
	}
	number(c, 16, &f.Phase, ifSet)
	number(c, 17, &f.Round, ifSet)
	text(c, 18, &f.Value, ifSet)
	text(c, 19, &f.Values, ifSet)
	number(c, 20, &f.For, ifSet)
	number(c, 21, &f.Fence, ifSet)
	c.flag(22, &f.Closed)
	number(c, 23, &f.Gone, ifSet)
	number(c, 24, &f.Last, ifSet)
	c.flag(25, &f.Complete)
	number(c, 26, &f.Ballot, ifSet)
	number(c, 27, &f.Ruling, ifSet)
	c.flag(28, &f.Won)

	text(c, 40, &f.Root, ifSet)
	number(c, 41, &f.Dist, ifSet)
	c.flag(42, &f.Child)
	c.flag(43, &f.Want)
	number(c, 44, &f.Returned, ifSet)
	number(c, 45, &f.Grant, ifSet)

	if c.field(50, f.Claim != Claim{}) {
		frame := c.open()
		text(c, 1, &f.Claim.Key, always)
		number(c, 2, &f.Claim.Age, always)
		c.close(frame)
	}
	text(c, 51, &f.Lock, ifSet)
	c.flag(52, &f.Retired)
	c.close(outer)
}
