package agent

import (
	"context"
	"sync"

	"github.com/convene-go/convene"
	"github.com/convene-go/convene/cluster"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/runner"
)

// serveHall hosts all members in a Hall until the work ends. A Hall's graph is
// fixed, so a new plan gets a new Hall once the old one's meetings are over.
func (a *Agent) serveHall() {
	for a.working.Err() == nil {
		p, local := a.current()
		if err := a.serveOneHall(p, local.in(p.Graph)); err != nil {
			a.stop(err)
		}
	}
}

func (a *Agent) serveOneHall(p *plan.Plan, names []string) error {
	hall, err := convene.New[runner.Message](p.Graph, convene.WithPolicy(p.Policy))
	if err != nil {
		return err
	}
	defer hall.Close()
	var serving sync.WaitGroup
	defer serving.Wait()
	ctx, drain := context.WithCancel(a.working)
	defer drain()

	loops := make(map[string]*runner.Member, len(names))
	base := a.fleet.Fence()
	for _, name := range names {
		seat, err := hall.Member(name)
		if err != nil {
			return err
		}
		loop := a.runner.Member(runner.Endpoint{Member: seat, Graph: p.Graph, Base: base, Status: func() cluster.Status {
			status, _ := hall.Status(name) // a closed Hall has nothing to tell
			return cluster.Status{Status: status}
		}})
		loops[name] = loop
		serving.Go(func() {
			defer seat.Close()
			if err := loop.Serve(ctx); err != nil {
				a.stop(err)
			}
		})
	}
	a.mu.Lock()
	a.loops = loops
	a.mu.Unlock()

	select {
	case <-a.replanned:
	case <-ctx.Done():
	}
	return nil
}
