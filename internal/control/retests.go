package control

import (
	"time"

	"github.com/convene-go/convene/internal/journal"
	"github.com/convene-go/convene/internal/ledger"
)

// takeRetests gives the client's plan those that its processes know of, or else its journals.
func (c *Client) takeRetests(s *rollCall) error {
	if c.plan.Retest == 0 {
		return nil
	}
	l := ledger.New(c.plan, time.Now())
	for _, src := range s.sources {
		for _, n := range src.Notes {
			l.LoadNote(n)
		}
	}
	for i := 0; len(s.sources) == 0 && i < len(s.idle); i++ {
		contents, _ := journal.ReadNotes(s.idle[i]) // reading its records says what is wrong
		for _, n := range contents.Notes {
			l.LoadNote(n)
		}
	}
	p, err := c.plan.Retesting(l.Retests())
	if err == nil {
		c.plan = p
	}
	return err
}
