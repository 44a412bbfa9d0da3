package plan

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/convene-go/convene/hypergraph"
)

// Counter keeps the count of a limit that several members share. Like a member it is a party to
// admissions, and the process that serves its steward runs it.
type Counter struct {
	// Party is its name in [Plan.Parties], such as "limits.host h1, kept by a". That has a comma, as
	// no member's has, and changes with the steward, so that two processes never run the same counter.
	Party   string
	Key     string // as in the plan, such as "groups.rack.limit"
	Group   string // the host or group, if it is for one
	Limit   int
	Steward string // the first member in its scope
}

// StopAfterKey is the key of the counter whose units are never given back.
const StopAfterKey = "--stop-after"

// admission is what follows from a plan's limits and neighbours. It is worked out when first needed.
type admission struct {
	counting sync.Once
	counters []Counter
	byLimit  map[string]int // by the part of Party before its comma
	always   []int          // the counters of every committee
	scopes   [][]scope      // per member

	building            sync.Once
	parties, attendance *hypergraph.Graph
}

// scope says that a member belongs to the host or group of a counter.
type scope struct {
	counter int
	across  bool
}

// Counters returns those of all shared limits. The caller must not change the slice.
func (p *Plan) Counters() []Counter { return p.counted().counters }

func (p *Plan) counted() *admission {
	a := &p.hashes.admission
	a.counting.Do(func() {
		if p.Limits.Host+p.Limits.Total+p.StopAfter+len(p.Groups) == 0 {
			return
		}
		a.byLimit, a.scopes = map[string]int{}, make([][]scope, p.Graph.NumMembers())
		for _, whole := range []Counter{{Key: "limits.total", Limit: p.Limits.Total}, {Key: StopAfterKey, Limit: p.StopAfter}} {
			if whole.Limit > 0 {
				a.always = append(a.always, a.add(whole, p.Graph.MemberName(0)))
			}
		}
		count := func(key string, limit int, across bool, sets []Group) {
			if limit == 0 {
				return
			}
			for _, group := range sets {
				counter := a.add(Counter{Key: key, Group: group.Name, Limit: limit}, p.Graph.MemberName(group.Members[0]))
				for _, m := range group.Members {
					a.scopes[m] = append(a.scopes[m], scope{counter, across})
				}
			}
		}
		if p.Limits.Host > 0 {
			count("limits.host", p.Limits.Host, false, p.hostGroups())
		}
		for _, kind := range p.Groups {
			count("groups."+kind.Name+".limit", kind.Limit, false, kind.Sets)
			count("groups."+kind.Name+".limit_across", kind.LimitAcross, true, kind.Sets)
		}
	})
	return a
}

func (a *admission) add(c Counter, steward string) int {
	limit := strings.TrimSpace(plainly(c.Key) + " " + plainly(c.Group))
	c.Party, c.Steward = limit+", kept by "+plainly(steward), steward
	a.byLimit[limit], a.counters = len(a.counters), append(a.counters, c)
	return len(a.counters) - 1
}

// plainly returns text as one short word without a comma, which no other text gives.
func plainly(text string) string {
	if len(text) > 100 || strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r == ',' || r >= '~' }) {
		return "~" + short(fields{}.with(text).digest())
	}
	return text
}

func (p *Plan) hostGroups() (groups []Group) {
	members := map[string][]hypergraph.MemberID{}
	for m, name := range p.Graph.Members() {
		members[p.HostOf(name)] = append(members[p.HostOf(name)], hypergraph.MemberID(m))
	}
	for _, host := range slices.SortedFunc(maps.Keys(members), hypergraph.CompareNames) {
		groups = append(groups, Group{host, members[host]})
	}
	return groups
}

// IsCounter tells a counter's name from a member's.
func IsCounter(party string) bool { return strings.Contains(party, ",") }

// CounterOf returns the counter for the same limit as a party of this plan or another.
func (p *Plan) CounterOf(party string) (Counter, bool) {
	limit, _, isCounter := strings.Cut(party, ",")
	if i, ok := p.counted().byLimit[limit]; ok && isCounter {
		return p.Counters()[i], true
	}
	return Counter{}, false
}

// CountersOf returns the counters of a job that has these members, in an order on which all
// agents agree.
func (p *Plan) CountersOf(members []hypergraph.MemberID) (counters []Counter) {
	a := p.counted()
	if a.counters == nil {
		return nil
	}
	inside := map[scope]int{}
	for _, m := range members {
		for _, s := range a.scopes[m] {
			inside[s]++
		}
	}
	for _, i := range a.always {
		counters = append(counters, a.counters[i])
	}
	for s, n := range inside {
		if !s.across || n < len(members) {
			counters = append(counters, a.counters[s.counter])
		}
	}
	slices.SortFunc(counters, func(a, b Counter) int { return strings.Compare(a.Party, b.Party) })
	return counters
}

// Units returns how many jobs a party may have at once.
func (p *Plan) Units(party string) int {
	if !IsCounter(party) {
		return p.Limits.MemberUnits()
	}
	c, _ := p.CounterOf(party)
	return c.Limit
}

// StewardOf returns the member whose process runs a party: for a member, itself.
func (p *Plan) StewardOf(party string) string {
	if c, ok := p.CounterOf(party); ok && c.Party == party {
		return c.Steward
	}
	return party
}

// Admits reports whether a job is admitted in one meeting and runs in another.
func (p *Plan) Admits() bool { return p.Limits.Member > 1 || p.Rolls() || len(p.Counters()) > 0 }

// Parties returns the graph on which meetings are arranged. It has the committees of Graph, by
// the same numbers and names. Each has its members, then its counters, and then the
// neighbours whose consent it needs.
func (p *Plan) Parties() *hypergraph.Graph { return p.built().parties }

// Attendance is Parties with each counter's steward in its place. Its members are those of Graph,
// by the same numbers.
func (p *Plan) Attendance() *hypergraph.Graph { return p.built().attendance }

func (p *Plan) built() *admission {
	a := p.counted()
	a.building.Do(func() {
		a.parties, a.attendance = p.Graph, p.Graph
		if a.counters != nil || p.Rolls() {
			a.parties = p.widened(func(c Counter) string { return c.Party })
			a.attendance = a.parties
		}
		if a.counters != nil {
			a.attendance = p.widened(func(c Counter) string { return c.Steward })
		}
	})
	return a
}

// widened adds to each committee its counters, by the name given, and its neighbours.
func (p *Plan) widened(name func(Counter) string) *hypergraph.Graph {
	b := p.withMembers()
	for c := range hypergraph.CommitteeID(p.Graph.NumCommittees()) {
		members := p.Graph.MembersOf(c)
		parties := p.names(members)
		for _, counter := range p.CountersOf(members) {
			parties = append(parties, name(counter))
		}
		parties = append(parties, p.names(p.Neighbours(members[0]))...)
		if err := b.Add(hypergraph.Committee{Name: p.Graph.CommitteeName(c), Members: parties}); err != nil {
			panic(err) // callers go by PartySeats first
		}
	}
	return b.Graph()
}

// PartySeats bounds the sum of the sizes of the committees of Parties, without building it.
// Neither that nor Attendance may be called if it is over [hypergraph.MaxSeats].
func (p *Plan) PartySeats() (seats int) {
	a := p.counted()
	for m := range hypergraph.MemberID(p.Graph.NumMembers()) {
		each := 1
		if a.scopes != nil {
			each += len(a.scopes[m])
		}
		seats += each*len(p.Graph.CommitteesOf(m)) + len(p.Neighbours(m))
	}
	return seats + len(a.always)*p.Graph.NumCommittees()
}
