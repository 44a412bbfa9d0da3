package plan

import (
	"math"
	"slices"

	"github.com/convene-go/convene/hypergraph"
)

// noPriority marks a committee without a priority of its own. readPriorities replaces it.
const noPriority = math.MinInt32

// readPriorities gives each committee the priority set for its name, or else for its name before
// the matrix, or else the one in its list entry, or else the highest of its members'.
func (p *Plan) readPriorities(v value) {
	entries := v.entries("write names of committees or members with numbers, such as {node07: 10}")
	if entries == nil && p.priorities == nil {
		return
	}
	if p.priorities == nil {
		p.priorities = slices.Repeat([]int32{noPriority}, p.Graph.NumCommittees())
	}
	ofMember := slices.Repeat([]int32{noPriority}, p.Graph.NumMembers())
	ofCommittee := map[hypergraph.CommitteeID]int32{}
	for _, e := range entries {
		priority := int32(e.number(0, -maxNumber, maxNumber))
		c, isCommittee := p.Graph.FindCommittee(e.name)
		if isCommittee {
			ofCommittee[c] = priority
		}
		holder, isMember := p.Holder(e.name)
		if m, _ := p.Graph.FindMember(holder); isMember {
			ofMember[m] = max(ofMember[m], priority)
		}
		if isBase := p.prioritiseProducts(e.name, priority); !isBase && !isCommittee && !isMember && v.err == nil {
			p.unknownPriority(e)
		}
	}
	for c, priority := range ofCommittee {
		p.priorities[c] = priority
	}
	for c, priority := range p.priorities {
		if priority == noPriority {
			for _, m := range p.Graph.MembersOf(hypergraph.CommitteeID(c)) {
				priority = max(priority, ofMember[m])
			}
		}
		if priority == noPriority {
			priority = 0
		}
		p.priorities[c] = priority
	}
}

// prioritiseProducts gives a priority to all that the matrix made of the named committee, if there is one.
func (p *Plan) prioritiseProducts(name string, priority int32) bool {
	base := p.source.factors
	if base == nil {
		return false
	}
	c, ok := base.FindCommittee(name)
	combinations := p.Graph.NumCommittees() / base.NumCommittees()
	for i := 0; ok && i < combinations; i++ {
		p.priorities[int(c)*combinations+i] = priority
	}
	return ok
}

// unknownPriority only warns if the map is live, since that may lack a member for a while.
func (p *Plan) unknownPriority(e entry) {
	cause, example := "no committee or member has that name", "write a member's name, or a committee's such as "
	if p.Rolls() {
		cause, example = "no "+string(p.Each)+" has that name", "write one such as "
	}
	remedy := suggest(e.name, p.Graph.Members(), example+printable(p.Graph.CommitteeName(0)))
	if p.source.live {
		e.warn("%s now; %s", cause, remedy)
	} else {
		e.fail(remedy, "%s", cause)
	}
}
