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

// primaries is how many of a committee's first members keep a primary that can matter: a
// decision is settled after three, and a candidate skips its own.
const primaries = 4

// Elect makes a working member run, which ends in Elected or Broken. It must be
// called at most once in a meeting.
func (c *Core) Elect() {
	c.repair()
	if c.Phase != Working {
		return
	}
	s := c.Committee(c.At.Key)
	c.Running, c.Candidate = true, elect.NewCandidate(len(s.Members), s.Place)
	for _, name := range s.Members[:min(primaries, len(s.Members))] {
		if name != c.Name {
			c.reach(name)
		}
	}
}

// referees returns the peers in use whose rulings the member may need in this meeting.
func (c *Core) referees() (peers []*Peer) {
	if s := c.Committee(c.At.Key); s != nil {
		for _, name := range s.Members[:min(primaries, len(s.Members))] {
			if p := c.Peer(name); p != nil {
				peers = append(peers, p)
			}
		}
	}
	return peers
}

// referee returns the peer whose ruling the member waits for, or nil.
func (c *Core) referee() *Peer {
	if !c.Running {
		return nil
	}
	s := c.Committee(c.At.Key)
	if j, more := c.Candidate.Next(); more && j < len(s.Members) {
		return c.Peer(s.Members[j])
	}
	return nil
}

// runs reports whether p is a candidate that has entered our primary.
func (c *Core) runs(p *Peer) bool {
	return p.In.Ballot == c.At.ID && slices.Contains(c.Committee(c.At.Key).Members, p.Name)
}

func (c *Core) swap(candidate string) (won bool) {
	if c.Swapped == "" {
		c.Swapped = candidate
	}
	return c.Swapped == candidate
}

func (c *Core) resolveElection() {
	for _, p := range c.Peers {
		if c.runs(p) {
			c.swap(p.Name)
		}
	}
	for c.Running {
		// Primaries after the decision is settled would cost round trips and change nothing.
		if won, settled := c.Candidate.Decision(); settled {
			c.Running, c.Events = false, append(c.Events, Event{Kind: Elected, At: c.At, Won: won})
			return
		}
		switch p := c.referee(); {
		case p == nil: // in a pair both run in the only primary, so one referees itself
			c.Candidate = c.Candidate.After(c.swap(c.Name))
		case p.In.Ruling == c.At.ID:
			c.Candidate = c.Candidate.After(p.In.Won)
		case p.Suspected:
			c.lose()
		default:
			return
		}
	}
}

func (c *Core) sayElection(p *Peer, w *CoreState) {
	if p == c.referee() {
		w.Ballot = c.At.ID
	}
	if c.Swapped != "" && c.runs(p) {
		w.Ruling, w.Won = c.At.ID, c.Swapped == p.Name
	}
}
