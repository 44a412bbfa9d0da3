package gossip

import (
	"slices"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/result"
)

// peer is a member that another agent serves. It is present while that agent answers,
// whether or not the member is holding.
type peer struct {
	id      hypergraph.MemberID
	name    string
	partner bool // shares a committee with a local member
	link    *link
	met     bool // has had a link
	owed    bool // may lack records of ours, while it has no link
	left    bool // said goodbye once it was free to, so it has finished even if that note was lost
	hello   repeater

	since  time.Time // when it was last there
	missed ticks     // how long it has been waited for since
	absent bool      // for absent_after
}

func (p *peer) answers() bool { return p.link != nil && !p.link.silent }

// keeps reports whether p's agent is a keeper that has not left for good. That is in the journal,
// since a keeper that is out of reach must be waited for after our own crash too.
func (g *Gossip) keeps(p *peer) bool { return g.ledger.Note(result.Keeps, p.name).On }

func (g *Gossip) setKeeps(p *peer, on bool) {
	if g.keeps(p) != on {
		g.ledger.MergeNote(g.ledger.Revise(result.Keeps, p.name, on))
	}
}

// knowsAll reports whether every member is a partner. A refresh may make it one before the plan
// ends, and without a keeper nothing else would tell it of a halt.
func (g *Gossip) knowsAll() bool {
	p := g.ledger.Plan()
	return p.Refresh > 0 && (p.Schedule.Every == 0 || p.Rolls()) || p.MaxFailures > 0 && !p.HasKeepers()
}

// Answers reports whether the agent of m, which is not local, does.
func (g *Gossip) Answers(m hypergraph.MemberID) bool { return g.peers[m].answers() }

// arrangePeers numbers the peers as the plan does, and keeps what is known of each.
func (g *Gossip) arrangePeers() {
	known := map[string]*peer{}
	for _, p := range g.peers {
		if p != nil {
			known[p.name] = p
		}
	}
	g.peers = make([]*peer, g.graph().NumMembers())
	for m := range hypergraph.MemberID(len(g.peers)) {
		if g.ledger.Local(m) {
			continue
		}
		name := g.graph().MemberName(m)
		p := known[name]
		if p == nil {
			p = &peer{since: g.ledger.Now()}
		}
		p.id, p.name, p.partner = m, name, g.knowsAll() || slices.ContainsFunc(g.graph().CommitteesOf(m), g.ledger.Tracked)
		g.peers[m] = p
	}
	for _, l := range g.links {
		if l.greeting == nil {
			continue
		}
		l.members = g.peersAmong(l.Members)
		for _, m := range l.members {
			if p := g.peers[m]; p.link == nil {
				p.link, p.met = l, true
				g.setKeeps(p, l.Keeper)
			}
		}
	}
}

func (g *Gossip) peersAmong(names []string) []hypergraph.MemberID {
	return slices.Sorted(slices.Values(slices.DeleteFunc(g.ledger.Find(names), g.ledger.Local)))
}

// bind ties a link to the members that its greeting names.
func (g *Gossip) bind(l *link, hello *greeting) {
	if l.greeting == nil && !slices.ContainsFunc(g.peers, func(p *peer) bool { return p != nil && p.answers() }) {
		// The network has just come up, so what was sent before was probably lost.
		g.restartSearch()
		for _, p := range g.peers {
			if p != nil {
				p.hello = repeater{}
			}
		}
	}
	before := l.members
	l.greeting, l.members = hello, g.peersAmong(hello.Members)
	g.unbind(l, slices.DeleteFunc(slices.Clone(before), func(m hypergraph.MemberID) bool { return slices.Contains(l.members, m) }))
	for _, m := range l.members {
		p := g.peers[m]
		old := p.link
		if old == l {
			continue
		}
		p.link, p.met, p.owed, p.left = l, true, false, false
		g.setKeeps(p, hello.Keeper)
		if old != nil && !slices.ContainsFunc(old.members, func(m hypergraph.MemberID) bool { return g.peers[m].link == old }) {
			g.drop(old) // that agent has been restarted
		}
		g.returned(p)
	}
}

// unbind takes a link from these members, and gives them any other link that names them.
func (g *Gossip) unbind(l *link, members []hypergraph.MemberID) {
	for _, m := range members {
		p := g.peers[m]
		if p.link != l {
			continue
		}
		if !l.silent {
			p.since, p.hello = g.ledger.Now(), repeater{}
		}
		p.link, p.owed = nil, l.owes()
		for _, other := range g.links {
			if slices.Contains(other.members, m) {
				p.link = other
			}
		}
	}
	g.blockMembers(members)
}

func (g *Gossip) returned(p *peer) {
	if p.absent {
		g.report(Event{Kind: Returned, Members: []string{p.name}})
		g.ledger.MergeNote(g.ledger.Revise(result.Absent, p.name, false))
	}
	p.missed, p.absent = 0, false
}

// farewell drops the link to a process that has closed. If it was stopped early, it is expected back.
func (g *Gossip) farewell(l *link, early bool) {
	g.drop(l)
	for _, m := range l.members {
		if p := g.peers[m]; p.link == nil && !early {
			p.owed, p.left = false, l.Regreets // an older release does not say that it was stopped
			g.setKeeps(p, false)
		}
	}
}

func (g *Gossip) setSilent(l *link, silent bool) {
	if l.silent == silent {
		return
	}
	l.silent = silent
	for _, m := range l.members {
		switch p := g.peers[m]; {
		case p.link != l:
		case silent:
			p.missed = g.now - l.asked
			p.since = g.ledger.Now().Add(-time.Duration(p.missed) * g.timing.tick)
		default:
			g.returned(p)
		}
	}
	g.blockMembers(l.members)
}

// expected reports whether a plan that runs once still has something to come from p.
func (g *Gossip) expected(p *peer) bool {
	return g.ledger.Plan().Schedule.Every == 0 && !g.ledger.Note(result.Finished, p.name).On &&
		(g.ledger.Finished() || g.ledger.Calendar().Opens.IsZero() && !g.ledger.Paused(p.name).On)
}

// watched reports whether it matters to this agent that member m is still there.
func (g *Gossip) watched(m hypergraph.MemberID) bool {
	stays := g.config.Keeper || g.ledger.Plan().Refresh > 0 && g.ledger.Finished() // until all have finished
	return g.ledger.Awaited(m) || g.awaited.Member == g.peers[m].name || stays && g.expected(g.peers[m]) || g.followsUpWith(g.peers[m])
}

// tickPeer says hello to a peer that has no link, and times its absence.
func (g *Gossip) tickPeer(p *peer) {
	if p.answers() {
		return
	}
	t, finished := g.timing, g.ledger.Finished()
	missed := g.ledger.Awaited(p.id) || g.expected(p) || finished && !p.met || g.followsUpWith(p)
	limit := t.refresh
	if missed || finished && g.keeps(p) {
		limit = t.lease / 2
	}
	if p.link == nil && p.hello.due(g.now, limit) {
		g.send(Address(p.name), Frame{Kind: LinkFrame})
	}
	if !missed || p.absent {
		return
	}
	p.missed++
	if t.absent == 0 || p.missed <= t.absent {
		return
	}
	p.absent = true
	if g.ledger.Awaited(p.id) {
		g.report(Event{Kind: GivenUp, Members: []string{p.name}, For: time.Duration(p.missed) * t.tick})
	}
	n := g.ledger.Revise(result.Absent, p.name, true)
	n.Since = p.since
	g.ledger.MergeNote(n) // for this journal only: others may reach the member
	g.blockMembers([]hypergraph.MemberID{p.id})
}

// blocker says whether p keeps a committee from meeting; with the zero identity, all of them.
func (g *Gossip) blocker(p *peer, id result.Digest) ledger.Blocker {
	if !p.answers() || !p.link.synced {
		return ledger.Blocker{Member: p.name, Cause: ledger.Absent, Since: p.since, GivenUp: p.absent}
	}
	if d := p.link.dispute; d != nil && (d.OnlyHere[id] != "" || d.total()) {
		return ledger.Blocker{Member: p.name, Cause: ledger.PlansDiffer, Since: d.since, GivenUp: d.givenUp}
	}
	return ledger.Blocker{}
}

// block tells the ledger who keeps committee c from meeting now.
func (g *Gossip) block(c hypergraph.CommitteeID) {
	if !g.ledger.Tracked(c) {
		return
	}
	var b ledger.Blocker
	for _, m := range g.graph().MembersOf(c) {
		if p := g.peers[m]; p != nil {
			b = b.Or(g.blocker(p, g.ledger.Plan().Identity(c)))
		} else if name := g.graph().MemberName(m); g.tenures[name].yields() {
			b = b.Or(ledger.Blocker{Member: name, Cause: ledger.PlansDiffer, Since: g.tenures[name].since})
		}
	}
	g.ledger.Block(c, b.Or(g.awaited))
}

// blockMembers follows any change in how these members are reached.
func (g *Gossip) blockMembers(members []hypergraph.MemberID) {
	g.rerouted = true
	for _, m := range members {
		for _, c := range g.graph().CommitteesOf(m) {
			g.block(c)
		}
	}
}

func (g *Gossip) blockAll() {
	g.rerouted = true
	for c := range hypergraph.CommitteeID(g.graph().NumCommittees()) {
		g.block(c)
	}
}

// Presence is how one peer stands with this agent.
type Presence struct {
	Member  string
	Partner bool
	// Blocker is set if the member blocks all its committees. Otherwise Disputed has those that it lacks.
	Blocker  ledger.Blocker
	Disputed map[result.Digest]ledger.Blocker
}

// Presences returns those of the partners and, for a keeper, of all other members too.
func (g *Gossip) Presences() (all []Presence) {
	for _, p := range g.peers {
		if p == nil || !p.partner && !g.config.Keeper {
			continue
		}
		presence := Presence{Member: p.name, Partner: p.partner, Blocker: g.blocker(p, result.Digest{})}
		if presence.Blocker.Cause == "" && p.link.dispute != nil {
			presence.Disputed = map[result.Digest]ledger.Blocker{}
			for id := range p.link.dispute.OnlyHere {
				if c := g.ledger.Committee(id); c != ledger.Unplanned && slices.Contains(g.graph().MembersOf(c), p.id) {
					presence.Disputed[id] = g.blocker(p, id)
				}
			}
		}
		all = append(all, presence)
	}
	return all
}
