package agentsim

import (
	"time"

	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/plan"
)

// refreshPause is the least time between two refreshes out of turn.
const refreshPause = time.Second

// following is what a process keeps in order to follow the map.
type following struct {
	refreshed, nextBeat time.Duration
	asked               bool // a gate has said no, or another agent's plan differs
}

// firstPlan returns the plan with which an agent starts: that of its host, with the members that
// its journal knows to be down.
func (w *world) firstPlan(h *host, fresh bool) *plan.Plan {
	p := w.planOf(h.draft)
	if !p.Rolls() || fresh {
		return p
	}
	l := ledger.New(p, h.wall())
	for _, n := range h.disk.Notes {
		l.LoadNote(n)
	}
	return w.retaining(p, l.Kept())
}

func (p *process) draft() draft { return p.draftOf[p.plan()] }

// reload gives the process its host's plan, as SIGHUP does.
func (p *process) reload() {
	if next := p.host.draft; !p.draining && next.stopWithin == p.draft().stopWithin {
		next.stopAfter = p.draft().stopAfter
		p.adopt(p.retesting(p.retaining(p.planOf(next), p.core.Ledger.Kept()), p.plan().Retests()))
	}
}

func (p *process) followMap() {
	now, current := p.host.elapsed, p.plan()
	if p.draining || current.Refresh == 0 && !current.Rolls() || now < p.nextBeat && !p.asked {
		return
	}
	p.nextBeat = now + refreshPause
	outdated := p.retaining(current, p.core.Ledger.Kept()) != current
	switch since := now - p.refreshed; {
	case current.Refresh > 0 && (since >= current.Refresh || (p.asked || outdated) && since >= refreshPause):
		p.refreshMap()
		p.refreshed, p.asked = now, false
	case current.Refresh == 0 && outdated:
		p.remap(current)
	case current.Refresh == 0:
		p.asked = false
	}
}

// refreshMap reads the map as the host has it now, and reports whether that has changed the plan.
func (p *process) refreshMap() bool {
	next := p.draft()
	next.chart = p.host.chart
	return p.remap(p.planOf(next))
}

func (p *process) remap(fresh *plan.Plan) bool {
	old, next := p.plan(), p.retaining(fresh, p.core.Ledger.Kept())
	if next.SameMap(old) && len(next.Describe().Diff(old.Describe())) == 0 {
		return false
	}
	p.counts.Refreshes++
	p.adopt(next)
	return true
}

func (p *process) adopt(next *plan.Plan) {
	if next == p.plan() {
		return
	}
	p.note("%s takes %s", p.host.name, p.title(next))
	p.replans(p, next)
	for _, m := range p.parties {
		if _, stays := next.Parties().FindMember(m.Name); stays {
			m.Reload(next.Parties())
		}
	}
	c := p.input()
	c.SetPlan(next, p.host.share(next))
	p.timetable, p.addresses = next.Timetable(), c.Gossip.Addresses()
	for _, m := range p.parties {
		m.stale = true
		m.signal()
	}
	p.replanned = p.now
	p.join()
}
