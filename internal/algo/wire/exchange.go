package wire

// Rounds is the state of a meeting's exchanges. The chair gathers a round once
// everybody has entered it, which they do only after reading the one before.
type Rounds struct {
	Entered    uint64 // the latest round for which Core.Value was given
	Gathered   uint64 // the latest round that this member has seen whole
	Values     Packed // the chair's: that round's
	Closed     bool   // somebody has retracted the next, or is done without having entered it
	Awaiting   bool   // the program has yet to hear how Entered ended
	Retracting bool   // and would rather that it failed
}

// Exchange enters the next round, which ends in Exchanged, Unanswered or Broken.
// The member must be working, and not be in a round already.
func (c *Core) Exchange(value string) {
	if c.Phase != Working || c.Awaiting {
		return
	}
	if c.Awaiting = true; !c.Closed {
		c.Entered, c.Value = c.Gathered+1, value
	}
}

// Retract asks that the round which the member is in be the one that fails. As with
// a call, only the chair knows whether it is too late, so the round still ends in
// an event, and in the same one for everybody.
func (c *Core) Retract() { c.Retracting = c.Awaiting }

func (c *Core) resolveRounds() {
	s := c.Seat(c.At.Key)
	if c.chairs() {
		c.gather(s)
	} else if in := &c.chair().In; in.At == c.At && in.Round >= c.Gathered {
		if in.Round > c.Gathered && in.Round == c.Entered {
			c.gathered(s, in.Values)
		}
		c.Closed = c.Closed || in.Closed
	}
	if c.Awaiting && c.Closed {
		c.Awaiting, c.Events = false, append(c.Events, Event{Kind: Unanswered, At: c.At})
	}
}

func (c *Core) gather(s *Seat) {
	all := c.Entered == c.Gathered+1 && !c.Closed
	for _, q := range s.Others {
		in := &c.Peers[q].In
		all = all && in.At == c.At && in.Round == c.Entered
	}
	if all {
		c.Values = c.collect(s)
		c.gathered(s, c.Values)
	}
	c.Closed = c.Closed || c.Phase == Done && c.Entered == c.Gathered || c.Retracting
	for _, q := range s.Others {
		in := &c.Peers[q].In
		c.Closed = c.Closed || in.At == c.At && (in.Phase == Done && in.Round == c.Gathered || in.Closed && in.Round > c.Gathered)
	}
}

func (c *Core) gathered(s *Seat, packed Packed) {
	values, ok := packed.unpack(len(s.Members))
	if !ok {
		return // junk; the chair's next frame replaces it
	}
	if c.Gathered, c.Retracting = c.Entered, false; c.Awaiting {
		c.Awaiting, c.Events = false, append(c.Events, Event{Kind: Exchanged, At: c.At, Values: values})
	}
}
