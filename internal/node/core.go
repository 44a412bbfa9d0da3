// Package node keeps one process's books: the ledger, the gossip and the journal.
//
// A [Core] is all that is decided, and is pure: the simulator of whole agents runs it. A
// [Node] is the one driver that gives it a clock, a disk and a network. Under "convene run"
// there is no gossip.
package node

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/convene-go/convene/internal/gossip"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/units"
)

// ErrCommandChanged means that the journal holds results of another command.
var ErrCommandChanged = errors.New("the plan's command has changed")

// CommandChange says how p differs from the plan that a journal's results are of, if it does.
func CommandChange(p *plan.Plan, journal result.Header) error {
	switch {
	case p.CommandDigest() == journal.Commands:
		return nil
	case !p.OnlyMoved(journal.Commands):
		return ErrCommandChanged
	case p.Via == nil:
		return fmt.Errorf("%w (it ran on the hosts, with via, and would now run on this machine)", ErrCommandChanged)
	}
	return fmt.Errorf("%w (it ran on this machine, and would now run on the hosts)", ErrCommandChanged)
}

// Core is a state machine. Advance its ledger to the present, give it inputs, and do what
// [Core.Flush] returns.
type Core struct {
	Ledger *ledger.Ledger
	Gossip *gossip.Gossip // nil under run
	Units  *units.Books

	members       []string // nil under run
	header        result.Header
	headerChanged bool
	forget        bool
	freed         bool // MayLeave has said so
	hold          time.Duration
	dated         int64  // the period in which the notes on Repeats were last checked
	staleness     string // see SetStale

	starting []uint64 // the meetings of the jobs that count towards --stop-after, and may still have their unit

	followed uint64 // the ledger's revision when follow-ups were last weighed
	over     bool   // none was to come then

	period int64 // and its tally, when notices were last weighed
	tally  ledger.Tally
}

// Output is the work that a Core has for its driver, to be done in this order: store Batch,
// and only then send the packets, answer the fetches, and ask [Core.MayLeave].
type Output struct {
	Batch *result.Batch // nil if there is nothing to store
	gossip.Output
	free bool
	// Outgrown says that the plan must be given the ledger's retests.
	Outgrown bool
	// Duplicate, if set, says that the process must end because another serves that member.
	Duplicate *gossip.Duplicate
}

// Flush returns the work that the inputs since the last call have caused.
func (c *Core) Flush() (out Output) {
	c.noteRepeats()
	c.conclude()
	c.exchangeSpills()
	if c.Gossip != nil {
		out.Output, out.Duplicate = c.Gossip.Flush(), c.duplicate()
	}
	b := c.Ledger.TakeBatch()
	b.Forget, b.Fence = c.forget, c.header.Fence
	if c.headerChanged {
		b.Header = new(c.header)
	}
	if b.Header != nil || len(b.Records)+len(b.Notes)+len(b.Drop) > 0 {
		out.Batch = &b
	}
	c.forget, c.headerChanged, out.Outgrown = false, false, c.Ledger.Outgrown()
	out.free = c.Ledger.Finished() && c.Units.Idle() && (c.Gossip == nil || !c.Gossip.Needed())
	return out
}

// duplicate returns one for which the process must end, if there is one.
func (c *Core) duplicate() *gossip.Duplicate {
	if c.Gossip == nil {
		return nil
	}
	for _, d := range c.Gossip.Duplicates() {
		if d.Fatal {
			return &d
		}
	}
	return nil
}

// MayLeave reports, once an output has been carried out, whether every local committee is settled and
// nobody needs this process. A reload during the write may have brought more work.
func (c *Core) MayLeave(done Output) bool {
	free := done.free && c.Ledger.Finished()
	c.freed = c.freed || free
	return free
}

// subjects returns whom this process's own notes are about.
func (c *Core) subjects() []string {
	if c.members == nil {
		return []string{result.Everybody}
	}
	return c.members
}

// noteRepeats records from which period on a repeating plan's work is due, so that it
// becomes overdue even if nothing ever runs. It corrects a date that a fast clock gave.
func (c *Core) noteRepeats() {
	next := c.Ledger.Calendar().Next
	if next == c.dated {
		return
	}
	c.dated = next
	for _, subject := range c.subjects() {
		if first := c.Ledger.Note(result.Repeats, subject).Period; next != 0 && (first == 0 || first > next) {
			n := c.Ledger.Revise(result.Repeats, subject, true)
			n.Period = next
			c.Ledger.MergeNote(n)
		}
	}
}

// Members returns those that an agent serves, and nil under run.
func (c *Core) Members() []string { return c.members }

// Fence returns the greatest fence under which a job has begun in this state folder.
func (c *Core) Fence() uint64 { return c.header.Fence }

// Hold returns how long after this process's start a job of the last one may still be
// running. It is 0 if that one shut down cleanly.
func (c *Core) Hold() time.Duration { return c.hold }

// Order takes an operator's orders.
func (c *Core) Order(notes []result.Note) {
	for _, n := range notes {
		if n.IsOrder() {
			c.tell(n)
		}
	}
}

// tell merges a note, and passes it on to whom it concerns.
func (c *Core) tell(n result.Note) {
	if c.Gossip != nil {
		c.Gossip.Tell(n)
	} else {
		c.Ledger.MergeNote(n)
	}
}

// Sideline pauses a member whose job in a meeting may still be at work, and notes that it has
// been heard of.
func (c *Core) Sideline(member string, meeting uint64, why string) {
	notes, heard := c.Ledger.PauseOrder(true, []string{member}), c.Ledger.Revise(result.Unclean, member, true)
	notes[0].Reason, heard.Meeting = why, meeting
	c.Ledger.MergeNote(heard)
	c.Order(notes)
}

// Accepts returns why SetPlan must not be given p, if it must not.
func (c *Core) Accepts(p *plan.Plan) error {
	if p.CommandDigest() != c.header.Commands {
		return fmt.Errorf("%w, which takes a restart with --fresh or --keep", ErrCommandChanged)
	}
	return nil
}

// SetPlan changes the plan and the local members: nil under run, and for an agent any number.
func (c *Core) SetPlan(p *plan.Plan, members []string) {
	c.members, c.dated, c.freed = members, 0, false
	// Jobs under way keep the members and the times that they began with.
	if members != nil {
		c.header.Members = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.header.Members, members))))
	}
	c.header.Hold, c.headerChanged = max(c.header.Hold, HoldOf(p, members != nil)), true
	added := c.Ledger.SetPlan(p)
	c.Ledger.Track(members)
	c.Units.SetPlan(p)
	c.exchangeSpills()
	if c.Gossip != nil {
		c.Gossip.Replan(members, added)
	}
	c.keepIfAsked()
	c.conclude()
}

// SetStale says why the map could not be refreshed, or with "" that it could, and whether that
// keeps jobs from starting.
func (c *Core) SetStale(problem string, blocks bool) {
	c.staleness = problem
	if !blocks {
		c.Ledger.SetStale(time.Time{})
	} else if c.Ledger.Stale().Cause == "" {
		c.Ledger.SetStale(c.Ledger.Now())
	}
}

// KeepAll makes an agent a keeper, as it must be once it embeds a server.
func (c *Core) KeepAll() {
	if !c.header.Keeper {
		c.header.Keeper, c.headerChanged, c.over = true, true, false
		c.Gossip.KeepAll()
	}
}

// Begin records a local member's part in an attempt. Every member of the meeting calls it,
// with or without a command, and no job may start before it is stored. The committee is
// Running until every local part has been concluded.
func (c *Core) Begin(k result.Key, number int, members []string) result.Record {
	c.header.Fence = max(c.header.Fence, k.Fence)
	return c.Ledger.Begin(k, number, members)
}

// End records the member's own result, which no partner may hear of before it is stored.
func (c *Core) End(r *result.Record, own result.Result) {
	r.Result, r.Ended = own, c.Ledger.Now()
	c.save(r)
}

// Conclude records the conclusion that the meeting reached, or Interrupted if it broke. It
// reports whether there is anything to store.
func (c *Core) Conclude(r *result.Record, conclusion result.Outcome) bool {
	defer c.conclude() // at once, so that no job starts between a failure and the halt
	defer c.Ledger.Release(r.Key)
	var known result.Outcome
	if r.Outcome == "" {
		r.Outcome, r.Ended = result.Interrupted, c.Ledger.Now()
	} else {
		known = c.Ledger.Outcome(r.Key)
	}
	if known != "" && conclusion == result.Interrupted {
		conclusion = known
	}
	// A conclusion that follows from the parts need not be stored, which saves a write. With three
	// members or more it is, since a partner may get our record and never the third member's.
	committee := c.Ledger.Committee(r.Committee)
	if committee == ledger.Unplanned {
		c.weighStray(*r, conclusion)
	}
	if known == conclusion && (c.Gossip == nil || committee != ledger.Unplanned && len(c.Ledger.Plan().Graph.MembersOf(committee)) <= 2) {
		return false
	}
	r.Conclusion = conclusion
	c.save(r)
	return true
}

func (c *Core) save(r *result.Record) {
	saved := new(*r)
	c.Ledger.Merge(saved)
	if c.Gossip != nil {
		c.Gossip.Share(saved)
	}
}

// Close is the last input. clean says that all members are idle and not holding.
func (c *Core) Close(clean bool) {
	if c.Gossip != nil {
		c.Gossip.Leave(!c.freed)
	}
	c.header.Closed, c.header.Clean, c.header.Early = true, clean && !c.Ledger.Busy(), !c.freed
	c.headerChanged = true
}
