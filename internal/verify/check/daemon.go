package check

import (
	"github.com/convene-go/convene/internal/algo/cc"
	"github.com/convene-go/convene/internal/verify/check/search"
)

// move is one thing that one member may do in a state.
type move struct {
	member cc.Member
	action string
	change packed // to XOR into the state; no two members' changes share a bit
	marks  marks
	asked  bool // RequestOut held
}

// daemon is the distributed daemon: in one step, any set of members make one move
// each, all reading the old state.
type daemon struct {
	moves [][]move // by member
	// events are moves of the environment. Each only changes an input, so nothing
	// is lost by giving it a step of its own.
	events []move
}

func (d *daemon) reset(members int) {
	if d.moves == nil {
		d.moves = make([][]move, members)
	}
	for p := range d.moves {
		d.moves[p] = d.moves[p][:0]
	}
	d.events = d.events[:0]
}

// add offers a move, unless other inputs have already led to the same.
func (d *daemon) add(m move) {
	own := d.moves[m.member]
	for i := range own {
		if own[i].change == m.change && own[i].marks == m.marks {
			return
		}
	}
	d.moves[m.member] = append(own, m)
}

// steps appends every combination of moves, and then every event. The first
// combination is the empty one, which lets a run stay in a state where nobody has to move.
func (d *daemon) steps(from packed, facts, avoid marks, steps []search.Step[packed]) []search.Step[packed] {
	first := len(steps)
	steps = append(steps, search.Step[packed]{To: from, Marks: facts})
	for _, own := range d.moves {
		others := steps[first:]
		for i := range own {
			if m := &own[i]; m.marks&avoid == 0 {
				for _, s := range others {
					steps = append(steps, search.Step[packed]{To: s.To ^ m.change, Marks: s.Marks | m.marks})
				}
			}
		}
	}
	for _, e := range d.events {
		steps = append(steps, search.Step[packed]{To: from ^ e.change, Marks: facts | e.marks})
	}
	return steps
}

// picks returns the moves of the i-th step that steps appended, given an avoid of 0.
func (d *daemon) picks(i int) (moves []move) {
	combinations := 1
	for _, own := range d.moves {
		combinations *= len(own) + 1
	}
	if i >= combinations {
		return []move{d.events[i-combinations]}
	}
	for _, own := range d.moves {
		if pick := i % (len(own) + 1); pick > 0 {
			moves = append(moves, own[pick-1])
		}
		i /= len(own) + 1
	}
	return moves
}
