package control

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/node"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/text/phrase"
)

// composer makes a snapshot of a cache and a roll call.
type composer struct {
	*cache
	*rollCall
	plan      *plan.Plan
	snap      *Snapshot
	serving   []*source
	away      map[string]ledger.Blocker // what any agent says of the members for which none answers
	firstHand []bool                    // by MemberID: its own agent or journal has told
	kept      bool                      // a keeper has
	smooth    bool                      // all members are served, and nobody blocks another
	alike     alike
}

func (p *cache) compose(s *rollCall, stateDir string) *Snapshot {
	l, now := p.ledger, time.Now()
	l.Advance(now)
	l.ReviewAll()
	l.PresumeMedians(len(s.sources) == 0)
	for _, key := range l.TakeBatch().Drop {
		delete(p.records, key)
	}
	g := l.Plan().Graph
	snap := &Snapshot{
		Plan: l.Plan(), Taken: now, Live: len(s.sources) > 0, Recorded: len(p.read) > 0, Halt: l.Halt(), Uses: map[string]int{},
		Alone: s.alone, Medians: l.Medians(), StateDir: stateDir,
		Committees: make([]*Committee, g.NumCommittees()), Members: make([]Activity, g.NumMembers()),
	}
	c := composer{cache: p, rollCall: s, plan: l.Plan(), snap: snap, serving: s.serving(l.Plan()), away: map[string]ledger.Blocker{}}
	c.weighSources()
	var activities []Activity
	l.ClearDeferrals()
	for _, src := range s.sources {
		activities = append(activities, src.Activities...)
		maps.Copy(snap.Uses, src.Uses)
		if since := src.Stale.Since; !since.IsZero() && (snap.Stale.IsZero() || since.Before(snap.Stale)) {
			snap.Stale = since
		}
		for id, d := range src.Deferrals {
			l.LoadDeferral(id, d)
		}
		for name, b := range src.Blockers {
			if old, ok := c.away[name]; b.Cause == ledger.Absent && (!ok || b.Since.Before(old.Since)) {
				c.away[name] = b
			}
		}
	}
	meeting := snap.place(activities)
	for id := range hypergraph.CommitteeID(len(snap.Committees)) {
		snap.Committees[id] = c.committee(id, time.Time{}, false)
	}
	for id, since := range meeting {
		snap.Committees[id] = c.committee(id, since, true)
	}
	for _, committee := range snap.Committees {
		snap.Tally.Add(committee.Status, 1)
	}
	snap.Down, snap.FailedAndGone = l.Down(), l.FailedAndGone()
	for _, path := range s.idle {
		snap.Untold += p.read[path].untold
	}
	for _, src := range s.sources {
		snap.Untold += src.Untold
	}
	if snap.Untold > 0 {
		s.problems = append(s.problems, "notify has failed to take "+phrase.Count(snap.Untold, "notice")+"; the log says why")
	}
	if p.glance != nil {
		snap.unlisted = p.glance.uneventful
	}
	for m := range hypergraph.MemberID(g.NumMembers()) {
		c.member(m)
	}
	if members, latest := l.DatedAhead(); members != nil {
		s.problems = append(s.problems, fmt.Sprintf("results of %s are dated as late as %s, and those dates are ignored: check the clock there, and here",
			phrase.Names(members), latest.Format(time.DateTime+" MST")))
	}
	snap.Problems = slices.Compact(slices.Sorted(slices.Values(s.problems)))
	snap.Problems = append(node.Obstacles(l, stateDir), snap.Problems...)
	if s.unreachable != "" && snap.Tally.Waiting > 0 {
		snap.Problems = append(snap.Problems, s.unreachable)
	}
	return snap
}

func (c *composer) committee(id hypergraph.CommitteeID, since time.Time, runs bool) *Committee {
	status := c.ledger.Shown(c.ledger.Judge(id, runs, c.blocker(id)))
	if runs {
		status.Since = since
	} else if c.glance != nil && c.glance.gists[id]&ledger.IsEventful == 0 {
		gist := c.glance.gists[id]
		if gist&ledger.HasSucceeded != 0 {
			status = ledger.Status{State: ledger.Succeeded, Period: status.Period}
		}
		status.Overdue = gist&ledger.IsOverdue != 0
		return c.alike.with(&status)
	}
	if attempts := c.history(id); attempts != nil {
		return &Committee{status, attempts}
	}
	return c.alike.with(&status)
}

func (c *composer) weighSources() {
	c.smooth = len(c.sources) > 0 && !slices.Contains(c.serving, nil) &&
		!slices.ContainsFunc(c.sources, func(s source) bool { return len(s.Blockers)+len(s.Disputed) > 0 || s.Stale.Cause != "" })
	c.firstHand = make([]bool, len(c.serving))
	for m, src := range c.serving {
		c.firstHand[m] = c.alone || src != nil
	}
	for _, m := range c.ledger.Find(c.cutOff) {
		c.firstHand[m] = false
	}
	for _, file := range c.read {
		c.kept = c.kept || file.header.Keeper
		for _, m := range c.ledger.Find(file.header.Members) {
			c.firstHand[m] = true
		}
	}
	c.kept = c.kept || slices.ContainsFunc(c.sources, func(s source) bool { return s.Keeper })
}

// blocker goes by what the committee's own agents say, if any of them answers.
func (c *composer) blocker(id hypergraph.CommitteeID) (b ledger.Blocker) {
	if c.alone && len(c.sources) > 0 {
		return c.sources[0].Stale
	} else if c.alone || c.smooth {
		return b
	}
	var agents []*source
	attendees := c.plan.Attendance().MembersOf(id)
	for _, m := range attendees {
		if src := c.serving[m]; src != nil && !slices.Contains(agents, src) {
			agents = append(agents, src)
			b = b.Or(src.Disputed[c.ledger.Plan().Identity(id)]).Or(src.Stale)
		}
	}
	for _, m := range attendees {
		name := c.plan.Graph.MemberName(m)
		for _, src := range agents {
			b = b.Or(src.Blockers[name])
		}
		if c.serving[m] == nil && c.snap.Live {
			b = b.Or(ledger.Blocker{Member: name, Cause: ledger.Absent, Since: c.away[name].Since})
		}
	}
	if len(agents) == 0 && c.plan.Schedule.Every == 0 {
		b = b.Or(c.givenUp(id))
	}
	return b
}

// givenUp reads from the notes whether a committee without a result was skipped.
// Only a keeper, or a journal of one of its members, would have had the result.
func (c *composer) givenUp(id hypergraph.CommitteeID) ledger.Blocker {
	var absent, unfinished ledger.Blocker
	var started, finished uint64
	informed, witnessed := c.kept, false
	for _, m := range c.plan.Attendance().MembersOf(id) {
		name := c.plan.Graph.MemberName(m)
		informed = informed || c.firstHand[m]
		started = max(started, c.ledger.Note(result.Rerun, name).Version)
		if n := c.ledger.Note(result.Absent, name); n.On {
			absent = absent.Or(ledger.Blocker{Member: name, Cause: ledger.Absent, Since: n.Since, GivenUp: true})
		}
		if n := c.ledger.Note(result.Finished, name); n.On {
			finished, witnessed = max(finished, n.Version), witnessed || c.firstHand[m]
		} else {
			unfinished = unfinished.Or(ledger.Blocker{Member: name, Cause: ledger.Absent, GivenUp: true})
		}
	}
	switch {
	case !informed:
		return ledger.Blocker{}
	case finished == 0 || finished < started: // nobody has finished since the last of them started
		return absent
	case witnessed:
		return absent.Or(unfinished).Or(ledger.Blocker{Cause: ledger.Absent, GivenUp: true})
	}
	return absent.Or(unfinished)
}

func (c *composer) history(id hypergraph.CommitteeID) []History {
	all := historyOf(c.ledger, id)
	for i := range all {
		h := &all[i]
		var parts []*result.Record
		attended := false // by a member whose process answers, and would have said if it had lost the attempt
		for place, key := range h.Keys(c.plan, id) {
			if r := c.records[key]; r != nil {
				parts, attended = append(parts, r), attended || c.serving[c.plan.Graph.MembersOf(id)[place]] != nil
			}
		}
		h.attach(parts)
		if h.Outcome == "" && attended {
			h.Ended = time.Time{}
		} else if h.Outcome == "" {
			h.Outcome = result.Interrupted
		}
	}
	return all
}

// member completes the activity of member m, and says whether its results are lacking.
func (c *composer) member(m hypergraph.MemberID) {
	a, name, live := &c.snap.Members[m], c.plan.Graph.MemberName(m), c.serving[m] != nil
	finished := c.ledger.Note(result.Finished, name).On
	settled, complete := true, true
	for _, id := range c.plan.Graph.CommitteesOf(m) {
		if !settled && (c.firstHand[m] || !complete) {
			break
		}
		committee := c.snap.Committees[id]
		excused := committee.State == ledger.Skipped && (live || finished)
		settled = settled && (excused || committee.State == ledger.Succeeded || committee.State == ledger.Failed)
		if n := len(committee.Attempts); !excused && !c.firstHand[m] {
			complete = complete && n > 0 && committee.Attempts[n-1].Period >= c.ledger.Calendar().Period &&
				slices.ContainsFunc(committee.Attempts[n-1].Parts, func(r *result.Record) bool { return r.Member == name })
		}
	}
	if !c.firstHand[m] && !complete {
		c.snap.Lacking = append(c.snap.Lacking, name)
	}

	pause := c.ledger.Paused(name)
	if pause.On {
		c.snap.Paused = append(c.snap.Paused, name)
	}
	draining := live && c.serving[m].Draining
	if draining {
		c.snap.Draining = append(c.snap.Draining, name)
	}
	switch reach := c.ledger.Note(result.Unreachable, name); {
	case a.Phase == Meeting, a.Phase == Draining:
	case draining && !settled:
		*a = Activity{Phase: Draining}
	case pause.Reason != "":
		*a = Activity{Phase: Paused, Since: pause.Since, Token: a.Token}
	case reach.Reason != "" && (live || reach.GivenUp) && !pause.On:
		*a = Activity{Phase: Unreachable, Since: reach.Since, Token: a.Token}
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
	switch a.Phase {
	case Paused:
		a.Reason = pause.Reason
	case Unreachable, Meeting:
		a.Reason = c.ledger.Note(result.Unreachable, name).Reason
	}
}
