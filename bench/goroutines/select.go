package goroutines

import (
	"context"

	"github.com/convene-go/convene/hypergraph"
)

// Select is Go's own rendezvous with choice, which serves only pairs. A member's
// select sends to each partner that follows it and receives on a channel of its
// own. The reply carries the second value, and one more message is the barrier.
var Select = Contender{Name: "select", PairsOnly: true, prepare: func(_ context.Context, g *hypergraph.Graph) func(member) meetFunc {
	type inbox struct{ calls, replies, barrier chan member }
	boxes := make([]inbox, g.NumMembers())
	for p := range boxes {
		boxes[p] = inbox{make(chan member), make(chan member, 1), make(chan member, 1)}
	}
	return func(p member) meetFunc {
		// Each pair needs one sender. Taking turns by parity keeps a select within 8 sends.
		var to [8]chan member
		sends := 0
		for _, c := range g.CommitteesOf(p) {
			pair := g.MembersOf(c)
			if sender := (pair[0] + pair[1] + 1) % 2; pair[sender] == p {
				to[sends] = boxes[pair[1-sender]].calls
				sends++
			}
		}
		mine := boxes[p]
		return func(ctx context.Context) int {
			q, ok := choose(ctx, p, mine.calls, &to, sends)
			if ok && q == p { // it sent
				select {
				case q = <-mine.replies:
				case <-ctx.Done():
					return 0
				}
			} else if ok {
				boxes[q].replies <- p
			} else {
				return 0
			}
			boxes[q].barrier <- p
			select {
			case <-mine.barrier:
				return 2
			case <-ctx.Done():
				return 0
			}
		}
	}
}}

// choose returns the member that it received from, or p if it sent.
func choose(ctx context.Context, p member, calls chan member, to *[8]chan member, sends int) (q member, ok bool) {
	q = p
	if sends <= 2 {
		select {
		case q = <-calls:
		case to[0] <- p:
		case to[1] <- p:
		case <-ctx.Done():
			return p, false
		}
		return q, true
	}
	select {
	case q = <-calls:
	case to[0] <- p:
	case to[1] <- p:
	case to[2] <- p:
	case to[3] <- p:
	case to[4] <- p:
	case to[5] <- p:
	case to[6] <- p:
	case to[7] <- p:
	case <-ctx.Done():
		return p, false
	}
	return q, true
}
