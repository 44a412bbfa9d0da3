package wire

import "slices"

// Resolve moves the proposal on. It must run after every frame and tick: a later
// frame may be an older one, and hide the news that the meeting is lost.
func (c *Core) Resolve(gate Gate) {
	c.repair()
	switch {
	case !c.engaged():
	case c.chairs():
		c.lead(gate)
	default:
		c.follow()
	}
	if c.Phase == Working || c.Phase == Done {
		c.resolveExchanges()
		c.resolveElection()
	}
}

// repair is the paper's Stab. It discards a state that no run could reach and that
// the other rules could not work with.
func (c *Core) repair() {
	if c.Phase > Over || c.waiting() && c.CallID == 0 || c.engaged() && !c.wellFormed() {
		c.Events = append(c.Events, Event{Kind: Broken, At: c.At})
		c.Phase = Over
	}
	if !c.engaged() {
		c.Sitting = Sitting{}
	}
}

func (c *Core) wellFormed() bool {
	s := c.Committee(c.At.Key)
	switch {
	case s == nil || c.At.ID == 0:
		return false
	case c.chairs():
		return s.whole() && len(c.Named) == len(s.Others)
	}
	return slices.Contains(s.Others, c.chair())
}

func (c *Core) chair() *Peer { return c.Peer(c.At.Chair) }

func (c *Core) follow() {
	chair := c.chair()
	switch in := &chair.In; {
	case c.Phase == Done && in.Last == c.At.ID && in.Complete:
		c.end(Complete)
	case chair.Suspected, in.Last == c.At.ID:
		c.lose()
	case in.Gone == c.At.ID && c.Phase == Bound && in.Boot == c.ChairBoot:
		c.release() // the chair has neither restarted nor met, so nobody has
	case in.Gone == c.At.ID:
		c.lose()
	case c.Phase == Bound && in.At == c.At && in.Phase >= Working:
		c.meet(in.Values, in.Fence)
	}
}

func (c *Core) lead(gate Gate) {
	s := c.Committee(c.At.Key)
	allIn, allDone := true, c.Phase == Done
	lost, refused := false, !gate.Allows(nil, s.Key)
	for i, p := range s.Others {
		lost = lost || p.Suspected || p.In.Gone == c.At.ID
		if p.In.At == c.At {
			allDone = allDone && p.In.Phase == Done
			continue
		}
		allIn, allDone = false, false
		refused = refused || p.In.Call == 0 || p.In.Call != c.Named[i] || !p.In.Offers.Has(s.Key) ||
			p.In.Chair > c.Name || !gate.Allows(p, s.Key)
	}
	switch {
	case c.Phase == Bound && allIn && !lost:
		c.Values = c.collect(s)
		c.meet(c.Values, c.Clock+1)
	case c.Phase == Bound && (lost || refused):
		c.release()
	case allDone:
		c.end(Complete)
	case lost:
		c.lose()
	}
}

// collect packs the value that each member shows its chair.
func (c *Core) collect(s *Committee) Packed {
	values := make([]string, 0, len(s.Members))
	for _, p := range s.Others {
		values = append(values, p.In.Value)
	}
	return Pack(slices.Insert(values, s.Place, c.Value))
}

func (c *Core) meet(packed Packed, fence uint64) {
	values, ok := packed.unpack(len(c.Committee(c.At.Key).Members))
	if !ok {
		c.lose()
		return
	}
	c.Phase, c.Fence, c.Clock = Working, fence, max(c.Clock, fence)
	c.Events = append(c.Events, Event{Kind: Met, At: c.At, Values: values, Fence: fence})
}

// release returns to looking, in the knowledge that nobody has met on this call.
func (c *Core) release() {
	c.Phase, c.Sitting = Looking, (Sitting{})
	if c.Cancelling {
		c.Phase, c.Events = Idle, append(c.Events, Event{Kind: Cancelled})
		c.offer(nil)
	}
}

// lose gives up a proposal whose other members may be meeting.
func (c *Core) lose() {
	if c.Phase != Bound {
		c.end(Broken)
		return
	}
	c.Events = append(c.Events, Event{Kind: InDoubt, At: c.At})
	c.Phase, c.Sitting = Idle, Sitting{}
}

func (c *Core) end(how Kind) {
	if c.chairs() {
		for _, p := range c.Committee(c.At.Key).Others {
			p.Last, p.Complete = c.At.ID, how == Complete
		}
	}
	c.Events = append(c.Events, Event{Kind: how, At: c.At})
	c.Phase, c.Sitting = Over, Sitting{}
}

// Partners returns the peers without whose answers the proposal is lost. The caller
// must not change the slice.
func (c *Core) Partners() []*Peer {
	switch {
	case !c.engaged():
		return nil
	case c.chairs():
		return c.Committee(c.At.Key).Others
	case c.referee() != nil:
		return []*Peer{c.referee(), c.chair()}
	}
	return []*Peer{c.chair()}
}
