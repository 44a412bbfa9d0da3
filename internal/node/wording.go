package node

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/convene-go/convene/internal/gossip"
	"github.com/convene-go/convene/internal/ledger"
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
	log := n.config.Log
	if note.Topic == result.Next {
		var name string
		n.Inspect(func(c *Core) {
			if id := c.Ledger.PutFirst(note); id != ledger.Unplanned {
				name = c.Ledger.Plan().Graph.CommitteeName(id)
			}
		})
		if name != "" {
			log.Info("put first", "committee", name)
		}
		return
	}
	if note.Reason != "" {
		log.Error(sidelined(note))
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
	var paused []string
	for _, name := range names {
		if pause := l.Paused(name); pause.Reason != "" {
			n.config.Log.Warn(sidelined(pause))
		} else if pause.On {
			paused = append(paused, name)
		}
	}
	if paused != nil {
		n.config.Log.Warn("still paused by an earlier order; 'convene resume' ends that", "members", phrase.Names(paused))
	}
}

func sidelined(pause result.Note) string {
	member := phrase.Printable(pause.Subject)
	return fmt.Sprintf("%s gets no job, because its cleanup failed (%s); once its work has surely stopped, use %s",
		member, phrase.Printable(pause.Reason), "'convene resume PLAN "+phrase.Command([]string{member})+"'")
}

// Obstacles says which members get no job because their cleanup has failed or their host is
// unreachable, and why.
func Obstacles(l *ledger.Ledger) (texts []string) {
	told := map[string]bool{} // by host
	for _, name := range l.Plan().Graph.Members() {
		if pause := l.Paused(name); pause.Reason != "" {
			texts = append(texts, sidelined(pause))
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

// Problems describes the differing plans and the duplicates that an agent knows of.
func (c *Core) Problems() (texts []string) {
	if c.Gossip == nil {
		return nil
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
