package control

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/ledger"
)

// glance stands in for the records of the committees to which nothing of note has happened.
type glance struct {
	gists      []ledger.Gist // by CommitteeID
	uneventful work
}

// unheard marks a committee for which no gist has come yet.
const unheard ledger.Gist = 0xff

// maxEventful is the number of committees beyond which it is cheaper to fetch all records, as a
// further call then fetches only what is new.
const maxEventful = 1 << 14

// Glance is [Client.Snapshot] with Brief detail, but a committee to which nothing of note has
// happened may come with its state alone, unless it bears on one of the names given. While every
// member's process answers, its cost so does not grow with the work that is done.
func (c *Client) Glance(ctx context.Context, names ...string) (*Snapshot, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s, err := c.catchUp(ctx)
	if err != nil {
		return nil, err
	}
	var committees []hypergraph.CommitteeID
	for _, name := range names {
		if named, err := LookUp(c.plan, name); err == nil {
			committees = append(committees, named.committees(c.plan.Graph)...)
			for _, m := range named.Members {
				committees = append(committees, needing(c.plan, m)...)
			}
		}
	}
	return c.glanceAt(ctx, s, committees)
}

// glanceAt is [Client.Glance] after a roll call.
func (c *Client) glanceAt(ctx context.Context, s *rollCall, committees []hypergraph.CommitteeID) (*Snapshot, error) {
	filled := c.glance(ctx, s, committees)
	if filled == nil {
		return c.gather(ctx, s, Brief)
	}
	c.cache, c.origin = filled, ""
	return c.finish(ctx, s)
}

// glance fills a new cache with gists and the records that must go with them. It returns nil
// if some process cannot give those.
func (c *Client) glance(ctx context.Context, s *rollCall, named []hypergraph.CommitteeID) *cache {
	if len(s.sources) == 0 || len(s.idle) > 0 || len(s.absent(c.plan)) > 0 {
		return nil
	}
	g, filled := c.plan.Graph, newCache(c.plan)
	filled.glance = &glance{gists: slices.Repeat([]ledger.Gist{unheard}, g.NumCommittees())}
	filled.glance.uneventful.byMember = make([]ledger.Work, g.NumMembers())
	var merging sync.Mutex
	if askEach(s.sources, func(src source) error {
		a, err := src.call(ctx, &request{Op: gistOp, Layout: c.plan.Layout()})
		if err == nil {
			merging.Lock()
			defer merging.Unlock()
			filled.merge(src.Notes, nil)
			filled.ledger.DueSince(a.FirstDue)
			filled.glance.add(g, a)
		}
		return err
	}) != nil {
		return nil
	}

	for _, id := range named {
		filled.glance.gists[id] = ledger.IsEventful
	}
	wanted, count, serving := map[uint64][]hypergraph.CommitteeID{}, 0, s.serving(c.plan)
	for id := range hypergraph.CommitteeID(g.NumCommittees()) {
		if filled.glance.gists[id]&ledger.IsEventful == 0 {
			continue
		}
		count++
		if count > maxEventful {
			return nil
		}
		for _, m := range g.MembersOf(id) {
			if ids := wanted[serving[m].Boot]; len(ids) == 0 || ids[len(ids)-1] != id {
				wanted[serving[m].Boot] = append(ids, id)
			}
		}
	}
	if askEach(s.sources, func(src source) error {
		for ids := wanted[src.Boot]; len(ids) > 0; {
			a, err := src.call(ctx, &request{Op: committeesOp, Layout: c.plan.Layout(), Numbers: c.plan.Expect != nil, Committees: ids[:min(len(ids), pageCommittees)]})
			if err != nil {
				return err
			}
			merging.Lock()
			filled.merge(nil, a.Records)
			merging.Unlock()
			ids = ids[min(max(a.Upto, 1), uint64(len(ids))):]
		}
		return nil
	}) != nil {
		return nil
	}
	return filled
}

// add takes one process's gists. Where two processes differ, only the records can tell.
func (gl *glance) add(g *hypergraph.Graph, a *answer) {
	gl.uneventful.all.Took += a.Uneventful.Took
	gl.uneventful.all.Attempts += a.Uneventful.Attempts
	for name, gists := range a.Gists {
		m, known := g.FindMember(name)
		if !known || len(gists) != len(g.CommitteesOf(m)) {
			continue
		}
		gl.uneventful.byMember[m] = a.UneventfulBy[name]
		for i, id := range g.CommitteesOf(m) {
			if old := gl.gists[id]; old == unheard {
				gl.gists[id] = gists[i]
			} else if old != gists[i] {
				gl.gists[id] = ledger.IsEventful
			}
		}
	}
}

// askEach returns the first error, if there is one.
func askEach(sources []source, ask func(source) error) error {
	var calls errgroup.Group
	calls.SetLimit(askAtOnce)
	for _, src := range sources {
		calls.Go(func() error { return ask(src) })
	}
	return calls.Wait()
}
