package agentsim

import (
	"fmt"
	"slices"
	"strings"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

func (w *world) note(format string, args ...any) {
	if w.log != nil {
		fmt.Fprintf(w.log, "%8.2fs  %s\n", w.now.Seconds(), fmt.Sprintf(format, args...))
	}
}

// title names a plan in the story.
func (w *world) title(p *plan.Plan) string {
	d := w.draftOf[p]
	title := fmt.Sprintf("the terms of plan %d and the map of plan %d",
		slices.IndexFunc(w.drafts, func(other draft) bool { return other.terms == d.terms }),
		slices.IndexFunc(w.drafts, func(other draft) bool { return other.chart == d.chart }))
	if retests := p.Retests(); retests != nil {
		title += fmt.Sprintf(", with %d retests up to %s", len(retests), plan.RetestName(retests[len(retests)-1]))
	} else if p != w.plans[d] {
		title += fmt.Sprint(", widened to ", p.Graph.Members())
	}
	return title
}

func (w *world) describePlans() {
	if w.log == nil {
		return
	}
	oneLine := strings.NewReplacer("\n  ", " ", "\n", "; ").Replace
	w.note("all plans: %srefresh %v; --stop-after %d", oneLine(w.common), w.refresh, w.drafts[0].stopAfter)
	for i, d := range w.drafts {
		w.note("plan %d: %s", i, oneLine(w.text(d)))
	}
}

// describeAgents tells how each running agent sees its work.
func (w *world) describeAgents() {
	for _, h := range w.hosts {
		if h.process == nil || w.log == nil {
			continue
		}
		var facts []string
		c, g := h.process.core, h.process.plan().Graph
		for id := range hypergraph.CommitteeID(g.NumCommittees()) {
			if s := c.Ledger.Status(id); c.Ledger.Tracked(id) {
				facts = append(facts, strings.TrimSpace(fmt.Sprintf("%s is %s %s %s", g.CommitteeName(id), s.State, s.Cause, s.Member)))
			}
		}
		for _, m := range h.process.parties {
			if free := c.Free(m.Name); free <= 0 {
				facts = append(facts, m.Name+" is full")
			}
		}
		for _, n := range c.Ledger.Notes(func(n result.Note) bool { return n.Topic == result.Down && n.On }) {
			facts = append(facts, fmt.Sprintf("%s is down (%s)", n.Subject, n.Reason))
		}
		w.note("to %s, %s", h.name, strings.Join(facts, "; "))
	}
}
