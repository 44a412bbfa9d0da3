package agentsim

import (
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/result"
)

// inaudible reports whether h's frames may not get through just now, or those for it.
func (w *world) inaudible(h *host) bool {
	if h.process != nil && h.process.frozen || w.loss+w.straggling > 0 {
		return true
	}
	for route := range w.cut {
		if route[0] == h || route[1] == h {
			return true
		}
	}
	return false
}

// differ reports whether two drafts differ in more than a refresh mends.
func (w *world) differ(a, b draft) bool {
	return a.terms != b.terms || a.stopAfter != b.stopAfter || a.chart != b.chart && w.refresh == 0
}

// troubled reports whether others cannot count on h just now. A map that its agent has yet to
// refresh is no excuse.
func (w *world) troubled(h *host) bool {
	p := h.process
	return p == nil || p.draining || w.inaudible(h) || slices.ContainsFunc(w.hosts, func(other *host) bool {
		return other.process != nil && (w.differ(other.process.draft(), p.draft()) || w.refresh > 0 && other.chart != h.chart)
	})
}

// leaver is an agent that has found itself free to leave.
type leaver struct {
	*process
	keepers []*host
}

// leaves checks that such an agent is not needed.
func (w *world) leaves(p *process) {
	w.counts.Leaves++
	// Its last frames may be lost, go to a duplicate, or miss an agent that has only just started.
	w.unsettled = w.unsettled || w.troubled(p.host) || w.doubled ||
		slices.ContainsFunc(w.hosts, func(h *host) bool { return h.process != nil && h.process.born > max(p.born, w.now-lease/2) })
	if !w.doubled && p.host.copyOf == nil {
		l := leaver{p, slices.DeleteFunc(slices.Clone(w.fleet()), func(h *host) bool { return !h.keeper })}
		for c := range hypergraph.CommitteeID(p.plan().Graph.NumCommittees()) {
			if s := p.core.Ledger.Status(c); s.State == ledger.Skipped && !l.gaveUpRightly(s) {
				l.demand(false, []*host{w.hostOf(s.Member)}, "it has given up on %s for no reason", s.Member)
			}
		}
		for _, a := range w.attempts {
			if w.mustKeep(a) && p.core.Ledger.Committee(a.committee) != ledger.Unplanned {
				l.handedOver(a)
			}
		}
		if p.host.keeper {
			l.sawAllOut()
		}
	}
	w.left[p.host] = true
}

// demand excuses what is not met if this host and one of the others have had trouble for a good
// part of absent_after.
func (l leaver) demand(met bool, others []*host, format string, args ...any) {
	patience := l.plan().Cluster.AbsentAfter
	switch {
	case met:
	case patience > 0 && slices.ContainsFunc(others, func(other *host) bool { return l.host.trouble+other.trouble >= patience/2 }):
		l.counts.Excused++
	default:
		l.violated(StaysIfNeeded, l.host.name+" leaves, though "+format, args...)
	}
}

// handedOver checks that the partners and a keeper have this host's results of an attempt.
func (l leaver) handedOver(a *attempt) {
	for _, r := range a.results {
		if r.host != l.host {
			continue
		}
		for _, name := range a.members {
			partner := l.hostOf(name)
			l.demand(l.finished[name] || partner.disk.has(r.Key), []*host{partner}, "%s lacks its result of %s", name, a.name)
		}
		kept := slices.ContainsFunc(l.keepers, func(k *host) bool { return k.disk.has(r.Key) || l.beyondHelp(k) })
		l.demand(kept || len(l.keepers) == 0, l.keepers, "no keeper has its result of %s", a.name)
	}
}

// sawAllOut checks that a keeper has stayed until all have finished, and has told the other keepers.
func (l leaver) sawAllOut() {
	for _, other := range l.fleet() {
		if other == l.host {
			continue
		}
		for _, name := range other.share(l.plan()) {
			if m, _ := l.plan().Graph.FindMember(name); len(l.plan().Graph.CommitteesOf(m)) > 0 {
				l.demand(l.finished[name], []*host{other}, "it is a keeper and %s has never finished", name)
			}
		}
		// A keeper that it has never reached looks like any agent that has finished and left.
		reached := slices.ContainsFunc(l.host.disk.Notes, func(n result.Note) bool { return n.Topic == result.Keeps && n.Subject == other.members[0] })
		if !other.keeper || other.process == nil || l.beyondHelp(other) || !reached && l.host.trouble+other.trouble > 0 {
			continue
		}
		for _, a := range l.attempts {
			for _, r := range a.results {
				told := other.disk.has(r.Key) || !l.host.disk.has(r.Key) || !l.mustKeep(a) || other.process.born > l.now-lease ||
					r.host != l.host && r.host.keeper && r.host.process != nil // a third keeper tells its own
				l.demand(told, []*host{other}, "the keeper %s lacks %s's result of %s", other.name, r.Member, a.name)
			}
		}
	}
}

// beyondHelp reports whether a keeper has left by choice, has started over, or has been away for
// half the 20 leases that stand in for absent_after if that is 0.
func (l leaver) beyondHelp(k *host) bool {
	_, forgot := l.forgot[k.members[0]]
	return l.left[k] || forgot || l.host.trouble+k.trouble >= 10*lease
}
