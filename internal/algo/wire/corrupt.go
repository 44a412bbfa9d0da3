package wire

import (
	"math/rand/v2"

	"github.com/convene-go/convene/elect"
)

// Junk draws arbitrary values for one member's variables and frames. They come
// from small pools, so that two pieces of junk often fit together; that is what
// makes them dangerous. Junk guesses no future stamp, and keeps counters far from
// overflow.
type Junk struct {
	R *rand.Rand
	M *Member
}

func (j Junk) flip() bool    { return j.R.IntN(2) == 0 }
func (j Junk) stamp() Stamp  { return Stamp(j.R.IntN(4)) }
func (j Junk) small() uint64 { return j.R.Uint64N(4) }
func (j Junk) phase() Phase  { return Phase(j.R.IntN(int(Over) + 2)) }
func (j Junk) value() string { return "junk"[:j.R.IntN(5)] }

func (j Junk) name() string {
	names := append([]string{"", " nobody", j.M.Name, j.M.Name}, j.M.PeerNames...)
	return names[j.R.IntN(len(names))]
}

func (j Junk) key() Key {
	if i := j.R.IntN(len(j.M.Committees) + 2); i < len(j.M.Committees) {
		return j.M.Committees[i].Key
	} else if i == len(j.M.Committees) {
		return KeyOf("junk", nil)
	}
	return ""
}

func (j Junk) committees() (committees []int) {
	for _, i := range j.R.Perm(len(j.M.Committees)) {
		if j.R.IntN(4) > 0 {
			committees = append(committees, i)
		}
	}
	return committees
}

// time is a recent reading of the member's clock, or any number.
func (j Junk) time() uint64 {
	if j.flip() {
		return j.R.Uint64()
	}
	return j.M.Now - j.R.Uint64N(2*j.M.Config.Hold)
}

func (j Junk) values() Packed {
	values := make([]string, j.R.IntN(4))
	for i := range values {
		values[i] = j.value()
	}
	return Pack(values)
}

func (j Junk) proposal() Proposal { return Proposal{j.stamp(), j.name(), j.key()} }
func (j Junk) claim() Claim       { return Claim{j.key(), j.R.Uint64N(1000)} }

func (j Junk) state(q int) State {
	return State{
		CoreState: CoreState{
			Boot: j.stamp(), Offers: j.M.sharedKeys(j.committees())[q], Call: j.stamp(), Urgency: j.R.IntN(3), Chair: j.name(),
			At: j.proposal(), Phase: j.phase(), Exchange: j.small(), Value: j.value(), Values: j.values(), For: j.stamp(),
			Fence: j.R.Uint64N(1000), Closed: j.flip(), Gone: j.stamp(), Last: j.stamp(), Complete: j.flip(),
			Ballot: j.stamp(), Ruling: j.stamp(), Won: j.flip(),
		},
		Branch: Branch{Root: j.name(), Dist: uint32(j.small()), Child: j.flip(), Want: j.flip(), Returned: j.stamp(), Grant: j.stamp()},
		Claim:  j.claim(), Lock: j.key(), Retired: j.flip(),
	}
}

// Frame returns an arbitrary frame to the member from its peer q.
func (j Junk) Frame(q int) Frame {
	return Frame{
		From: j.M.PeerNames[q], To: j.M.Name, Ver: j.stamp(), Ack: j.stamp(), Ping: j.R.Uint64(), Pong: j.time(),
		Clock: j.R.Uint64N(1000), Ask: j.flip(), State: j.state(q),
	}
}

// Corrupt makes all the member's variables arbitrary, its timers included.
func (j Junk) Corrupt() {
	m := j.M
	m.Now = j.R.Uint64()
	m.Held, m.Active, m.Ranked, m.Retired = j.time(), j.time(), j.flip(), j.flip()
	m.Boot, m.Clock, m.Phase, m.CallID = j.stamp(), j.R.Uint64N(1000), j.phase(), j.stamp()
	m.Offered, m.Urgency, m.Value, m.Cancelling = j.committees(), j.R.IntN(3), j.value(), j.flip()
	m.Sitting = Sitting{
		At: j.proposal(), ChairBoot: j.stamp(), Fence: j.R.Uint64N(1000),
		Exchanges: Exchanges{j.small(), j.small(), j.values(), j.flip(), j.flip(), j.flip()},
		Election:  Election{j.flip(), elect.NewCandidate(4, j.R.IntN(4)), j.name()},
	}
	for range j.R.IntN(3) {
		m.Named = append(m.Named, j.stamp())
	}
	for q := range m.Peers {
		m.Links[q] = Link{j.Frame(q), j.state(q), j.stamp(), j.time(), j.time(), j.time(), j.flip()}
		m.Peers[q] = Peer{j.state(q).CoreState, j.flip(), j.state(q).Offers, j.stamp(), j.flip()}
	}
	m.Claim, m.Lock, m.Starved, m.Served = j.claim(), j.key(), uint8(j.small()), j.R.Uint64()
	for i := range m.Turns {
		m.Turns[i] = Turn{j.R.Uint64(), j.R.Uint32N(100), j.flip()}
	}
	place := func() int { return j.R.IntN(len(m.Peers)+3) - 2 }
	m.Token = Token{j.name(), uint32(j.small()), place(), j.flip(), place(), j.stamp(), j.stamp(), j.stamp(), j.flip(), j.flip()}
}
