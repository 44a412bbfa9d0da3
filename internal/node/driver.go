package node

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/convene-go/convene/internal/gossip"
	"github.com/convene-go/convene/internal/result"
)

// patrol is the longest that the driver sleeps. The clock may be set, the machine suspended,
// and the journal taken away.
const patrol = time.Second

// dozeTicks is how many of the gossip's ticks the driver puts off while that has nothing to do.
const dozeTicks = 3

var errClosed = errors.New("the process is shutting down")

// drive runs until the node is closed or its journal fails. What arrives during a write
// shares the next one.
func (n *Node) drive() {
	defer close(n.stopped)
	timer := time.NewTimer(0)
	defer timer.Stop()
	var nextTick, nextCheck time.Time
	var dozed time.Duration
	for {
		var frames []*gossip.Frame
		select {
		case <-n.wake:
		case <-timer.C:
		case f := <-n.inbox:
			frames = append(frames, f)
		}
		for range len(n.inbox) {
			frames = append(frames, <-n.inbox)
		}

		n.mu.Lock()
		c, now := n.core, time.Now()
		c.Ledger.Advance(now)
		sleep := patrol
		if n.connected() && !n.closing {
			for _, f := range frames {
				c.Gossip.Receive(f)
			}
			tick := c.Gossip.TickLength()
			// Only the ticks that the driver chose to sleep through are made up for.
			for due := min(now.Sub(nextTick), dozed); due >= 0; due -= tick {
				if n.KeptOut.Load() == nil {
					c.Gossip.Tick()
				}
				nextTick = now.Add(tick)
			}
			sleep, dozed = nextTick.Sub(now), 0
			if len(frames) == 0 && c.Gossip.Quiet() {
				dozed = min(dozeTicks*tick, patrol-tick)
				sleep += dozed
			}
		}
		out, this, last := c.Flush(), n.next, n.closing
		n.next, this.tally = newFlush(), c.Ledger.ShownTally()
		n.tellWatchers()
		if wake := c.Ledger.Wake(); !wake.IsZero() {
			sleep = min(sleep, wake.Sub(now))
		}
		n.mu.Unlock()
		timer.Reset(sleep)

		this.err = n.carryOut(out)
		if this.err == nil && !now.Before(nextCheck) {
			this.err, nextCheck = n.journal.Check(), now.Add(patrol)
		}
		n.publish(this, out, last)
		if last || this.err != nil {
			return
		}
	}
}

// carryOut does an output's work, in the order that it asks for.
func (n *Node) carryOut(out Output) error {
	if err := n.write(out.Batch); err != nil {
		return err
	}
	if c := n.connection.Load(); c != nil && out.Routes != nil {
		c.carrier.setRoutes(out.Routes)
	}
	for _, p := range out.Packets {
		n.Send(p.Address, p.Data)
	}
	n.Frames.Malformed.Add(uint64(out.Malformed))
	n.log(out)
	if out.Batch != nil && slices.ContainsFunc(out.Batch.Notes, func(n result.Note) bool { return n.Topic == result.Untold && n.On }) {
		nudge(n.noticed)
	}
	if slices.ContainsFunc(out.Events, func(e gossip.Event) bool { return e.Kind == gossip.PlansDiffer }) {
		nudge(n.disputed)
	}
	if out.Outgrown {
		nudge(n.outgrown)
	}
	for _, fetch := range out.Fetches {
		records, err := n.journal.Records(fetch.Keys)
		if err != nil {
			return err
		}
		n.input(func(c *Core) { c.Gossip.Fetched(fetch, records) })
	}
	return nil
}

func (n *Node) write(b *result.Batch) error {
	if b == nil {
		return nil
	}
	began := time.Now()
	err := n.journal.Write(*b)
	if n.config.Wrote != nil {
		n.config.Wrote(time.Since(began))
	}
	return err
}

// publish ends a flush. After the last one, every input fails at once.
func (n *Node) publish(this *flush, out Output, last bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.free, n.err = this.err == nil && n.core.MayLeave(out), cmp.Or(n.err, this.err)
	n.failed = this.err != nil
	if !n.failed {
		n.stored = this.tally
	}
	if d := out.Duplicate; d != nil && n.err == nil {
		n.err = &DuplicateError{d.Member, d.Host}
	}
	if last || this.err != nil {
		n.next.err = cmp.Or(this.err, errClosed)
		close(n.next.done)
	}
	close(this.done)
	if n.free || n.err != nil {
		nudge(n.changed)
	}
}
