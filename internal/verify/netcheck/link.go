package netcheck

import (
	"fmt"

	"github.com/convene-go/convene/internal/algo/wire"
)

// piece is the part of a frame that a member hears in one step.
type piece struct {
	wire.CoreState
	clock uint64
}

// link is a set of pieces, as a list in the order of their text, so that the order of
// steps does not depend on which goroutine came upon a piece first.
type link struct {
	piece *piece
	rest  *link
}

func (l *link) pieces(yield func(*piece) bool) {
	for l != nil && yield(l.piece) {
		l = l.rest
	}
}

func (m *model) insert(l *link, w *piece) *link {
	switch {
	case l != nil && l.piece == w:
		return l
	case l == nil || m.order(w) < m.order(l.piece):
		return m.links.intern(link{w, l}, &m.memory)
	}
	if rest := m.insert(l.rest, w); rest != l.rest {
		return m.links.intern(link{l.piece, rest}, &m.memory)
	}
	return l
}

func (m *model) order(w *piece) string {
	text, known := m.text[w]
	if !known {
		text = fmt.Sprint(*w)
		m.text[w] = text
	}
	return text
}

// say adds a core's state to a link, in three pieces: on the call and the proposal, on the end
// of proposals, and on the election. No rule needs two of them at once, so hearing
// them one by one only adds runs, and far fewer links differ.
//
// Only a promise carries the clock. Fences need no more to grow, and fewer states differ.
func (m *model) say(l *link, w wire.CoreState, clock uint64) *link {
	var pieces [3]piece
	pieces[0].CoreState = wire.CoreState{Boot: w.Boot, Gone: w.Gone, Last: w.Last, Complete: w.Complete}
	pieces[1].CoreState = wire.CoreState{Ballot: w.Ballot, Ruling: w.Ruling, Won: w.Won}
	w.Gone, w.Last, w.Complete, w.Ballot, w.Ruling, w.Won = 0, 0, false, 0, 0, false
	pieces[2].CoreState = w
	if w.Phase == wire.Bound && w.For == 0 {
		pieces[2].clock = clock
	}
	for _, each := range pieces {
		if !stale(&each.CoreState) {
			l = m.insert(l, m.pieces.intern(each, &m.memory))
		}
	}
	return l
}

// answer returns the node once it has said all that it would, whichever piece it hears.
// Saying more never rules a run out, so that need not be a step.
func (m *model) answer(v view) *node {
	n, c := *v.node, m.load(v.node)
	for q, p := range c.Peers {
		n.said[q] = m.say(n.said[q], c.Say(p), c.Clock)
		for heard := range v.heard[q].pieces {
			p.In = heard.CoreState
			n.said[q] = m.say(n.said[q], c.Say(p), c.Clock)
		}
		p.In = wire.CoreState{}
	}
	return m.nodes.intern(n, &m.memory)
}
