package gossip

import (
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/result"
)

// AvailabilityOf is for [ledger.Ledger.FollowUp]. A note that a member has finished counts only from an
// agent that answers, since the journal may have it from an earlier run.
func (g *Gossip) AvailabilityOf(m hypergraph.MemberID) ledger.Availability {
	p := g.peers[m]
	if p == nil {
		return ledger.Working
	}
	switch n := g.ledger.Note(result.Finished, p.name); {
	case p.absent || p.left || p.estranged():
		return ledger.Departed
	case p.link == nil || !p.link.synced:
		return ledger.Unheard
	case p.answers() && n.On && n.Fence == g.ledger.FollowUpStamp():
		return ledger.Idle
	}
	return ledger.Working
}

// estranged reports whether p's plan has differed from ours for longer than is waited.
func (p *peer) estranged() bool {
	return p.link != nil && p.link.dispute != nil && p.link.dispute.givenUp
}

// SetFollowedUp tells whether this keeper sees no more follow-ups to come.
func (g *Gossip) SetFollowedUp(over bool) {
	for _, name := range g.config.Members {
		if g.ledger.Note(result.FollowedUp, name).On != over {
			g.Tell(g.ledger.Revise(result.FollowedUp, name, over))
		}
	}
	g.following = !over
}

// awaitsFollowUp reports whether a keeper may yet give this agent a retest, or fail one of its
// results by a median. One that does not answer is waited for only if no other has said no.
func (g *Gossip) awaitsFollowUp() bool {
	if !g.ledger.Plan().FollowsUp() {
		return false
	}
	released := g.config.Keeper || slices.ContainsFunc(g.peers, func(p *peer) bool {
		return p != nil && (p.left || p.link != nil && p.link.synced) && g.ledger.Note(result.FollowedUp, p.name).On
	})
	return g.following || slices.ContainsFunc(g.peers, func(p *peer) bool {
		return p != nil && g.mayFollowUp(p) && (p.answers() || !released)
	})
}

// mayFollowUp reports whether p's agent is a keeper that has yet to say that it is done.
func (g *Gossip) mayFollowUp(p *peer) bool {
	return g.ledger.Plan().FollowsUp() && g.keeps(p) && !p.absent && !p.estranged() && !g.ledger.Note(result.FollowedUp, p.name).On
}

// followsUpWith reports whether follow-ups make it matter to this agent that p is still there.
func (g *Gossip) followsUpWith(p *peer) bool {
	if g.following {
		return !p.left && g.ledger.Calendar().Opens.IsZero()
	}
	return g.ledger.Finished() && g.mayFollowUp(p)
}
