package wire

import (
	"math/rand/v2"
	"testing"

	"github.com/convene-go/convene/hypergraph"
)

// untimed runs members on links that lose nothing, with no tick at all. Each calls
// again and again, and if chatty may exchange or elect before it is done. It returns
// the frames sent for so many meetings.
func untimed(t *testing.T, shape string, policy Policy, seed uint64, chatty bool, meetings int) (frames int) {
	g, err := hypergraph.Generate(shape)
	if err != nil {
		t.Fatal(err)
	}
	r := rand.New(rand.NewPCG(seed, 0))
	var members []*Member
	inbox := map[string][]Frame{}
	for id := range hypergraph.MemberID(g.NumMembers()) {
		m := New(g, g.MemberName(id), NewConfig(policy, 0), func() Stamp { return Stamp(r.Uint64() | 1) })
		m.SkipHold()
		members = append(members, m)
	}
	elected := map[string]Stamp{}
	for idle := 0; meetings > 0; idle++ {
		if idle > 100*len(members) {
			t.Fatalf("%s, policy %d, seed %d: everybody waits for a tick", shape, policy, seed)
		}
		m := members[r.IntN(len(members))]
		switch waiting := inbox[m.Name]; {
		case m.Phase == Idle || m.Phase == Over:
			m.Leave()
			m.Call(nil, 0, "")
		case m.Phase == Working && !m.Awaiting && !m.Running:
			if choice := r.IntN(4); chatty && choice < 2 {
				m.Exchange("")
			} else if chatty && choice == 2 && elected[m.Name] != m.At.ID {
				elected[m.Name] = m.At.ID
				m.Elect()
			} else {
				m.Finish()
			}
		case len(waiting) > 0:
			m.Receive(&waiting[0])
			inbox[m.Name] = waiting[1:]
		default:
			continue
		}
		idle = 0
		for _, e := range m.Flush(func(f *Frame) { inbox[f.To], frames = append(inbox[f.To], *f), frames+1 }) {
			if e.Kind == Complete && e.At.Chair == m.Name {
				meetings--
			}
		}
	}
	return frames
}

func TestWithoutLossNobodyWaitsForATick(t *testing.T) {
	for _, shape := range []string{"ring:2", "ring:3:3", "ring:3", "ring:5:3"} {
		for seed := range uint64(8) {
			untimed(t, shape, Policy(seed%4), seed, true, 40)
		}
	}
}

// Two calls, an invitation, a promise, the start, a member's done and the end, and one
// more invitation if the calls cross.
func TestAPairMeetsInAtMostEightFrames(t *testing.T) {
	if frames := untimed(t, "ring:2", Concurrent, 1, false, 100); frames > 800 {
		t.Errorf("100 meetings took %d frames", frames)
	}
}
