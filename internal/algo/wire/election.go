package wire

import (
	"slices"

	"github.com/convene-go/convene/elect"
)

// Election is a meeting's run of Anderson's program. The member in place j keeps
// bit z[j], and so referees the one primary in which it does not run. A referee stays
// for as long as it is needed, since no meeting completes while a candidate is not done.
type Election struct {
	Running   bool
	Candidate elect.Candidate
	Swapped   string // the first to enter our primary; empty while z[j] is 1
}

// Elect makes a working member run, which ends in Elected or Broken. It must be
// called at most once in a meeting.
func (c *Core) Elect() {
	c.repair()
	if c.Phase == Working {
		s := c.Committee(c.At.Key)
		c.Running, c.Candidate = true, elect.NewCandidate(len(s.Members), s.Place)
	}
}

// referee returns the peer whose ruling the member waits for, or Self.
func (c *Core) referee() int {
	if !c.Running {
		return Self
	}
	s := c.Committee(c.At.Key)
	if j, more := c.Candidate.Next(); more && j < len(s.Members) && j != s.Place {
		return c.peerOf[s.Members[j]]
	}
	return Self
}

func (c *Core) swap(candidate string) (won bool) {
	if c.Swapped == "" {
		c.Swapped = candidate
	}
	return c.Swapped == candidate
}

func (c *Core) resolveElection() {
	for _, q := range c.Committee(c.At.Key).Others {
		if c.Peers[q].In.Ballot == c.At.ID {
			c.swap(c.PeerNames[q])
		}
	}
	for c.Running {
		// Primaries after the decision is settled would cost round trips and change nothing.
		if won, settled := c.Candidate.Decision(); settled {
			c.Running, c.Events = false, append(c.Events, Event{Kind: Elected, At: c.At, Won: won})
			return
		}
		switch q := c.referee(); {
		case q == Self: // in a pair both run in the only primary, so one referees itself
			c.Candidate = c.Candidate.After(c.swap(c.Name))
		case c.Peers[q].In.Ruling == c.At.ID:
			c.Candidate = c.Candidate.After(c.Peers[q].In.Won)
		case c.Peers[q].Suspected:
			c.lose()
		default:
			return
		}
	}
}

func (c *Core) sayElection(q int, w *CoreState) {
	if q == c.referee() {
		w.Ballot = c.At.ID
	}
	if c.Swapped != "" && c.Peers[q].In.Ballot == c.At.ID && slices.Contains(c.Committee(c.At.Key).Others, q) {
		w.Ruling, w.Won = c.At.ID, c.Swapped == c.PeerNames[q]
	}
}
