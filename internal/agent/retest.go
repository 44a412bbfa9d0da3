package agent

import (
	"slices"

	"github.com/convene-go/convene/internal/node"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

// takeRetests gives the plan the retests that the journal has. It returns the members for whose sake
// this process has new ones.
func (a *Agent) takeRetests() (members []string) {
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
		return nil
	}
	_, local := a.current()
	for _, r := range p.Retests() {
		if _, known := old.Graph.FindCommittee(plan.RetestName(r)); !known && slices.ContainsFunc(r.Members, local.has) {
			members = append(members, r.Member())
		}
	}
	slices.Sort(members)
	return slices.Compact(members)
}
