// Package elect chooses one of N processes without waiting, by the program in
// section 5 of Anderson, "Using (N-1)-Process Election to Solve N-Process
// Election" (UT Austin TR-89-10).
//
// There are N primaries, the j-th among everybody but process j. A process enters
// them in order until it loses one, and is elected if it won all of its own among
// the first three. Any two processes share one of those.
//
// Of the processes that run, whichever they are, exactly one is elected
// (integrity), and each of them can be (equity). None waits for another.
//
// This is not a linearizable test-and-set: the winner may start after a loser has
// finished, so losing does not mean that a leader exists yet.
package elect

import (
	"fmt"
	"sync/atomic"
)

// Primaries are the N smaller elections. Each must have at most one winner, and
// be won by the first process to enter it.
type Primaries interface {
	// Enter runs the caller in primary j and reports whether it won. A process
	// enters each at most once.
	Enter(j int) bool
}

// Bits decides each primary by one atomic swap. make(Bits, n) is ready for one
// election among n.
type Bits []atomic.Bool

// Enter reports whether the caller is the first to swap bit j. A set bit is the
// paper's z[j] = 0.
func (z Bits) Enter(j int) bool { return !z[j].Swap(true) }

// Run runs process i of n and reports whether it is elected. Each process runs at
// most once. It panics unless 0 ≤ i < n.
func Run(primaries Primaries, n, i int) bool {
	c := NewCandidate(n, i)
	for j, more := c.Next(); more; j, more = c.Next() {
		c = c.After(primaries.Enter(j))
	}
	elected, _ := c.Decision()
	return elected
}

// Candidate is the program of one process, a step at a time, for a caller whose
// primaries answer later or may fail. It is a comparable value.
type Candidate struct {
	n, i int
	j    int // the next primary; it has won all of its own before this one
	lost bool
}

// NewCandidate returns process i of n before its first step. It panics unless 0 ≤ i < n.
//
// The paper needs three processes. Two share primary 0, and one enters none.
func NewCandidate(n, i int) Candidate {
	if i < 0 || i >= n {
		panic(fmt.Sprintf("elect: there is no process %d among %d", i, n))
	}
	c := Candidate{n: n, i: i}
	if n < 3 {
		c.n, c.i = n-1, -1
	}
	return c.skipOwn()
}

func (c Candidate) skipOwn() Candidate {
	if c.j == c.i {
		c.j++
	}
	return c
}

// Next returns the primary to enter next, if there is one.
func (c Candidate) Next() (j int, more bool) { return c.j, !c.lost && c.j < c.n }

// After returns the candidate once it has won or lost the primary that Next named.
func (c Candidate) After(won bool) Candidate {
	c.lost = !won
	if won {
		c.j++
	}
	return c.skipOwn()
}

// Decision reports whether the candidate is elected, and whether that is settled.
// It is settled after at most three steps; later ones change nobody's decision.
func (c Candidate) Decision() (elected, settled bool) {
	elected = c.j >= min(3, c.n)
	return elected, elected || c.lost
}
