package netcheck

import (
	"strings"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/algo/wire"
	"github.com/convene-go/convene/internal/show/trace"
	"github.com/convene-go/convene/internal/verify/check/search"
	"github.com/convene-go/convene/internal/verify/observe"
)

func kinds(bits uint32) (names []string) {
	for kind := wire.Met; kind <= wire.Elected; kind++ {
		if bits&(1<<kind) != 0 {
			names = append(names, kind.String())
		}
	}
	return names
}

func (m *model) States(s state) (states []trace.State) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for p := range m.peers {
		states = append(states, observe.Core(m.graph, hypergraph.MemberID(p), m.load(s[p])))
	}
	return states
}

func (m *model) Tell(link search.Link[state]) (step trace.Step) {
	index := 0
	m.newStepper().each(link.From, func(mv move, _ state) {
		index++
		if index-1 != link.Index {
			return
		}
		action := mv.action
		if mv.told != 0 {
			action += ": " + strings.Join(kinds(uint32(mv.told)), ", ")
		}
		step.Moves = []trace.Move{{Member: hypergraph.MemberID(mv.to.member), Action: action}}
	})
	for _, v := range m.judge(historyOf(link.To)) {
		step.Notes = append(step.Notes, trace.Note{Kind: trace.Violation, Text: string(v.Property) + ": " + v.Detail})
	}
	return step
}
