package agentsim

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/convene-go/convene"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

// Kind says which sort of plan a schedule has.
type Kind string

// The kinds.
const (
	Plain   Kind = "plain"   // no key on limits or on when to stop
	Limited Kind = "limited" // any of those
	Rolling Kind = "rolling" // those too, and "each: member"
	Testing Kind = "testing" // a sample with a bad member, and retests or a relative bound
)

// FirstTestingSeed begins the seeds of the kind Testing.
const FirstTestingSeed = 1_000_000_000

// KindOf returns the kind of a seed's plan.
func KindOf(seed uint64) Kind {
	if seed >= FirstTestingSeed {
		return Testing
	}
	return [...]Kind{Plain, Limited, Plain, Rolling, Limited}[seed%5]
}

// focus narrows a limited schedule to what chance alone brings together too seldom.
type focus uint8

const (
	onHolds  focus = iota + 1 // a limit of one, and agents that are lost while jobs are slow to die
	onSpills                  // maps that change under long jobs, at moments far apart
)

func focusOf(seed uint64) focus {
	if KindOf(seed) != Limited {
		return 0
	}
	return map[uint64]focus{1: onHolds, 4: onSpills}[seed%35]
}

// draft is all that a plan is made from.
type draft struct {
	*terms
	*chart
	stopAfter int
}

// terms are the keys that the operator edits.
type terms struct {
	limits                     plan.Limits
	rackLimit, rackLimitAcross int
	timeout, every, stopWithin time.Duration
}

// chart is a map of the cluster.
type chart struct {
	members    []string
	committees [][]string // by number; nil for one that it lacks
	racks      [2][]string
	seed       int // of a sample, in place of the committees
}

// adjacent reports whether two members share a committee.
func (c *chart) adjacent(a, b string) bool {
	return a != b && slices.ContainsFunc(c.committees, func(in []string) bool { return slices.Contains(in, a) && slices.Contains(in, b) })
}

// library has the plans of a schedule.
type library struct {
	kind    Kind
	focus   focus
	common  string        // the keys that all drafts share
	refresh time.Duration // of the map
	busy    bool          // work is due again before it is done, under a policy that is fair to committees
	drafts  []draft       // the first, and those that the operator may change it to
	plans   map[draft]*plan.Plan
	draftOf map[*plan.Plan]draft
	trial
}

// drawPlans fills the library.
func (w *world) drawPlans(servers int) {
	w.plans, w.draftOf = map[draft]*plan.Plan{}, map[*plan.Plan]draft{}
	policy, onDoubt := convene.Policy(w.IntN(4)), plan.OnDoubtRerun
	first := terms{stopWithin: pick(w, lease/10, lease/10, 3*lease)}
	if w.oneIn(6) {
		first.every = 3 * lease
	} else if w.oneIn(8) && w.kind != Testing || w.kind == Rolling && w.oneIn(2) {
		onDoubt = plan.OnDoubtFail
	}
	w.common = fmt.Sprintf("command: [job]\npolicy: %v\nretries: %d\nbackoff: %v\non_doubt: %s\ncluster:\n  lease: %v\n  absent_after: %v\n",
		policy, w.IntN(3), pick(w, 0, lease/2), onDoubt, lease, pick(w, 0, 3*lease, 6*lease, 20*lease))
	if servers > 0 {
		w.common += fmt.Sprintf("  servers: %s\n", list([]string{"server1", "server2"}[:servers]))
	}
	stopAfter, other := 0, first
	if w.kind == Testing {
		w.drawTrial(servers)
		first.every *= 4 // so that the retests fit, with their retries
		other = first
	} else if w.kind != Plain {
		w.drawStops()
		w.drawLimits(&first)
		w.refresh, stopAfter = pick(w, 0, 0, 0, lease/2, 2*lease, 10*lease), pick(w, 0, 0, 0, 0, 0, 1+w.IntN(3))
		if w.busy = first.every > 0 && w.kind == Limited && (policy == convene.CommitteeFair || policy == convene.LocalFair); w.busy {
			first.every = lease / 3
		}
		switch w.focus {
		case onHolds:
			first.limits.Total, first.stopWithin, stopAfter = 1, 3*lease, 0
		case onSpills:
			first.limits, first.rackLimit, w.refresh, stopAfter = plan.Limits{}, 0, lease/2, 0
		}
		other = first
		w.drawLimits(&other)
	}
	slower, quicker := first, first
	slower.timeout, slower.every, quicker.stopWithin = time.Hour, 7*first.every, lease/20
	charts := w.drawCharts()
	if w.kind == Rolling && stopAfter > 0 { // see retaining
		charts = [...]*chart{charts[0], charts[0], charts[0]}
	}
	for _, c := range charts {
		w.drafts = append(w.drafts, draft{&first, c, stopAfter})
	}
	if w.kind != Plain {
		w.drafts = append(w.drafts, draft{&other, charts[0], stopAfter})
	}
	w.drafts = append(w.drafts, draft{&slower, charts[0], stopAfter}, draft{&quicker, charts[0], stopAfter})
}

func (w *world) drawStops() {
	w.failures, w.longJobs = pick(w, 0, 0.1, 0.3, 0.6), w.oneIn(4)
	if w.oneIn(3) {
		w.common, w.refusals = w.common+fmt.Sprintf("gate: [gate]\ngate_every: %v\n", pick(w, lease/10, lease)), 0.3
	}
	if w.kind == Rolling {
		w.common += fmt.Sprintf("each: member\nmax_failures: %d\n", pick(w, 1, 2, 100))
	} else if w.oneIn(3) {
		w.common += fmt.Sprintf("max_failures: %d\n", 1+w.IntN(2))
	}
	if w.oneIn(4) {
		w.common += "give_up_after: 2\n"
	}
	if w.oneIn(2) {
		w.common += "notify: [page]\n"
	}
}

func (w *world) drawLimits(t *terms) {
	limit := func() int { return pick(w, 0, 0, 0, 0, 0, 1, 2, 2) }
	t.limits, t.rackLimit, t.rackLimitAcross = plan.Limits{Host: limit(), Total: pick(w, limit(), limit(), 3)}, limit(), limit()
	if w.kind == Limited {
		t.limits.Member = pick(w, 1, 2, 2, 3)
	}
}

// drawCharts returns maps that share some committees. All have the first member of each host.
func (w *world) drawCharts() (charts [3]*chart) {
	var members, sure []string
	for _, h := range w.hosts {
		members, sure = append(members, h.members...), append(sure, h.members[0])
	}
	committee := func() (drawn []string) {
		for _, i := range w.Perm(len(members))[:min(pick(w, 1, 2, 2, 2, 3), len(members))] {
			drawn = append(drawn, members[i])
		}
		return drawn
	}
	var pool [][]string
	for range 3 + w.IntN(5) {
		if drawn := committee(); !slices.ContainsFunc(pool, func(c []string) bool { return slices.Equal(c, drawn) }) {
			pool = append(pool, drawn)
		}
	}
	var racks [2][]string
	for i := range charts {
		if i == 0 || w.oneIn(3) {
			racks = [2][]string{}
			for _, name := range members {
				rack := &racks[w.IntN(2)]
				*rack = append(*rack, name)
			}
		}
		c, kept := &chart{committees: make([][]string, len(pool)), racks: racks}, w.IntN(len(pool))
		for j := range pool {
			if w.refresh > 0 && w.oneIn(3) { // it keeps its name
				c.committees[j] = committee()
			} else if j == kept || !w.oneIn(4) {
				c.committees[j] = pool[j]
			}
		}
		c.members = slices.Compact(slices.Sorted(slices.Values(slices.Concat(sure, slices.Concat(c.committees...)))))
		if w.kind == Testing {
			c.members, c.seed = slices.Sorted(slices.Values(members)), i
		}
		charts[i] = c
	}
	return charts
}

func rackName(i int) string { return fmt.Sprint("r", i+1) }

func list(items []string) string { return "[" + strings.Join(items, ", ") + "]" }

// keys writes those that are not 0 as a mapping's entries.
func keys(names []string, values ...int) (entries []string) {
	for i, value := range values {
		if value > 0 {
			entries = append(entries, fmt.Sprintf("%s: %d", names[i], value))
		}
	}
	return entries
}

func mapping(entries ...string) string { return "{" + strings.Join(entries, ", ") + "}" }

// text returns what a draft adds to the common keys.
func (w *world) text(d draft) string {
	var committees, hosts, racks []string
	for i, members := range d.committees {
		if members != nil && w.refresh > 0 {
			committees = append(committees, mapping(fmt.Sprint("name: c", i), "members: "+list(members)))
		} else if members != nil {
			committees = append(committees, list(members))
		}
	}
	source := "list: " + list(committees)
	if w.kind == Testing {
		source = fmt.Sprint(w.arrangement, ", seed: ", d.seed)
	}
	text := fmt.Sprintf("members: %s\ncommittees: {%s}\nstop_within: %v\ntimeout: %v\n", list(d.members), source, d.stopWithin, d.timeout)
	if d.every > 0 {
		text += fmt.Sprintf("every: %v\n", d.every)
	}
	if w.kind == Plain {
		return text
	}
	for _, h := range w.fleet() {
		hosts = append(hosts, h.name+": "+list(slices.DeleteFunc(slices.Clone(h.members), func(name string) bool { return !slices.Contains(d.members, name) })))
	}
	text += "hosts: " + mapping(hosts...) + "\n"
	if limits := keys([]string{"member", "host", "total"}, d.limits.Member, d.limits.Host, d.limits.Total); limits != nil {
		text += "limits: " + mapping(limits...) + "\n"
	}
	for i, members := range d.racks {
		if members != nil {
			racks = append(racks, rackName(i)+": "+list(members))
		}
	}
	if limits := keys([]string{"limit", "limit_across"}, d.rackLimit, d.rackLimitAcross); limits != nil {
		text += "groups: {rack: " + mapping(append(limits, "sets: "+mapping(racks...))...) + "}\n"
	}
	return text
}

// planOf parses a draft. A list of committees takes no refresh and Parse no flag, so those are set here.
func (w *world) planOf(d draft) *plan.Plan {
	if w.plans[d] == nil {
		p, err := plan.Parse("/sim.yaml", []byte(w.common+w.text(d)))
		must(err)
		p.Refresh, p.StopAfter = w.refresh, d.stopAfter
		w.plans[d], w.draftOf[p] = p, d
	}
	return w.plans[d]
}

// retaining is [plan.Plan.Retaining], which parses the text again and so would lose --stop-after.
// With that flag all maps are the same, and there is nothing to retain.
func (w *world) retaining(p *plan.Plan, kept []result.Neighbourhood) *plan.Plan {
	q, err := p.Retaining(kept)
	must(err)
	q.Refresh, w.draftOf[q] = w.refresh, w.draftOf[p]
	return q
}
