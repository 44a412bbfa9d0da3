//go:build ci

package netcheck

import (
	"testing"

	"github.com/convene-go/convene/internal/verify/check"
)

func TestCITheCoreIsSafeOnAnyNetwork(t *testing.T) {
	verify(t, []instance{
		{"pair", "12", Options{Bounds: Bounds{3, 2, 1, 1}}, 41673, everyEnd},
		{"twice", "12", Options{Bounds: Bounds{4, 2, 0, 0}}, 1255, goodEnds},
		{"triple", "123", Options{Bounds: Bounds{3, 1, 1, 1}}, 29090, everyEnd},
		{"path", "12 23", Options{Bounds: Bounds{3, 2, 1, 1}}, 142248, everyEnd},
		{"triangle", "12 23 13", Options{Bounds: Bounds{3, 3, 0, 0}}, 59997, goodEnds},
		{"talk", "12", Options{Bounds: Bounds{2, 1, 0, 1}, Exchange: true, Elect: true}, 39841, "met, in doubt, complete, broken, exchanged, unanswered, elected"},
		{"exchange", "123", Options{Bounds: Bounds{3, 1, 0, 0}, Exchange: true}, 8885, goodEnds + ", exchanged, unanswered"},
		{"elect", "123", Options{Bounds: Bounds{3, 1, 0, 0}, Elect: true}, 220854, goodEnds + ", elected"},
		{"hub", "123 12", Options{Bounds: Bounds{3, 2, 1, 1}, Wide: true}, 161515, everyEnd},
		{"hub's election", "123", Options{Bounds: Bounds{3, 1, 0, 0}, Elect: true, Wide: true}, 72926, goodEnds + ", elected"},
		{"corrupt", "12", Options{Bounds: Bounds{2, 1, 0, 0}, Start: check.Any}, 40819, "met, in doubt, complete, broken"},
	})
}
