package node

import (
	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/verdict"
)

// KnowsAll reports whether this process has everybody's results.
func (c *Core) KnowsAll() bool { return c.Gossip == nil || c.header.Keeper }

// followUp writes the medians and retests that are due. It reports whether it must be called
// again, once their consequences are drawn. When all is over, it looks only after some news.
func (c *Core) followUp() (again bool) {
	l := c.Ledger
	if !l.Plan().FollowsUp() || c.freed || c.followed == l.Revision() && c.over {
		return false
	}
	for _, n := range l.VoidRetests() {
		c.tell(n)
	}
	switch c.over = true; {
	case c.Gossip == nil:
		c.over, again = l.FollowUp(func(hypergraph.MemberID) ledger.Availability { return ledger.Working }, c.tell)
	case c.KnowsAll():
		c.over, again = l.FollowUp(c.Gossip.AvailabilityOf, c.tell)
		c.Gossip.SetFollowedUp(c.over)
	}
	c.followed = l.Revision()
	return again
}

// forgetFollowUps is for a process that starts over. The keepers draw again those that are still due.
func (c *Core) forgetFollowUps() {
	for _, n := range c.Ledger.Notes(func(n result.Note) bool { return n.IsFollowUp() && n.On }) {
		void := c.Ledger.Revise(n.Topic, n.Subject, false)
		void.Epoch = n.Epoch
		c.Ledger.MergeNote(void)
	}
}

// bad returns the members that are, if the plan is a test and this process can tell.
func (c *Core) bad() (names []string) {
	l, p := c.Ledger, c.Ledger.Plan()
	if !p.IsTest() || !c.KnowsAll() {
		return nil
	}
	v := verdict.Of(p, l.Mark)
	if t := l.ShownTally(); l.Halt().On || t.Settled() < t.Total() {
		v.AwaitRetests()
	}
	for m, grade := range v.Grades {
		if grade == verdict.Bad {
			names = append(names, p.Graph.MemberName(hypergraph.MemberID(m)))
		}
	}
	return names
}

// keepIfAsked makes an agent a keeper if the plan has no others, and needs some.
func (c *Core) keepIfAsked() {
	if c.Gossip != nil && c.Ledger.Plan().KeptBy(c.members) {
		c.KeepAll()
	}
}
