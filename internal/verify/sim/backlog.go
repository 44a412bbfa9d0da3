package sim

import (
	"math/rand/v2"
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/algo/cc"
	"github.com/convene-go/convene/internal/schedule"
)

// Workload is the work left when each committee meets once. All members learn of
// a meeting's end at the same moment.
type Workload struct {
	Graph      *hypergraph.Graph
	Timetable  *schedule.Timetable
	Backlogs   []*schedule.Backlog // per member
	Length     []Rounds            // per committee; drawn ahead, so that all policies get the same work
	Unfinished int

	left []int32 // each backlog's length, side by side for the processor's cache
}

// NewWorkload returns a workload in which all of g's committees are ready.
func NewWorkload(g *hypergraph.Graph, meet Distribution, r *rand.Rand) *Workload {
	w := &Workload{Graph: g, Timetable: schedule.New(g), Length: make([]Rounds, g.NumCommittees()), Unfinished: g.NumCommittees()}
	for c := range w.Length {
		w.Length[c] = meet.Draw(r)
	}
	for _, name := range g.Members() {
		b := w.Timetable.Backlog(name)
		b.Fill()
		w.Backlogs, w.left = append(w.Backlogs, b), append(w.left, int32(b.Len()))
	}
	return w
}

// Finish crosses c off, and reports whether it was still to be done.
func (w *Workload) Finish(c committee) bool {
	members := w.Graph.MembersOf(c)
	if !w.Backlogs[members[0]].Task(c).Ready {
		return false
	}
	w.Unfinished--
	for _, p := range members {
		w.Backlogs[p].Apply(schedule.Task{Committee: c})
		w.left[p]--
	}
	return true
}

// Report returns the outcome of a run that ended at the given time.
func (w *Workload) Report(end Rounds) *Once {
	once := &Once{Unfinished: w.Unfinished}
	if w.Unfinished == 0 {
		once.Makespan = &end
	}
	for p := range member(w.Graph.NumMembers()) {
		var load Rounds
		for _, c := range w.Graph.CommitteesOf(p) {
			load += w.Length[c]
		}
		if load > once.Load || once.Busiest == "" {
			once.Busiest, once.Load = w.Graph.MemberName(p), load
		}
	}
	return once
}

// backlog shows the algorithm a workload with one committee for each roster. A
// meeting then costs the same however many committees share its members.
type backlog struct {
	*Workload
	rosters *hypergraph.Graph
	head    []committee // per roster, its next committee, or its last once all have met
}

func newBacklog(w *Workload) (b *backlog, err error) {
	b = &backlog{Workload: w, rosters: w.Graph, head: make([]committee, slices.Max(w.Timetable.Roster)+1)}
	for c := range committee(len(w.Length)) {
		b.advance(c)
	}
	if len(b.head) < len(w.Length) {
		b.rosters, err = b.rosterGraph()
	}
	return b, err
}

// advance updates the head of c's roster.
func (b *backlog) advance(c committee) {
	if head, ok := b.Backlogs[b.Graph.MembersOf(c)[0]].Head(c); ok {
		b.head[b.Timetable.Roster[c]] = head
	}
}

// rosterGraph keeps every member, and so every member's number.
func (b *backlog) rosterGraph() (*hypergraph.Graph, error) {
	var builder hypergraph.Builder
	for _, name := range b.Graph.Members() {
		if err := builder.AddMember(name); err != nil {
			return nil, err
		}
	}
	for _, c := range b.head {
		if err := builder.Add(hypergraph.Committee{Members: b.Graph.Committee(c).Members}); err != nil {
			return nil, err
		}
	}
	return builder.Graph(), nil
}

// offer returns all of p's rosters that have work, in the order of a Hall.
func (b *backlog) offer(p member) *cc.Offer {
	own := b.Backlogs[p]
	order := own.BusiestFirst(own.Offer(schedule.Breadth{Rosters: len(b.head)}), func(q member) int { return int(b.left[q]) })
	for i, c := range order {
		order[i] = committee(b.Timetable.Roster[c])
	}
	return cc.NewOffer(order)
}

// finish crosses a roster's next committee off.
func (b *backlog) finish(roster committee) {
	b.Finish(b.head[roster])
	b.advance(b.head[roster])
}
