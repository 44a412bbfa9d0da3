package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/convene-go/convene/cluster/natsnet"
)

// refusalGrace is how long every server may refuse an agent before it ends: a credentials
// file may be about to be renewed, or a full server to notice a dead connection.
const refusalGrace = 5 * time.Second

// Refusal returns why the servers keep this process out now, if they do.
func Refusal(network *natsnet.Transport) error {
	now, cancel := context.WithCancel(context.Background())
	cancel()
	if err := network.Wait(now); errors.Is(err, natsnet.ErrRefused) {
		return err
	}
	return nil
}

// watchCluster ends the work when a refusal has lasted. It goes on while jobs drain,
// so that no partner is taken for absent then either.
func (a *Agent) watchCluster(served context.Context) {
	lease := a.lease()
	for p := (patience{lease: lease}); ; {
		servers, step := a.network.Status().Servers, min(lease/12, 100*time.Millisecond)
		final, refusal := p.judge(servers, step)
		if slices.ContainsFunc(servers, func(s natsnet.Server) bool { return s.Err == nil }) {
			step = lease / 4 // soon enough, since it takes a lease to blame a partner
		}
		if refusal == nil {
			a.node.KeptOut.Store(nil)
		} else {
			a.node.KeptOut.Store(&refusal)
		}
		if final {
			a.stop(refusal)
		}
		select {
		case <-served.Done():
			return
		case <-time.After(step):
		}
	}
}

// patience tells a lasting refusal from one that passes. It counts steps and not the
// clock's time, so that a process that was frozen tries again first.
type patience struct {
	lease    time.Duration
	admitted bool // ever
	// For how long, since the last connection, some server has refused, and all have.
	some, all time.Duration
}

// judge takes the servers' state after another step. It returns whether to give up,
// and the refusal if there is one and no connection.
func (p *patience) judge(servers []natsnet.Server, step time.Duration) (final bool, refusal error) {
	all := true
	for _, s := range servers {
		switch {
		case s.Err == nil:
			p.admitted, p.some, p.all = true, 0, 0
			return false, nil
		case !errors.Is(s.Err, natsnet.ErrRefused):
			all = false
		case refusal == nil:
			refusal = fmt.Errorf("server %s: %w", s.Address, s.Err)
		}
	}
	if refusal == nil {
		return false, nil
	}
	if p.some += step; all {
		p.all += step
	}
	restart := refusalGrace
	if p.admitted { // the server that is down may be the one that had let it in
		restart = max(5*p.lease, 2*refusalGrace)
	}
	return p.all >= refusalGrace || p.some >= restart, refusal
}
