package gossip

import (
	"maps"
	"slices"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

// Dispute is how the plan across a link differs from ours.
type Dispute struct {
	Members     []string // the other side's
	Differences []plan.Difference
	// The committees, by identity, in which both sides have a member and that only one has.
	OnlyHere, OnlyThere map[result.Digest]string

	since   time.Time
	began   ticks
	givenUp bool
}

// harmless lists the keys of a plan's description on which partners may disagree and still
// meet, so that hosts can take a new plan one by one.
var harmless = []string{"members", "committees", "priority", "hosts", "cluster.servers", "cluster.absent_after"}

// total reports whether no committee at all can meet across the link.
func (d *Dispute) total() bool {
	return slices.ContainsFunc(d.Differences, func(diff plan.Difference) bool { return !slices.Contains(harmless, diff.Key) })
}

func (g *Gossip) committeesDiffer(l *link) bool {
	return g.description["committees"] != l.Plan["committees"]
}

// shared names our committees in which both sides of a link have a member.
func (g *Gossip) shared(l *link) map[result.Digest]string {
	names := map[result.Digest]string{}
	for _, c := range g.committeesOf(l.members) {
		if g.ledger.Tracked(c) {
			names[g.ledger.Plan().Identity(c)] = g.graph().CommitteeName(c)
		}
	}
	return names
}

// compare takes the end of the other side's history, and finds how its plan differs.
func (g *Gossip) compare(l *link, p *parcel) {
	if g.committeesDiffer(l) && !p.Listed && l.Regreets {
		return // it had not heard of our reload, and will list its committees when it does
	}
	var here, there map[result.Digest]string
	if g.committeesDiffer(l) {
		here, there = g.shared(l), maps.Clone(p.Shared)
		maps.DeleteFunc(there, func(id result.Digest, _ string) bool { return here[id] != "" })
		maps.DeleteFunc(here, func(id result.Digest, _ string) bool { return p.Shared[id] != "" })
	}
	l.synced = true
	g.setDispute(l, here, there)
	if l.dispute != nil {
		g.report(Event{Kind: PlansDiffer, Members: l.Members, Dispute: l.dispute})
	}
}

// assume brings a dispute up to date after our own reload. Until the other side has answered,
// it is taken to lack the added committees; all others go on as they were.
func (g *Gossip) assume(l *link, added []hypergraph.CommitteeID) {
	here := map[result.Digest]string{}
	if g.committeesDiffer(l) {
		if l.dispute != nil {
			maps.Copy(here, l.dispute.OnlyHere)
		}
		for _, c := range added {
			here[g.ledger.Plan().Identity(c)] = g.graph().CommitteeName(c)
		}
		shared := g.shared(l)
		maps.DeleteFunc(here, func(id result.Digest, _ string) bool { return shared[id] == "" })
	}
	g.setDispute(l, here, nil)
}

// setDispute starts the wait for absent_after anew, unless the same committees were blocked before.
func (g *Gossip) setDispute(l *link, here, there map[result.Digest]string) {
	old := l.dispute
	d := &Dispute{Members: l.Members, Differences: g.description.Diff(l.Plan), OnlyHere: here, OnlyThere: there, since: g.ledger.Now(), began: g.now}
	switch {
	case len(d.Differences) == 0:
		d = nil
	case old != nil && old.total() == d.total() && maps.Equal(old.OnlyHere, here):
		d.since, d.began, d.givenUp = old.since, old.began, old.givenUp
	}
	l.dispute = d
}

func (g *Gossip) tickDispute(l *link) {
	if d := l.dispute; d != nil && !d.givenUp && g.timing.absent > 0 && g.now-d.began >= g.timing.absent {
		d.givenUp = true
		g.blockMembers(l.members)
	}
}

// Disputes returns those with the agents that answer. Their exported fields never change.
func (g *Gossip) Disputes() (disputes []*Dispute) {
	for _, l := range g.links {
		if l.dispute != nil && !l.silent {
			disputes = append(disputes, l.dispute)
		}
	}
	return disputes
}
