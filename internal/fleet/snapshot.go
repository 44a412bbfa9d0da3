package fleet

import (
	"cmp"
	"slices"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

// Snapshot is the whole fleet at one moment. Nobody changes it afterwards.
type Snapshot struct {
	Plan       *plan.Plan
	Taken      time.Time
	Live       bool        // some process answered
	Recorded   bool        // or else, some journal was read
	Tally      Tally       // of all committees
	Committees []Committee // by hypergraph.CommitteeID
	Members    []Activity  // by hypergraph.MemberID
	Paused     []string    // the members that are paused, in a meeting or not
	Lacking    []string    // the members whose results could not be had
	Problems   []string    // differing plans, twins, unreadable journals
}

// Committee is a committee's standing and history.
type Committee struct {
	Standing
	Attempts []History // oldest first; of the last few periods if the plan repeats
}

// History is one attempt.
type History struct {
	Meeting, Fence uint64
	Period         int64
	Number         int
	Began, Ended   time.Time        // Ended is zero while it runs, or if unknown
	Outcome        result.Outcome   // Succeeded, Failed, TimedOut, Aborted, Interrupted, or "" while it runs
	Parts          []*result.Record // those that are known, in the committee's order
}

// composer makes a snapshot of a picture and a survey.
type composer struct {
	*picture
	*survey
	snap      *Snapshot
	calendar  calendar
	serving   []*source
	away      map[string]holdup // what any agent says of the members for which none answers
	firstHand []bool            // by MemberID: its own agent or journal has told
	kept      bool              // a keeper has
}

func (p *picture) compose(s *survey) *Snapshot {
	g, now := p.plan.Graph, time.Now()
	snap := &Snapshot{
		Plan: p.plan, Taken: now, Live: len(s.sources) > 0, Recorded: len(p.read) > 0,
		Committees: make([]Committee, g.NumCommittees()), Members: make([]Activity, g.NumMembers()),
	}
	c := composer{picture: p, survey: s, snap: snap, calendar: calendarAt(p.plan.Schedule, now), serving: s.serving(p.plan), away: map[string]holdup{}}
	c.weighSources()
	running := map[hypergraph.CommitteeID]Activity{}
	for _, src := range s.sources {
		for _, a := range src.Activities {
			if m, ok := g.FindMember(a.Member); ok {
				snap.Members[m] = a
			}
			if id, ok := g.FindCommittee(a.Committee); ok && a.Phase == Meeting {
				running[id] = a
			}
		}
		for name, h := range src.Holdups {
			if old, ok := c.away[name]; h.Cause == Away && (!ok || h.Since.Before(old.Since)) {
				c.away[name] = h
			}
		}
	}
	for id, e := range p.committees {
		for _, key := range p.prune(e, now) {
			delete(p.records, key)
		}
		meeting, runs := running[e.c]
		standing := p.judge(e, c.calendar, runs, c.holdup(e))
		if runs {
			standing.Since = meeting.Since
		}
		snap.Committees[id] = Committee{standing, c.histories(e)}
		snap.Tally.add(standing, 1)
	}
	for m := range hypergraph.MemberID(g.NumMembers()) {
		c.member(m)
	}
	snap.Problems = slices.Compact(slices.Sorted(slices.Values(s.problems)))
	if s.unreachable != "" && snap.Tally.Waiting > 0 {
		snap.Problems = append(snap.Problems, s.unreachable)
	}
	return snap
}

func (c *composer) weighSources() {
	c.firstHand = make([]bool, len(c.serving))
	for m, src := range c.serving {
		c.firstHand[m] = c.alone || src != nil
	}
	for _, m := range c.find(c.cutOff) {
		c.firstHand[m] = false
	}
	for _, file := range c.read {
		c.kept = c.kept || file.header.Keeper
		for _, m := range c.find(file.header.Members) {
			c.firstHand[m] = true
		}
	}
	c.kept = c.kept || slices.ContainsFunc(c.sources, func(s source) bool { return s.Keeper })
}

// holdup takes the word of the committee's own agents, if any is left.
func (c *composer) holdup(e *entry) (h holdup) {
	if c.alone {
		return h
	}
	var agents []*source
	for _, m := range c.roster(e) {
		if src := c.serving[m]; src != nil && !slices.Contains(agents, src) {
			agents = append(agents, src)
			h = h.or(src.Disputed[e.id])
		}
	}
	for _, m := range c.roster(e) {
		name := c.plan.Graph.MemberName(m)
		for _, src := range agents {
			h = h.or(src.Holdups[name])
		}
		if c.serving[m] == nil && c.snap.Live {
			h = h.or(holdup{Member: name, Cause: Away, Since: c.away[name].Since})
		}
	}
	if len(agents) == 0 && c.plan.Schedule.Every == 0 {
		h = h.or(c.givenUp(e))
	}
	return h
}

// givenUp reads from the notes whether a committee without a result was skipped.
// Only a keeper, or a journal of one of its members, would have had the result.
func (c *composer) givenUp(e *entry) holdup {
	var absent, unfinished holdup
	var started, finished uint64
	informed, witnessed := c.kept, false
	for _, m := range c.roster(e) {
		name := c.plan.Graph.MemberName(m)
		informed = informed || c.firstHand[m]
		started = max(started, c.note(result.Rerun, name).Version)
		if n := c.note(result.Absent, name); n.On {
			absent = absent.or(holdup{Member: name, Cause: Away, Since: n.Since, GivenUp: true})
		}
		if n := c.note(result.Finished, name); n.On {
			finished, witnessed = max(finished, n.Version), witnessed || c.firstHand[m]
		} else {
			unfinished = unfinished.or(holdup{Member: name, Cause: Away, GivenUp: true})
		}
	}
	switch {
	case !informed:
		return holdup{}
	case finished == 0 || finished < started: // nobody has finished since the last of them started
		return absent
	case witnessed:
		return absent.or(unfinished).or(holdup{Cause: Away, GivenUp: true})
	}
	return absent.or(unfinished)
}

func (c *composer) histories(e *entry) (histories []History) {
	for i := range e.attempts {
		a := &e.attempts[i]
		h := History{Meeting: a.meeting, Fence: a.fence, Period: a.period, Outcome: c.outcome(e, a)}
		attended := false
		for _, m := range c.roster(e) {
			r := c.records[result.Key{Committee: e.id, Meeting: a.meeting, Fence: a.fence, Member: c.plan.Graph.MemberName(m)}]
			if r == nil {
				continue
			}
			attended = attended || c.serving[m] != nil
			h.Parts, h.Number = append(h.Parts, r), max(h.Number, r.Number)
			if h.Began.IsZero() || r.Began.Before(h.Began) {
				h.Began = r.Began
			}
			if r.Ended.After(h.Ended) {
				h.Ended = r.Ended
			}
		}
		if h.Outcome == "" && attended {
			h.Ended = time.Time{}
		} else if h.Outcome == "" {
			h.Outcome = result.Interrupted
		}
		histories = append(histories, h)
	}
	return histories
}

// member completes the activity of member m, and says whether its results are lacking.
func (c *composer) member(m hypergraph.MemberID) {
	a, name, live := &c.snap.Members[m], c.plan.Graph.MemberName(m), c.serving[m] != nil
	finished := c.note(result.Finished, name).On
	settled, complete := true, true
	for _, id := range c.plan.Graph.CommitteesOf(m) {
		committee := &c.snap.Committees[id]
		excused := committee.State == Skipped && (live || finished)
		settled = settled && (excused || committee.State == Succeeded || committee.State == Failed)
		if n := len(committee.Attempts); !excused {
			complete = complete && n > 0 && committee.Attempts[n-1].Period >= c.calendar.period &&
				slices.ContainsFunc(committee.Attempts[n-1].Parts, func(r *result.Record) bool { return r.Member == name })
		}
	}
	if !c.firstHand[m] && !complete {
		c.snap.Lacking = append(c.snap.Lacking, name)
	}

	pause := c.paused(name)
	if pause.On {
		c.snap.Paused = append(c.snap.Paused, name)
	}
	switch {
	case a.Phase == Meeting, a.Phase == Draining:
	case settled && (live || c.plan.Schedule.Every == 0):
		*a = Activity{Phase: Done, Token: a.Token}
	case pause.On:
		*a = Activity{Phase: Paused, Since: pause.Since, Token: a.Token}
	case live:
		a.Phase = cmp.Or(a.Phase, Idle)
	case c.snap.Live:
		*a = Activity{Phase: Absent, Since: c.away[name].Since}
	default:
		a.Phase = Stopped
	}
	a.Member = name
}

// TimeLeft estimates the working time that the waiting and running committees
// still need: the busiest member's share, at the mean length of an attempt so far.
func (s *Snapshot) TimeLeft() (left time.Duration, known bool) {
	var sum, n float64
	for _, c := range s.Committees {
		for _, h := range c.Attempts {
			if h.Outcome != result.Interrupted && !h.Ended.IsZero() {
				sum, n = sum+float64(h.Ended.Sub(h.Began)), n+1
			}
		}
	}
	if n == 0 {
		return 0, false
	}
	mean := time.Duration(sum / n)
	loads := make([]time.Duration, s.Plan.Graph.NumMembers())
	var total time.Duration
	for id, c := range s.Committees {
		need := mean
		if c.State.Settled() {
			continue
		} else if c.State == Running {
			need = max(0, mean-s.Taken.Sub(c.Since))
		}
		total += need
		for _, m := range s.Plan.Graph.MembersOf(hypergraph.CommitteeID(id)) {
			loads[m] += need
		}
	}
	left = slices.Max(loads)
	if s.Tally.Running > 0 && slices.ContainsFunc(s.Members, func(a Activity) bool { return a.Phase == Queued }) {
		left = max(left, total/time.Duration(s.Tally.Running)) // no more can run at once
	}
	return left, true
}
