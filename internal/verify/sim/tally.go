package sim

import (
	"math"
	"math/bits"
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/verify/spec"
)

// How much a report spells out.
const (
	maxViolations = 10
	maxNames      = 1000
)

const never Rounds = -1

// Tally turns the calls and meetings of a run into a report. It knows nothing of
// any algorithm. The times that it is given must never decrease.
type Tally struct {
	g      *hypergraph.Graph
	since  []Rounds // per member, when its open call began
	met    []Rounds // per committee, when it last convened
	gap    Rounds   // the longest between two meetings of a committee
	waits  histogram
	worst  hypergraph.MemberID
	report Report

	// The meetings under way and their members, and the integrals of both up to clock.
	meetings, seats       int
	meetingTime, seatTime float64
	clock                 Rounds
}

// NewTally returns a tally for a run that starts at 0 with nobody calling.
func NewTally(g *hypergraph.Graph) *Tally {
	t := &Tally{g: g, since: make([]Rounds, g.NumMembers()), met: make([]Rounds, g.NumCommittees())}
	for _, times := range [][]Rounds{t.since, t.met} {
		for i := range times {
			times[i] = never
		}
	}
	return t
}

// Call records that p asks for a meeting. A call that is already open goes on.
func (t *Tally) Call(p hypergraph.MemberID, now Rounds) {
	if t.since[p] == never {
		t.since[p] = now
	}
}

// Convene records that a meeting of c begins, which ends its members' calls.
func (t *Tally) Convene(c hypergraph.CommitteeID, now Rounds) {
	members := t.g.MembersOf(c)
	t.advance(now)
	t.gap = max(t.gap, now-max(t.met[c], 0))
	t.meetings, t.seats, t.met[c] = t.meetings+1, t.seats+len(members), now
	t.report.Meetings++
	t.report.Concurrency.Peak = max(t.report.Concurrency.Peak, t.meetings)
	for _, p := range members {
		t.endCall(p, now)
	}
}

// End records that the work of a meeting of c is over, or broken off.
func (t *Tally) End(c hypergraph.CommitteeID, now Rounds) {
	t.advance(now)
	t.meetings, t.seats = t.meetings-1, t.seats-len(t.g.MembersOf(c))
}

// Violated records each [spec.Violation] that err is or joins.
func (t *Tally) Violated(err error, now Rounds) {
	for _, v := range spec.Violations(err) {
		t.report.Violations++
		if t.report.Violations <= maxViolations {
			t.report.FirstViolations = append(t.report.FirstViolations, Violation{now, v.Property, v.Detail})
		}
	}
}

// WorstGap is the longest time for which a committee has not met. It counts the gaps
// that are still open, or starvation would improve the figure.
func (t *Tally) WorstGap(now Rounds) Rounds { return max(t.gap, now-max(slices.Min(t.met), 0)) }

// endCall reports whether p had a call, and it was the longest so far.
func (t *Tally) endCall(p hypergraph.MemberID, now Rounds) (worst bool) {
	if t.since[p] == never {
		return false
	}
	wait := now - t.since[p]
	worst = wait > t.waits.most || t.waits.total == 0
	if worst {
		t.worst = p
	}
	t.waits.add(wait)
	t.since[p] = never
	return worst
}

func (t *Tally) advance(now Rounds) {
	if elapsed := float64(now - t.clock); elapsed > 0 {
		t.meetingTime += elapsed * float64(t.meetings)
		t.seatTime += elapsed * float64(t.seats)
		t.clock = now
	}
}

// Report ends the run, and fills in all that follows from the graph and the events.
// Nobody starves unless committees are meant to meet repeatedly.
func (t *Tally) Report(now Rounds, repeating bool) *Report {
	t.advance(now)
	r := t.report
	r.Rounds, r.Committees = now, len(t.met)
	r.StarvedMembers.Names, r.StarvedCommittees.Names = []string{}, []string{}
	for p := range hypergraph.MemberID(len(t.since)) {
		if len(t.g.CommitteesOf(p)) > 0 {
			r.Members++
		}
		if repeating && t.since[p] != never && t.since[p] <= now/2 {
			count(&r.StarvedMembers, t.g.MemberName, p)
		}
		r.Waiting.WorstOpen = t.endCall(p, now) || r.Waiting.WorstOpen
	}
	for c := range hypergraph.CommitteeID(len(t.met)) {
		if repeating && t.met[c] < now/2 {
			count(&r.StarvedCommittees, t.g.CommitteeName, c)
		}
	}
	if t.waits.total > 0 {
		w := &r.Waiting
		w.Median, w.P99, w.Worst, w.WorstMember = t.waits.quantile(0.5), t.waits.quantile(0.99), t.waits.most, t.g.MemberName(t.worst)
	}
	if t.seatTime > 0 {
		r.Concurrency.Mean = t.meetingTime / float64(now)
		r.Utilisation = t.seatTime / float64(now) / float64(r.Members)
	}
	return &r
}

func count[ID ~int32](n *Names, name func(ID) string, id ID) {
	n.Count++
	if n.Count <= maxNames {
		n.Names = append(n.Names, name(id))
	}
}

// histogram counts times in constant memory. It keeps their leading bits, so it is
// exact below 4,096 rounds and at most 0.05% low above.
type histogram struct {
	counts []int64
	total  int64
	most   Rounds
}

const (
	keptBits = 12
	octave   = 1 << (keptBits - 1) // buckets from one power of two to the next
)

func (h *histogram) add(r Rounds) {
	dropped := max(bits.Len64(uint64(r))-keptBits, 0)
	i := dropped*octave + int(r>>dropped)
	if i >= len(h.counts) {
		h.counts = append(h.counts, make([]int64, i+1-len(h.counts))...)
	}
	h.counts[i]++
	h.total, h.most = h.total+1, max(h.most, r)
}

// quantile returns the least time that the given share of the times do not exceed.
func (h *histogram) quantile(share float64) Rounds {
	rank := int64(math.Ceil(share * float64(h.total)))
	for i, count := range h.counts {
		rank -= count
		if rank <= 0 {
			dropped := max(i/octave-1, 0)
			return Rounds(i-dropped*octave) << dropped
		}
	}
	return 0
}
