package agent

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/convene-go/convene/internal/node"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

// Reload reads the plan's file again, with the same flags. Jobs under way finish as they
// began. If it fails, the old plan runs on.
func (a *Agent) Reload() error {
	a.reloading.Lock()
	defer a.reloading.Unlock()
	p, err := a.reload()
	if err != nil {
		a.config.Log.Error("the new plan is refused and the old one runs on", "error", err)
		return err
	}
	a.config.Log.Info("reloaded the plan", "members", p.Graph.NumMembers(), "committees", p.Graph.NumCommittees())
	for _, warning := range p.Warnings {
		a.config.Log.Warn(warning)
	}
	return nil
}

func (a *Agent) reload() (*plan.Plan, error) {
	if context.Cause(a.working) != nil {
		return nil, errors.New("the process is shutting down")
	}
	old, _ := a.current()
	p, err := old.Reload()
	if err == nil {
		p, err = p.Retaining(a.kept())
	}
	if err == nil { // the ledger would bring them back, but their members must not lose them meanwhile
		p, err = p.Retesting(slices.DeleteFunc(slices.Clone(old.Retests()), func(r result.Retest) bool { return !p.Fits(r) }))
	}
	if err == nil {
		err = a.adopt(p)
	}
	if err != nil {
		return nil, err
	}
	a.noteRefresh(nil)
	nudge(a.reloaded)
	return p, nil
}

// adopt gives a plan to the whole process, or says why it cannot. It needs a.reloading.
func (a *Agent) adopt(p *plan.Plan) (err error) {
	old, oldShare := a.current()
	local := shareAfterReload(p, a.config)
	if err := fits(p, local, a.config.Networked); err != nil {
		return err
	}
	if key := a.needsRestart(old, p); key != "" {
		return fmt.Errorf("%s: a change of %s needs a restart", p.Path, key)
	}
	// The new host could start a job of the member while the old one still ran another.
	for _, member := range old.Graph.Members() {
		if _, stays := p.Graph.FindMember(member); stays && local.has(member) != oldShare.has(member) {
			return fmt.Errorf("%s: member %s has moved to another host: stop the agent that served it, and restart the one that will", p.Path, member)
		}
	}
	p.Describe() // the old plan has its hashes, and would differ in those
	p.Parties()
	if reflect.DeepEqual(p, old) {
		a.rehost(p)
		return nil
	}
	a.node.Inspect(func(c *node.Core) { err = c.Accepts(p) })
	if err != nil {
		return err
	}
	a.rehost(p)
	// The graph goes first, so that no member offers a committee that it cannot meet in yet.
	if err := a.regraph(p.Parties()); err != nil {
		return err
	}
	a.mu.Lock()
	a.plan, a.local = p, local
	a.mu.Unlock()
	a.store(p) // first, since a watcher that sees the new plan looks there for its members
	if err := a.node.SetPlan(p, local.members); err != nil {
		a.stop(err) // half of the process has the new plan
		return err
	}
	nudge(a.replanned)
	return nil
}

// nudge leaves a token in a channel of capacity one.
func nudge(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// store keeps the plan in force for status and the controls, should its file be broken later.
func (a *Agent) store(p *plan.Plan) {
	if err := p.Store(a.config.StateDir); err != nil {
		a.config.Log.Warn("status and the controls will depend on the plan's file", "error", err)
	}
}

// needsRestart returns a changed key that only takes effect at the start, if there is one.
func (a *Agent) needsRestart(old, p *plan.Plan) string {
	oldCluster, newCluster := old.Cluster, p.Cluster
	oldCluster.AbsentAfter, newCluster.AbsentAfter = 0, 0
	switch {
	case p.Name != old.Name:
		return "name"
	case p.Policy != old.Policy:
		return "policy"
	case p.Metrics != old.Metrics:
		return "metrics"
	case !slices.Equal(p.Via, old.Via):
		return "via"
	case !slices.Equal(p.Files, old.Files):
		return "files"
	case slices.ContainsFunc(p.Expect, func(b plan.Bound) bool { return old.BoundsOf(b.Number) == nil }): // the ledger has not kept that one
		return "which numbers are under expect"
	case p.MaxProcesses != old.MaxProcesses:
		return "max_processes"
	case (a.network != nil || p.Via != nil) && p.StopWithin != old.StopWithin:
		return "stop_within"
	case p.Via != nil && p.Cluster.Lease != old.Cluster.Lease:
		return "cluster.lease"
	case p.Via != nil && p.Cluster.AbsentAfter != old.Cluster.AbsentAfter:
		return "cluster.absent_after"
	case a.network != nil && !reflect.DeepEqual(oldCluster, newCluster):
		return "cluster"
	}
	return ""
}
