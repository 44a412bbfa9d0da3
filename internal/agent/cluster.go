package agent

import (
	"time"

	"github.com/convene-go/convene/cluster"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/runner"
)

// departure is the end of a member's loop.
type departure struct {
	name    string
	holding bool // a partner's job may still be running for it
}

// serveCluster runs the members over the transport until the work ends. They come
// and go with the plan. It reports whether the next process may skip the hold.
func (a *Agent) serveCluster() (clean bool) {
	serving := map[string]bool{}
	departures := make(chan departure)
	holding := map[string]bool{} // the members that left while they held
	mustHold := a.network != nil && a.fleet.MustHold()
	depart := func(d departure) {
		delete(serving, d.name)
		if delete(holding, d.name); d.holding {
			holding[d.name] = true
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.loops, d.name)
	}

	if a.network != nil {
		// An agent that already serves one of these members has this long to object,
		// before frames in the member's name can break a meeting of its own.
		select {
		case <-time.After(a.config.Plan.Cluster.Lease / 30):
		case <-a.working.Done():
		}
	}
	seated := false
	for a.working.Err() == nil {
		a.reloading.Lock() // a loop may have seen a new plan already
		p, local := a.current()
		a.reloading.Unlock()
		for _, name := range local.in(p.Graph) {
			if serving[name] {
				continue
			}
			if err := a.join(p, name, mustHold || holding[name], departures); err != nil {
				a.stop(err)
				break
			}
			serving[name] = true
		}
		seated = seated || a.working.Err() == nil
		select {
		case <-a.replanned:
		case d := <-departures:
			depart(d)
		case <-a.working.Done():
		}
	}
	for len(serving) > 0 {
		depart(<-departures)
	}
	return len(holding) == 0 && (seated || !mustHold)
}

// join seats a member and starts its loop, which ends with the work or when the plan no
// longer has the member.
func (a *Agent) join(p *plan.Plan, name string, hold bool, departures chan<- departure) error {
	options := []cluster.Option{
		cluster.WithPolicy(p.Policy), cluster.WithLease(p.Cluster.Lease), cluster.WithStopWithin(p.StopWithin),
		cluster.WithFence(a.fleet.Fence()), cluster.WithLogger(a.config.Log),
	}
	if hold {
		a.config.Log.Info("holding, because the last agent did not shut down cleanly", "member", name)
	} else {
		options = append(options, cluster.WithCleanStart())
	}
	member, err := cluster.Join(p.Graph, name, a.transport, runner.Codec{}, options...)
	if err != nil {
		return err
	}
	loop := a.runner.Member(runner.Endpoint{Member: member, Graph: p.Graph, Status: member.Status, Reload: member.Reload, Leased: a.network != nil})
	a.mu.Lock()
	a.loops[name] = loop
	a.mu.Unlock()
	go func() {
		err := loop.Serve(a.working)
		if err != nil {
			a.stop(err)
		}
		// A loop that failed may have left a partner's job running.
		holding := err != nil || member.Status().Hold > 0
		member.Close()
		departures <- departure{name, holding}
	}()
	return nil
}
