package node

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/convene-go/convene/internal/gossip"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/text/phrase"
)

// DuplicateError means that another agent has served a member for longer.
type DuplicateError struct{ Member, Host string }

func (e *DuplicateError) Error() string {
	return fmt.Sprintf("two agents have one name: member %s is served already by an agent on host %s; stop that one, or give this one another member with --as",
		phrase.Printable(e.Member), phrase.Printable(e.Host))
}

// log tells of an output's events, and of the orders that it has stored.
func (n *Node) log(out Output) {
	log := n.config.Log
	for _, e := range out.Events {
		switch member := phrase.Names(e.Members); e.Kind {
		case gossip.GivenUp:
			log.Warn("a member is absent: skipping its committees", "member", member, "for", e.For.Round(time.Second))
		case gossip.Returned:
			log.Info("a member is back", "member", member)
		case gossip.PlansDiffer:
			log.Warn("plans differ", "member", member, "differences", describe(e.Dispute))
		case gossip.Duplicated, gossip.Yielded:
			log.Warn("two agents have one name", "member", member, "other_host", e.Host, "this_one_yields", e.Kind == gossip.Yielded)
		}
	}
	if out.Batch == nil {
		return
	}
	for _, note := range out.Batch.Notes {
		if note.IsOrder() {
			n.logOrder(note)
		}
	}
}

func (n *Node) logOrder(note result.Note) {
	switch log := n.config.Log; {
	case note.Topic == result.Halt && note.On:
		var text string
		n.Inspect(func(c *Core) { text = n.haltText(c.Ledger.Plan(), note) })
		if note.Reason == result.EnoughJobs {
			log.Info(text)
		} else {
			log.Error(text)
		}
	case note.Topic == result.WrittenOff && note.On:
		log.Warn("giving up on a member whose jobs keep failing: skipping its committees", "member", note.Subject)
	case note.Topic == result.Median && note.On:
		var failed int
		n.Inspect(func(c *Core) { failed = c.Ledger.ShownTally().Failed })
		log.Info("judging by the median", "number", phrase.Printable(note.Subject), "median", phrase.Rounded(note.Value), "failed", failed)
	case note.Topic == result.Pause, note.Topic == result.Next:
		n.logOperator(note)
	}
}

// haltText says why a plan is halted, and what ends that.
func (n *Node) haltText(p *plan.Plan, halt result.Note) string {
	switch {
	case halt.Reason == result.EnoughJobs:
		return "starting no more jobs, as --stop-after asks"
	case p.Schedule.Every > 0:
		return fmt.Sprintf("halted by max_failures (%d): no job starts until '%s'", p.MaxFailures, Hint(p, n.config.StateDir, "resume"))
	}
	return fmt.Sprintf("halted by max_failures (%d): jobs under way finish, and no more start", p.MaxFailures)
}

func (n *Node) logOperator(note result.Note) {
	log := n.config.Log
	if note.Topic == result.Next {
		var name string
		n.Inspect(func(c *Core) {
			if id := c.Ledger.About(note); id != ledger.Unplanned {
				name = c.Ledger.Plan().Graph.CommitteeName(id)
			}
		})
		if name != "" {
			log.Info("put first", "committee", name)
		}
		return
	}
	if note.Reason != "" {
		var p *plan.Plan
		n.Inspect(func(c *Core) { p = c.Ledger.Plan() })
		log.Error(sidelined(p, n.StateDir(), note))
		return
	}
	if note.Subject != result.Everybody {
		log = log.With("member", note.Subject)
	}
	if note.On {
		log.Info("paused")
	} else {
		log.Info("resumed")
	}
}

// logPauses says why a process that has just started may do nothing.
func (n *Node) logPauses() {
	l, names := n.core.Ledger, n.config.Members
	if names == nil {
		names = l.Plan().Graph.Members()
	}
	if halt := l.Halt(); halt.On {
		n.config.Log.Warn(n.haltText(l.Plan(), halt))
	}
	var paused []string
	for _, name := range names {
		if pause := l.Paused(name); pause.Reason != "" {
			n.config.Log.Warn(sidelined(l.Plan(), n.StateDir(), pause))
		} else if pause.On {
			paused = append(paused, name)
		}
	}
	if paused != nil {
		n.config.Log.Warn("still paused by an earlier order; 'convene resume' ends that", "members", phrase.Names(paused))
	}
}

func sidelined(p *plan.Plan, stateDir string, pause result.Note) string {
	return fmt.Sprintf("%s gets no job, because its last one may still be at work (%s); once that has surely stopped, use: %s",
		phrase.Printable(pause.Subject), phrase.Printable(pause.Reason), Hint(p, stateDir, "resume", pause.Subject))
}

// Obstacles says which members get no job because their last one may still be at work or their
// host is unreachable, and why; and which failures no committee of the plan shows.
func Obstacles(l *ledger.Ledger, stateDir string) (texts []string) {
	if gone := l.FailedAndGone(); gone != nil {
		texts = append(texts, "failed, and since changed or dropped by the map: "+phrase.Names(gone))
	}
	told := map[string]bool{} // by host
	for _, name := range l.Plan().Graph.Members() {
		if pause := l.Paused(name); pause.Reason != "" {
			texts = append(texts, sidelined(l.Plan(), stateDir, pause))
		}
		if reach, host := l.Note(result.Unreachable, name), l.Plan().HostOf(name); reach.Reason != "" && !told[host] {
			told[host], texts = true, append(texts, phrase.Printable(host+" is unreachable: "+reach.Reason))
		}
	}
	return texts
}

func describe(d *gossip.Dispute) string {
	var texts []string
	for _, diff := range d.Differences {
		texts = append(texts, diff.String())
	}
	if len(d.OnlyHere) > 0 {
		texts = append(texts, "only here, or changed: "+phrase.Names(slices.Collect(maps.Values(d.OnlyHere))))
	}
	if len(d.OnlyThere) > 0 {
		texts = append(texts, "only there, or changed: "+phrase.Names(slices.Collect(maps.Values(d.OnlyThere))))
	}
	return strings.Join(texts, "; ")
}

// Staleness says why the last refresh of the map failed, if it did.
func (c *Core) Staleness() []string {
	if c.staleness == "" {
		return nil
	}
	return []string{c.staleness}
}

// Problems describes a stale map, and the differing plans and the duplicates that an agent knows of.
func (c *Core) Problems() (texts []string) {
	if texts = c.Staleness(); c.Gossip == nil {
		return texts
	}
	others := map[string][]string{}
	for _, d := range c.Gossip.Disputes() {
		how := describe(d)
		others[how] = append(others[how], d.Members...)
	}
	for _, how := range slices.Sorted(maps.Keys(others)) {
		texts = append(texts, fmt.Sprintf("plans differ between %s (here) and %s (there): %s", phrase.Names(c.members), phrase.Names(others[how]), how))
	}
	for _, d := range c.Gossip.Duplicates() {
		hosts := slices.Compact([]string{c.Gossip.Config().Host, d.Host})
		texts = append(texts, fmt.Sprintf("two agents serve %s, on %s", phrase.Printable(d.Member), phrase.Names(hosts)))
	}
	return texts
}
