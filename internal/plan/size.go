package plan

import (
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// size returns a number of bytes: 0, which is no limit, or else at least least.
func (v value) size(fallback, least int64) int64 {
	const remedy = "write bytes, or a number and a unit such as 500k, 10 MB or 64MiB, or 0 for no limit"
	text := v.scalar(remedy)
	if !v.given() {
		return fallback
	}
	if n, ok := wholeNumber(text); ok {
		text = strconv.Itoa(n)
	}
	n, err := humanize.ParseBytes(text)
	switch {
	case err != nil || n > math.MaxInt64 || strings.Contains(text, ","): // it would take 1,5 MB for 15
		v.fail(remedy, "%q is not a size", clip(text))
	case int64(n) < least && strings.ContainsAny(text, "123456789"):
		v.fail("write "+humanize.IBytes(uint64(least))+" or more, or 0 for no limit", "%s is too small", clip(text))
	}
	return int64(n)
}
