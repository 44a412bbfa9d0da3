package plan

import (
	"math"
	"regexp"
	"strconv"
)

var (
	decimalNumber = regexp.MustCompile(`^[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?$`)
	basedNumber   = regexp.MustCompile(`^0(?:x[[:xdigit:]]+|o[0-7]+)$`)
)

// wholeNumber reads a whole number in any spelling of JSON or YAML 1.2, such as 2.0,
// 1e3, 0x1F or 0o17. A leading zero does not make it octal.
func wholeNumber(text string) (n int, ok bool) {
	if basedNumber.MatchString(text) {
		based, err := strconv.ParseInt(text, 0, 32)
		return int(based), err == nil
	}
	f, err := strconv.ParseFloat(text, 64)
	return int(f), err == nil && decimalNumber.MatchString(text) && f == math.Trunc(f) && math.Abs(f) <= math.MaxInt32
}
