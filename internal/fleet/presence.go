package fleet

import (
	"cmp"
	"slices"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/result"
)

// peer is a member that another agent serves. It is present while that agent
// answers, whether or not the member is holding.
type peer struct {
	id      hypergraph.MemberID
	name    string
	partner bool // shares a committee with a local member
	awaited int  // how many of those wait
	link    *link
	met     bool // has had a link
	owed    bool // may lack records of ours, while it has no link
	keeps   bool // is a keeper, and has not said goodbye
	hello   backoff

	since  time.Time // when it was last there
	missed ticks     // how long it has been waited for since
	absent bool      // for absent_after
}

func (p *peer) answers() bool { return p.link != nil && !p.link.silent }

// arrangePeers starts all links afresh, since what concerns whom has changed.
func (f *Fleet) arrangePeers() {
	if f.alone {
		return
	}
	for _, l := range f.links {
		l.members = nil // they index the old plan
	}
	known := map[string]*peer{}
	for _, p := range f.peers {
		if p != nil {
			known[p.name] = p
		}
	}
	g, now := f.plan.Graph, time.Now()
	f.timing, f.peers = timingOf(f.plan.Cluster), make([]*peer, g.NumMembers())
	for m := range hypergraph.MemberID(g.NumMembers()) {
		if f.local[m] {
			continue
		}
		p := &peer{id: m, name: g.MemberName(m), since: now}
		if old := known[p.name]; old != nil {
			p.met, p.keeps, p.owed = old.met, old.keeps, old.owed || old.link != nil && old.link.owes()
			if !old.answers() {
				p.since, p.missed, p.absent = old.since, old.missed, old.absent
			}
		}
		p.partner = slices.ContainsFunc(g.CommitteesOf(m), func(c hypergraph.CommitteeID) bool { return f.committees[c].standing != nil })
		f.peers[m] = p
	}
	f.renewLinks()
	f.arrangeClaims()
}

// greet binds a link to the members that its other side serves.
func (f *Fleet) greet(l *link, g *greeting) {
	if !slices.ContainsFunc(f.peers, func(p *peer) bool { return p != nil && p.answers() }) {
		// The network has just come up, so what was sent before was probably lost.
		f.restartSearch()
		for _, p := range f.peers {
			if p != nil {
				p.hello = backoff{}
			}
		}
	}
	l.greeting = g
	l.members = slices.DeleteFunc(f.find(g.Members), func(m hypergraph.MemberID) bool { return f.local[m] })
	for _, m := range l.members {
		p := f.peers[m]
		old := p.link
		p.link, p.met, p.keeps, p.owed = l, true, g.Keeper, false
		if old != nil && !slices.ContainsFunc(old.members, func(m hypergraph.MemberID) bool { return f.peers[m].link == old }) {
			f.dropLink(old) // that agent has been restarted
		}
		f.returned(p)
	}
	f.catchUp(l)
	f.refreshLink(l)
}

func (f *Fleet) returned(p *peer) {
	if p.absent {
		f.log.Info("a member is back", "member", p.name)
	}
	p.missed, p.absent = 0, false
}

func (f *Fleet) dropLink(l *link) {
	delete(f.links, l.boot)
	delete(f.due, l)
	for _, m := range l.members {
		p := f.peers[m]
		if p.link != l {
			continue
		}
		if !l.silent {
			p.since, p.hello = time.Now(), backoff{}
		}
		p.link, p.owed = nil, l.owes()
		for _, other := range f.links {
			if slices.Contains(other.members, m) {
				p.link = other
			}
		}
		f.refreshMember(m)
	}
}

// farewell drops the link to a process that has closed, and so needs nothing more.
func (f *Fleet) farewell(l *link) {
	for _, m := range l.members {
		if p := f.peers[m]; p.link == l {
			p.keeps = false
		}
	}
	f.dropLink(l)
}

func (f *Fleet) setSilent(l *link, silent bool) {
	if l.silent == silent {
		return
	}
	l.silent = silent
	for _, m := range l.members {
		switch p := f.peers[m]; {
		case p.link != l:
		case silent:
			p.since = time.Now().Add(-time.Duration(f.now-l.asked) * f.timing.tick)
			p.missed = f.now - l.asked
		default:
			f.returned(p)
		}
	}
	f.refreshLink(l)
}

func (f *Fleet) refreshLink(l *link) {
	for _, m := range l.members {
		f.refreshMember(m)
	}
}

// expected reports whether a plan that runs once still has something to come from p.
func (f *Fleet) expected(p *peer) bool {
	return f.plan.Schedule.Every == 0 && !f.note(result.Finished, p.name).On &&
		(f.finished() || f.calendar.opens.IsZero() && !f.paused(p.name).On)
}

// watched reports whether it matters to this agent that member m is still there.
func (f *Fleet) watched(m hypergraph.MemberID) bool {
	p := f.peers[m]
	return p.awaited > 0 || f.keeper && f.expected(p)
}

// tickPeer says hello to a peer that has no link, and times its absence.
func (f *Fleet) tickPeer(p *peer) {
	if p.answers() {
		return
	}
	t := f.timing
	missed := p.awaited > 0 || f.expected(p) || f.finished() && !p.met
	limit := t.refresh
	if missed || p.keeps && f.finished() {
		limit = t.lease / 2
	}
	if p.link == nil && p.hello.due(f.now, limit) {
		f.send(memberAddress(p.name), frame{Kind: linkFrame})
	}
	if !missed || p.absent {
		return
	}
	if p.missed++; t.absent > 0 && p.missed > t.absent {
		p.absent = true
		if p.awaited > 0 {
			f.log.Warn("a member is absent: skipping its committees", "member", p.name, "for", time.Since(p.since).Round(time.Second))
		}
		f.refreshMember(p.id)
		signal(f.wake)
	}
}

// holdupBy says whether p keeps a committee from meeting; with e nil, all of them.
func (f *Fleet) holdupBy(p *peer, e *entry) holdup {
	if !p.answers() || !p.link.synced {
		return holdup{Member: p.name, Cause: Away, Since: p.since, GivenUp: p.absent}
	}
	if d := &p.link.dispute; d.total || e != nil && d.lacking[e.id] {
		return holdup{Member: p.name, Cause: PlansDiffer, Since: d.since, GivenUp: d.givenUp}
	}
	return holdup{}
}

func (f *Fleet) holdupOf(e *entry) (h holdup) {
	if f.alone {
		return h
	}
	for _, m := range f.roster(e) {
		if p := f.peers[m]; p != nil {
			h = h.or(f.holdupBy(p, e))
		} else if name := f.plan.Graph.MemberName(m); f.claims[name].yields {
			h = h.or(holdup{Member: name, Cause: PlansDiffer, Since: f.claims[name].since})
		}
	}
	return h
}

// announce brings the notes on who has finished and who is absent up to date.
func (f *Fleet) announce() error {
	if f.alone {
		return nil
	}
	f.mu.Lock()
	var notes []result.Note
	set := func(topic result.Topic, subject string, on bool, since time.Time) {
		if old := f.note(topic, subject); old.On != on || on && old.Since.Before(f.started) {
			n := f.revise(topic, subject, on)
			n.Since = slices.MaxFunc([]time.Time{since, f.started}, time.Time.Compare)
			notes = append(notes, n)
		}
	}
	finished := f.finished()
	for _, name := range f.members {
		set(result.Finished, name, finished, time.Now())
	}
	if f.announced != f.now { // absence changes no faster
		f.announced = f.now
		for _, p := range f.peers {
			if p != nil && (p.absent || p.met) {
				set(result.Absent, p.name, p.absent, p.since)
			}
		}
	}
	f.mu.Unlock()
	if len(notes) == 0 {
		return nil
	}
	return f.learn(delivery{nil, &parcel{Notes: notes}})
}

// needed reports whether an agent that has finished must stay.
func (f *Fleet) needed() bool {
	if f.alone {
		return false
	}
	for _, name := range f.members {
		if n := f.note(result.Finished, name); !n.On || n.Since.Before(f.started) {
			return true // it has not said so yet
		}
	}
	for _, l := range f.links {
		if l.confirmed && !l.silent && (!l.drained() || !l.synced) {
			return true
		}
	}
	if len(f.plan.Cluster.Servers) > 0 && !f.keeper && !f.kept {
		if t := f.timing; f.now <= t.lease || !f.wasDone && (t.absent == 0 || f.now <= t.absent) {
			return true
		}
	}
	return f.owesKeepers() || slices.ContainsFunc(f.peers, f.needs)
}

// owesKeepers reports whether a keeper that is out of reach would come back to find
// nobody who can tell it the rest. An agent answers for one keeper, and a keeper for
// all. The wait always has a limit, since a last acknowledgement may be lost.
func (f *Fleet) owesKeepers() bool {
	if f.now-f.lastNews > cmp.Or(f.timing.absent, 2*f.timing.refresh) {
		return false
	}
	var told, untold bool
	for _, p := range f.peers {
		if p != nil && p.keeps {
			knows := p.link != nil && p.link.drained()
			told, untold = told || knows, untold || !knows
		}
	}
	return untold && (f.keeper || !told)
}

func (f *Fleet) needs(p *peer) bool {
	if p == nil || !p.partner && !f.keeper {
		return false
	}
	if p.absent {
		return !f.note(result.Absent, p.name).On // until the journal says so
	}
	committees := f.plan.Graph.CommitteesOf(p.id)
	finished := f.note(result.Finished, p.name).On
	switch {
	case len(committees) == 0:
		return false
	case p.met:
		return !finished && (f.keeper || p.owed || p.link != nil && p.link.owes())
	case !finished && !f.wasDone:
		return true
	}
	// It had all it needed last time, and may not be started again.
	return f.now <= f.timing.lease || slices.ContainsFunc(committees, func(c hypergraph.CommitteeID) bool {
		e := f.committees[c]
		s, _ := f.count(e, f.calendar)
		return s.State != Succeeded && (f.keeper || e.standing != nil)
	})
}
