package hostrange

import (
	"net/netip"
	"strings"
	"unicode"
)

// Kind is how a name or a range is written. Kinds can be combined as bits.
type Kind uint8

// The kinds.
const (
	Word     Kind = 1 << iota // without a digit
	Numbered                  // like "node1"
	Number                    // or a date
	Address
)

// KindOf returns the one kind that a name has.
func KindOf(name string) Kind {
	switch {
	case !strings.ContainsAny(name, "0123456789"):
		return Word
	case IsAddress(name):
		return Address
	case strings.ContainsFunc(name, unicode.IsLetter) || strings.Contains(name, "["):
		return Numbered
	}
	return Number
}

// IsAddress reports whether text is an IPv4 or IPv6 address.
func IsAddress(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}
