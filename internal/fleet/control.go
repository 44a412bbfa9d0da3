package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/journal"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/text/phrase"
)

// ErrNotDone marks a control that was well put, but could not be carried out.
var ErrNotDone = errors.New("not done")

// refusal is an [ErrNotDone] in its own words.
type refusal struct{ error }

func (refusal) Is(target error) bool { return target == ErrNotDone }

func refuse(text string) error { return refusal{errors.New(text)} }

// Receipt says how far a control got.
type Receipt struct {
	Done      string   `json:"done"`      // in words
	Processes int      `json:"processes"` // that carried it out
	Journals  int      `json:"journals"`  // in which it was left, because no process answered
	Unreached []string `json:"unreached"` // the members for which nobody answered
	Refusals  []string `json:"refusals"`
}

// lookUp looks a name up as a member's and as a committee's, which may be both.
// A result is negative where there is none, and it is an error if both are.
func lookUp(g *hypergraph.Graph, name string) (hypergraph.MemberID, hypergraph.CommitteeID, error) {
	m, isMember := g.FindMember(name)
	c, isCommittee := g.FindCommittee(name)
	if !isMember {
		m = -1
	}
	if !isCommittee {
		c = -1
	}
	if !isMember && !isCommittee {
		return m, c, fmt.Errorf("the plan has no member or committee %q; names look like %q and %q", name, g.MemberName(0), resembling(g, name))
	}
	return m, c, nil
}

// resembling returns the name of a committee that has the members in "b+a", in
// whatever order, or else of the first one.
func resembling(g *hypergraph.Graph, name string) string {
	members := slices.Sorted(strings.SplitSeq(name, "+"))
	if m, ok := g.FindMember(members[0]); ok {
		for _, c := range g.CommitteesOf(m) {
			if slices.Equal(slices.Sorted(slices.Values(g.Committee(c).Members)), members) {
				return g.CommitteeName(c)
			}
		}
	}
	return g.CommitteeName(0)
}

// Pause keeps these members, or everybody if none is named, from starting jobs
// (on) or lets them go on (!on). A pause is kept in the journals, and agents
// that are away hear of it when they return.
func (c *Client) Pause(ctx context.Context, on bool, members ...string) (*Receipt, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, name := range members {
		if _, ok := c.plan.Graph.FindMember(name); !ok {
			return nil, fmt.Errorf("the plan has no member %q; it has %s", name, list(c.plan.Graph.Members()))
		}
	}
	s, snap, err := c.look(ctx, Brief)
	if err != nil {
		return nil, err
	}
	whom := list(members)
	if len(members) == 0 {
		whom, members = "everybody", []string{everybody}
	}
	var latest uint64
	for _, n := range c.notes {
		if n.Topic == result.Pause {
			latest = max(latest, n.Version)
		}
	}
	var notes []result.Note
	for _, name := range members {
		n := c.revise(result.Pause, name, on)
		n.Version = max(n.Version, latest+1)
		notes = append(notes, n)
	}
	done := "resumed " + whom
	if on {
		done = "paused " + whom
		if snap.Tally.Running > 0 {
			done += "; jobs that are running will finish"
		}
	}
	return c.spread(ctx, s, done, notes)
}

// Next puts a committee first among those of its members, with fresh retries.
func (c *Client) Next(ctx context.Context, committee string) (*Receipt, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s, snap, err := c.look(ctx, Brief)
	if err != nil {
		return nil, err
	}
	id, ok := c.plan.Graph.FindCommittee(committee)
	if !ok {
		return nil, fmt.Errorf("the plan has no committee %q; names look like %q", committee, resembling(c.plan.Graph, committee))
	}
	standing, e := snap.Committees[id].Standing, c.committees[id]
	switch standing.State {
	case Succeeded:
		return nil, refuse(phrase.Printable(committee) + " has succeeded already")
	case Running:
		return nil, refuse(phrase.Printable(committee) + " is running already")
	}
	n := c.revise(result.Next, e.id.String(), true)
	n.Period = standing.Period
	n.Epoch, _ = c.era(e)
	for _, a := range e.attempts {
		n.Fence = max(n.Fence, a.fence)
	}
	return c.spread(ctx, s, "put "+phrase.Printable(committee)+" first", []result.Note{n})
}

// spread hands notes to whoever runs or, failing that, to the journals at hand.
func (c *Client) spread(ctx context.Context, s *survey, done string, notes []result.Note) (*Receipt, error) {
	receipt := c.receipt(s, done)
	if len(s.sources) > 0 {
		for some := range slices.Chunk(notes, maxAlso) {
			receipt.Processes = 0
			receipt.tell(ctx, s.sources, func(source) []*request { return []*request{{Op: notesOp, Notes: some}} })
		}
		return receipt.check()
	}
	if len(s.idle) == 0 {
		return nil, c.nothingRuns(s)
	}
	for _, path := range s.idle {
		j, _, err := journal.Open(path, func(*result.Record) {})
		if err == nil {
			err = errors.Join(j.Write(result.Batch{Notes: notes}), j.Close())
		}
		if err != nil {
			return nil, refusal{err}
		}
		receipt.Journals++
	}
	if s.alone {
		receipt.Unreached = []string{}
	} else if s.unreachable != "" { // the fleet may be running, and must not seem to have obeyed
		receipt.Done += ", on this host only: " + phrase.Printable(s.unreachable)
	}
	return receipt, nil
}

// Abort stops the meeting of a committee, or the one that a member is in. The
// attempt has failed, and uses up a retry.
func (c *Client) Abort(ctx context.Context, name string) (*Receipt, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, _, err := lookUp(c.plan.Graph, name); err != nil {
		return nil, err
	}
	s, err := c.survey(ctx)
	if err != nil {
		return nil, err
	}
	if len(s.sources) == 0 {
		return nil, c.nothingRuns(s)
	}
	var meeting Activity
	for _, src := range s.sources {
		for _, a := range src.Activities {
			if a.Phase == Meeting && (a.Committee == name || a.Member == name && meeting.Committee != name) {
				meeting = a
			}
		}
	}
	if meeting.Phase == "" {
		return nil, refuse(phrase.Printable(name) + " is not meeting now")
	}
	receipt := c.receipt(&survey{alone: true, sources: s.sources}, "aborted the meeting of "+phrase.Printable(meeting.Committee))
	receipt.tell(ctx, s.sources, func(src source) (requests []*request) {
		for _, a := range src.Activities {
			if a.Phase == Meeting && a.Committee == meeting.Committee && a.Meeting == meeting.Meeting {
				requests = append(requests, &request{Op: abortOp, Member: a.Member, Meeting: a.Meeting})
			}
		}
		return requests
	})
	if receipt.Processes > 0 {
		receipt.Refusals = []string{} // the first member to stop may have ended it for the rest
	}
	return receipt.check()
}

// Reload has every process read its own copy of the plan again.
func (c *Client) Reload(ctx context.Context) (*Receipt, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s, err := c.survey(ctx)
	if err != nil {
		return nil, err
	}
	if len(s.sources) == 0 {
		return nil, c.nothingRuns(s)
	}
	receipt := c.receipt(s, "reloaded the plan")
	receipt.tell(ctx, s.sources, func(source) []*request { return []*request{{Op: reloadOp}} })
	return receipt.check()
}

func (c *Client) nothingRuns(s *survey) error {
	text := fmt.Sprintf("nothing runs plan %q (state folder %s)", c.plan.Name, c.stateDir)
	texts := slices.Concat([]string{text, s.unreachable}, s.problems)
	return refuse(strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "; "))
}

func (c *Client) receipt(s *survey, done string) *Receipt {
	return &Receipt{Done: done, Unreached: append([]string{}, s.absent(c.plan)...), Refusals: []string{}}
}

// tell puts its requests to each source, and counts those that carry out any.
func (r *Receipt) tell(ctx context.Context, sources []source, requests func(source) []*request) {
	var mu sync.Mutex
	var calls errgroup.Group
	calls.SetLimit(64)
	for _, src := range sources {
		calls.Go(func() error {
			obeyed := 0
			var refusals []string
			for _, request := range requests(src) {
				if _, err := src.call(ctx, request); err != nil {
					refusals = append(refusals, err.Error())
				} else {
					obeyed = 1
				}
			}
			mu.Lock()
			defer mu.Unlock()
			r.Processes, r.Refusals = r.Processes+obeyed, append(r.Refusals, refusals...)
			return nil
		})
	}
	_ = calls.Wait() // no call returns an error
	slices.SortFunc(r.Refusals, hypergraph.CompareNames)
}

func (r *Receipt) check() (*Receipt, error) {
	if r.Processes == 0 && len(r.Refusals) > 0 {
		return nil, refuse(r.Refusals[0])
	}
	return r, nil
}
