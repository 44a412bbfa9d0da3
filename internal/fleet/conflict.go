package fleet

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/text/phrase"
)

// harmless lists the keys of a plan's description on which partners may disagree
// and still meet, so that hosts can take a new plan one by one.
var harmless = []string{"members", "committees", "priority", "hosts", "cluster.servers", "cluster.absent_after"}

// shared names the committees in which both sides of a link sit.
func (f *Fleet) shared(l *link) map[result.Digest]string {
	names := map[result.Digest]string{}
	for _, m := range l.members {
		for _, c := range f.plan.Graph.CommitteesOf(m) {
			if e := f.committees[c]; e.standing != nil {
				names[e.id] = f.plan.Graph.CommitteeName(c)
			}
		}
	}
	return names
}

// compare finds and reports how the plan across a link differs from ours.
func (f *Fleet) compare(l *link, theirs map[result.Digest]string) {
	d := dispute{lacking: map[result.Digest]bool{}, since: time.Now(), began: f.now}
	var texts []string
	for _, diff := range f.description.Diff(l.Plan) {
		texts = append(texts, diff.String())
		d.total = d.total || !slices.Contains(harmless, diff.Key)
		if diff.Key != "committees" {
			continue
		}
		var here []string
		for id, name := range f.shared(l) {
			if _, both := theirs[id]; !both {
				d.lacking[id], here = true, append(here, name)
			}
			delete(theirs, id)
		}
		if len(here) > 0 {
			texts = append(texts, "only here, or changed: "+list(here))
		}
		if len(theirs) > 0 {
			texts = append(texts, "only there, or changed: "+list(slices.Collect(maps.Values(theirs))))
		}
	}
	if len(texts) > 0 {
		d.text = strings.Join(texts, "; ")
		l.dispute = d
		f.log.Warn("plans differ", "member", list(l.Members), "differences", d.text)
	}
}

// list names the first few, in a form that is safe for a terminal.
func list(names []string) string {
	const most = 5
	names = slices.SortedFunc(slices.Values(names), hypergraph.CompareNames)
	var shown []string
	for _, name := range names[:min(len(names), most)] {
		shown = append(shown, phrase.Printable(name))
	}
	return phrase.SomeOf(shown, len(names))
}

// problems lists the disputes and twins that this agent knows of.
func (f *Fleet) problems() (texts []string) {
	others := map[string][]string{}
	for _, l := range f.links {
		if l.dispute.text != "" && !l.silent {
			others[l.dispute.text] = append(others[l.dispute.text], l.Members...)
		}
	}
	for text, names := range others {
		texts = append(texts, fmt.Sprintf("plans differ between %s (here) and %s (there): %s", list(f.members), list(names), text))
	}
	for name, c := range f.claims {
		if c.rival != "" {
			texts = append(texts, fmt.Sprintf("two agents serve %s, on %s", phrase.Printable(name), list(slices.Compact([]string{f.hostname, c.rival}))))
		}
	}
	return texts
}
