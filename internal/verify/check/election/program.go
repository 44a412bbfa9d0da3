package election

import (
	"iter"
	"slices"

	"github.com/convene-go/convene/elect"
	"github.com/convene-go/convene/internal/verify/check/search"
)

// program is package elect as a model: in each step one runner enters one primary.
// A state holds the shared bits, and above them each process's place.
type program struct {
	n       int
	runners search.Marks // bit i is process i; as a mark, it says that i has won
	places  [][]place    // by process, all that it can reach
	// split reads a bit in one step and sets it in another: a deliberate bug, for tests.
	split bool
}

type place struct {
	elect.Candidate
	sawClear bool // between the halves of a split swap
}

const (
	placeBits                 = 5
	notOneWinner search.Marks = 1 << MaxProcesses
)

func newProgram(n int, split bool) *program {
	p := &program{n: n, split: split, places: make([][]place, n)}
	for i := range n {
		for c, more := elect.NewCandidate(n, i), true; more; c = c.After(true) {
			p.places[i] = append(p.places[i], place{Candidate: c})
			_, more = c.Next()
			if more {
				p.places[i] = append(p.places[i], place{c, true}, place{Candidate: c.After(false)})
			}
		}
	}
	return p
}

func (p *program) Starts() iter.Seq[search.Packed] { return slices.Values([]search.Packed{0}) }
func (p *program) NewStepper() search.Stepper[search.Packed] {
	return stepper{p, make(elect.Bits, p.n)}
}

func (p *program) shift(i int) int { return p.n + placeBits*i }

func (p *program) place(state search.Packed, i int) place {
	return p.places[i][state>>p.shift(i)&(1<<placeBits-1)]
}

func (p *program) mover(l search.Link[search.Packed]) int {
	i := 0
	for p.place(l.From, i) == p.place(l.To, i) {
		i++
	}
	return i
}

func (p *program) list(set search.Marks) (processes []int) {
	for i := range p.n {
		if set>>i&1 != 0 {
			processes = append(processes, i)
		}
	}
	return processes
}

type stepper struct {
	*program
	z elect.Bits
}

// Steps gives a final state one step, to itself, marked with who has won.
func (s stepper) Steps(from search.Packed, _, _ search.Marks, steps []search.Step[search.Packed]) []search.Step[search.Packed] {
	var winners search.Marks
	first := len(steps)
	for i := range s.n {
		if s.runners>>i&1 == 0 {
			continue
		}
		at := s.place(from, i)
		if j, more := at.Next(); more {
			next, bit := s.enter(at, j, from>>j&1 != 0)
			to := from&^((1<<placeBits-1)<<s.shift(i)|1<<j) | search.Packed(slices.Index(s.places[i], next))<<s.shift(i)
			if bit {
				to |= 1 << j
			}
			steps = append(steps, search.Step[search.Packed]{To: to})
		} else if elected, _ := at.Decision(); elected {
			winners |= 1 << i
		}
	}
	if len(steps) > first {
		return steps
	}
	if winners == 0 || winners&(winners-1) != 0 {
		winners |= notOneWinner
	}
	return append(steps, search.Step[search.Packed]{To: from, Marks: winners})
}

// enter returns a process's place and the bit of primary j after one step.
func (s stepper) enter(at place, j int, bit bool) (place, bool) {
	if s.split && !bit && !at.sawClear {
		return place{at.Candidate, true}, bit
	}
	s.z[j].Store(bit)
	won := s.z.Enter(j) || at.sawClear
	return place{Candidate: at.After(won)}, s.z[j].Load()
}
