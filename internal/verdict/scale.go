package verdict

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/convene-go/convene/internal/plan"
)

// Side says on which side of the usual values an outlier lies. It is empty for others.
type Side string

// The sides.
const (
	Low  Side = "low"
	High Side = "high"
)

// Scale says how the values of one kind are judged.
type Scale struct {
	Worse Side // empty if that is not known
	// An outlier is at least this Share of the usual value away from it, and at least Least.
	Share, Least float64
}

// ScaleOf returns that of a number that jobs write.
func ScaleOf(p *plan.Plan, name string) Scale { return Scale{Worse: worseSide(p, name), Share: 0.1} }

func (s Scale) margin(usual float64) float64 { return max(s.Share*math.Abs(usual), s.Least) }

// The words in a number's name that say which side is worse. The first list that has one decides.
var sideWords = []struct {
	worse Side
	words []string
}{
	{High, []string{"latency", "errors", "retransmits", "loss"}},
	{Low, []string{"per_s", "per_sec", "per_second", "bps", "kbps", "mbps", "gbps", "mbit", "gbit", "iops", "gflops", "tflops", "bandwidth", "throughput"}},
	{High, []string{"seconds", "ms", "us", "ns"}},
}

// worseSide goes by the number's bounds, or else by its name. It returns "" if neither tells.
func worseSide(p *plan.Plan, name string) Side {
	bounded := func(relation string) bool {
		return slices.ContainsFunc(p.Expect, func(b plan.Bound) bool { return b.Number == name && strings.HasPrefix(b.Relation, relation) })
	}
	switch floor, ceiling := bounded(">"), bounded("<"); {
	case floor && !ceiling:
		return Low
	case ceiling && !floor:
		return High
	}
	words := "_" + strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) }), "_") + "_"
	for _, list := range sideWords {
		if slices.ContainsFunc(list.words, func(word string) bool { return strings.Contains(words, "_"+word+"_") }) {
			return list.worse
		}
	}
	return ""
}
