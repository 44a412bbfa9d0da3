package agent

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/convene-go/convene/internal/fleet"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/runner"
)

func (a *Agent) allLoops() []*runner.Member {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Collect(maps.Values(a.loops))
}

// Activities says what each member is doing now.
func (a *Agent) Activities() (activities []fleet.Activity) {
	for _, loop := range a.allLoops() {
		activity, status := loop.Activity(), loop.Status()
		activity.Reserved, activity.Token, activity.Suspected = status.Reserved, status.Token, status.Suspected
		if status.Hold > 0 && activity.Phase != fleet.Meeting {
			activity.Phase, activity.Until = fleet.Holding, time.Now().Add(status.Hold)
		}
		activities = append(activities, activity)
	}
	return activities
}

// Abort begins to stop a member's job if it is still in that meeting, and reports whether it is.
func (a *Agent) Abort(member string, meeting uint64) bool {
	a.mu.Lock()
	loop := a.loops[member]
	a.mu.Unlock()
	return loop != nil && loop.Abort(meeting)
}

// Reload reads the plan's file again. Jobs under way finish as they began. If it
// fails, the old plan runs on.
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
	old, oldShare := a.current()
	p, err := plan.Load(old.Path)
	if err != nil {
		return nil, err
	}
	if key := a.needsRestart(old, p); key != "" {
		return nil, fmt.Errorf("%s: a change of %s needs a restart", p.Path, key)
	}
	local := shareAfterReload(p, a.config)
	// The new host could start a job of the member while the old one still ran another.
	for _, member := range old.Graph.Members() {
		if _, stays := p.Graph.FindMember(member); stays && local.has(member) != oldShare.has(member) {
			return nil, fmt.Errorf("%s: member %s has moved to another host: stop the agent that served it, and restart the one that will", p.Path, member)
		}
	}
	if err := a.fleet.SetPlan(p, local.members); err != nil {
		return nil, err
	}
	a.mu.Lock()
	a.plan, a.local = p, local
	a.mu.Unlock()
	nudge(a.replanned)
	return p, nil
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
	case p.MaxProcesses != old.MaxProcesses:
		return "max_processes"
	case a.network != nil && p.StopWithin != old.StopWithin:
		return "stop_within"
	case a.network != nil && !reflect.DeepEqual(oldCluster, newCluster):
		return "cluster"
	}
	return ""
}

func nudge(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
