package control

import (
	"slices"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/node"
	"github.com/convene-go/convene/internal/plan"
)

// Snapshot returns this process's own view, from memory. Only its members' committees have a
// state, only the eventful ones have attempts, and no attempt has Parts.
func (s *Server) Snapshot() *Snapshot {
	snap, activities := &Snapshot{Taken: time.Now(), Live: true, StateDir: s.node.StateDir()}, s.process.Activities()
	s.node.Inspect(func(c *node.Core) {
		l := c.Ledger
		snap.Plan, snap.Problems = l.Plan(), append(node.Obstacles(l, s.node.StateDir()), c.Staleness()...)
		snap.FailedAndGone = l.FailedAndGone()
		snap.Halt, snap.Uses = l.Halt(), c.Uses()
		snap.Down, snap.Stale, snap.Alone = l.Down(), l.Stale().Since, c.Members() == nil
		snap.Committees = make([]*Committee, snap.Plan.Graph.NumCommittees())
		snap.unlisted.all, snap.unlisted.byMember = l.Uneventful(false)
		var same alike
		for id := range hypergraph.CommitteeID(len(snap.Committees)) {
			var status ledger.Status
			if l.Owns(id) {
				status = l.Shown(l.Status(id))
			}
			if l.Owns(id) && l.Gist(id)&ledger.IsEventful != 0 {
				snap.Committees[id] = &Committee{status, historyOf(l, id)}
			} else {
				status.LastSuccess = time.Time{}
				snap.Committees[id] = same.with(&status)
			}
		}
	})
	snap.Tally = s.node.Tally()
	snap.Members = make([]Activity, snap.Plan.Graph.NumMembers())
	for c, since := range snap.place(activities) {
		own := *snap.Committees[c]
		own.Since, snap.Committees[c] = since, &own
	}
	return snap
}

// Explain completes a snapshot of this server's from the journal. It gives the failed committees
// their Parts and, if the plan is a test and the process has everybody's results, sets Fleet.
func (s *Server) Explain(snap *Snapshot) error {
	s.node.Inspect(func(c *node.Core) {
		if c.KnowsAll() && snap.Plan.IsTest() && c.Ledger.Plan() == snap.Plan {
			snap.Fleet = fleetOf(c.Ledger)
		}
	})
	for id, c := range snap.Committees {
		if c.State == ledger.Failed {
			if err := s.attach(snap.Plan, hypergraph.CommitteeID(id), c.Attempts, Full); err != nil {
				return err
			}
		}
	}
	for id := 0; snap.Fleet != nil && id < len(snap.Fleet.Committees); id++ {
		if err := s.attach(snap.Plan, hypergraph.CommitteeID(id), snap.Fleet.Committees[id].Attempts, Brief); err != nil {
			return err
		}
	}
	return nil
}

// maxExplained is the number of committees beyond which a summary goes without their numbers and
// times, so that the end of a large run takes little memory.
const maxExplained = 1 << 16

func fleetOf(l *ledger.Ledger) *Snapshot {
	fleet := &Snapshot{Plan: l.Plan(), Halt: l.Halt(), Medians: l.Medians(), Committees: make([]*Committee, l.Plan().Graph.NumCommittees())}
	fleet.Paused = slices.DeleteFunc(l.Plan().Graph.Members(), func(name string) bool { return !l.Paused(name).On })
	var same alike
	for id := range hypergraph.CommitteeID(len(fleet.Committees)) {
		status := l.Judge(id, false, ledger.Blocker{})
		fleet.Tally.Add(status, 1)
		if len(fleet.Committees) <= maxExplained {
			fleet.Committees[id] = &Committee{status, historyOf(l, id)}
		} else {
			fleet.Committees[id] = same.with(&ledger.Status{State: status.State, Failures: status.Failures})
		}
	}
	return fleet
}

func (s *Server) attach(p *plan.Plan, c hypergraph.CommitteeID, attempts []History, d Detail) error {
	for i := range attempts {
		records, err := s.node.Records(attempts[i].Keys(p, c))
		if err != nil {
			return err
		}
		for _, r := range records {
			d.trim(r, true)
		}
		attempts[i].attach(records)
	}
	return nil
}
