package netcheck

import (
	"fmt"

	"github.com/convene-go/convene/internal/algo/wire"
)

// word is a piece of a frame.
type word struct {
	wire.Word
	clock uint64
}

// link is a set of words, as a list in the order of their text, so that the order of
// steps does not depend on which goroutine came upon a word first.
type link struct {
	word *word
	rest *link
}

func (l *link) words(yield func(*word) bool) {
	for l != nil && yield(l.word) {
		l = l.rest
	}
}

func (m *model) insert(l *link, w *word) *link {
	switch {
	case l != nil && l.word == w:
		return l
	case l == nil || m.order(w) < m.order(l.word):
		return m.links.intern(link{w, l}, &m.memory)
	}
	if rest := m.insert(l.rest, w); rest != l.rest {
		return m.links.intern(link{l.word, rest}, &m.memory)
	}
	return l
}

func (m *model) order(w *word) string {
	text, known := m.text[w]
	if !known {
		text = fmt.Sprint(*w)
		m.text[w] = text
	}
	return text
}

// say adds a word to a link, in three pieces: on the call and the attempt, on the end
// of attempts, and on the election. No rule needs two of them at once, so hearing
// them one by one only adds runs, and far fewer links differ.
//
// Only a promise carries the clock. That is the least gossip which makes fences grow.
func (m *model) say(l *link, w wire.Word, clock uint64) *link {
	var pieces [3]word
	pieces[0].Word = wire.Word{Boot: w.Boot, Gone: w.Gone, Last: w.Last, Complete: w.Complete}
	pieces[1].Word = wire.Word{Ballot: w.Ballot, Ruling: w.Ruling, Won: w.Won}
	w.Gone, w.Last, w.Complete, w.Ballot, w.Ruling, w.Won = 0, 0, false, 0, 0, false
	if pieces[2].Word = w; w.Phase == wire.Bound && w.For == 0 {
		pieces[2].clock = clock
	}
	for _, piece := range pieces {
		if !stale(&piece.Word) {
			l = m.insert(l, m.words.intern(piece, &m.memory))
		}
	}
	return l
}

// answer returns the node once it has said all that it would, whichever word it hears.
// Saying more never rules a run out, so that need not be a step.
func (m *model) answer(v view) *node {
	n, c := *v.node, m.load(v.node)
	for q := range c.Peers {
		n.said[q] = m.say(n.said[q], c.Say(q), c.Clock)
		for heard := range v.heard[q].words {
			c.Peers[q].In = heard.Word
			n.said[q] = m.say(n.said[q], c.Say(q), c.Clock)
		}
		c.Peers[q].In = wire.Word{}
	}
	return m.nodes.intern(n, &m.memory)
}
