package node

import (
	"slices"
	"time"

	"github.com/convene-go/convene/internal/algo/wire"
	"github.com/convene-go/convene/internal/gossip"
	"github.com/convene-go/convene/internal/job"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/units"
)

// Start is how a process starts.
type Start struct {
	// Members are those that an agent serves. Under "convene run" it is nil, which means all.
	Members     []string
	Fresh, Keep bool // --fresh and --keep
	Boot        uint64
	Host        string
}

// Past is what a process finds in its state folder.
type Past struct {
	// Ledger has been loaded with the records of the process's own journal, or with none
	// if it starts fresh. Records reads them whole.
	Ledger  *ledger.Ledger
	Records func([]result.Key) ([]*result.Record, error)
	Own     result.Contents
	Others  []result.Contents // the journals that nobody holds
}

// HoldOf returns how long a job can outlive a process that runs p. Under run the supervisor
// stops it at once, or on another host when its lease ends. An agent's partners must first notice.
func HoldOf(p *plan.Plan, agent bool) time.Duration {
	if !agent && p.Via != nil {
		return job.HoldOver(p.Cluster.Lease, p.StopWithin)
	} else if !agent {
		return p.StopWithin
	}
	config, tick := wire.Timers(wire.Concurrent, p.Cluster.Lease, p.StopWithin)
	return time.Duration(config.Hold) * tick
}

// JoinDelay returns how long an agent's members wait before they join the wire, if the last
// process left a hold. They then hold by themselves, but only for p's times. An agent that
// serves one of them already has a moment to object, before frames in that name can break a
// meeting of its own.
func JoinDelay(p *plan.Plan, hold time.Duration) time.Duration {
	return max(hold-HoldOf(p, true), p.Cluster.Lease/30)
}

// Resume takes over from the last process on a journal. The first Flush stores that.
func Resume(start Start, past Past) (*Core, error) {
	l, before := past.Ledger, past.Own.Header
	hold := HoldOf(l.Plan(), start.Members != nil)
	c := &Core{
		Ledger: l, Units: units.New(l.Plan()), members: start.Members, forget: start.Fresh, headerChanged: true,
		header: result.Header{Members: start.Members, Commands: l.Plan().CommandDigest(), Fence: before.Fence},
	}
	if err := CommandChange(l.Plan(), before); err != nil && !l.Empty() && !start.Keep {
		return nil, err
	}
	for _, n := range past.Own.Notes {
		if n.Topic == result.Repeats && start.Fresh {
			n.Period = 0
		}
		if n.Topic == result.Down && start.Fresh {
			n.On = false // under the same version, so that a member that has not started over can say it again
			l.MergeNote(n)
		}
		l.LoadNote(n)
	}
	if before.Used() && !before.Clean {
		c.hold = max(hold, before.Hold)
	}
	for _, other := range past.Others {
		if c.inherit(other, before, start.Fresh) {
			c.hold = max(c.hold, hold, other.Header.Hold)
		}
	}
	c.header.Hold = max(hold, c.hold)

	orphans, err := past.Records(l.Orphans(before))
	if err != nil {
		return nil, err
	}
	for _, r := range orphans {
		r.Interrupt()
		l.Merge(r)
	}
	wasDone := before.Closed && !before.Early && l.Note(result.Finished, c.subjects()[0]).On
	c.beginRun(start.Fresh, wasDone, before)
	if start.Fresh {
		c.forgetFollowUps()
	}
	l.Track(start.Members)
	if start.Members != nil {
		c.Gossip = gossip.New(l, gossip.Config{Boot: start.Boot, Host: start.Host, Members: start.Members, AnyCommand: start.Keep, WasDone: wasDone})
	}
	c.keepIfAsked()
	return c, nil
}

// inherit takes over another journal's fence, orders and members that are down, and reports whether its owner may
// have left a job of a local member behind. So all of these follow a member from "convene run"
// to an agent and back, and from one agent to another.
func (c *Core) inherit(other result.Contents, before result.Header, fresh bool) (hold bool) {
	h := other.Header
	c.header.Fence = max(c.header.Fence, h.Fence)
	for _, n := range other.Notes {
		if n.Topic == result.Down && n.On && n.Reason == "" && h.Used() && h.Serves(n.Subject) && c.header.Serves(n.Subject) {
			// It was in a job when its owner died, and the record of that stays there.
			n.Version, n.Reason, n.Fence = n.Version+1, string(result.Interrupted), h.Fence
		}
		// A process's other orders speak of its own results, which are not inherited.
		if n.Topic == result.Pause || n.IsOrder() && !h.Used() || n.Topic == result.Down && !fresh {
			c.Ledger.MergeNote(n)
		}
	}
	if !h.Used() || h.Clean {
		return false
	}
	// Every process starts from the greatest fence in the folder, so a greater one means that
	// a job began there since our journal was last used. Any earlier job was our last process's
	// to hold for, and our journal says whether it did.
	later := h.Fence > before.Fence
	if c.members == nil {
		return later
	}
	return slices.ContainsFunc(c.members, func(name string) bool { return h.Serves(name) && (later || !before.Serves(name)) })
}

// forgive lets a rerun do what the last run gave up. A plan that repeats stays halted by its
// failures, since whatever restarts its agents has not looked at those.
func (c *Core) forgive() {
	l, p := c.Ledger, c.Ledger.Plan()
	c.setStarted(0)
	if halt := l.Halt(); halt.Reason == result.EnoughJobs || p.Schedule.Every == 0 && (halt.On || p.MaxFailures > 0) {
		l.MergeNote(l.HaltOrder(""))
	}
	for _, n := range l.Notes(func(n result.Note) bool {
		return n.On && (n.Topic == result.WrittenOff && c.header.Serves(n.Subject) || n.Topic == result.Failure && p.Schedule.Every == 0)
	}) {
		l.MergeNote(l.Pardon(n))
	}
}

// beginRun writes the notes with which a process starts.
func (c *Core) beginRun(fresh, wasDone bool, before result.Header) {
	l, crashed := c.Ledger, before.Used() && !before.Closed
	for _, subject := range c.subjects() {
		if fresh {
			l.MergeNote(l.Revise(result.Epoch, subject, true))
		}
		// An agent that comes back from a crash is still in the same run.
		if c.members == nil || !crashed {
			l.MergeNote(l.Revise(result.Rerun, subject, true))
		}
	}
	if before.Used() && (c.members == nil || !crashed) {
		c.forgive()
	}
	for _, n := range l.Notes(func(n result.Note) bool { return fresh && n.Topic == result.Down && c.header.Serves(n.Subject) }) {
		l.MergeNote(l.Revise(n.Topic, n.Subject, false))
	}
	for _, n := range l.Notes(func(n result.Note) bool {
		return n.On && (n.Topic == result.Absent || n.Topic == result.Unreachable || n.Topic == result.Keeps && wasDone)
	}) {
		l.MergeNote(l.Revise(n.Topic, n.Subject, false))
	}
}
