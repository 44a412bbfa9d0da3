package job

import (
	"bytes"
	"testing"
	"time"
)

// Four jobs print a megabyte each at once, over a link that carries one piece at a time.
func TestOutputNeverKeepsABeatWaitingForLong(t *testing.T) {
	const lease, size = 6 * time.Second, 1 << 20
	for _, link := range []struct {
		bitsPerSecond float64
		latency       time.Duration
	}{{64e3, 100 * time.Millisecond}, {2e6, 30 * time.Millisecond}, {20e6, 30 * time.Millisecond}} {
		var now, free Instant
		var arrivals []Instant
		var longest time.Duration
		got, ended := map[mark][]byte{}, 0
		perPiece := time.Duration(8 * pieceSize / link.bitsPerSecond * float64(time.Second))
		p := pacer{target: lease / 12, window: firstWindow, send: func(said reply) {
			if said.Outcome != nil && len(got[said.Job]) == size {
				ended++
			} else if said.Outcome == nil {
				free = max(free, now).Add(perPiece)
				longest = max(longest, time.Duration(free-now))
				got[said.Job], arrivals = append(got[said.Job], said.Output...), append(arrivals, free.Add(2*link.latency))
			}
		}}
		output := bytes.Repeat([]byte("0123456789abcde\n"), size/16)
		for m := range mark(4) {
			p.add(now, reply{Job: m, Output: bytes.Clone(output)})
			p.add(now, reply{Job: m, Outcome: &Outcome{}})
		}
		for len(arrivals) > 0 {
			now, arrivals = arrivals[0], arrivals[1:]
			p.arrived(now)
		}
		least := 4 * size / pieceSize * perPiece
		if ended != 4 || !bytes.Equal(got[3], output) || longest > lease/2 || time.Duration(now) > 2*least {
			t.Errorf("%+v: %d jobs ended after %v (the link needs %v), and a beat could wait for %v", link, ended, time.Duration(now), least, longest)
		}
	}
}
