package check

import (
	"fmt"
	"strings"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/algo/cc"
	"github.com/convene-go/convene/internal/show/trace"
	"github.com/convene-go/convene/internal/verify/check/search"
	"github.com/convene-go/convene/internal/verify/observe"
)

func (m *model) Graph() *hypergraph.Graph { return m.graph }

func (m *model) States(state packed) (states []trace.State) {
	s := m.newStepper()
	s.load(state)
	for p := range cc.Member(len(m.members)) {
		holds, either := s.holds(state, p)
		shown := observe.State(p, s.sys.State[p], holds)
		details := m.details(p, s.sys.State[p])
		if either {
			details = append(details, "Token(p) erratic")
		}
		if m.members[p].passedOver.get(state) {
			details = append(details, "passed over")
		}
		if m.RealToken {
			details = append(details, describeToken(m.graph, s.module.State[p], m.Start == Any && !m.soundTree))
		}
		shown.Detail = strings.Join(details, ", ")
		states = append(states, shown)
	}
	return states
}

// details names the variables that a trace has no field for.
func (m *model) details(p cc.Member, s cc.State) (details []string) {
	if s.T {
		details = append(details, "T")
	}
	if s.C != cc.Nil {
		details = append(details, "cursor "+m.graph.CommitteeName(s.C))
	}
	if s.Offers != cc.Everything {
		var names []string
		for _, c := range m.graph.CommitteesOf(p) {
			if s.Offers.Has(c) {
				names = append(names, m.graph.CommitteeName(c))
			}
		}
		if names == nil {
			names = []string{"nothing"}
		}
		details = append(details, "offers "+strings.Join(names, " "))
	}
	if s.Urgency != 0 {
		details = append(details, "urgent")
	}
	return details
}

func (m *model) Tell(l search.Link[packed]) (step trace.Step) {
	s := m.newStepper()
	s.Steps(l.From, search.All&^m.unsafe, 0, nil)
	moves := s.picks(l.Index)
	for _, move := range moves {
		step.Moves = append(step.Moves, trace.Move{Member: move.member, Action: move.action})
	}
	for c := range cc.Committee(len(m.committees)) {
		if l.Marks&m.committees[c].convenes != 0 {
			text := fmt.Sprintf("%s convenes", m.graph.CommitteeName(c))
			step.Notes = append(step.Notes, trace.Note{Kind: trace.Remark, Text: text, Members: m.graph.MembersOf(c)})
		}
	}
	for _, v := range s.judge.violations(l.From, l.To, moves) {
		step.Notes = append(step.Notes, trace.Note{Kind: trace.Violation, Text: v.Error()})
	}
	return step
}
