package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/convene-go/convene/internal/journal"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/node"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/text/phrase"
)

const (
	// staleAfter is how many refreshes in a row may fail before no job starts.
	staleAfter = 3
	// refreshPause is the least time between two refreshes that were asked for out of turn.
	refreshPause = time.Second
	// refreshRetry is the longest wait after one that has failed.
	refreshRetry = 10 * time.Second
)

// followMap refreshes the map when that is due, when a gate has said no, and when another
// agent's differs. It also lets go of the members that were kept only while they were down,
// and adds the retests.
func (a *Agent) followMap() {
	var asked, failed bool
	for last := time.Now(); ; {
		p, _ := a.current()
		wait, every := refreshPause, p.Refresh
		if failed {
			every = min(every, refreshRetry)
		}
		if every > 0 {
			wait = min(wait, time.Until(last.Add(every)))
		}
		var beat <-chan time.Time
		if p.Refresh > 0 || p.Rolls() {
			beat = time.After(wait)
		}
		select {
		case <-a.working.Done():
			return
		case <-a.gated:
			asked = true
		case <-a.node.Disputed():
			asked = true
		case <-a.reloaded:
			continue
		case <-a.node.Outgrown():
			if members := a.takeRetests(); members != nil {
				a.config.Log.Info("retesting with other partners", "members", phrase.Names(members))
			}
			continue
		case <-beat:
		}
		retained, err := p.Retaining(a.kept())
		outdated := err == nil && retained != p
		switch since := time.Since(last); {
		case p.Refresh > 0 && (since >= every || (asked || outdated) && since >= refreshPause):
			failed = a.refresh(p) != nil
			last, asked = time.Now(), false
		case p.Refresh == 0 && outdated:
			_ = a.remap(p, p) // the ledger keeps the neighbours of a member that is down waiting in any case
		}
	}
}

// refresh reads p's map again.
func (a *Agent) refresh(p *plan.Plan) error {
	fresh, err := p.Refreshed(a.working)
	if err == nil {
		err = a.remap(p, fresh)
	}
	a.reloading.Lock()
	defer a.reloading.Unlock()
	if a.working.Err() == nil {
		a.noteRefresh(err)
	}
	return err
}

// noteRefresh needs a.reloading.
func (a *Agent) noteRefresh(err error) {
	if err == nil {
		if a.failedRefreshes > 0 {
			a.config.Log.Info("the map is fresh again")
			a.node.SetStale("", false)
		}
		a.failedRefreshes = 0
		return
	}
	a.failedRefreshes++
	problem := fmt.Sprintf("the map could not be refreshed, and the last good one is kept: %v", err)
	if a.failedRefreshes >= staleAfter {
		problem = fmt.Sprintf("no job starts until the map can be refreshed again: %v", err)
	}
	if a.failedRefreshes <= staleAfter {
		a.config.Log.Warn(problem, "failures", a.failedRefreshes)
	}
	a.node.SetStale(problem, a.failedRefreshes >= staleAfter)
}

// remap replaces old with a plan of the same text, unless a reload has replaced it already.
func (a *Agent) remap(old, fresh *plan.Plan) error {
	a.reloading.Lock()
	defer a.reloading.Unlock()
	if current, _ := a.current(); current != old {
		return nil
	}
	p, err := fresh.Retaining(a.kept())
	if err != nil || p.SameMap(old) && len(p.Describe().Diff(old.Describe())) == 0 {
		return err
	}
	if err := a.adopt(p); err != nil {
		return err
	}
	a.config.Log.Info("the map has changed", "members", p.Graph.NumMembers(), "committees", p.Graph.NumCommittees())
	if dropped := slices.DeleteFunc(old.Graph.Members(), func(m string) bool { _, ok := p.Graph.FindMember(m); return ok }); p.Rolls() && len(dropped) > 0 {
		a.config.Log.Warn("the map has lost members, which get no job unless they return", "members", phrase.Names(dropped))
	}
	for _, warning := range p.Warnings {
		if !slices.Contains(old.Warnings, warning) {
			a.config.Log.Warn(warning)
		}
	}
	return nil
}

// awaitEnd is [node.Node.Wait], but goes on if the map has brought more work by then.
func (a *Agent) awaitEnd(ctx context.Context) error {
	for {
		err := a.node.Wait(ctx)
		if p, _ := a.current(); err != nil || p.Refresh == 0 {
			return err
		} else if _ = a.refresh(p); a.node.MayLeave() {
			return nil
		}
	}
}

func (a *Agent) kept() (kept []result.Neighbourhood) {
	a.node.Inspect(func(c *node.Core) { kept = c.Ledger.Kept() })
	return kept
}

// retainDown gives a plan that rolls the members that the state folder knows to be down, before
// any journal is opened. The map may lack them, and the agent's own may be among them.
func retainDown(config Config) (*plan.Plan, error) {
	if !config.Plan.Rolls() || config.Fresh {
		return config.Plan, nil
	}
	l := ledger.New(config.Plan, time.Now())
	paths, _ := journal.List(cmp.Or(config.StateDir, config.Plan.StateDir)) // opening our own says what is wrong
	for _, path := range paths {
		contents, _ := journal.ReadNotes(path)
		for _, n := range contents.Notes {
			l.LoadNote(n)
		}
	}
	return config.Plan.Retaining(l.Kept())
}
