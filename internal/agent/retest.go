package agent

import (
	"github.com/convene-go/convene/internal/node"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/text/phrase"
)

// takeRetests gives the plan the retests that the journal has.
func (a *Agent) takeRetests() {
	a.reloading.Lock()
	defer a.reloading.Unlock()
	old, _ := a.current()
	var retests []result.Retest
	a.node.Inspect(func(c *node.Core) { retests = c.Ledger.Retests() })
	p, err := old.Retesting(retests)
	if err == nil && p != old {
		err = a.adopt(p)
	}
	if err != nil {
		a.stop(err) // or it would wait for them for ever
		return
	}
	if members := a.newlyRetested(old, p); members != nil {
		a.config.Log.Info("retesting with other partners", "members", phrase.Names(members))
	}
}

// newlyRetested returns those whose retests concern this process.
func (a *Agent) newlyRetested(old, p *plan.Plan) (members []string) {
	_, local := a.current()
	for _, r := range p.Retests() {
		_, known := old.Graph.FindCommittee(plan.RetestName(r))
		for _, name := range r.Members {
			if !known && local.has(name) {
				members, known = append(members, r.Members[r.Position]), true
			}
		}
	}
	return members
}
