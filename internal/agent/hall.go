package agent

import (
	"context"
	"sync"

	"github.com/convene-go/convene"
	"github.com/convene-go/convene/internal/fleet"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/runner"
)

// hand is a member's loop together with what its seat can tell.
type hand struct {
	*runner.Member
	// annotate adds what only the protocol knows.
	annotate func(*fleet.Activity)
}

func (h *hand) activity() fleet.Activity {
	activity := h.Activity()
	h.annotate(&activity)
	return activity
}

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
	hall, err := convene.New[runner.Word](p.Graph, convene.WithPolicy(p.Policy))
	if err != nil {
		return err
	}
	defer hall.Close()
	var loops sync.WaitGroup
	defer loops.Wait()
	ctx, drain := context.WithCancel(a.working)
	defer drain()

	hands := make(map[string]*hand, len(names))
	base := a.fleet.Fence()
	for _, name := range names {
		seat, err := hall.Member(name)
		if err != nil {
			return err
		}
		h := &hand{Member: a.runner.Member(runner.Seat{Member: seat, Graph: p.Graph, Base: base})}
		h.annotate = func(activity *fleet.Activity) {
			if status, err := hall.Status(name); err == nil {
				activity.Reserved, activity.Token = status.Reserved, status.Token
			}
		}
		hands[name] = h
		loops.Go(func() {
			defer seat.Close()
			if err := h.Serve(ctx); err != nil {
				a.stop(err)
			}
		})
	}
	a.mu.Lock()
	a.hands = hands
	a.mu.Unlock()

	select {
	case <-a.replanned:
	case <-ctx.Done():
	}
	return nil
}
