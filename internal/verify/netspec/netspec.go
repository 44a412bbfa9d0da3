// Package netspec states what the wire protocol guarantees of one proposal to
// convene a committee, given each member's part in it. The simulator and the
// checker both keep those parts, so that they mean the same by a violation.
package netspec

import (
	"slices"

	"github.com/convene-go/convene/internal/algo/wire"
	"github.com/convene-go/convene/internal/verify/spec"
)

// The properties that only a network has need of.
const (
	Atomicity spec.Property = "atomicity" // if one member meets, no other is released
	Fencing   spec.Property = "fencing"   // a meeting has one fence, above each member's earlier ones
	Cause     spec.Property = "cause"     // a meeting is in doubt or broken only after a crash, a suspicion or an Abandon
	Exchange  spec.Property = "exchange"  // an exchange gives everybody everybody's value, or fails as somebody is done
	Election  spec.Property = "election"  // exactly one of those who run is elected
)

// Properties are those that [Judge] decides.
var Properties = []spec.Property{spec.Synchronization, Atomicity, spec.EssentialDiscussion, Fencing, Cause, Exchange, Election}

// MaxExchanges is how many exchanges a part holds. The values of the calls are the first.
const MaxExchanges = 3

// Part is what one member has done in a proposal, and been told of it. It is zero
// until the member promises itself.
type Part struct {
	Gave              [MaxExchanges]string
	Got               [MaxExchanges]wire.Packed
	Entered, Gathered uint8 // exchanges
	Fence, LastFence  uint64

	// Fresh says that the member's call was made after the last corruption. One such
	// call earns the proposal every guarantee: that is snap-stabilization.
	Fresh bool

	Released, Lost, Unanswered, Done, Complete bool
	Retracted                                  bool // the exchange that it is in
	Ran, Decided, Won                          bool
}

// Promise returns the part of a member that has just bound itself.
func Promise(value string, lastFence uint64, fresh bool) Part {
	return Part{Gave: [MaxExchanges]string{value}, Entered: 1, LastFence: lastFence, Fresh: fresh}
}

// Enter records the member's value for its next exchange.
func (p *Part) Enter(value string) {
	p.Gave[p.Gathered], p.Entered = value, p.Gathered+1
}

// Hear records an event of the proposal, and reports whether it ends the member's part.
func (p *Part) Hear(e *wire.Event) (over bool) {
	switch e.Kind {
	case wire.Met:
		p.Fence = e.Fence
		fallthrough
	case wire.Exchanged:
		if p.Gathered < MaxExchanges {
			p.Got[p.Gathered] = wire.Pack(e.Values)
			p.Gathered, p.Retracted = p.Gathered+1, false
		}
	case wire.Unanswered:
		p.Unanswered = true
	case wire.Elected:
		p.Decided, p.Won = true, e.Won
	case wire.Complete:
		p.Complete = true
	case wire.InDoubt, wire.Broken:
		p.Lost = true
	}
	return p.Complete || p.Lost
}

// verdict collects violations.
type verdict []spec.Violation

func (v *verdict) unless(holds bool, property spec.Property, detail string) {
	if !holds && !slices.ContainsFunc(*v, func(old spec.Violation) bool { return old.Property == property }) {
		*v = append(*v, spec.Violation{Property: property, Detail: detail})
	}
}

// Judge returns the violations so far, one at most for each property. The parts are
// in the committee's order. Excused says that the proposal has had cause to be lost.
func Judge(parts []Part, excused bool) []spec.Violation {
	var all struct {
		fresh, released, undone bool
		entered, gathered       uint8 // by everybody, and by anybody
		quit                    uint8 // the fewest exchanges entered by one that is done or has retracted
		undecided, ran, won     int
	}
	all.entered, all.quit = MaxExchanges, MaxExchanges+1
	for i := range parts {
		p := &parts[i]
		all.fresh, all.released, all.undone = all.fresh || p.Fresh, all.released || p.Released, all.undone || !p.Done
		all.entered, all.gathered = min(all.entered, p.Entered), max(all.gathered, p.Gathered)
		if p.Done {
			all.quit = min(all.quit, p.Entered)
		}
		if p.Retracted {
			all.quit = min(all.quit, p.Gathered)
		}
		all.ran, all.undecided, all.won = all.ran+count(p.Ran), all.undecided+count(p.Ran && !p.Decided), all.won+count(p.Won)
	}
	if !all.fresh {
		return nil
	}

	var v verdict
	v.unless(all.gathered == 0 || !all.released, Atomicity, "one member has met, and another was released")
	v.unless(all.won <= 1, Election, "two members are elected")
	v.unless(all.won > 0 || all.ran == 0 || all.undecided > 0, Election, "all who ran have lost")
	var fence uint64
	for i := range parts {
		p := &parts[i]
		v.unless(!p.Complete || !all.undone, spec.EssentialDiscussion, "the meeting is complete before all are done")
		v.unless(!p.Lost || excused, Cause, "the meeting is in doubt or broken, though nobody crashed, was suspected or gave up")
		v.unless(!p.Unanswered || all.quit <= p.Gathered && all.gathered == p.Gathered, Exchange, "an exchange fails that everybody could enter")
		if p.Gathered > 0 {
			v.unless(p.Fence > p.LastFence, Fencing, "a member's fence does not grow")
			v.unless(fence == 0 || fence == p.Fence, Fencing, "two members have different fences")
			fence = p.Fence
		}
	}
	for exchange := range all.gathered {
		property := Exchange
		if exchange == 0 {
			property = spec.Synchronization
		}
		v.unless(exchange < all.entered, property, "values are gathered before every member has given one")
		v.unless(agree(parts, exchange), property, "a member is told values that were not given")
	}
	return v
}

func agree(parts []Part, exchange uint8) bool {
	given := make([]string, 0, 8)
	for i := range parts {
		given = append(given, parts[i].Gave[exchange])
	}
	want := wire.Pack(given)
	for i := range parts {
		if parts[i].Gathered > exchange && parts[i].Got[exchange] != want {
			return false
		}
	}
	return true
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}
