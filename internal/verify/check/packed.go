package check

import (
	"fmt"
	"iter"
	"math/bits"
	"slices"

	"github.com/convene-go/convene/internal/verify/check/search"
)

type (
	// packed is a whole configuration: every member's variables, side by side.
	packed = search.Packed
	marks  = search.Marks
)

// layout hands out the bits of a packed state and of a set of marks.
type layout struct{ bits, marks int }

// fits reports whether the bits and the marks handed out each fit into 64 bits.
func (l *layout) fits() bool { return l.bits <= 64 && l.marks <= 64 }

// mark returns a new mark if it is wanted, and else none.
func (l *layout) mark(wanted bool) marks {
	if !wanted {
		return 0
	}
	l.marks++
	return 1 << (l.marks - 1)
}

// variable is the bits of a packed state that hold an index into values. A
// variable with a single value takes no bits.
type variable[T comparable] struct {
	values []T
	shift  uint
	mask   packed
}

func newVariable[T comparable](l *layout, values ...T) variable[T] {
	width := bits.Len(uint(len(values) - 1))
	v := variable[T]{values, uint(l.bits), (1<<width - 1) << l.bits}
	l.bits += width
	return v
}

// newFlag returns a variable that is always false unless it is wanted.
func newFlag(l *layout, wanted bool) variable[bool] {
	if wanted {
		return newVariable(l, false, true)
	}
	return newVariable(l, false)
}

func (v *variable[T]) get(state packed) T { return v.values[state&v.mask>>(v.shift&63)] }

// is returns the bits that stand for x.
func (v *variable[T]) is(x T) packed {
	for i, value := range v.values {
		if value == x {
			return packed(i) << (v.shift & 63)
		}
	}
	panic(fmt.Sprintf("check: a variable with the values %v became %v", v.values, x))
}

// change returns what to XOR into state to give the variable the value x.
func (v *variable[T]) change(state packed, x T) packed { return state&v.mask ^ v.is(x) }

// each returns the bits of all the variable's values but the given ones.
func (v *variable[T]) each(except ...T) (all []packed) {
	for _, x := range v.values {
		if !slices.Contains(except, x) {
			all = append(all, v.is(x))
		}
	}
	return all
}

// product yields every union of one bit pattern from each list.
func product(lists ...[]packed) iter.Seq[packed] {
	return func(yield func(packed) bool) {
		var extend func(state packed, i int) bool
		extend = func(state packed, i int) bool {
			if i == len(lists) {
				return yield(state)
			}
			for _, part := range lists[i] {
				if !extend(state|part, i+1) {
					return false
				}
			}
			return true
		}
		extend(0, 0)
	}
}
