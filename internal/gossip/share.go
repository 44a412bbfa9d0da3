package gossip

import (
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/result"
)

func (g *Gossip) greeting() *greeting {
	return &greeting{Members: g.config.Members, Keeper: g.config.Keeper, Plan: g.description, Commands: g.commands, Regreets: true, Unbundles: true, Spills: g.spilling.own}
}

// apply acts on a parcel that has arrived.
func (g *Gossip) apply(l *link, p *parcel) {
	if p.Greeting != nil {
		g.greeted(l, p.Greeting)
	}
	for _, n := range p.Notes {
		g.learn(n, l)
	}
	for _, r := range p.Records {
		// A keeper passes results on to the others: their member may leave before it has reached them all.
		if g.ledger.Merge(r) && g.config.Keeper && l.greeting != nil && !l.Keeper {
			g.postRecord(r, func(other *link) bool { return other.Keeper })
		}
	}
	if p.Synced && l.greeting != nil {
		g.compare(l, p)
		g.kept = g.kept || l.Keeper && l.synced
	}
	if p.Greeting != nil || p.Synced {
		g.blockMembers(l.members)
	}
}

// Tell takes notes that no link has brought, such as an operator's orders, and passes them on.
func (g *Gossip) Tell(notes ...result.Note) {
	for _, n := range notes {
		g.learn(n, nil)
	}
}

// learn passes on a note that is news: to all, an order and any note on a local member, even
// one that a duplicate or a lost journal wrote; the rest among keepers.
func (g *Gossip) learn(n result.Note, from *link) {
	if !g.ledger.MergeNote(n) {
		return
	}
	g.lastNote = g.now
	if n.Topic == result.Finished {
		g.lastFinish = g.now
	}
	for _, l := range g.links {
		if l != from && l.greeting != nil && (n.IsOrder() || g.tenures[n.Subject] != nil || g.config.Keeper && l.Keeper) {
			d := g.post(l)
			d.Notes = append(d.Notes, n)
		}
	}
}

// Share passes a local member's record to the committee's other agents and the keepers.
// Nobody may change r afterwards.
func (g *Gossip) Share(r *result.Record) {
	g.busy, g.config.WasDone = g.now, false
	c := g.ledger.Committee(r.Committee)
	if c == ledger.Unplanned { // a reload has dropped it here, so its members are unknown
		g.postRecord(r, func(*link) bool { return true })
		return
	}
	for _, m := range g.graph().MembersOf(c) {
		if p := g.peers[m]; p != nil && p.link == nil {
			p.owed = true
		}
	}
	g.postRecord(r, func(l *link) bool { return l.Keeper || g.includes(c, l.members) })
}

func (g *Gossip) postRecord(r *result.Record, concerns func(*link) bool) {
	for _, l := range g.links {
		if l.greeting != nil && concerns(l) {
			d := g.post(l)
			d.Records = append(d.Records, r)
		}
	}
}

func (g *Gossip) graph() *hypergraph.Graph { return g.ledger.Plan().Attendance() }

// includes reports whether committee c has any of these members, which are sorted.
func (g *Gossip) includes(c hypergraph.CommitteeID, members []hypergraph.MemberID) bool {
	return slices.ContainsFunc(g.graph().MembersOf(c), func(m hypergraph.MemberID) bool {
		_, found := slices.BinarySearch(members, m)
		return found
	})
}

func (g *Gossip) committeesOf(members []hypergraph.MemberID) (committees []hypergraph.CommitteeID) {
	for _, m := range members {
		committees = append(committees, g.graph().CommitteesOf(m)...)
	}
	slices.Sort(committees)
	return slices.Compact(committees)
}

// greeted answers a greeting with what the other side has not been sent: at first all that
// concerns it, and after its reload only what concerns its new members.
func (g *Gossip) greeted(l *link, hello *greeting) {
	first, known := l.greeting == nil, l.members
	g.bind(l, hello)
	g.hearSpills(l.boot, &hello.Spills)
	var committees []hypergraph.CommitteeID
	switch {
	case l.Keeper && first:
		for c := range hypergraph.CommitteeID(g.graph().NumCommittees()) {
			committees = append(committees, c)
		}
	case !l.Keeper && !slices.Equal(known, l.members):
		committees = slices.DeleteFunc(g.committeesOf(l.members), func(c hypergraph.CommitteeID) bool { return g.includes(c, known) })
	}
	if first && (l.Keeper || g.committeesDiffer(l)) {
		committees = append(committees, ledger.Unplanned)
	}
	g.sendHistory(l, committees, first)
}

// regreet tells the other side of a reload, after the history of the committees that it has added.
func (g *Gossip) regreet(l *link, added []hypergraph.CommitteeID) {
	theirs := slices.DeleteFunc(g.committeesOf(l.members), func(c hypergraph.CommitteeID) bool {
		_, found := slices.BinarySearch(added, c)
		return !found
	})
	g.assume(l, theirs)
	if l.Keeper {
		theirs = nil // it has been sent everything
	}
	g.sendHistory(l, theirs, false).Greeting = g.greeting()
}

// sendHistory posts these committees' records with the notes that bear on them, and returns
// the draft that ends them.
func (g *Gossip) sendHistory(l *link, committees []hypergraph.CommitteeID, first bool) *draft {
	var keys []result.Key
	subjects := map[string]bool{}
	for _, name := range slices.Concat(g.config.Members, l.Members) {
		subjects[name] = true
	}
	for _, c := range committees {
		ended := g.ledger.Ended(c)
		keys = append(keys, ended...)
		if len(ended) > 0 && c != ledger.Unplanned {
			for _, m := range g.graph().MembersOf(c) {
				subjects[g.graph().MemberName(m)] = true
			}
		}
	}
	postNotes := func(topics ...result.Topic) {
		d := g.post(l)
		d.Notes = append(d.Notes, g.ledger.Notes(func(n result.Note) bool {
			return slices.Contains(topics, n.Topic) && (first && (l.Keeper || n.IsOrder() || g.releases(n)) || subjects[n.Subject])
		})...)
	}
	// Epochs say which records are void, and Finished that all have been sent.
	postNotes(result.Epoch, result.Rerun, result.Pause, result.Next, result.Halt, result.Failure, result.WrittenOff, result.Retesting, result.Median)
	for _, k := range keys {
		d := g.post(l)
		d.keys = append(d.keys, k)
	}
	postNotes(result.Down, result.Finished, result.FollowedUp)
	d := g.post(l)
	d.Synced = true
	if g.committeesDiffer(l) {
		d.Listed, d.Shared = true, g.shared(l)
	}
	return d
}

// releases reports whether n says that a member which the map lacks is no longer down. No agent
// serves it now, so whoever knows must tell those who still keep it.
func (g *Gossip) releases(n result.Note) bool {
	if n.Topic != result.Down || n.On {
		return false
	}
	_, planned := g.graph().FindMember(n.Subject)
	return !planned
}

// sendPauses answers a recall.
func (g *Gossip) sendPauses(address string) {
	notes := g.ledger.Notes(func(n result.Note) bool { return n.Topic == result.Pause })
	for some := range slices.Chunk(notes, 32) {
		g.send(address, Frame{Kind: PausesFrame, Body: Pack(&parcel{Notes: some})})
	}
}
