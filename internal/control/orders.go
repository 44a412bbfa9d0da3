package control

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
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/text/phrase"
)

// ErrNotDone marks an action that was well put, but could not be carried out.
var ErrNotDone = errors.New("not done")

// refusal is an [ErrNotDone] in its own words.
type refusal struct{ error }

func (refusal) Is(target error) bool { return target == ErrNotDone }

func refuse(text string) error { return refusal{errors.New(text)} }

// Action is what an operator has asked for.
type Action uint8

// The actions.
const (
	Pause Action = iota
	Resume
	Next
	Abort
	Reload
)

// Receipt says how far an action got.
type Receipt struct {
	Action   Action   `json:"-"`
	Subjects []string `json:"-"` // the members, or the committee; none for everybody
	Running  bool     `json:"-"` // some job is
	// If no process has answered: where it was left, and why agents on other hosts could not be asked.
	Folder, Unasked string `json:"-"`
	KeptOut         bool   `json:"-"` // the reason lies with this host, so the fleet may well be running

	Processes int      `json:"processes"` // that carried it out
	Journals  int      `json:"journals"`  // 1 if it was left in the state folder, because no process answered
	Unreached []string `json:"unreached"` // the members for which nobody answered
	Refusals  []string `json:"refusals"`
}

// LookUp looks a name up as a member's and as a committee's, which may be both.
// A result is negative where there is none, and it is an error if both are.
func LookUp(g *hypergraph.Graph, name string) (hypergraph.MemberID, hypergraph.CommitteeID, error) {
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
			return nil, fmt.Errorf("the plan has no member %q; it has %s", name, phrase.Names(c.plan.Graph.Members()))
		}
	}
	s, snap, err := c.look(ctx)
	if err != nil {
		return nil, err
	}
	receipt := c.receipt(s, Resume, members...)
	if on {
		receipt.Action, receipt.Running = Pause, snap.Tally.Running+len(snap.Strays) > 0
	}
	return c.spread(ctx, s, receipt, c.ledger.PauseOrder(on, members))
}

// Next puts a committee first among those of its members, with fresh retries.
func (c *Client) Next(ctx context.Context, committee string) (*Receipt, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s, snap, err := c.look(ctx, committee)
	if err != nil {
		return nil, err
	}
	id, ok := c.plan.Graph.FindCommittee(committee)
	if !ok {
		return nil, fmt.Errorf("the plan has no committee %q; names look like %q", committee, resembling(c.plan.Graph, committee))
	}
	switch snap.Committees[id].State {
	case ledger.Succeeded:
		return nil, refuse(phrase.Printable(committee) + " has succeeded already")
	case ledger.Running:
		return nil, refuse(phrase.Printable(committee) + " is running already")
	}
	return c.spread(ctx, s, c.receipt(s, Next, committee), []result.Note{c.ledger.NextOrder(id)})
}

// spread hands notes to whoever runs or, failing that, leaves them for the next to start.
func (c *Client) spread(ctx context.Context, s *rollCall, receipt *Receipt, notes []result.Note) (*Receipt, error) {
	if len(s.sources) > 0 {
		for some := range slices.Chunk(notes, maxAlso) {
			receipt.Processes = 0
			receipt.tell(ctx, s.sources, func(source) []*request { return []*request{{Op: ordersOp, Notes: some}} })
		}
		// Orders that were left here earlier must not come back if the journals are deleted.
		if left, _ := journal.ReadOrders(c.stateDir); len(left.Notes) > 0 && receipt.Processes > 0 {
			_ = journal.WriteOrders(c.stateDir, notes) // the processes have them, which is what counts
		}
		return receipt.check()
	}
	if len(s.held) > 0 {
		return nil, refuse(s.held[0])
	}
	if err := journal.WriteOrders(c.stateDir, notes); err != nil {
		return nil, refusal{err}
	}
	receipt.Journals, receipt.Folder, receipt.Unasked, receipt.KeptOut = 1, c.stateDir, s.unreachable, s.keptOut
	if s.alone || !c.plan.Cluster.Given() {
		receipt.Unreached = []string{}
	}
	return receipt, nil
}

// Abort stops the meeting of a committee, or the one that a member is in. The
// attempt has failed, and uses up a retry.
func (c *Client) Abort(ctx context.Context, name string) (*Receipt, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s, err := c.callRoll(ctx)
	if err != nil {
		return nil, err
	}
	var meeting Activity
	for _, src := range s.sources {
		for _, a := range src.Activities {
			if a.Phase == Meeting && (a.Committee == name || a.Member == name && meeting.Committee != name) {
				meeting = a
			}
		}
	}
	switch _, _, unknown := LookUp(c.plan.Graph, name); {
	case meeting.Phase != "": // even if a reload has taken it out of the plan
	case unknown != nil:
		return nil, unknown
	case len(s.sources) == 0:
		return nil, c.nothingRuns(s)
	default:
		return nil, refuse(phrase.Printable(name) + " is not meeting now")
	}
	receipt := c.receipt(&rollCall{alone: true, sources: s.sources}, Abort, meeting.Committee)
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
	s, err := c.callRoll(ctx)
	if err != nil {
		return nil, err
	}
	if len(s.sources) == 0 {
		return nil, c.nothingRuns(s)
	}
	receipt := c.receipt(s, Reload)
	receipt.tell(ctx, s.sources, func(source) []*request { return []*request{{Op: reloadOp}} })
	return receipt.check()
}

func (c *Client) nothingRuns(s *rollCall) error {
	text := fmt.Sprintf("nothing runs plan %q (state folder %s)", c.plan.Name, c.stateDir)
	texts := slices.Concat([]string{text, s.unreachable}, s.problems)
	return refuse(strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "; "))
}

func (c *Client) receipt(s *rollCall, action Action, subjects ...string) *Receipt {
	return &Receipt{Action: action, Subjects: subjects, Unreached: append([]string{}, s.absent(c.plan)...), Refusals: []string{}}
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
