package wire

import "slices"

// Exchanges is the state of a meeting's exchanges. The chair gathers the values of one
// once everybody has entered it, which they do only after reading the one before.
type Exchanges struct {
	Entered    uint64 // the latest exchange for which Core.Value was given
	Gathered   uint64 // the latest exchange that this member has seen whole
	Values     Packed // of Gathered; only the chair keeps them
	Closed     bool   // somebody has retracted the next, or is done without having entered it
	Awaiting   bool   // the program has yet to hear how Entered ended
	Retracting bool   // the program has asked that Entered fail
	Alarm      bool   // some member has raised it
}

// Exchange gives a value to the next exchange, which ends in Exchanged, Unanswered or Broken.
// The member must be working, and not be in an exchange already.
func (c *Core) Exchange(value string) {
	if c.Phase != Working || c.Awaiting {
		return
	}
	c.Awaiting = true
	if !c.Closed {
		c.Entered, c.Value = c.Gathered+1, value
	}
}

// Retract asks that the member's present exchange fail. As with
// a call, only the chair knows whether it is too late, so the exchange still ends in
// an event, and in the same one for everybody.
func (c *Core) Retract() { c.Retracting = c.Awaiting }

// Raise raises the alarm, which reaches all members by way of the chair and lasts for the
// meeting. It means nothing to the protocol: programs that hold an exchange up for long use it
// to call each other in.
func (c *Core) Raise() { c.Alarm = c.Alarm || c.Phase == Working }

func (c *Core) resolveExchanges() {
	s := c.Committee(c.At.Key)
	c.Alarm = c.Alarm || slices.ContainsFunc(s.Others, func(p *Peer) bool { return p.In.Alarm && p.In.At == c.At })
	if c.chairs() {
		c.gather(s)
	} else if in := &c.chair().In; in.At == c.At && in.Exchange >= c.Gathered {
		if in.Exchange > c.Gathered && in.Exchange == c.Entered {
			c.gathered(s, in.Values)
		}
		c.Closed = c.Closed || in.Closed
	}
	if c.Awaiting && c.Closed {
		c.Awaiting, c.Events = false, append(c.Events, Event{Kind: Unanswered, At: c.At})
	}
}

func (c *Core) gather(s *Committee) {
	all := c.Entered == c.Gathered+1 && !c.Closed
	for _, p := range s.Others {
		in := &p.In
		all = all && in.At == c.At && in.Exchange == c.Entered
	}
	if all {
		c.Values = c.collect(s)
		c.gathered(s, c.Values)
	}
	c.Closed = c.Closed || c.Phase == Done && c.Entered == c.Gathered || c.Retracting
	for _, p := range s.Others {
		in := &p.In
		c.Closed = c.Closed || in.At == c.At && (in.Phase == Done && in.Exchange == c.Gathered || in.Closed && in.Exchange > c.Gathered)
	}
}

func (c *Core) gathered(s *Committee, packed Packed) {
	values, ok := packed.unpack(len(s.Members))
	if !ok {
		return // the values are corrupt, and the chair's next frame replaces them
	}
	c.Gathered, c.Retracting = c.Entered, false
	if c.Awaiting {
		c.Awaiting, c.Events = false, append(c.Events, Event{Kind: Exchanged, At: c.At, Values: values})
	}
}
