package gossip

import (
	"cmp"
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/result"
)

// ending is what an agent keeps in order to know when it may leave.
type ending struct {
	announced  bool  // this process has said that its members have finished
	kept       bool  // some keeper's history has arrived
	lastFinish ticks // when a note on who has finished last came
	lastNote   ticks // when any note last did
}

// announce brings the notes on whether the local members have finished up to date.
func (g *Gossip) announce() {
	finished, stamp := g.ledger.Finished(), g.ledger.FollowUpStamp()
	for _, name := range g.config.Members {
		if old := g.ledger.Note(result.Finished, name); old.On != finished || finished && (!g.announced || old.Fence != stamp) {
			n := g.ledger.Revise(result.Finished, name, finished)
			n.Fence = stamp
			g.Tell(n)
		}
	}
	g.announced = finished
}

// Needed reports whether an agent that has finished must stay. Ask it after Flush.
func (g *Gossip) Needed() bool {
	for _, l := range g.links {
		if l.confirmed && !l.silent && (!l.drained() || !l.synced || g.mayConverge(l)) {
			return true
		}
	}
	return g.mayResume() || g.awaitsFollowUp() || g.seeksKeeper() || g.owesKeepers() || slices.ContainsFunc(g.peers, g.needs)
}

// mayResume reports whether a member that has finished may yet take that back, and need this
// agent to attend: the news that gives it work again may have come here first. One that is
// down may also keep a local member as its neighbour, which the plan does not show yet.
func (g *Gossip) mayResume() bool {
	return (g.ledger.Presumes() || len(g.ledger.Kept()) > 0) && g.now-g.lastNote <= g.timing.lease
}

// mayConverge reports whether the other side's map may yet become ours, and bring work.
func (g *Gossip) mayConverge(l *link) bool {
	return g.ledger.Plan().Refresh > 0 && l.dispute != nil && !l.dispute.givenUp
}

// seeksKeeper reports whether it is worth waiting to reach a first keeper.
func (g *Gossip) seeksKeeper() bool {
	t := g.timing
	return g.ledger.Plan().HasKeepers() && !g.config.Keeper && !g.kept && (g.now <= t.lease || !g.config.WasDone && (t.absent == 0 || g.now <= t.absent))
}

// owesKeepers reports whether a keeper that is out of reach would come back to find nobody
// who can tell it the rest. An agent answers for one keeper, and a keeper for all. The wait
// always has a limit, since a last acknowledgement may be lost.
func (g *Gossip) owesKeepers() bool {
	if g.now-g.lastFinish > cmp.Or(g.timing.absent, 2*g.timing.refresh) {
		return false
	}
	var told, untold bool
	for _, p := range g.peers {
		if p != nil && g.keeps(p) {
			knows := p.link != nil && p.link.drained()
			told, untold = told || knows, untold || !knows
		}
	}
	return untold && (g.config.Keeper || !told)
}

// needs reports whether p may still need this agent: for its results or, if this is a keeper,
// for its server. So may anybody who can still find new work in a refreshed map.
func (g *Gossip) needs(p *peer) bool {
	if p == nil || p.absent || !p.partner && !g.config.Keeper {
		return false
	}
	committees := g.graph().CommitteesOf(p.id)
	finished := p.left || g.ledger.Note(result.Finished, p.name).On
	switch {
	case len(committees) == 0: // its agent may be another keeper, or be looking for one
		return !p.met && g.now <= g.timing.lease
	case p.met:
		return !finished && (g.config.Keeper || p.owed || g.ledger.Plan().Refresh > 0 || p.link != nil && p.link.owes())
	case !finished && !g.config.WasDone:
		return true
	}
	// It has not been heard, but it or we finished an earlier run, so it may never be started.
	// It is given a lease, or for as long as one of its committees has not succeeded.
	return g.now <= g.timing.lease || slices.ContainsFunc(committees, func(c hypergraph.CommitteeID) bool {
		return (g.config.Keeper || g.ledger.Tracked(c)) && g.ledger.Judge(c, false, ledger.Blocker{}).State != ledger.Succeeded
	})
}

// Owes reports whether an agent that answers lacks records of ours.
func (g *Gossip) Owes() bool {
	return slices.ContainsFunc(g.links, func(l *link) bool { return !l.silent && l.owes() })
}

// Leave says goodbye, so that nobody waits for this process to answer. early says that it
// was stopped before it was free to leave.
func (g *Gossip) Leave(early bool) {
	for _, l := range g.links {
		g.send(l.address, Frame{Kind: ByeFrame, To: l.boot, More: early})
	}
}
